"""A user's own account. Signing up and in are django-allauth's pages."""

import json
import logging
from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.core.serializers.json import DjangoJSONEncoder
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from contest.domain.accounts import personal_data
from contest.domain.contests import entrants
from contest.http.downloads import download
from contest.http.visitors import viewer_of
from contest.models import Entry
from contest.web.base import page_of, signed_in
from contest.web.forms import posted, refusals_on

log = logging.getLogger(__name__)


class AccountAdapter(DefaultAccountAdapter):  # type: ignore[misc]
    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """Nothing depends on mail arriving, so a mail server's fault is not the visitor's."""
        try:
            super().send_mail(template_prefix, email, context)
        except OSError as error:
            log.warning("An account mail could not be sent: %s", type(error).__name__)

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: str) -> str:
        """One for each account. allauth's own has the Host header, which the guesser chooses."""
        # PostgreSQL matches names in upper case, where a dotless i is the same as any other.
        return (credentials.get("username") or credentials.get("email", "")).upper()


class DeletionForm(forms.Form):
    confirmation = forms.CharField(label="Type your username to confirm")


@never_cache
@login_required
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = DeletionForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            personal_data.delete_account(user, **form.cleaned_data)
            logout(request)
            messages.success(request, "Your account is deleted.")
            return redirect("home")
    entries = Entry.objects.made_by(user).select_related("round__contest").reverse()
    context = {"form": form, "page": page_of(request, entries), "has_sso": bool(settings.OIDC_URL)}
    context["links"] = entrants.attached_to(viewer_of(request))
    return render(request, "accounts/overview.html", context)


@never_cache
@login_required
def my_data(request: HttpRequest) -> HttpResponse:
    data = personal_data.export(signed_in(request))
    content = json.dumps(data, cls=DjangoJSONEncoder, ensure_ascii=False, indent=2)
    return download(content, "blotto-arena-data.json", "application/json")
