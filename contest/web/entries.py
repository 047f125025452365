"""Entering a round, and the receipt from which an entry is revised."""

from collections.abc import Callable

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from contest.domain import entries, visibility
from contest.domain.entries import Submission
from contest.domain.leaderboard import standing_of
from contest.models import Entry, Round
from contest.visitors import viewer_of
from contest.web.base import own_round_page, page_of, round_page, signed_in
from contest.web.debrief.leaderboard import leaderboard_response
from contest.web.entry_form import EntryForm
from contest.web.forms import posted, refusals_on

_STORED = "Your entry is stored."


@round_page
def round_home(request: HttpRequest, round_: Round) -> HttpResponse:
    """The rules and the form, or once there are public results, the leaderboard."""
    if round_.is_published and request.method != "POST":
        return leaderboard_response(request, round_)
    user = viewer_of(request).user
    entry = entries.own_entry(round_, user)
    form = EntryForm(round_, posted(request), entry=entry, name=user.username if user else "")
    if form.is_valid():
        with refusals_on(form):
            return _enter(request, round_, form)
    context = {
        "round": round_,
        "form": form,
        "entry": entry,
        "guest_key": _remembered_key(request, round_),
        "takes_entries": round_.takes_entries(timezone.now()),
    }
    return render(request, "rounds/enter.html", context)


def _enter(request: HttpRequest, round_: Round, form: EntryForm) -> HttpResponse:
    submission = form.submission()
    if user := viewer_of(request).user:
        entries.submit_as_user(round_, user, submission)
        response = redirect(round_.url("my-entry"))
    else:
        key = entries.guest_key(round_, form.cleaned_data["form_token"], submission.name)
        entries.submit_as_guest(round_, key, submission)
        response = redirect("guest-entry", key)
        _remember_key(request, round_, key)
    messages.success(request, _STORED)
    return response


@login_required
@round_page
def my_entry(request: HttpRequest, round_: Round) -> HttpResponse:
    user = signed_in(request)
    entry = entries.own_entry(round_, user)
    if entry is None:
        return redirect(round_)
    return _receipt(request, entry, lambda sent: entries.submit_as_user(round_, user, sent))


@never_cache
def guest_entry(request: HttpRequest, key: str) -> HttpResponse:
    entry = entries.find_guest_entry(key)
    response = _receipt(
        request, entry, lambda sent: entries.submit_as_guest(entry.round, key, sent), key
    )
    response["X-Robots-Tag"] = "noindex"
    return response


def _receipt(
    request: HttpRequest, entry: Entry, revise: Callable[[Submission], Entry], key: str = ""
) -> HttpResponse:
    round_ = entry.round
    form = EntryForm(round_, posted(request), entry=entry)
    if form.is_valid():
        with refusals_on(form):
            revise(form.submission())
            messages.success(request, _STORED)
            return redirect(request.path)
    published = round_.results if round_.is_published else None
    context = {
        "round": round_,
        "entry": entry,
        "form": form,
        "private_link": request.build_absolute_uri(request.path) if key else "",
        "is_remembered": key and key == _remembered_key(request, round_),
        "takes_entries": round_.takes_entries(timezone.now()),
        "standing": published and standing_of(entry, published),
    }
    return render(request, "entries/receipt.html", context)


@require_POST
@round_page
def forget_entry(request: HttpRequest, round_: Round) -> HttpResponse:
    request.session.pop(_session_name(round_), None)
    messages.success(request, "This browser has forgotten the entry. Its private link still works.")
    return redirect(round_)


@own_round_page
def all_entries(request: HttpRequest, round_: Round) -> HttpResponse:
    page = page_of(request, visibility.visible_entries(viewer_of(request), round_))
    return render(request, "entries/list.html", {"round": round_, "page": page})


def _session_name(round_: Round) -> str:
    return f"entry-{round_.pk}"


def _remember_key(request: HttpRequest, round_: Round, key: str) -> None:
    request.session[_session_name(round_)] = key


def _remembered_key(request: HttpRequest, round_: Round) -> str:
    return str(request.session.get(_session_name(round_), ""))
