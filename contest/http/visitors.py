"""Who is behind a request. Pages and the API both ask here."""

from collections.abc import Collection
from ipaddress import ip_address
from typing import Any, Literal

from allauth.account.adapter import get_adapter
from django.conf import settings
from django.http import HttpRequest
from django.http.request import split_domain_port

from contest.domain.entries.submitting import Sender
from contest.domain.visibility import Passes, Viewer
from contest.models import User

PassKind = Literal["join_codes", "seat_keys", "guest_keys", "entered", "left"]

_PASSES = "passes"
_MOST_PASSES = 100


def viewer_of(request: HttpRequest) -> Viewer:
    """The visitor, remembered for the length of the request."""
    if "viewer" not in vars(request):
        user = request.user if isinstance(request.user, User) else None
        vars(request)["viewer"] = Viewer(user, Passes(**_passes(request)))
    viewer: Viewer = vars(request)["viewer"]
    return viewer


def client_ip(request: HttpRequest) -> str:
    """The visitor's network address, read past as many proxies as BLOTTO_PROXY_COUNT says."""
    return str(get_adapter().get_client_ip(request))


def sender_of(request: HttpRequest) -> Sender:
    # The CSRF cookie already tells one browser from another, so no tracking cookie is needed.
    browser = request.COOKIES.get(settings.CSRF_COOKIE_NAME, "")
    return Sender(client_ip(request), browser, _site_address(request))


def _site_address(request: HttpRequest) -> str:
    """For links in mail. Where any host is answered, a visitor could name one of their own."""
    host = split_domain_port(request.get_host())[0]
    if "*" in settings.ALLOWED_HOSTS and host != "localhost":
        try:
            if not ip_address(host.strip("[]")).is_private:
                return ""
        except ValueError:
            return ""
    return request.build_absolute_uri("/").rstrip("/")


def add_pass(request: HttpRequest, kind: PassKind, value: str | int) -> None:
    """Let this browser keep what it has shown."""
    held = _passes(request).get(kind, [])
    if value not in held:
        _store(request, kind, [*held, value][-_MOST_PASSES:])


def drop_passes(request: HttpRequest, kind: PassKind, values: Collection[object]) -> None:
    held = _passes(request).get(kind, [])
    if any(value in values for value in held):
        _store(request, kind, [value for value in held if value not in values])


def _passes(request: HttpRequest) -> dict[str, Any]:
    passes: dict[str, Any] = request.session.get(_PASSES, {})
    if released := [request.session[name] for name in _released_links(request)]:
        return passes | {"guest_keys": [*released, *passes.get("guest_keys", [])]}
    return passes


def _store(request: HttpRequest, kind: PassKind, values: list[str | int]) -> None:
    request.session[_PASSES] = _passes(request) | {kind: values}
    for name in _released_links(request):
        del request.session[name]
    # A page that is drawn later in this request must not show somebody who has left.
    vars(request).pop("viewer", None)


def _released_links(request: HttpRequest) -> list[str]:
    """Release 0.1.0 kept a guest's key for each round, under a name of its own."""
    return [name for name in request.session.keys() if name.startswith("entry-")]  # noqa: SIM118
