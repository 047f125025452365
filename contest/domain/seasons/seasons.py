"""The season table, of each person's points over the published rounds, and the group tables.

The database adds it up and cuts out a page, so no process holds a whole season.
"""

import hashlib
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple, Self

from django.core.cache import caches
from django.db import connection
from django.db.models import F

from contest.domain.people import persons
from contest.domain.public_version import public_version_of
from contest.models import Contest, Entrant, Entry, ResultSet, State

_FIRST_PAGE = 100

# Points are counted in tenths, so that totals are exact and level people share a rank. Adding and
# subtracting 2**52 rounds as tenths_for does, where SQLite's ROUND would differ at halves.
_SIZE = "(CASE s.side WHEN 0 THEN r.first_size ELSE r.second_size END)"
_TENTHS = f"""CASE WHEN {_SIZE} = 1 THEN 1000 ELSE CAST(
    1000 * (CAST({_SIZE} - s.rank AS double precision) / ({_SIZE} - 1)) + {2**52} - {2**52}
    AS integer) END"""

_PRECEDENCE = f"""CASE WHEN e.disqualified_at IS NULL THEN {2**42} ELSE 0 END
    + CASE WHEN e.passed_over_at IS NULL THEN {2**41} ELSE 0 END
    + CASE WHEN e.source IN ('guest', 'account', 'roster') THEN {2**40} ELSE 0 END + e.id"""

# The tenths ride in the low bits of persons.precedence, so MAX picks the entry that counts, in
# half the time of a window. CROSS JOIN fixes the order for SQLite, which has no statistics.
_TOTALS = f"""
WITH rounds (number, id, result_set, first_size, second_size) AS (VALUES {{rounds}}),
scores AS (
    SELECT COALESCE(p.merged_into_id, p.id) AS person, r.number, COUNT(*) AS entries,
        MAX(({_PRECEDENCE}) * 1024 + {_TENTHS}) % 1024 AS tenths,
        MIN(r.number * {2**40} + e.id) AS arrival,
        MAX(CASE WHEN e.name = '' OR e.source IN ('bot', 'generated') THEN 0 ELSE 1 END) AS can_play
    FROM rounds r CROSS JOIN contest_entry e CROSS JOIN contest_standing s, contest_entrant p
    WHERE e.round_id = r.id AND s.entry_id = e.id AND s.result_set_id = r.result_set
        AND p.id = e.entrant_id
    GROUP BY 1, 2
),
totals AS (
    SELECT person, CAST(SUM(CASE WHEN counts THEN tenths ELSE 0 END) AS integer) AS total,
        SUM(entries) AS entries, MIN(arrival) AS arrival, MAX(can_play) AS can_play
    FROM (SELECT *, {{counts}} AS counts FROM scores) counted GROUP BY person
)
"""
_BEST_FIRST = "ORDER BY total DESC, arrival"


@dataclass(frozen=True, slots=True)
class RoundScore:
    entry_id: int
    rank: int
    tenths: int
    counts: bool = True

    @property
    def points(self) -> float:
        return self.tenths / 10


@dataclass(frozen=True)
class SeasonRow:
    """``scores`` has one item for each of the season's rounds: None where the person was absent.

    ``latest`` is their latest entry that has a name, which is the row's name.
    """

    person_id: int
    rank: int
    tenths: int
    scores: Sequence[RoundScore | None]
    latest: Entry

    @property
    def points(self) -> float:
        return self.tenths / 10


class _Summary(NamedTuple):
    """``at_least`` counts the people with each of the distinct ``totals``, or a higher one."""

    totals: list[int]
    at_least: list[int]
    entry_count: int
    leaders: list[int]


class Season:
    """The table, in the shape that paginators take."""

    def __init__(self, contest: Contest, *, with_held: bool = False) -> None:
        """``with_held`` is for organisers alone: it counts a round whose reveal is under way."""
        self.contest = contest
        counted = contest.rounds.filter(state=State.PUBLISHED, counts_for_season=True)
        self.rounds = [r for r in counted.select_related("results") if with_held or r.is_revealed]
        self._results = [round_.results for round_ in self.rounds if round_.results]

    @classmethod
    def of_results(cls, results: ResultSet) -> Self:
        """As if one round were the whole season."""
        season = cls(results.round.contest)
        season.rounds, season._results = [results.round], [results]
        return season

    def __len__(self) -> int:
        return self._summary.at_least[0]

    def __getitem__(self, page: slice) -> list[SeasonRow]:
        start, stop, _ = page.indices(len(self))
        person_ids = self._summary.leaders[start:stop]
        if stop > max(start, _FIRST_PAGE):
            select = f"SELECT person FROM totals {_BEST_FIRST} LIMIT {stop - start} OFFSET {start}"
            person_ids = [person for (person,) in self._select(select)]
        rows = self.rows_of(person_ids)
        return [rows[person] for person in person_ids if person in rows]

    def row_of(self, entrants: Sequence[Entrant]) -> SeasonRow | None:
        """That of the first of these entrants who has one."""
        rows = self.rows_of([entrant.person_id for entrant in entrants])
        return next((rows[e.person_id] for e in entrants if e.person_id in rows), None)

    def rows_of(self, person_ids: Collection[int]) -> dict[int, SeasonRow]:
        numbers = {results.pk: number for number, results in enumerate(self._results)}
        entries: Any = persons.entries_of(person_ids).annotate(
            person=persons.PERSON_OF_ENTRY,
            results=F("standings__result_set"),
            rank=F("standings__rank"),
        )
        columns: tuple[str, ...] = ("pk", "person", "results", "rank", "side", "name")
        columns += ("source", "disqualified_at", "passed_over_at")
        played: dict[int, dict[int, RoundScore]] = defaultdict(dict)
        latest: dict[int, int] = {}
        ranked = [e for e in entries.values_list(*columns, named=True) if e.results in numbers]
        for entry in sorted(ranked, key=lambda e: (numbers[e.results], persons.precedence(e))):
            number = numbers[entry.results]
            tenths = tenths_for(entry.rank, self._results[number].size_of(entry.side))
            played[entry.person][number] = RoundScore(entry.pk, entry.rank, tenths)
            if entry.name or entry.person not in latest:
                latest[entry.person] = entry.pk
        named = Entry.objects.in_bulk(latest.values())
        return {
            person: self._row(person, played[person], named[latest[person]]) for person in played
        }

    def _row(self, person_id: int, played: dict[int, RoundScore], latest: Entry) -> SeasonRow:
        if best := self.contest.season_best:
            best_first = sorted(played, key=lambda number: (-played[number].tenths, number))
            for number in best_first[best:]:
                played[number] = replace(played[number], counts=False)
        total = sum(score.tenths for score in played.values() if score.counts)
        scores = [played.get(number) for number in range(len(self._results))]
        return SeasonRow(person_id, self.rank_of(total), total, scores, latest)

    def rank_of(self, tenths: int) -> int:
        return self._summary.at_least[bisect_right(self._summary.totals, tenths)] + 1

    def totals_in_person(self) -> dict[int, int]:
        """The total tenths of each person, but for those who were only imported."""
        select = f"""SELECT person, total FROM totals WHERE person IN (
            SELECT COALESCE(merged_into_id, id) FROM contest_entrant
            WHERE contest_id = {self.contest.pk:d} AND source IN ('guest', 'account', 'roster'))"""
        return dict(self._select(select))

    def contenders(self, count: int) -> tuple[list[SeasonRow], int]:
        """The best who can play a final, and how many more are level with the last of them.

        A bot or a generated entry has nobody behind it, and a deleted account has no name.
        """
        select = f"""SELECT person, total, COUNT(*) OVER (PARTITION BY total) FROM totals
            WHERE can_play = 1 {_BEST_FIRST} LIMIT {count:d}"""
        if not (best := self._select(select)):
            return [], 0
        rows, (_, lowest, level) = self.rows_of([person for person, *_ in best]), best[-1]
        missed = level - sum(total == lowest for _, total, _ in best)
        return [rows[person] for person, *_ in best if person in rows], missed

    @property
    def nameless_count(self) -> int:
        """Entries with no name or email to follow, which are in no row."""
        return sum(results.entry_count for results in self._results) - self._summary.entry_count

    @cached_property
    def _summary(self) -> _Summary:
        """One pass, whose answer is small however many people there are."""
        found = self._select(
            f"""SELECT total, COUNT(*), SUM(entries), NULL FROM totals GROUP BY total UNION ALL
            SELECT * FROM (
                SELECT total, arrival, 0, person FROM totals {_BEST_FIRST} LIMIT {_FIRST_PAGE}
            ) leaders"""
        )
        levels = sorted(row[:3] for row in found if row[3] is None)
        leaders = sorted((-total, arrival, person) for total, arrival, _, person in found if person)
        return _Summary(
            totals=[total for total, _, _ in levels],
            at_least=[*accumulate((count for _, count, _ in levels[::-1]), initial=0)][::-1],
            entry_count=int(sum(entries for _, _, entries in levels)),
            leaders=[person for _, _, person in leaders],
        )

    def _select(self, select: str) -> list[Any]:
        """A query of ``totals``. Its answer is cached, and a newer one replaces it."""
        if not self._results:
            return []
        rounds = ", ".join(  # Only integers are written into the SQL.
            f"({number}, {each.round_id:d}, {each.pk:d}, {each.size_of(0):d}, {each.size_of(1):d})"
            for number, each in enumerate(self._results)
        )
        counts, best = "TRUE", self.contest.season_best
        if best and best < len(self._results):
            counts = f"ROW_NUMBER() OVER (PARTITION BY person ORDER BY tenths DESC) <= {best:d}"
        query = _TOTALS.format(rounds=rounds, counts=counts) + select
        key = f"season:{hashlib.sha256(query.encode()).hexdigest()}"
        version = self.contest.created_at, public_version_of(self.contest.pk)
        cached_version, rows = caches["pages"].get(key, (None, []))
        if cached_version != version:
            with connection.cursor() as cursor:
                cursor.execute(query)
                rows = cursor.fetchall()
            caches["pages"].set(key, (version, rows))
        return list(rows)


def tenths_for(rank: int, entry_count: int) -> int:
    """100 points for first place, falling evenly to 0 for the last of a side."""
    share = (entry_count - rank) / (entry_count - 1) if entry_count > 1 else 1
    return round(1000 * share)


@dataclass(frozen=True)
class GroupRow:
    rank: int
    name: str
    mean_points: float
    count: int


def has_groups(contest: Contest) -> bool:
    return contest.entrants.in_person().exclude(group="").exists()


def group_table(season: Season) -> list[GroupRow]:
    """By the mean points of the members who entered. “red” and “Red” are one group."""
    members = persons.grouped(season.contest.entrants.in_person().exclude(group=""))
    totals = season.totals_in_person() if members else {}
    scores, names = defaultdict(list), dict[str, str]()
    for person in members.values():
        if person.id in totals:
            group = person.group
            scores[names.setdefault(group.casefold(), group)].append(totals[person.id])
    means = {name: Fraction(sum(tenths), 10 * len(tenths)) for name, tenths in scores.items()}
    rows, ranks = [], dict[Fraction, int]()
    best_first = sorted(means, key=lambda name: (-means[name], name.casefold()))
    for position, name in enumerate(best_first, start=1):
        rank = ranks.setdefault(means[name], position)
        rows.append(GroupRow(rank, name, float(means[name]), len(scores[name])))
    return rows
