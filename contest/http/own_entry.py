"""The visitor's own entry: their account's, their seat's, or the one their browser remembers."""

from contextlib import suppress

from django.http import HttpRequest

from contest.domain.entries import submitting
from contest.domain.errors import NotFound
from contest.domain.results.leaderboard import standing_of
from contest.http.visitors import viewer_of
from contest.models import ResultSet, Round, Standing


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
