import secrets
from typing import Any

from django import forms
from django.conf import settings

from contest.domain.entries.submitting import Submission
from contest.formats.text import MAX_NAME_LENGTH, MAX_RATIONALE_LENGTH
from contest.models import Entry, Round
from contest.web.entries.plan_form import PlanForm
from contest.web.forms import text_area


class EntryForm(PlanForm):
    name = forms.CharField(
        label="Display name", max_length=MAX_NAME_LENGTH, help_text="Shown on the leaderboard."
    )
    # No max_length: a browser would silently cut a pasted text, where the domain refuses it.
    rationale = forms.CharField(
        label="Why this plan?",
        required=False,
        widget=text_area(),
        help_text=f"Published with the results. Up to {MAX_RATIONALE_LENGTH:,} characters.",
    )
    rationale_private = forms.BooleanField(
        label="Keep my rationale private: only the organisers may read it", required=False
    )
    email = forms.EmailField(
        label="Email (optional)",
        required=False,
        help_text="For a receipt with your private link, and your result. Never published.",
    )
    form_token = forms.CharField(required=False, max_length=100, widget=forms.HiddenInput)

    def __init__(
        self, round_: Round, data: Any, *, entry: Entry | None, as_guest: bool, name: str = ""
    ) -> None:
        initial = forms.model_to_dict(entry, self.base_fields) if entry else {"name": name}
        initial["form_token"] = _new_token()
        allocation = entry.allocation if entry else ()
        super().__init__(round_.rules, data, initial=initial, allocation=allocation)
        if not (as_guest and settings.MAIL_IS_SET_UP):
            del self.fields["email"]

    def clean_form_token(self) -> str:
        return self.cleaned_data["form_token"] or _new_token()

    def submission(self) -> Submission:
        data = self.cleaned_data
        return Submission(
            data["name"],
            data["allocation"],
            data["rationale"],
            data["rationale_private"],
            data.get("email", ""),
        )


def _new_token() -> str:
    return secrets.token_urlsafe(24)
