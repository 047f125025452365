"""Group tables, for the season and for each round."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from contest.domain import visibility
from contest.domain.contests import groups
from contest.http.visitors import viewer_of
from contest.models import Contest, Round
from contest.web.base import (
    cached_contest_page,
    cached_round_page,
    page_of,
)


@cached_contest_page
def season_groups(request: HttpRequest, contest: Contest) -> HttpResponse:
    context = {
        "contest": contest,
        "page": page_of(request, groups.season_table(contest)),
        "rounds": contest.rounds.revealed(),
    }
    return render(request, "contests/groups.html", context)


@cached_round_page
def round_groups(request: HttpRequest, round_: Round) -> HttpResponse:
    table = groups.round_table(visibility.find_results(viewer_of(request), round_))
    return render(
        request, "results/groups.html", {"round": round_, "page": page_of(request, table)}
    )
