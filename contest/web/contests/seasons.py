"""The season table."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from contest.domain.contests import entrants
from contest.domain.contests.seasons import Season
from contest.http.visitors import viewer_of
from contest.models import Contest, State
from contest.web.base import cached_contest_page, page_of


@cached_contest_page
def season(request: HttpRequest, contest: Contest) -> HttpResponse:
    table = Season(contest)
    viewer = viewer_of(request)
    mine = [entrants.known_as(viewer, contest), *entrants.guests_of(viewer, contest)]
    context = {
        "contest": contest,
        "rounds": table.rounds,
        "page": page_of(request, table),
        "season": table,
        "held": contest.rounds.filter(
            state=State.PUBLISHED, results_held=True, counts_for_season=True
        ),
        "my_line": table.line_of([entrant for entrant in mine if entrant]),
    }
    return render(request, "contests/season.html", context)
