"""Entering a round, and the receipt from which an entry is revised."""

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from contest.domain.contests import admission
from contest.domain.entries import submitting
from contest.domain.results.leaderboard import standing_of
from contest.http.own_entry import forget_key, remember_key, remembered_key
from contest.http.visitors import add_pass, drop_passes, sender_of, viewer_of
from contest.models import Entry, Round
from contest.web.base import round_page
from contest.web.entries.forms import EntryForm
from contest.web.forms import posted, refusals_on
from contest.web.results.leaderboard import leaderboard_response


@round_page
def round_home(request: HttpRequest, round_: Round) -> HttpResponse:
    """The rules and the form, or once there are public results, the leaderboard."""
    if round_.is_published and request.method != "POST":
        return leaderboard_response(request, round_)
    viewer = viewer_of(request)
    entry, as_guest = submitting.entry_of(viewer, round_), submitting.is_guest(viewer, round_)
    name = submitting.default_name(viewer, round_)
    form = EntryForm(round_, posted(request), entry=entry, as_guest=as_guest, name=name)
    if form.is_valid():
        data = form.cleaned_data
        key = submitting.guest_key(round_, data["form_token"], data["name"]) if as_guest else ""
        with refusals_on(form):
            response = _submit(request, round_, form, key)
            if key:
                remember_key(request, round_, key)
                add_pass(request, "entered", round_.contest_id)
            return response
    context = {
        "round": round_,
        "form": form,
        "entry": entry,
        "guest_key": remembered_key(request, round_),
        "seat": admission.place_of(viewer, round_.contest),
        "obstacle": "" if entry else admission.obstacle(viewer, round_.contest),
        "takes_entries": round_.takes_entries(timezone.now()),
    }
    return render(request, "entries/enter.html", context)


def _submit(request: HttpRequest, round_: Round, form: EntryForm, key: str) -> HttpResponse:
    viewer, sender = viewer_of(request), sender_of(request)
    if key:
        submitting.submit_as_guest(viewer, round_, key, form.submission(), sender)
    else:
        submitting.submit_as_known(viewer, round_, form.submission(), sender)
    messages.success(request, "Your entry is stored.")
    return redirect("guest-entry", key) if key else redirect(round_.url("my-entry"))


@round_page
def my_entry(request: HttpRequest, round_: Round) -> HttpResponse:
    viewer = viewer_of(request)
    if entry := submitting.entry_of(viewer, round_):
        return _receipt(request, entry)
    return (
        redirect_to_login(request.path) if submitting.is_guest(viewer, round_) else redirect(round_)
    )


@never_cache
def guest_entry(request: HttpRequest, key: str) -> HttpResponse:
    entry = submitting.find_guest_entry(key)
    add_pass(request, "entered", entry.round.contest_id)
    response = _receipt(request, entry, key)
    response["X-Robots-Tag"] = "noindex"
    return response


def _receipt(request: HttpRequest, entry: Entry, key: str = "") -> HttpResponse:
    round_ = entry.round
    if privacy := request.POST.get("privacy"):
        submitting.keep_rationale_private(entry, privacy == "private")
        return redirect(request.path)
    form = EntryForm(round_, posted(request), entry=entry, as_guest=bool(key))
    if form.is_valid():
        with refusals_on(form):
            return _submit(request, round_, form, key)
    published = round_.results if round_.is_published else None
    context = {
        "round": round_,
        "entry": entry,
        "form": form,
        "private_link": request.build_absolute_uri(request.path) if key else "",
        "is_remembered": key and key == remembered_key(request, round_),
        "takes_entries": round_.takes_entries(timezone.now()),
        "standing": published and standing_of(entry, published),
    }
    return render(request, "entries/receipt.html", context)


@require_POST
@round_page
def forget_entry(request: HttpRequest, round_: Round) -> HttpResponse:
    """For shared computers: drop this browser's guest link, or its place on the roster."""
    forget_key(request, round_)
    drop_passes(request, "entered", [round_.contest_id])
    drop_passes(
        request, "seat_keys", round_.contest.entrants.on_roster().values_list("key", flat=True)
    )
    messages.success(request, "This browser has forgotten you. Your own link still works.")
    return redirect("home")
