"""Ranks from tallies. Only a head-to-head among thousands of distinct plans uses numba."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine._head_to_head import match_points_within
from engine.amounts import quote
from engine.battle import battle_field
from engine.control import Control
from engine.plans import Plans, checked_plans
from engine.rules import Rules
from engine.scoring import Tally

__all__ = ["match_points", "measure", "place_on_joining", "rank"]


def measure(tally: Tally, name: str, rules: Rules | None = None) -> NDArray[np.int64]:
    """A ranking measure in exact integers, where more is better.

    ``match_points`` counts a win 2 and a tie 1, or else in the rules' ``result_weights``.
    ``mean_points`` is the total in point units. So the figures compare plans that fought the same
    number of battles.
    """
    if name == "match_points":
        win, tie = rules.result_weights if rules else (2, 1)
        return win * tally.wins + tie * tally.ties
    if name == "wins":
        return tally.wins
    if name == "mean_points":
        return tally.points
    raise ValueError(f"There is no measure {quote(name)}; use match_points, wins or mean_points")


def ranking_scores(tally: Tally, rules: Rules) -> NDArray[np.int64]:
    """The rules' own ranking measure, in the integers of ``measure``."""
    return measure(tally, rules.ranking, rules)


def ranking_weights(rules: Rules) -> tuple[int, int]:
    """What a win and a tie add to ``ranking_scores``, under rules that rank by results."""
    return rules.result_weights if rules.ranking == "match_points" else (1, 0)


def readable_score(score: float, battles: int, rules: Rules) -> float:
    """One of ``ranking_scores``, from so many battles, as the figure that people read."""
    if rules.ranking == "mean_points":
        return score / (rules.point_scale * max(battles, 1))
    if rules.ranking == "wins":
        return float(score)
    win, _, loss = _hundredths(rules)
    return (score * ((win - loss) // rules.result_weights[0]) + battles * loss) / 100


def match_points(wins: Any, ties: Any, losses: Any, rules: Rules) -> Any:
    """The match points that people read, for one record or for arrays of them."""
    win, tie, loss = _hundredths(rules)
    return (win * wins + tie * ties + loss * losses) / 100


def _hundredths(rules: Rules) -> list[int]:
    return [round(100 * points) for points in rules.result_points]


def rank(
    tally: Tally, rules: Rules, plans: Plans | None = None, control: Control | None = None
) -> NDArray[np.int64]:
    """Each record's rank by the rules' measure and tie-breaks. Level records share: 1, 2, 2, 4.

    The ``head_to_head`` tie-break replays battles, so it needs the ``plans`` of the tally's rows.
    """
    scores: list[NDArray[np.int64]] = []
    for name in rules.measures:
        if name != "head_to_head":
            scores.append(measure(tally, name, rules))
        elif plans is None or len(plans) != len(tally.wins):
            raise ValueError("The head_to_head tie-break needs plans, one for each record")
        else:
            level, plans = shared_ranks(scores), checked_plans(plans, rules)
            scores.append(match_points_within(level, plans, rules, control or Control(1)))
    return shared_ranks(scores)


def shared_ranks(scores: Sequence[NDArray[np.int64]]) -> NDArray[np.int64]:
    """Ranks by several scores, the most important first."""
    keys = -np.array(scores)
    order = np.lexsort(keys[::-1])
    keys = keys[:, order]
    places = np.arange(1, len(order) + 1)
    places[1:] *= (keys[:, 1:] != keys[:, :-1]).any(axis=0)
    ranks = np.empty_like(places)
    ranks[order] = np.maximum.accumulate(places)
    return ranks


def place_on_joining(plan: Sequence[int] | Plans, field: Plans, tally: Tally, rules: Rules) -> int:
    """The rank that a plan would take in the round robin if it joined a field.

    ``tally`` is the field's own round robin, in the field's order. Only the newcomer's battles
    are played, and they count for both sides. Under elimination this is the opening rank.
    """
    return last_rank(joined_tally(plan, field, tally, rules), plan, field, rules)


def joined_tally(plan: Sequence[int] | Plans, field: Plans, tally: Tally, rules: Rules) -> Tally:
    """The round robin of the field with one more plan, which comes last."""
    battles = battle_field(plan, field, rules)
    outcomes = battles.outcomes
    if len(tally.wins) != len(outcomes):
        raise ValueError(
            f"The tally has {len(tally.wins):,} records, but the field has {len(outcomes):,} rows"
        )
    if tally.point_scale != rules.point_scale:
        raise ValueError(
            f"The tally's point_scale is {tally.point_scale}; these rules use {rules.point_scale}"
        )
    newcomer = battles.tally
    return Tally(
        np.append(tally.wins + (outcomes < 0), newcomer.wins),
        np.append(tally.ties + (outcomes == 0), newcomer.ties),
        np.append(tally.losses + (outcomes > 0), newcomer.losses),
        np.append(tally.points + battles.their_points, newcomer.points),
        tally.point_scale,
    )


def last_rank(joined: Tally, plan: Sequence[int] | Plans, field: Plans, rules: Rules) -> int:
    """A newcomer's rank, given its ``joined_tally``. Only those level with it are looked at."""
    ahead, level = 0, np.arange(len(joined.wins))
    for name in rules.measures:
        if name == "head_to_head":
            plans = checked_plans(np.vstack([np.asarray(field)[level[:-1]], plan]), rules)
            scores = match_points_within(np.zeros_like(level), plans, rules, Control(1))
        else:
            scores = measure(joined, name, rules)[level]
        ahead += int(np.count_nonzero(scores > scores[-1]))
        level = level[scores == scores[-1]]
        if len(level) == 1:
            break
    return ahead + 1
