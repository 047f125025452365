"""The entry that a phone's page shows, which its script names with each request.

A whole class asks at once, and most of a request is finding whose it is. This saves that search.
"""

from contextlib import suppress

from django.conf import settings
from django.core.signing import BadSignature, Signer
from django.http import HttpRequest

from contest.domain import visibility
from contest.http.visitors import viewer_of
from contest.models import Entry


def token_for(request: HttpRequest, entry: Entry) -> str:
    return _signer(request).sign(str(entry.pk))


def shown_entry(request: HttpRequest, contest_slug: str) -> Entry | None:
    """One that was this browser's own, and may be so no longer. It opens nothing sealed."""
    if "X-Requested-With" not in request.headers:
        return None
    with suppress(BadSignature, Entry.DoesNotExist):
        entry_id = _signer(request).unsign(request.headers.get("X-Shown-Entry", ""))
        entry = Entry.objects.select_related("round__contest", "round__results").get(pk=entry_id)
        contest = entry.round.contest
        if contest.slug == contest_slug and visibility.can_see_contest(viewer_of(request), contest):
            return entry
    return None


def _signer(request: HttpRequest) -> Signer:
    """Its signatures lapse with any change of cookie that would alter the rest of the page."""
    viewer = viewer_of(request)
    cookies = map(request.COOKIES.get, (settings.CSRF_COOKIE_NAME, settings.LANGUAGE_COOKIE_NAME))
    return Signer(salt=f"shown-entry:{viewer.user and viewer.user.pk}:{viewer.keys}:{[*cookies]}")
