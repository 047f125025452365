import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.fields import KINDS, human_like_field, labelled_field
from engine.rules import Rules
from tests.engine.plain_blotto import any_rules


@given(any_rules(plain=True), st.sampled_from([0, 1, 2, 200]), st.integers(0, 99))
def test_plans_are_legal_under_any_rules(rules, count, seed):
    plans = human_like_field(rules, count, seed=seed)
    assert (plans.shape, plans.dtype) == ((count, rules.castle_count), np.int64)
    assert (plans >= 0).all()
    kept = rules.army - plans.sum(axis=1)
    assert (kept == 0).all() if rules.budget == "exact" else (kept >= 0).all()


def test_the_seed_decides_the_field():
    first, again, other = (human_like_field(Rules(), 50, seed=s).tolist() for s in (1, 1, 2))
    assert first == again != other


def test_each_kind_looks_like_its_name():
    field = labelled_field(Rules(), 3_000, seed=0)
    kinds = np.array(field.kinds)
    assert set(kinds) == set(KINDS)
    of = {kind: field.plans[kinds == kind] for kind in KINDS}
    assert np.allclose(of["even"].mean(axis=0), 10, atol=0.5)
    assert np.allclose(of["proportional"].mean(axis=0), np.arange(1, 11) * 100 / 55, atol=1)
    assert of["top_heavy"][:, -3:].sum(axis=1).mean() > 60
    assert 28 <= np.median((of["coalition"] > 5) @ np.arange(1, 11)) <= 33
    assert (of["round_numbers"] % 5 <= 1).mean() > 0.9
    assert set(map(tuple, of["copy"])) <= set(map(tuple, field.plans[kinds != "copy"]))


@pytest.mark.parametrize(
    ("rules", "count"),
    [
        (Rules(), 5_000),
        (Rules(castles=(1, 2, 3), soldiers=10), 66),
        (Rules(castles=(1, 2), soldiers=1, step=0.1, budget="at_most"), 66),
    ],
)
def test_distinct_fields_even_when_they_need_every_plan(rules, count):
    assert len(set(map(tuple, human_like_field(rules, count, seed=0, distinct=True)))) == count


def test_impossible_counts_are_refused():
    with pytest.raises(ValueError, match="only 66 distinct plans, not 67"):
        human_like_field(Rules(castles=(1, 2, 3), soldiers=10), 67, seed=0, distinct=True)
    with pytest.raises(ValueError, match="cannot be negative"):
        human_like_field(Rules(), -1, seed=0)
