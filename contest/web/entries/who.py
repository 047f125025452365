"""“Who is this?”: settling whose form it is before anything is stored.

A form carries a token for the person it was made for, since a browser can change hands. Where
that, the browser and the typed name disagree, the page asks, and sends back what was typed.
"""

import time
from dataclasses import dataclass
from typing import Any

from django.contrib.auth import logout
from django.http import HttpRequest, QueryDict
from django.utils.crypto import salted_hmac

from blotto.formats.text import clean_line, fold_name
from contest.domain import visibility
from contest.domain.errors import Refusal
from contest.domain.people import admission, entrants, returning
from contest.domain.visibility import Viewer
from contest.http.browser import browser_of
from contest.http.visitors import client_ip, viewer_of
from contest.models import Contest, Entrant, Round

# The question's own fields, which are not sent back with what was typed.
_ANSWERS = ("csrfmiddlewaretoken", "who", "return_code", "seed")
_UNSENT = "unsent-entry"
_UNSENT_SECONDS = 3600
_MOST_UNSENT_CHARACTERS = 50_000


@dataclass(frozen=True)
class Question:
    """For entries/_who.html. With an ``entrant`` it asks if this is them, and otherwise who else.

    ``token`` is the answer that means “yes”. ``number`` is that of a request to the organiser.
    The answer goes to ``action``, or else to the page that asks.
    """

    contest: Contest
    typed: QueryDict
    entrant: Entrant | None = None
    token: str = ""
    attaches: bool = False
    may_be_new: bool = False
    has_played: bool = False
    number: int | None = None
    error: str = ""
    action: str = ""

    @property
    def name_field(self) -> str:
        """A student number or an email may be given here, and must not become the display name."""
        return "known_as" if self.contest.takes_claims else "name"


def token_of(request: HttpRequest, contest: Contest) -> str:
    """For a form that is shown now."""
    viewer, browser = viewer_of(request), browser_of(request)
    if entrant := viewer.entrant_in(contest):
        return _token("entrant", entrant.pk)
    if viewer.user:
        return _token("account", viewer.user.pk)
    browser.prepare()
    return _token("new", viewer_of(request).next_key(contest))


def is_for(token: str, viewer: Viewer, contest: Contest) -> bool:
    """A newcomer's token stays theirs once they have an entrant, for a form that is sent again."""
    entrant, own = viewer.entrant_in(contest), []
    if entrant:
        own += [_token("entrant", entrant.pk), _token("new", viewer.key_in(contest))]
    if viewer.user and (entrant is None or viewer.is_account_of(entrant)):
        own.append(_token("account", viewer.user.pk))
    return token in own


def _token(kind: str, value: object) -> str:
    digest = salted_hmac("authors", f"{kind}:{value}", algorithm="sha256").hexdigest()
    return f"{kind}-{digest[:16]}"


def question_for(request: HttpRequest, contest: Contest, shown_name: str = "") -> Question | None:
    """Act on any answer in the request, and return the question that remains.

    With none, what was posted belongs to the viewer, who may have changed. ``shown_name`` is the
    name that the form offered.
    """
    remember_link(request, contest)
    viewer, answer = viewer_of(request), request.POST.get("who", "")
    entrant = viewer.entrant_in(contest)
    if entrant is None:
        return _ask_newcomer(request, contest) if request.method == "POST" else None
    if answer.startswith("not-") and is_for(answer.removeprefix("not-"), viewer, contest):
        leave(request, contest, successor=fold_name(request.POST.get("name", "")))
        remember_link(request, contest)  # If this repeats a request whose response was lost.
        if viewer_of(request).entrant_in(contest):
            return None
        return _ask_newcomer(request, contest, has_left=True)
    is_other_account = viewer.user is not None and not viewer.is_account_of(entrant)
    attaches = is_other_account and not entrants.why_not_attach(entrant, viewer)
    if is_for(answer.removeprefix("only-"), viewer, contest):
        # Only the question that names the account can attach to it: it may be somebody else's.
        if attaches and answer == token_of(request, contest):
            entrants.attach(entrant, viewer)
        elif is_other_account and answer.startswith("only-"):
            sign_out(request)
            browser_of(request).hold(contest.pk, viewer.key_in(contest))
        return None
    name = fold_name(request.POST.get("name", ""))
    is_in_doubt = request.method == "POST" and (
        is_other_account
        or not is_for(request.POST.get("author_token", ""), viewer, contest)
        or name not in ("", *map(fold_name, (shown_name, entrant.name, entrant.roster_name)))
    )
    if not (attaches or is_in_doubt):
        return None
    return Question(contest, _typed(request), entrant, token_of(request, contest), attaches)


def _ask_newcomer(
    request: HttpRequest, contest: Contest, *, has_left: bool = False
) -> Question | None:
    browser = browser_of(request)
    browser.prepare()
    viewer, sent, answer = viewer_of(request), request.POST, request.POST.get("who", "")
    if answer == "new":
        return None
    name = clean_line(sent.get("known_as", sent.get("name", "")))
    made_for = token_of(request, contest) if has_left else sent.get("author_token", "")
    may_be_new = admission.obstacle(viewer, contest) is None
    has_played = may_be_new and returning.has_played(contest, name)
    was_known = made_for.startswith(("entrant-", "account-"))
    is_forgotten = was_known and not is_for(made_for, viewer, contest)
    is_returning = answer in ("code", "ask") or answer.startswith("new-")
    if not (has_played or is_forgotten or is_returning or (has_left and not may_be_new)):
        return None
    error, ip, key, typed = "", client_ip(request), viewer.next_key(contest), _typed(request)
    if has_left:
        typed["author_token"] = made_for
    try:
        if answer == "code":
            code = request.POST.get("return_code", "")
            browser.hold(contest.pk, returning.use_code(contest, name, code, ip=ip))
            return None
        if answer == "ask":
            returning.ask_organiser(contest, name, key, ip=ip)
    except Refusal as refusal:
        error = str(refusal)
    save_unsent(request, typed)  # In case they sign in, or open their link.
    is_shut_out = not visibility.can_see_contest(viewer, contest)
    if is_shut_out and "next" not in typed:  # The form's own page no longer opens.
        typed["next"] = request.path
    is_waiting = not error and answer in ("ask", _token("new", key))
    return Question(
        contest,
        typed,
        token=_token("new", key),
        may_be_new=may_be_new,
        has_played=has_played,
        number=returning.number_of(key) if is_waiting else None,
        error=error,
        action=contest.url("return") if is_shut_out else "",
    )


def _typed(request: HttpRequest) -> QueryDict:
    typed = request.POST.copy()
    for name in _ANSWERS:
        typed.pop(name, None)
    return typed


def remember_link(request: HttpRequest, contest: Contest) -> None:
    """Store the link that the browser's next key has become."""
    if key := viewer_of(request).key_in(contest):
        browser_of(request).hold(contest.pk, key)


def leave(request: HttpRequest, contest: Contest, successor: str = "") -> None:
    """“Not you?” The join code stays for the next person. An entrant's account is signed out."""
    viewer = viewer_of(request)
    entrant = viewer.entrant_in(contest)
    if entrant and viewer.is_account_of(entrant):
        sign_out(request)
    browser_of(request).forget(contest.pk, successor)
    drop_unsent(request)


def sign_out(request: HttpRequest) -> None:
    """For the next person at this browser, who keeps its join codes."""
    codes = viewer_of(request).join_codes
    logout(request)
    for code in codes:
        browser_of(request).add_join_code(code)


def save_unsent(request: HttpRequest, data: QueryDict) -> bool:
    """Hold an entry form in the session while its author gets back in. False for other data."""
    typed = {name: text for name, text in data.items() if name != "csrfmiddlewaretoken"}
    if "round_id" not in typed or len(str(typed)) > _MOST_UNSENT_CHARACTERS:
        return False
    request.session[_UNSENT] = {"until": time.time() + _UNSENT_SECONDS, "typed": typed}
    return True


def unsent_for(request: HttpRequest, round_: Round) -> dict[str, Any]:
    unsent = request.session.get(_UNSENT)
    if unsent and unsent["typed"]["round_id"] == str(round_.pk) and time.time() < unsent["until"]:
        return dict(unsent["typed"])
    return {}


def drop_unsent(request: HttpRequest) -> None:
    request.session.pop(_UNSENT, None)
