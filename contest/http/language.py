"""A request's language: the visitor's choice, or else the contest's, or else the browser's.

Organisers' pages and the API are always in English.
"""

import functools
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Concatenate, ParamSpec, TypeVar

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.template import Context
from django.template.backends.django import DjangoTemplates, Template
from django.template.context import make_context
from django.utils import translation
from django.utils.cache import patch_vary_headers
from django.utils.safestring import SafeString

from contest.http.browser import LIFE

PARAMETER = "lang"
_ENGLISH_PATHS = ("/api/", "/admin/")

Handler = Callable[[HttpRequest], HttpResponseBase]
P = ParamSpec("P")
Response = TypeVar("Response", bound=HttpResponseBase)


def choose_language(respond: Handler) -> Handler:
    """Middleware. ``?lang=`` switches the language, and a cookie remembers it."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path_info.startswith(_ENGLISH_PATHS):
            return respond(request)
        try:
            use_language(request)
            response = respond(request)
            if is_translated(request):
                patch_vary_headers(response, ["Accept-Language", "Cookie"])
                _remember_choice(request, response)
            return response
        finally:
            translation.deactivate()  # The thread goes on to other requests.

    return middleware


def use_language(request: HttpRequest, contest_language: str = "") -> None:
    """Call again once the page's contest is known."""
    translation.activate(
        language_in_url(request)
        or _supported(request.COOKIES.get(settings.LANGUAGE_COOKIE_NAME))
        or _supported(contest_language)
        or translation.get_language_from_request(request)
    )
    vars(request)["is_translated"] = True


def use_english(request: HttpRequest) -> None:
    translation.deactivate()
    vars(request)["is_translated"] = False


def in_english(
    view: Callable[Concatenate[HttpRequest, P], Response],
) -> Callable[Concatenate[HttpRequest, P], Response]:
    """For a view that is not translated. It goes below any decorator that finds a contest."""

    @functools.wraps(view)
    def serve(request: HttpRequest, /, *args: P.args, **kwargs: P.kwargs) -> Response:
        use_english(request)
        return view(request, *args, **kwargs)

    return serve


def is_translated(request: HttpRequest) -> bool:
    return bool(vars(request).get("is_translated"))


def language_in_url(request: HttpRequest) -> str:
    return _supported(request.GET.get(PARAMETER))


def _supported(code: str | None) -> str:
    if code:
        with suppress(LookupError):
            return translation.get_supported_language_variant(code.lower())
    return ""


def _remember_choice(request: HttpRequest, response: HttpResponseBase) -> None:
    """A frame's or a picture's language was chosen by whoever embedded it."""
    chosen = language_in_url(request)
    if chosen and request.headers.get("Sec-Fetch-Dest", "document") == "document":
        response.set_cookie(
            settings.LANGUAGE_COOKIE_NAME,
            chosen,
            max_age=LIFE,
            secure=settings.SESSION_COOKIE_SECURE,
            httponly=True,
            samesite="Lax",
        )


class Templates(DjangoTemplates):
    """Django's templates, but only a filter localises a number. 1,5 would break SVG and CSS."""

    def get_template(self, template_name: str) -> Template:
        return _Unlocalised(super().get_template(template_name).template, self)


class _Unlocalised(Template):
    def render(self, context: Any = None, request: HttpRequest | None = None) -> SafeString:
        made: Context = make_context(context, request)
        made.use_l10n = False
        return self.template.render(made)
