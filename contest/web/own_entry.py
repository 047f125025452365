"""The visitor's own entry: their account's, their seat's, or the one their browser remembers."""

from contextlib import suppress

from django.http import HttpRequest

from contest.domain import entries
from contest.domain.errors import NotFound
from contest.domain.leaderboard import standing_of
from contest.models import ResultSet, Round, Standing
from contest.visitors import viewer_of


def remember_key(request: HttpRequest, round_: Round, key: str) -> None:
    request.session[_session_name(round_)] = key


def remembered_key(request: HttpRequest, round_: Round) -> str:
    key: str = request.session.get(_session_name(round_), "")
    return key


def forget_key(request: HttpRequest, round_: Round) -> None:
    request.session.pop(_session_name(round_), None)


def own_standing(request: HttpRequest, results: ResultSet) -> Standing | None:
    entry = entries.entry_of(viewer_of(request), results.round)
    if entry is None and (key := remembered_key(request, results.round)):
        with suppress(NotFound):
            entry = entries.find_guest_entry(key)
    return standing_of(entry, results) if entry else None


def _session_name(round_: Round) -> str:
    return f"entry-{round_.pk}"
