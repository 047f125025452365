from django import template

from contest.domain.brackets import draw, entering, running
from contest.domain.brackets.draw import Draw, Match, Stage
from contest.domain.results.publishing import needs_correction
from contest.domain.visibility import Viewer
from contest.models import Entry, Round, Seed
from contest.web.entries.authors import Author

_MATCHES_IN_A_COLUMN = 8

register = template.Library()
register.filter(running.awaited_by)
register.filter(running.stage_after)


@register.filter
def awaiting_correction(stage: Round) -> list[Round]:
    return list(filter(needs_correction, running.deciding(stage)))


@register.filter
def with_results(round_: Round) -> Stage:
    """For a page that has already checked who may see the round's results."""
    return draw.stage_of(round_, with_results=True)


@register.filter
def match_of(entry: Entry) -> Match | None:
    """Likewise."""
    return with_results(entry.round).match_of(entry)


@register.simple_tag
def pairing(viewer: Viewer, author: Author) -> dict[str, Seed | None] | None:
    """The seed of a stage's entrant and their opponent, who is None in a bye."""
    mine = entering.seed_of(viewer, author.round, author.entrant)
    for match in draw.stage_of(author.round).matches if mine else []:
        if mine in match.seeds:
            return {"mine": mine, "opponent": match.seeds[match.seeds[0] == mine]}
    return None


@register.filter
def for_a_hall(whole: Draw) -> list[Stage]:
    """The stages that fit a screen. A larger one has it alone until the next opens."""
    latest = next((s for s in reversed(whole.stages) if s.round.lineup), whole.stages[0])
    if len(latest.matches) > _MATCHES_IN_A_COLUMN:
        return [latest]
    return [stage for stage in whole.stages if len(stage.matches) <= _MATCHES_IN_A_COLUMN]
