from datetime import timedelta

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from contest.domain.accounts import tokens
from contest.models.tokens import MAX_TOKEN_NAME_LENGTH
from contest.web.base import signed_in
from contest.web.forms import posted, refusals_on
from contest.web.once import once


class TokenForm(forms.Form):
    name = forms.CharField(
        required=False, max_length=MAX_TOKEN_NAME_LENGTH, help_text="Optional: what it is for."
    )
    days = forms.TypedChoiceField(
        label="Expires",
        choices={"": "Never", 1: "In a day", 7: "In a week", 30: "In 30 days", 365: "In a year"},
        coerce=int,
        required=False,
    )


@never_cache
@login_required
@once
def all_tokens(request: HttpRequest) -> HttpResponse:
    """A new token is in the answer to the form and nowhere else, not even the session."""
    user, form, new_token = signed_in(request), TokenForm(posted(request)), None
    now = timezone.now()
    if form.is_valid():
        name, days = form.cleaned_data["name"], form.cleaned_data["days"]
        with refusals_on(form):
            expires_at = now + timedelta(days=days) if days else None
            new_token = tokens.create_token(user, name=name, expires_at=expires_at)
    context = {
        "form": TokenForm() if new_token else form,
        "new_token": new_token,
        "tokens": tokens.tokens_of(user),
        "now": now,
        "example": request.build_absolute_uri(reverse("api:contests")),
    }
    return render(request, "accounts/tokens.html", context, status=201 if new_token else 200)


@require_POST
@login_required
@once
def revoke(request: HttpRequest, id: str) -> HttpResponse:
    tokens.revoke_token(signed_in(request), id)
    messages.success(request, "The token is revoked.")
    return redirect("tokens")
