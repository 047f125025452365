"""A player's turn in a duel. The receipt, the class page and the embedded form all show it."""

from typing import Any

from django import forms
from django.http import HttpRequest

from contest.domain.duels import playing, progress
from contest.domain.live import polling
from contest.models import Entry, Match
from contest.web.entries import who
from contest.web.entries.plan_form import PlanForm
from contest.web.forms import refusals_on

_TURNS_LISTED = 20


class TurnForm(PlanForm):
    match = forms.IntegerField(min_value=1, max_value=2**62, widget=forms.HiddenInput)
    turn = forms.IntegerField(min_value=1, max_value=2**30, widget=forms.HiddenInput)


def take_turn(request: HttpRequest, entry: Entry) -> dict[str, Any] | None:
    """The context for duels/_duel.html, or None if a post is done and wants a redirect.

    Call once it is settled whose form this is.
    """
    outcome = _act_on_post(request, entry)
    refused = outcome if isinstance(outcome, TurnForm) else None
    # A script needs no redirect, which would double a class's requests.
    if request.method == "POST" and not (refused or "X-Requested-With" in request.headers):
        return None
    duel = progress.PlayerView(entry, outcome if isinstance(outcome, Match) else None)
    current = min(duel.current, key=lambda c: (c.sent is not None, c.turn), default=None)
    seconds = current.seconds_left if current and not duel.is_paused else None
    context: dict[str, Any] = {
        "duel": duel,
        "entry": entry,
        "rules": entry.rules,
        "current": current,
        "pulse": polling.Pulse("open", duel.version, seconds),
        "poll_key": polling.player_key(entry),
    }
    is_unchanged = request.POST.get("version") == duel.version and "who" not in request.POST
    if is_unchanged and current and current.sent and not refused:
        # The rest of the script's page still holds, and half of all plans come first.
        return context | {"only_sent": True}
    history = current.history if current and len(duel.current) > 1 else duel.history
    is_due = current is not None and current.sent is None
    form = refused
    if is_due and form is None:
        form = TurnForm(entry.rules, allocation=duel.last_allocation or ())
    return context | {
        "is_due": is_due,
        "turn_form": form,
        "opponent": current and current.opponent,
        "last": history[-1] if history else None,
        "turns": duel.history[::-1][:_TURNS_LISTED],
        "author_token": who.token_of(request, entry.round.contest),
    }


def _act_on_post(request: HttpRequest, entry: Entry) -> Match | TurnForm | None:
    """The match that a plan went to, or the form if it was refused."""
    if "come_back" in request.POST:
        playing.come_back(entry)
    if "turn" not in request.POST:
        return None
    form = TurnForm(entry.rules, request.POST)
    if form.is_valid():
        with refusals_on(form):
            sent = form.cleaned_data
            return playing.move(entry, sent["match"], sent["turn"], sent["allocation"])
    return form
