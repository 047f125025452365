"""Submitting and revising one's own entry."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from django.utils.crypto import salted_hmac

from contest.domain import clock, rounds
from contest.domain.errors import Invalid, NotFound, WrongState
from contest.domain.validation import assign
from contest.domain.visibility import Viewer
from contest.formats.text import clean_line
from contest.models import Entry, Revision, Round, Source, State, User
from engine.plans import PlanError, parse_plan

MAX_REVISIONS = 1_000


@dataclass(frozen=True)
class Submission:
    """What an entrant sends. ``allocation`` is in soldiers, as numbers or as typed."""

    name: str
    allocation: Sequence[object]
    rationale: str = ""


def own_entry(round_: Round, user: User | None) -> Entry | None:
    return round_.entries.filter(user=user).first() if user else None


def submit_as_user(round_: Round, user: User, submission: Submission) -> Entry:
    """Make the user's one entry in the round, or revise it."""
    with rounds.locked(round_):
        entry = own_entry(round_, user) or Entry(round=round_, source=Source.ACCOUNT, user=user)
        entry.by_organiser = entry.by_organiser or Viewer(user).organises(round_)
        return _store(entry, submission)


def guest_key(round_: Round, form_token: str, name: str) -> str:
    """The key of a guest's private link.

    It follows from the form's random token, so a double click gives one entry and the same link.
    The name is part of it because the next person at a shared computer may reuse the page.
    """
    message = f"{round_.pk}:{clean_line(form_token)}:{clean_line(name)}"
    return salted_hmac("guest-link", message, algorithm="sha256").hexdigest()[:32]


def submit_as_guest(round_: Round, key: str, submission: Submission) -> Entry:
    """Make the entry that belongs to a private link, or revise it."""
    link = {"source": Source.GUEST, "key_digest": _digest(key)}
    with rounds.locked(round_):
        entry = Entry.objects.filter(**link).first() or Entry(**link)
        entry.round = round_
        return _store(entry, submission)


def find_guest_entry(key: str) -> Entry:
    entries = Entry.objects.select_related("round__contest")
    try:
        return entries.get(source=Source.GUEST, key_digest=_digest(key))
    except Entry.DoesNotExist:
        raise NotFound("No entry has this link. Check that you copied all of it.") from None


def require_open(round_: Round, now: datetime) -> None:
    if round_.takes_entries(now):
        return
    if round_.state == State.DRAFT:
        raise WrongState("This round has not opened yet.")
    if round_.closes_at and round_.deadline_has_passed(now):
        raise WrongState(f"The deadline passed on {clock.spell(round_.closes_at, round_.zone)}.")
    raise WrongState("This round has closed.")


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _store(entry: Entry, submission: Submission) -> Entry:
    # The clock is read under the round's lock, so no wait for that lock lets an entry in late.
    now = timezone.now()
    replaced = Revision(
        number=entry.number,
        name=entry.name,
        plan=entry.plan,
        rationale=entry.rationale,
        stored_at=entry.stored_at,
    )
    try:
        plan = list(parse_plan(submission.allocation, entry.round.rules))
    except PlanError as error:
        require_open(entry.round, now)
        raise Invalid(str(error), "allocation") from error
    values = {"name": submission.name, "plan": plan, "rationale": submission.rationale}
    if not assign(entry, values):
        return entry  # A repeat of what is stored is true even after the deadline.
    require_open(entry.round, now)
    if not entry.name:
        raise Invalid("Give a name to show on the leaderboard.", "name")

    if entry.pk is None:
        entry.submitted_at = now
    elif entry.number >= MAX_REVISIONS:
        raise WrongState(f"An entry can be revised at most {MAX_REVISIONS:,} times.")
    else:
        replaced.entry = entry
        replaced.save()
        entry.number += 1
    entry.stored_at = now
    entry.save()
    rounds.entries_changed(entry.round)
    return entry
