"""“Run a class”: a contest, its first round and the projector, from one form."""

from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from contest.domain.contests.settings import require_may_host
from contest.domain.live import driving
from contest.models.contests import MAX_TITLE_LENGTH
from contest.web.base import signed_in
from contest.web.forms import posted, refusals_on
from contest.web.once import once
from engine.presets import PRESETS


class ClassForm(forms.Form):
    title = forms.CharField(max_length=MAX_TITLE_LENGTH, initial="Colonel Blotto")
    rules = forms.ChoiceField(
        choices=[(name, f"{name}: {preset.summary}") for name, preset in PRESETS.items()]
    )
    minutes = forms.IntegerField(
        label="Minutes for the first round",
        min_value=1,
        max_value=driving.MOST_MINUTES,
        initial=5,
    )


@login_required
@once
def run_class(request: HttpRequest) -> HttpResponse:
    require_may_host(signed_in(request))
    form = ClassForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            if "gather" in request.POST:
                del form.cleaned_data["minutes"]
            contest = driving.start_class(by=signed_in(request), **form.cleaned_data)
            return redirect(contest.url("live-projector"))
    return render(request, "live/start.html", {"form": form})
