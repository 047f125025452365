"""Cumulative standings over a contest's published rounds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from contest.models import Contest, Entry, ResultSet, Round, Source, Standing, State
from engine.ranking import shared_ranks

# Scores are counted in tenths, so that totals are exact and level people share a rank.
_TENTHS_FOR_FIRST = 1000


@dataclass(frozen=True, slots=True)
class RoundScore:
    entry_id: int
    rank: int
    tenths: int
    counts: bool = True

    @property
    def points(self) -> float:
        return self.tenths / 10


@dataclass(frozen=True, slots=True)
class SeasonLine:
    """``scores`` has one item for each of the season's rounds: None where the person was absent."""

    rank: int
    points: float
    scores: tuple[RoundScore | None, ...]
    latest: Entry


class Season:
    """The table, in the shape that paginators take."""

    def __init__(self, contest: Contest) -> None:
        published = contest.rounds.filter(state=State.PUBLISHED).select_related("results")
        self.rounds: list[Round] = list(published)
        keys = tuple(r.results for r in self.rounds if r.results)
        self._table = _table(keys, contest.season_best)

    def __len__(self) -> int:
        return len(self._table)

    def __getitem__(self, lines: slice) -> list[SeasonLine]:
        rows = self._table[lines]
        latest = [next(s.entry_id for s in reversed(scores) if s) for _, _, scores in rows]
        # Names are looked up afresh, because deleting an account blanks them.
        entries = Entry.objects.in_bulk(latest)
        return [
            SeasonLine(rank, tenths / 10, scores, entries[entry_id])
            for (rank, tenths, scores), entry_id in zip(rows, latest, strict=True)
        ]


_Scores = tuple[RoundScore | None, ...]


@lru_cache(maxsize=8)
def _table(result_sets: Sequence[ResultSet], best: int | None) -> list[tuple[int, int, _Scores]]:
    people: dict[str, list[RoundScore | None]] = defaultdict(lambda: [None] * len(result_sets))
    for index, result_set in enumerate(result_sets):
        for person, score in _round_scores(result_set).items():
            people[person][index] = score
    lines = [_best_of(scores, best) for scores in people.values()]
    totals = [sum(s.tenths for s in scores if s and s.counts) for scores in lines]
    ranks = shared_ranks([np.array(totals, np.int64)]).tolist() if lines else []
    return sorted(zip(ranks, totals, lines, strict=True), key=lambda row: row[0])


def _round_scores(result_set: ResultSet) -> dict[str, RoundScore]:
    """100 for first place, falling evenly to 0 for last. A person's last entry is the one used."""
    rows = Standing.objects.filter(result_set=result_set).order_by("entry_id")
    size, scores = result_set.entry_count, {}
    traits = ("entry__person", "entry__email", "entry__name", "entry__source")
    for entry_id, rank, person, email, name, source in rows.values_list("entry", "rank", *traits):
        identity = person or _identity(email, name, source)
        if identity:
            share = (size - rank) / (size - 1) if size > 1 else 1
            scores[identity] = RoundScore(entry_id, rank, round(_TENTHS_FOR_FIRST * share))
    return scores


def _identity(email: str, name: str, source: str) -> str:
    """Who somebody without an account or a seat is taken to be. The nameless have no season."""
    if email and source == Source.IMPORT:
        return f"email:{email.casefold()}"
    return name and f"name:{name.casefold()}"


def _best_of(scores: list[RoundScore | None], best: int | None) -> _Scores:
    played = sorted((score for score in scores if score), key=lambda score: -score.tenths)
    dropped = played[best:] if best else []
    return tuple(
        RoundScore(s.entry_id, s.rank, s.tenths, counts=False) if s and s in dropped else s
        for s in scores
    )
