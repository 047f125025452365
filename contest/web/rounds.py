"""An organiser's pages for a round."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from contest.domain import results, rounds
from contest.domain.errors import Refusal
from contest.models import Contest, Round, State
from contest.web.base import View, own_contest_page, own_round_page, page_of, signed_in
from contest.web.forms import posted, refusals_on
from contest.web.round_form import NewRoundForm, ReopenForm, RoundSettingsForm
from contest.web.variants.rules_form import RulesForm
from engine.rules import Rules

_RECENT = 6


@own_contest_page
def new_round(request: HttpRequest, contest: Contest) -> HttpResponse:
    last = contest.rounds.last()
    initial = {"title": f"Round {contest.rounds.count() + 1}", "time_zone": "UTC"}
    if last:
        initial["time_zone"] = last.time_zone
    form = NewRoundForm(posted(request), initial=initial)
    rules_form = RulesForm(posted(request), rules=Rules())
    if all([form.is_valid(), rules_form.is_valid()]):
        with refusals_on(form):
            settings = form.cleaned_data | _chosen_rules(rules_form)
            round_ = rounds.create_round(contest, by=signed_in(request), **settings)
            return redirect(round_.url("manage"))
    context = {"contest": contest, "form": form, "rules_form": rules_form, "is_first": not last}
    return render(request, "rounds/new.html", context)


@own_round_page
def round_settings(request: HttpRequest, round_: Round) -> HttpResponse:
    form = RoundSettingsForm(posted(request), round_)
    rules_form = None
    # A page opened before the first entry arrived still sends rules, and deserves the refusal.
    if not rounds.rules_are_locked(round_) or "preset" in request.POST:
        rules_form = RulesForm(posted(request), rules=round_.rules, rules_text=round_.rules_text)
    if all([form.is_valid(), rules_form is None or rules_form.is_valid()]):
        with refusals_on(form):
            settings = form.changes() | (_chosen_rules(rules_form) if rules_form else {})
            rounds.update_round(round_, by=signed_in(request), **settings)
            messages.success(request, "The settings are saved.")
            return redirect(round_.url("manage"))
        round_.refresh_from_db()
    context = {"round": round_, "form": form, "rules_form": rules_form}
    return render(request, "rounds/settings.html", context)


def _chosen_rules(form: RulesForm) -> dict[str, Any]:
    return {"rules": form.cleaned_data["rules"], "rules_text": form.cleaned_data["rules_text"]}


@own_round_page
def manage(request: HttpRequest, round_: Round) -> HttpResponse:
    context = {
        "round": round_,
        "states": list(State),
        "entry_count": round_.entries.count(),
        "scoring": results.latest_scoring(round_),
        "was_overtaken": results.was_overtaken(round_),
        "reopen_form": ReopenForm(),
        "address": request.build_absolute_uri(round_.get_absolute_url()),
        "jobs": round_.jobs.all()[:_RECENT],
        "events": round_.events.select_related("actor")[:_RECENT],
    }
    return render(request, "rounds/manage.html", context)


@own_round_page
def log(request: HttpRequest, round_: Round) -> HttpResponse:
    page = page_of(request, round_.events.select_related("actor"))
    return render(request, "rounds/log.html", {"round": round_, "page": page})


def action(step: Callable[[HttpRequest, Round], str]) -> View:
    """A button of the dashboard. The step returns what to say; a refusal is said instead."""

    @require_POST
    @own_round_page
    def press(request: HttpRequest, round_: Round) -> HttpResponse:
        try:
            if news := step(request, round_):
                messages.success(request, news)
        except Refusal as refusal:
            messages.error(request, str(refusal))
        return redirect(round_.url("manage"))

    return press


@action
def open_round(request: HttpRequest, round_: Round) -> str:
    rounds.open_round(round_, by=signed_in(request))
    return "The round is open."


@action
def close_round(request: HttpRequest, round_: Round) -> str:
    rounds.close_round(round_, by=signed_in(request))
    return "The round is closed."


@action
def reopen_round(request: HttpRequest, round_: Round) -> str:
    form = ReopenForm(request.POST)
    if not form.is_valid():
        raise Refusal("The new deadline is not a date and time.")
    rounds.reopen_round(round_, by=signed_in(request), **form.cleaned_data)
    return "The round is open again."


@action
def score_round(request: HttpRequest, round_: Round) -> str:
    results.request_scoring(round_, by=signed_in(request))
    return ""


@action
def publish_round(request: HttpRequest, round_: Round) -> str:
    previewed = request.POST.get("result_set", "")[:18]
    results.publish(
        round_, by=signed_in(request), previewed=int(previewed) if previewed.isdecimal() else None
    )
    return "The results are published."
