"""The logs of a contest and of a round."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from contest.models import Contest, Round
from contest.web.base import own_contest_page, own_round_page, page_of


@own_contest_page
def contest_log(request: HttpRequest, contest: Contest) -> HttpResponse:
    page = page_of(request, contest.events.filter(round=None).select_related("actor"))
    return render(request, "events/contest.html", {"contest": contest, "page": page})


@own_round_page
def round_log(request: HttpRequest, round_: Round) -> HttpResponse:
    page = page_of(request, round_.events.select_related("actor"))
    return render(request, "events/round.html", {"round": round_, "page": page})
