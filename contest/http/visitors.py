"""Who is behind a request. Pages and the API both ask here."""

from collections.abc import Collection
from typing import Literal

from allauth.account.adapter import get_adapter
from django.conf import settings
from django.http import HttpRequest

from contest.domain.entries.submitting import Sender
from contest.domain.visibility import Passes, Viewer
from contest.models import User

PassKind = Literal["join_codes", "seat_keys", "entered"]

_PASSES = "passes"
_MOST_PASSES = 100


def viewer_of(request: HttpRequest) -> Viewer:
    """The visitor, remembered for the length of the request."""
    if "viewer" not in vars(request):
        user = request.user if isinstance(request.user, User) else None
        vars(request)["viewer"] = Viewer(user, Passes(**request.session.get(_PASSES, {})))
    viewer: Viewer = vars(request)["viewer"]
    return viewer


def client_ip(request: HttpRequest) -> str:
    """The visitor's network address, read past as many proxies as BLOTTO_PROXY_COUNT says."""
    return str(get_adapter().get_client_ip(request))


def sender_of(request: HttpRequest) -> Sender:
    # The CSRF cookie already tells one browser from another, so no tracking cookie is needed.
    return Sender(client_ip(request), request.COOKIES.get(settings.CSRF_COOKIE_NAME, ""))


def add_pass(request: HttpRequest, kind: PassKind, value: str | int) -> None:
    """Let this browser keep what it has shown."""
    passes = request.session.get(_PASSES, {})
    if value not in passes.get(kind, []):
        request.session[_PASSES] = passes | {kind: [*passes.get(kind, []), value][-_MOST_PASSES:]}


def drop_passes(request: HttpRequest, kind: PassKind, values: Collection[object]) -> None:
    passes = request.session.get(_PASSES, {})
    kept = [value for value in passes.get(kind, []) if value not in values]
    request.session[_PASSES] = passes | {kind: kept}
