"""The season table."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from contest.domain.contests.seasons import Season
from contest.models import Contest
from contest.web.base import contest_page, page_of


@contest_page
def season(request: HttpRequest, contest: Contest) -> HttpResponse:
    table = Season(contest)
    context = {"contest": contest, "rounds": table.rounds, "page": page_of(request, table)}
    return render(request, "contests/season.html", context)
