"""How a round went for one entrant, as their phone shows it."""

from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext

from contest.domain import visibility
from contest.domain.brackets.draw import draw_of
from contest.domain.debrief.review import Debrief
from contest.domain.entries.authors import Author
from contest.domain.results.leaderboard import standing_of
from contest.domain.seasons.seasons import Season
from contest.http.visitors import viewer_of
from contest.models import Bracket, Entrant, Entry, Round, Standing
from contest.web.caching import shared
from contest.web.debrief.advice import move_in_words

Context = dict[str, Any]


def result(request: HttpRequest, round_: Round) -> Context:
    results = visibility.find_results(viewer_of(request), round_)
    author = Author(viewer_of(request), round_)
    standing = standing_of(author.entry, results) if author.entry else None
    context: Context = {"part": "result", "round": round_, "standing": standing}
    if standing is None:
        context["entry"] = author.entry
    if round_.bracket:
        context["fate"] = fate(round_.bracket, author.entrant)
    elif standing:
        context["best_move"] = _best_move(standing)
    return context


def place_of(request: HttpRequest, entry: Entry) -> Context | None:
    """It need not still be theirs: a standing is public, and the page has its name and code."""
    round_ = entry.round
    if round_.bracket_id or round_.is_duels:
        return None
    if standing := standing_of(entry, visibility.find_results(viewer_of(request), round_)):
        place = {"round": round_, "standing": standing, "best_move": _best_move(standing)}
        return place | {"part": "result", "keeps_name": True, "keeps_code": True}
    return None


def _best_move(standing: Standing) -> str:
    debrief = Debrief(standing.result_set, standing)
    if standing.entry.round.is_duels or not debrief.opponent_count:
        return ""
    return move_in_words(*debrief.move_alone(), debrief.rules)


def season_place(request: HttpRequest, round_: Round) -> Context | None:
    """A whole class asks at once, so everybody's place is worked out together."""

    def everybodys() -> dict[int, tuple[int, int]]:
        season = Season(round_.contest)
        totals = season.totals_in_person() if len(season.rounds) > 1 else {}
        return {person: (season.rank_of(tenths), tenths) for person, tenths in totals.items()}

    if round_.bracket_id or not (entrant := viewer_of(request).entrant_in(round_.contest)):
        return None
    place = shared(request, round_, "season places", everybodys).get(entrant.person_id)
    return {"rank": place[0], "points": place[1] / 10} if place else None


def fate(bracket: Bracket, entrant: Entrant | None) -> str:
    """How an entrant stands in the finals, once a stage has been played."""
    draw = draw_of(bracket)
    played = [stage for stage in draw.stages if stage.is_played]
    person = entrant and entrant.person_id
    own = [seed for seed in draw.seeds if seed.entrant and seed.entrant.person_id == person]
    if not (played and own):
        return ""
    if draw.champion in own:
        return gettext("You are the champion")
    goes_on = any(match.winner in own for match in played[-1].matches)
    return gettext("You go through") if goes_on else gettext("You are out")
