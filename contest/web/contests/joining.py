"""Getting into a contest with a join code or a personal link."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from contest.domain.contests import admission, entrants
from contest.http.own_entry import remember_place
from contest.http.visitors import add_pass, client_ip, viewer_of
from contest.models import Contest, State
from contest.web.forms import posted, refusals_on


class JoinForm(forms.Form):
    code = forms.CharField(
        label="Join code",
        max_length=40,
        widget=forms.TextInput({"autocapitalize": "characters", "autocomplete": "off"}),
    )


@never_cache
def join(request: HttpRequest, code: str = "") -> HttpResponse:
    form = JoinForm(posted(request) or ({"code": code} if code else None))
    if form.is_valid():
        with refusals_on(form):
            user, ip = viewer_of(request).user, client_ip(request)
            contest = admission.join(form.cleaned_data["code"], user=user, ip=ip)
            add_pass(request, "join_codes", contest.join_code)
            return _welcome(request, contest, f"You have joined {contest}.")
    return render(request, "contests/join.html", {"form": form})


@never_cache
def invitation(request: HttpRequest, key: str) -> HttpResponse:
    seat = entrants.take_place(key, viewer_of(request))
    remember_place(request, seat)
    return _welcome(request, seat.contest, f"Welcome, {seat}.")


def _welcome(request: HttpRequest, contest: Contest, greeting: str) -> HttpResponse:
    messages.success(request, greeting)
    open_rounds = contest.rounds.filter(state=State.OPEN)[:2]
    return redirect(open_rounds[0] if len(open_rounds) == 1 else contest)
