"""The roster places that were claimed with the join code, for organisers to check."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from contest.domain.contests import claims
from contest.models import Contest
from contest.web.base import own_contest_page, page_of, signed_in
from contest.web.forms import refusals_as_messages


@own_contest_page
def all_claims(request: HttpRequest, contest: Contest) -> HttpResponse:
    page = page_of(request, claims.claimed_places(contest).select_related("user"))
    return render(request, "contests/claims.html", {"contest": contest, "page": page})


@require_POST
@own_contest_page
def undo(request: HttpRequest, contest: Contest, id: int) -> HttpResponse:
    with refusals_as_messages(request):
        place = claims.undo(contest, id, by=signed_in(request))
        messages.success(request, f"The claim is undone, and {place} has a new personal link.")
    return redirect(contest.url("claims"))
