"""Who gets into a bracket, and in what order."""

from collections.abc import Iterator
from itertools import groupby

from contest.domain.contests import people
from contest.domain.contests.matching import Person, match
from contest.domain.contests.seasons import Season
from contest.models import Bracket, Entrant, Entry, Round, Seed, Source


def choose(bracket: Bracket) -> tuple[list[Seed], int]:
    """Up to ``size`` unsaved seeds, and how many were level with the last but missed out.

    Of level people, whoever entered first is ahead.
    """
    ranked = _from_round(bracket.from_round) if bracket.from_round else _from_season(bracket)
    seeds: list[Seed] = []
    for _, group in groupby(ranked, key=lambda line: line[0]):
        level, room = [person for _, person in group], bracket.size - len(seeds)
        for person in level[:room]:
            seeds.append(_seed(bracket, len(seeds) + 1, person))
        if len(level) >= room:
            return seeds, len(level) - room
    return seeds, 0


def _from_season(bracket: Bracket) -> Iterator[tuple[int, Person]]:
    for row in Season(bracket.contest).rows:
        if _can_play(row.person):
            yield row.rank, row.person


def _from_round(round_: Round) -> Iterator[tuple[int, Person]]:
    assert round_.results is not None
    ranks = dict(round_.results.standings.values_list("entry", "rank"))
    played = (e for e in people.played(Entry.objects.counted(), [round_]) if e.entry_id in ranks)
    persons, _ = match(played, list(round_.contest.entrants.all()))
    by_entry = {person.entries[0].entry_id: person for person in persons if _can_play(person)}
    for entry_id in sorted(by_entry, key=lambda entry_id: (ranks[entry_id], entry_id)):
        yield ranks[entry_id], by_entry[entry_id]


def _can_play(person: Person) -> bool:
    """A bot or a generated entry has nobody behind it, and a deleted account has no name."""
    unmanned = (Source.BOT, Source.GENERATED)
    return any(entry.name and entry.source not in unmanned for entry in person.entries.values())


def _seed(bracket: Bracket, number: int, person: Person) -> Seed:
    """Of a person's entrants, the seed is the roster place, the account, or else the latest."""
    entries = sorted(person.entries.values())
    latest = {entry.entrant_id: entry for entry in entries}

    def surety(entrant: Entrant) -> tuple[bool, bool, bool, int]:
        has_account = bool(entrant.user_id) and not entrant.was_removed
        return entrant.is_on_roster, has_account, bool(entrant.key_digest), entrant.pk

    known = [e for e in person.entrants if e.pk in latest or e.is_on_roster]
    entrant = max(known, key=surety, default=None)
    entry = latest.get(entrant.pk, entries[-1]) if entrant else entries[-1]
    return Seed(bracket=bracket, number=number, entry_id=entry.entry_id, entrant=entrant)
