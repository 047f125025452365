"""The list of rationales, and the page that edits one."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from contest.domain import visibility
from contest.domain.debrief.story import MOST_FEATURED
from contest.domain.entries import redacting
from contest.domain.write_up import reading
from contest.http.visitors import viewer_of
from contest.models import Round
from contest.web.base import own_round_page, page_of, redirect_back, signed_in
from contest.web.edit_form import EditForm
from contest.web.forms import posted, refusals_on, text_area

_ORDERS = {
    "rank": "Best first",
    "-rank": "Worst first",
    "-length": "Longest first",
    "length": "Shortest first",
    "id": "Oldest first",
    "-id": "Newest first",
}


class ReadingForm(forms.Form):
    search = forms.CharField(label="Words or a name", required=False)
    ordering = forms.ChoiceField(label="Order", choices=_ORDERS, required=False)
    show = forms.ChoiceField(
        choices={"": "All", "featured": "Featured", "redacted": "Redacted"}, required=False
    )


class RationaleForm(EditForm):
    text = forms.CharField(
        label="What the public reads",
        required=False,
        widget=text_area(rows=10),
        help_text="Cut what should not be published. Put any words of your own in [square "
        "brackets]. If something was redacted by mistake, type it back in.",
    )


@own_round_page
def rationales(request: HttpRequest, round_: Round) -> HttpResponse:
    form = ReadingForm(request.GET)
    form.is_valid()
    wanted = {name: value for name, value in form.cleaned_data.items() if value}
    if show := wanted.pop("show", ""):
        wanted[show] = True
    context = {
        "round": round_,
        "form": form,
        "page": page_of(request, reading.rationales(viewer_of(request), round_, **wanted)),
        "featured_count": round_.entries.filter(featured=True).count(),
        "most_featured": MOST_FEATURED,
    }
    return render(request, "write_up/rationales.html", context)


@own_round_page
def edit_rationale(request: HttpRequest, round_: Round, id: int) -> HttpResponse:
    entry = visibility.find_entry(viewer_of(request), round_, id)
    form = RationaleForm(posted(request), initial={"text": entry.rationale})
    if form.is_valid():
        with refusals_on(form):
            changes = {"text": None} if "reset" in request.POST else form.changes()
            if changes:
                redacting.edit(entry, changes["text"], by=signed_in(request))
            messages.success(request, "The rationale is saved." if changes else "Nothing changed.")
            return redirect_back(request, entry.get_absolute_url())
    context = {
        "round": round_,
        "entry": entry,
        "form": form,
        "was_edited": redacting.was_edited(entry),
    }
    return render(request, "write_up/edit.html", context)
