"""Ranks from tallies. This module does not use numba."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from engine.amounts import quote
from engine.battle import battle_field
from engine.plans import Plans
from engine.rules import Rules
from engine.scoring import Tally

__all__ = ["measure", "place_on_joining", "rank"]


def measure(tally: Tally, name: str) -> NDArray[np.int64]:
    """A ranking measure in exact integers, where more is better.

    ``match_points`` is doubled and ``mean_points`` is the total in point units, so the figures
    compare plans that fought the same number of battles.
    """
    if name == "match_points":
        return 2 * tally.wins + tally.ties
    if name == "wins":
        return tally.wins
    if name == "mean_points":
        return tally.points
    raise ValueError(f"There is no measure {quote(name)}; use match_points, wins or mean_points")


def rank(tally: Tally, rules: Rules) -> NDArray[np.int64]:
    """Each record's rank by the rules' measure and tie-breaks. Level records share: 1, 2, 2, 4."""
    return shared_ranks([measure(tally, name) for name in rules.measures])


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
    return last_rank(joined_tally(plan, field, tally, rules), rules)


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


def last_rank(tally: Tally, rules: Rules) -> int:
    """The rank of the last record alone, which needs no sorting."""
    ahead = np.zeros(len(tally.wins), bool)
    for name in reversed(rules.measures):
        scores = measure(tally, name)
        ahead = (scores > scores[-1]) | ((scores == scores[-1]) & ahead)
    return int(ahead.sum()) + 1
