"""The page that sets a contest's look, and its logo."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.cache import patch_cache_control

from contest.domain import visibility
from contest.domain.contests import logos
from contest.domain.contests.settings import update_contest
from contest.http.visitors import viewer_of
from contest.models import Contest
from contest.web.base import own_contest_page, signed_in
from contest.web.edit_form import EditForm
from contest.web.forms import posted, refusals_on


class LookForm(EditForm):
    file = forms.FileField(
        label="Logo",
        required=False,
        widget=forms.FileInput({"accept": "image/png,image/jpeg,image/webp,image/gif"}),
        help_text="A PNG, JPEG, WebP or GIF of up to 2 MB.",
    )
    remove_logo = forms.BooleanField(label="Remove the logo", required=False)
    accent = forms.CharField(
        label="Accent colour",
        required=False,
        help_text="Such as #1a5fb4, for links, buttons and plans. It is darkened or lightened to "
        "stay readable in each theme. Left blank, it is the site’s red.",
    )
    shows_bots = forms.BooleanField(
        label="Show the bots",
        required=False,
        help_text="The Bots tab and the challengers. A bot that entered stays on the leaderboard.",
    )
    shows_spy = forms.BooleanField(
        label="Show the spy", required=False, help_text="Its tab, and its card on each entry."
    )
    shows_puzzles = forms.BooleanField(label="Link to the puzzles", required=False)

    def clean_accent(self) -> str:
        digits = self.cleaned_data["accent"].removeprefix("#")
        return f"#{digits}" if digits else ""


@own_contest_page
def look(request: HttpRequest, contest: Contest) -> HttpResponse:
    initial = forms.model_to_dict(contest, fields=list(LookForm.base_fields))
    form = LookForm(posted(request), request.FILES or None, initial=initial)
    if not contest.logo_digest:
        del form.fields["remove_logo"]
    if form.is_valid():
        with refusals_on(form):
            changes, by = form.changes(), signed_in(request)
            png = logos.prepared(changes.pop("file")) if "file" in changes else None
            with transaction.atomic():
                if changes.pop("remove_logo", False) or png:
                    logos.set_logo(contest, png, by=by)
                update_contest(contest, by=by, **changes)
            messages.success(request, "The look is saved.")
            return redirect(contest.url("look"))
        contest.refresh_from_db()
    return render(request, "contests/look.html", {"contest": contest, "form": form})


def logo(request: HttpRequest, contest: str) -> HttpResponse:
    found = visibility.find_contest(viewer_of(request), contest)
    response = HttpResponse(logos.png_of(found), content_type="image/png")
    is_current = request.GET.get("v") == found.logo_digest
    patch_cache_control(response, private=True, max_age=86_400 if is_current else 0)
    return response
