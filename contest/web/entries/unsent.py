"""An entry form that was turned away, kept in the session until its author is let back in."""

import time
from typing import Any

from django.http import HttpRequest

_UNSENT = "unsent"
_KEPT_SECONDS = 3600
_MOST_CHARACTERS = 50_000


def keep(request: HttpRequest, **changed: object) -> bool:
    """Whether the request was an entry form, and is now kept."""
    token = request.POST.get("author_token")
    typed = {name: text for name, text in request.POST.items() if "token" not in name}
    if not token or "castle_1" not in typed or len(str(typed)) > _MOST_CHARACTERS:
        return False
    request.session[_UNSENT] = {"for": token, "at": time.time(), "typed": typed | changed}
    return True


def hand_over(request: HttpRequest, token: str, new_token: str) -> None:
    """What is kept for one author is from now on kept for another."""
    if (unsent := request.session.get(_UNSENT)) and unsent["for"] == token:
        request.session[_UNSENT] = unsent | {"for": new_token}


def kept_for(request: HttpRequest, token: str) -> dict[str, Any]:
    unsent = request.session.get(_UNSENT)
    if not unsent or unsent["for"] != token or time.time() - unsent["at"] > _KEPT_SECONDS:
        return {}
    return {"rationale_private": False, **unsent["typed"]}


def drop(request: HttpRequest, token: str | None = None) -> None:
    """Whatever is kept, or only what is kept for this author."""
    if _UNSENT in request.session and token in (None, request.session[_UNSENT]["for"]):
        del request.session[_UNSENT]
