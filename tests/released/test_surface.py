"""Nothing that a release offered to programs may disappear. Additions pass."""

from pathlib import Path

import pytest

import blotto
import engine.plans
import engine.rules
from contest.cli.commands import score
from tests.released import surface

RELEASES = sorted(facts.parent for facts in Path(__file__).parent.glob("*/facts.json"))


def stored(release):
    return (release / "surface.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_the_released_surface_is_still_there(release):
    lost = surface.missing(stored(release), surface.describe())
    assert not lost, "\n".join([f"Gone since {release.name}:", *lost])


def test_a_removal_is_noticed(monkeypatch):
    flags = [param for param in score.command.params if "--preset" not in param.opts]
    monkeypatch.setattr(score.command, "params", flags)
    monkeypatch.setattr(engine.plans, "stack_plans", lambda rules, plans: None)
    monkeypatch.delattr(engine.rules.Rules, "castle_label")
    lost = "\n".join(surface.missing(stored(RELEASES[0]), surface.describe()))
    assert "command blotto score: --preset" in lost
    assert "python engine.plans.stack_plans: 0:plans 1:rules" in lost
    assert "python engine.rules.Rules.castle_label" in lost


def test_a_change_to_the_library_is_noticed(monkeypatch):
    def describe():
        return "".join(f"{name}: {' '.join(parts)}\n" for name, parts in surface.python_names())

    before = describe()
    monkeypatch.setattr(blotto, "riddler", lambda number: None)
    monkeypatch.delattr(blotto.Equilibrium, "sample")
    lost = "\n".join(surface.missing(before, describe()))
    assert "python blotto.riddler: 1:directory" in lost
    assert "python blotto.Equilibrium.sample" in lost


def test_additions_pass():
    assert surface.missing("a: x\nb:\n", "a: x y\nb: z\nc:\n") == []
