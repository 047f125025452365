"""A clear page when the OpenID Connect provider cannot be reached."""

import logging
from typing import Any

from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

log = logging.getLogger(__name__)


class SocialAccountAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def on_authentication_error(
        self, request: HttpRequest, provider: Any, *, exception: Any = None, **_: Any
    ) -> None:
        """allauth catches some of these, and would word them as the visitor's failure."""
        if _is_providers_fault(exception):
            raise exception


class ProviderDownMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        page = request.resolver_match and request.resolver_match.url_name
        if not (page and page.startswith("openid_connect") and _is_providers_fault(error)):
            return None
        log.error("The provider at BLOTTO_OIDC_URL gave no usable answer: %r", error)
        context = {
            "heading": "Single sign-on is not answering",
            "reason": "The sign-in provider is down or cannot be reached. Try again in a few "
            "minutes. If it goes on, tell whoever runs this site.",
        }
        return render(request, "refusal.html", context, status=503)


def _is_providers_fault(error: object) -> bool:
    """Every error of `requests` is an OSError. A KeyError is from a wrong discovery document."""
    lacks_endpoint = isinstance(error, KeyError) and str(error).endswith("_endpoint'")
    return isinstance(error, OSError) or lacks_endpoint
