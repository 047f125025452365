"""A round's rules, explained."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from contest.models import Round
from contest.web.base import round_page


@round_page
def round_rules(request: HttpRequest, round_: Round) -> HttpResponse:
    return render(request, "rounds/rules.html", {"round": round_})
