"""What an opponent can study."""

from django.db.models import F, Q

from contest.domain import visibility
from contest.domain.contests.seasons import Season
from contest.models import Entry, Seed


def published_plans(seed: Seed) -> list[Entry]:
    """Their entries in this contest's published results, the latest first."""
    contest, theirs = seed.bracket.contest, Q(pk=seed.entry_id)
    for row in Season(contest).rows:
        ids = [entry.entry_id for entry in row.person.entries.values()]
        if seed.entry_id in ids or seed.entrant in row.person.entrants:
            theirs |= Q(pk__in=ids)
    if seed.entrant:
        theirs |= Q(entrant=seed.entrant)
    rounds = visibility.published_for_readers_of(seed.entry.round).filter(contest=contest)
    ranked = Entry.objects.filter(round__in=rounds, standings__result_set=F("round__results"))
    latest_first = ranked.filter(theirs).order_by("-round__published_at")
    return list(latest_first.select_related("round__contest"))
