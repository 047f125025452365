"""Who is behind a request. Pages and the API both ask here."""

from allauth.account.adapter import get_adapter
from django.http import HttpRequest

from contest.domain.visibility import Passes, Viewer
from contest.models import User

PASSES = "passes"


def viewer_of(request: HttpRequest) -> Viewer:
    """The visitor, remembered for the length of the request."""
    if "viewer" not in vars(request):
        user = request.user if isinstance(request.user, User) else None
        vars(request)["viewer"] = Viewer(user, Passes(**request.session.get(PASSES, {})))
    viewer: Viewer = vars(request)["viewer"]
    return viewer


def address_of(request: HttpRequest) -> str:
    """The visitor's network address, read past as many proxies as BLOTTO_PROXY_COUNT says."""
    return str(get_adapter().get_client_ip(request))
