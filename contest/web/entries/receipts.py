"""The receipt. Its URL holds no secret, so a shared computer's history opens nobody's entry."""

from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from contest.domain.entries import submitting
from contest.domain.entries.authors import Author
from contest.domain.people import withdrawing
from contest.domain.results.leaderboard import standing_of
from contest.http.visitors import viewer_of
from contest.models import Contest, Entry, Round, Source, State
from contest.web.base import round_page
from contest.web.caching import shared
from contest.web.entries import who
from contest.web.entries.turns import take_turn
from contest.web.forms import refusals_as_messages


@round_page
def my_entry(request: HttpRequest, round_: Round) -> HttpResponse:
    if request.method == "POST" and not {"who", "turn", "come_back"} & set(request.POST):
        return _press(request, round_)
    if question := who.question_for(request, round_.contest):
        return render(request, "entries/return.html", {"question": question})
    author = Author(viewer_of(request), round_)
    if author.entry is None:
        if author.entrant or author.viewer.user or request.method == "POST":
            return redirect(round_)
        if round_.contest.admission == "accounts":
            return redirect_to_login(request.path)
        return redirect(f"{round_.contest.url('return')}?next={request.path}")
    turn = take_turn(request, author.entry) if round_.is_duels else {}
    if turn is None:
        return redirect(request.path)
    results = round_.results if round_.is_revealed else None
    context: dict[str, Any] = {
        "round": round_,
        "author": author,
        "entry": author.entry,
        "entrant": author.entrant,
        "author_token": who.token_of(request, round_.contest),
        "takes_entries": round_.takes_entries(timezone.now()),
        "standing": results and standing_of(author.entry, results),
        "private_link": private_link(request, round_.contest),
    }
    if turn:
        return render(request, "duels/duel.html", context | turn | {"page_url": request.path})
    context["other_rounds"] = _other_rounds(request, round_)
    return render(request, "entries/receipt.html", context)


def _press(request: HttpRequest, round_: Round) -> HttpResponse:
    """Act on one of the receipt's buttons."""
    author = Author(viewer_of(request), round_)
    token = request.POST.get("author_token", "")
    if author.entry is None or not who.is_for(token, author.viewer, round_.contest):
        messages.error(request, _("That entry is gone, or is somebody else’s."))
        return redirect(round_)
    if privacy := request.POST.get("privacy"):
        submitting.keep_rationale_private(author.entry, privacy == "private")
    if "withdraw" in request.POST:
        with refusals_as_messages(request):
            by = None if author.source == Source.GUEST else author.viewer.user
            withdrawing.withdraw(author.entry, by=by)
            messages.success(request, _("Your entry is withdrawn."))
            return redirect(round_)
    return redirect(request.path)


def private_link(request: HttpRequest, contest: Contest) -> str:
    """The browser's link, unless that is the personal link which they were sent."""
    viewer = viewer_of(request)
    entrant, key = viewer.linked_in(contest), viewer.key_in(contest)
    if entrant is None or (entrant.is_on_roster and key == entrant.key):
        return ""
    return request.build_absolute_uri(reverse("guest-entry", args=[key]))


def _other_rounds(request: HttpRequest, round_: Round) -> list[Any]:
    """Those that the viewer has entered or can enter, annotated with ``is_entered``."""

    def announced() -> list[Any]:
        rounds = Round.objects.filter(contest=round_.contest_id).exclude(state=State.DRAFT)
        columns = ("contest", "slug", "title", "state", "bracket")
        return list(rounds.exclude(pk=round_.pk).only(*columns))

    others = shared(request, round_, "other rounds", announced)
    viewer, entered = viewer_of(request), set()
    if others:
        own = Entry.objects.filter(entrant__in=viewer.entrants_in(round_.contest))
        entered = set(own.values_list("round", flat=True))
    for other in others:
        other.contest, other.is_entered = round_.contest, other.pk in entered
    return [
        other
        for other in others
        if other.is_entered
        or (other.state == State.OPEN and (not other.bracket_id or Author(viewer, other).seed))
    ]
