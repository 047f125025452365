from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from contest.domain import visibility
from contest.domain.bots.training import path_of
from contest.domain.debrief.comparison import Comparison, Line, compare, name_of, offered, step_key
from contest.domain.errors import NotFound
from contest.domain.results.leaderboard import Leaderboard
from contest.http.own_entry import own_standing
from contest.http.visitors import viewer_of
from contest.models import Round
from contest.web.base import round_page
from contest.web.debrief.overlay import (
    CASTLES_PER_PAGE,
    Layer,
    Overlay,
    equilibrium_layer,
    gaps_in_words,
)


@round_page
def page(request: HttpRequest, round_: Round) -> HttpResponse:
    """It shows another contest's round, so it must not be cached under this contest's version."""
    results = visibility.find_results(viewer_of(request), round_)
    if not results.entry_count:
        return render(request, "debrief/comparison.html", {"round": round_})
    choices = {path_of(each): each for each in offered(results)}
    on_screen = next(
        (at for at, each in choices.items() if step_key(each) == round_.reveal_step), ""
    )
    address, refusal = request.GET.get("with", on_screen), None
    try:
        comparison = compare(results, address)
    except NotFound as error:
        comparison, address, refusal = compare(results), "", error
    if comparison.theirs:
        choices[address] = comparison.theirs.round
    board: Any = Leaderboard(results, request.GET.get("search", ""))
    lines = Paginator(board, comparison.lines_per_page).get_page(request.GET.get("page"))
    castles = Paginator(range(results.rules.castle_count), CASTLES_PER_PAGE)
    shown = castles.get_page(request.GET.get("castles"))
    context = picture_of(comparison)
    context |= {
        "round": round_,
        "refusal": refusal,
        "choices": choices,
        "kept": {"with": address},
        "chosen": _chosen(request, comparison),
        "search": board.search,
        "page": lines,
        "lines": [comparison.line(standing) for standing in lines],
        "castle_page": shown,
        "castles": [context["overlay"].castle(index) for index in shown],
    }
    status = refusal.status if refusal else 200
    return render(request, "debrief/comparison.html", context, status=status)


def picture_of(comparison: Comparison) -> dict[str, Any]:
    """The overlay, and where the fields differ most."""
    profiles, rules, study = comparison.profiles, comparison.ours.rules, comparison.study
    layers, name = [Layer("This round", profiles["ours"])], ""
    if comparison.theirs:
        name = name_of(comparison.theirs.round, comparison.ours)
        layers.append(Layer(name, profiles["theirs"], "red", "line"))
    if study:
        layers.append(equilibrium_layer(study.mix))
    return {
        "comparison": comparison,
        "other": comparison.theirs and comparison.theirs.round,
        "other_name": name,
        "overlay": Overlay(layers, rules),
        "gaps": gaps_in_words(comparison.gaps, rules, "that round"),
        "equilibrium_gaps": gaps_in_words(study.gaps if study else [], rules, "the equilibrium"),
    }


def _chosen(request: HttpRequest, comparison: Comparison) -> Line | None:
    """The entry that the address names, or else the visitor's own."""
    if typed := request.GET.get("entry"):
        if not (typed.isdecimal() and len(typed) < 19):
            raise NotFound("There is no such entry.")
        return comparison.line_of(int(typed), viewer_of(request))
    own = own_standing(request, comparison.ours)
    return comparison.line(own, play_out=True) if own else None
