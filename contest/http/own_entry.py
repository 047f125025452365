"""The visitor's own entry: their account's, their seat's, or the one their browser remembers."""

from contextlib import suppress

from django.http import HttpRequest

from contest.domain.entries import submitting
from contest.domain.errors import NotFound
from contest.domain.results.leaderboard import standing_of
from contest.http.visitors import add_pass, drop_passes, viewer_of
from contest.models import Entrant, ResultSet, Round, Standing


def remember_place(request: HttpRequest, place: Entrant) -> None:
    """On a shared computer, the newest link replaces the last person's."""
    held = [e.key for e in viewer_of(request).entrants if e.contest_id == place.contest_id]
    drop_passes(request, "seat_keys", held)
    add_pass(request, "seat_keys", str(place.key))


def remember_key(request: HttpRequest, round_: Round, key: str) -> None:
    request.session[_session_name(round_)] = key


def remembered_key(request: HttpRequest, round_: Round) -> str:
    key: str = request.session.get(_session_name(round_), "")
    return key


def forget_key(request: HttpRequest, round_: Round) -> None:
    request.session.pop(_session_name(round_), None)


def own_standing(request: HttpRequest, results: ResultSet) -> Standing | None:
    entry = submitting.entry_of(viewer_of(request), results.round)
    if entry is None and (key := remembered_key(request, results.round)):
        with suppress(NotFound):
            entry = submitting.find_guest_entry(key)
    return standing_of(entry, results) if entry else None


def _session_name(round_: Round) -> str:
    return f"entry-{round_.pk}"
