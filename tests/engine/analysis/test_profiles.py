import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.analysis.profiles import Gap, gaps_between, in_bands, profile_of
from engine.fields import human_like_field
from engine.rules import Rules

WHOLE = Rules(castles=(1, 2, 3), soldiers=4)
TENTHS = Rules(castles=(1, 2, 3), soldiers=4, step=0.1)


def test_weights_count_as_copies_and_steps_as_soldiers():
    field = profile_of(np.array([[0, 0, 4], [1, 1, 2], [1, 1, 2]]), WHOLE)
    mix = profile_of(np.array([[0, 0, 40], [10, 10, 20]]), TENTHS, np.array([1.0, 2.0]))
    assert mix.means == pytest.approx([2 / 3, 2 / 3, 8 / 3])
    assert gaps_between(field, mix) == []
    assert in_bands([field, mix]).width == 1


def test_the_furthest_castle_comes_first_and_a_castle_that_agrees_is_left_out():
    ours = profile_of(np.array([[0, 1, 3], [0, 1, 3]]), WHOLE)
    theirs = profile_of(np.array([[5, 10, 25], [5, 10, 5]]), TENTHS)
    assert gaps_between(ours, theirs) == [Gap(2, 1.5, 2.5, 0, 1), Gap(0, 0.5, 0, 1, 0)]


@given(st.sampled_from([3, 100, 977, 10**9]), st.sampled_from([1, 0.1, 0.01]), st.integers(1, 200))
def test_bands_hold_what_counting_finds(soldiers, step, size):
    rules = Rules(castles=(1, 2, 3), soldiers=soldiers, step=step)
    plans = human_like_field(rules, size, seed=size)
    bands = in_bands([profile_of(plans, rules)])
    width = round(bands.width * rules.steps_per_soldier)
    for column, shares in zip(plans.T, bands.shares[0], strict=True):
        assert len(shares) <= 48
        counts = np.bincount(np.minimum(column // width, len(shares) - 1), minlength=len(shares))
        assert shares == pytest.approx(counts / size)
