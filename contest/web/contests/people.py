"""A contest's people: its organisers, its join code and its roster."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST

from contest.domain.contests import admission, organisers, roster
from contest.formats.writing.writers import CONTENT_TYPES, csv_chunks
from contest.http.downloads import download
from contest.models import Contest
from contest.web.base import own_contest_page, page_of, redirect_back, signed_in
from contest.web.forms import refusals_as_messages, refusals_on, text_area


class OrganiserForm(forms.Form):
    username = forms.CharField(
        label="Add an organiser",
        help_text="Their username. They get all your powers here, and can read sealed plans.",
    )


class RosterForm(forms.Form):
    people = forms.CharField(
        label="Add people",
        widget=text_area(rows=5),
        help_text="One a line: a name, then an email address if you like. "
        "Two columns pasted from a spreadsheet work.",
    )


@own_contest_page
def people(request: HttpRequest, contest: Contest) -> HttpResponse:
    by = signed_in(request)
    organiser_form = OrganiserForm(request.POST if "username" in request.POST else None)
    roster_form = RosterForm(request.POST if "people" in request.POST else None)
    if organiser_form.is_valid():
        with refusals_on(organiser_form):
            user = organisers.user_named(organiser_form.cleaned_data["username"])
            organisers.add_organiser(contest, user, by=by)
            return redirect(request.path)
    if roster_form.is_valid():
        with refusals_on(roster_form):
            listed = roster.read_people(roster_form.cleaned_data["people"])
            added = len(roster.add_people(contest, listed, by=by))
            repeats = (
                f" {len(listed) - added:,} had a place already." if added < len(listed) else ""
            )
            messages.success(request, f"Added {added:,} to the roster.{repeats}")
            return redirect(request.path)
    context = {
        "contest": contest,
        "organiser_form": organiser_form,
        "roster_form": roster_form,
        "page": page_of(request, contest.entrants.on_roster().select_related("user")),
        "site": request.build_absolute_uri("/").rstrip("/"),
        "join_path": reverse("join-with-code", args=[contest.join_code]),
    }
    return render(request, "contests/people.html", context)


@require_POST
@own_contest_page
def remove_organiser(request: HttpRequest, contest: Contest) -> HttpResponse:
    with refusals_as_messages(request):
        user = organisers.organiser_named(contest, request.POST.get("username", ""))
        organisers.remove_organiser(contest, user, by=signed_in(request))
        if user == request.user:
            return redirect("home")
    return redirect(contest.url("people"))


@require_POST
@own_contest_page
def replace_join_code(request: HttpRequest, contest: Contest) -> HttpResponse:
    admission.replace_join_code(contest, by=signed_in(request))
    return redirect(contest.url("people"))


@require_POST
@own_contest_page
def change_seat(request: HttpRequest, contest: Contest, id: int) -> HttpResponse:
    step = roster.remove if "remove" in request.POST else roster.replace_link
    step(roster.find_seat(contest, id), by=signed_in(request))
    return redirect_back(request, contest.url("people"))


@own_contest_page
def roster_links(request: HttpRequest, contest: Contest) -> HttpResponse:
    rows = (
        (seat.roster_name, seat.email, request.build_absolute_uri(seat.get_absolute_url()))
        for seat in contest.entrants.on_roster()
    )
    content = b"".join(csv_chunks(["Name", "Email", "Personal link"], rows))
    return download(content, f"{contest.slug}-roster.csv", CONTENT_TYPES["csv"])
