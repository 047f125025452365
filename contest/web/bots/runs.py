"""Launching a bot, and the page of one run."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from contest.domain import visibility
from contest.domain.bots import runs, showcase, training
from contest.domain.results.leaderboard import standing_of
from contest.http.visitors import viewer_of
from contest.models import Round
from contest.web.base import own_round_page, page_of, round_page, signed_in
from contest.web.bots.charts import fitness_chart
from contest.web.bots.forms import LaunchForm
from contest.web.forms import posted, refusals_as_messages, refusals_on


@own_round_page
def launch(request: HttpRequest, round_: Round) -> HttpResponse:
    viewer = viewer_of(request)
    form = LaunchForm(round_, training.offered_rounds(viewer, round_), posted(request))
    if form.is_valid():
        with refusals_on(form):
            chosen = form.cleaned_data
            run = runs.launch(
                round_,
                viewer,
                form.settings(),
                role=chosen["role"],
                addresses=chosen["training"],
                name=chosen["name"],
            )
            return redirect(run)
    page = page_of(request, visibility.visible_runs(viewer, round_).defer("history"))
    return render(request, "bots/launch.html", {"round": round_, "form": form, "page": page})


@round_page
def bot(request: HttpRequest, round_: Round, id: int) -> HttpResponse:
    viewer = viewer_of(request)
    run = visibility.find_run(viewer, round_, id)
    context = {
        "round": round_,
        "run": run,
        "chart": fitness_chart(run),
        "placed": showcase.placed(run),
        "standing": run.entry and round_.results and standing_of(run.entry, round_.results),
        "rationale": visibility.run_rationale_for(viewer, run),
        "training": training.describe(viewer, run),
        "can_withdraw": runs.can_withdraw(run),
    }
    return render(request, "bots/run.html", context)


@round_page
def chart(request: HttpRequest, round_: Round, id: int) -> HttpResponse:
    """The part of a run's page that changes while it runs."""
    run = visibility.find_run(viewer_of(request), round_, id)
    return render(request, "bots/_fitness.html", {"run": run, "chart": fitness_chart(run)})


@require_POST
@own_round_page
def repeat(request: HttpRequest, round_: Round, id: int) -> HttpResponse:
    run = visibility.find_run(viewer_of(request), round_, id)
    with refusals_as_messages(request):
        run = runs.repeat(run, by=signed_in(request))
    return redirect(run)


@require_POST
@own_round_page
def withdraw(request: HttpRequest, round_: Round, id: int) -> HttpResponse:
    run = visibility.find_run(viewer_of(request), round_, id)
    with refusals_as_messages(request):
        runs.withdraw(run, by=signed_in(request))
    return redirect(run)
