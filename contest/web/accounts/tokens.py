from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from contest.domain.accounts import tokens
from contest.web.base import signed_in
from contest.web.once import once


@never_cache
@login_required
@once
def all_tokens(request: HttpRequest) -> HttpResponse:
    """A new token is in the answer to the form and nowhere else, not even the session."""
    user = signed_in(request)
    context = {
        "new_token": tokens.create_token(user) if request.method == "POST" else None,
        "tokens": tokens.tokens_of(user),
        "example": request.build_absolute_uri(reverse("api:contests")),
    }
    return render(
        request, "accounts/tokens.html", context, status=201 if context["new_token"] else 200
    )


@require_POST
@login_required
@once
def revoke(request: HttpRequest, id: str) -> HttpResponse:
    tokens.revoke_token(signed_in(request), id)
    messages.success(request, "The token is revoked.")
    return redirect("tokens")
