"""The figures that a round is ranked by, written so that its order can be checked."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

import numpy as np

from contest.domain.entries.fields import scored_field
from contest.models import ResultSet
from engine.amounts import write_amount
from engine.ranking import match_points
from engine.tournament_formats import format_of

# A head-to-head has no stored figure, so pages name it in a note.
_LABELS = {"match_points": "Match points", "wins": "Wins", "mean_points": "Mean points"}
_USUAL_PLACES = 2


class Record(Protocol):
    wins: int
    ties: int
    losses: int
    mean_points: float


@dataclass(frozen=True)
class Column:
    """``place`` is 1 for the ranking measure, then counts tie-breaks, and is 0 if neither."""

    name: str
    label: str
    place: int
    decimals: int

    def text(self, record: Record, result_set: ResultSet) -> str:
        if self.name == "mean_points":
            return f"{record.mean_points:z,.{self.decimals}f}".replace("-", "−")
        if self.name == "wins":
            return write_amount(record.wins)
        return write_amount(match_points(record.wins, record.ties, record.losses, result_set.rules))


def columns(result_set: ResultSet) -> list[Column]:
    """The ranking measure and the tie-breaks, and mean points in any case."""
    rules = result_set.rules
    used = () if format_of(rules).has_stages else rules.measures
    places: dict[str, int] = {name: place for place, name in enumerate(used, 1) if name in _LABELS}
    decimals = _decimals_needed(result_set) if "mean_points" in places else _USUAL_PLACES
    places.setdefault("mean_points", 0)
    return [Column(name, _LABELS[name], place, decimals) for name, place in places.items()]


@lru_cache(maxsize=64)
def _decimals_needed(result_set: ResultSet) -> int:
    """The fewest that tell apart the mean points of neighbours in the whole leaderboard."""
    field = scored_field(result_set)
    means = field.tally.mean_points[np.argsort(field.ranks)]
    gaps = np.abs(np.diff(means))
    close = np.flatnonzero((gaps > 0) & (gaps <= 10**-_USUAL_PLACES))
    if not len(close):
        return _USUAL_PLACES
    pairs = np.array([means[close], means[close + 1]]).T.tolist()
    enough = math.floor(-math.log10(gaps[close].min())) + 1
    fewer = range(_USUAL_PLACES, enough)
    return next((n for n in fewer if all(round(a, n) != round(b, n) for a, b in pairs)), enough)
