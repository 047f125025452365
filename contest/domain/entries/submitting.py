"""Submitting and revising one's own entry."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone
from django.utils.crypto import salted_hmac

from contest.domain import clock
from contest.domain.contests import admission
from contest.domain.errors import Invalid, NotFound, WrongState
from contest.domain.mail.receipts import send_receipt_later
from contest.domain.public_version import raise_public_version
from contest.domain.rate_limits import RateLimit
from contest.domain.rounds.locking import entries_changed, locked
from contest.domain.validation import assign
from contest.domain.visibility import Viewer
from contest.formats.text import clean_line
from contest.models import Entry, Revision, Round, Source, State
from engine.plans import PlanError, parse_plan

MAX_REVISIONS = 1_000
# Per IP address; allows 300 students on one network.
GUEST_ENTRIES = RateLimit("guest entries from your network", most=900, seconds=600)


@dataclass(frozen=True)
class Submission:
    """What an entrant sends. ``allocation`` is in soldiers, as numbers or as typed."""

    name: str
    allocation: Sequence[object]
    rationale: str = ""
    rationale_private: bool = False
    email: str = ""


@dataclass(frozen=True)
class Sender:
    """Where a submission came from. Only hashes are stored, and they differ in every round."""

    ip: str = ""
    browser: str = ""


UNKNOWN_SENDER = Sender()


def entry_of(viewer: Viewer, round_: Round) -> Entry | None:
    """The entry of the viewer's roster seat, or else of their account."""
    seat, user = admission.seat_of(viewer, round_.contest), viewer.user
    if seat and (entry := round_.entries.filter(seat=seat).first()):
        return entry
    if user is None or (seat and seat.user_id != user.pk):
        return None
    # They may have entered before the contest changed its way of letting people in.
    return round_.entries.made_by(user).first()


def is_guest(viewer: Viewer, round_: Round) -> bool:
    return viewer.user is None and admission.seat_of(viewer, round_.contest) is None


def default_name(viewer: Viewer, round_: Round) -> str:
    seat = admission.seat_of(viewer, round_.contest)
    return seat.name if seat else viewer.user.username if viewer.user else ""


def submit_as_known(
    viewer: Viewer, round_: Round, submission: Submission, sender: Sender = UNKNOWN_SENDER
) -> Entry:
    """Make or revise the one entry of the viewer's roster seat or account."""
    with locked(round_):
        entry = entry_of(viewer, round_)
        if entry is None:
            admission.require_admitted(viewer, round_.contest)
            if seat := admission.seat_of(viewer, round_.contest):
                entry = Entry(round=round_, source=Source.ROSTER, seat=seat, person=f"s{seat.pk}")
            else:
                user = viewer.user
                assert user is not None
                entry = Entry(round=round_, source=Source.ACCOUNT, user=user, person=f"u{user.pk}")
        entry.by_organiser = entry.by_organiser or viewer.organises(round_)
        return _store(entry, submission, sender)


def guest_key(round_: Round, form_token: str, name: str) -> str:
    """The key of a guest's private link.

    It follows from the form's random token, so a double click gives one entry and the same link.
    The name is part of it because the next person at a shared computer may reuse the page.
    """
    return _keyed_hash(round_, f"{clean_line(form_token)}:{clean_line(name)}")[:32]


def submit_as_guest(
    viewer: Viewer,
    round_: Round,
    key: str,
    submission: Submission,
    sender: Sender = UNKNOWN_SENDER,
) -> Entry:
    """Make the entry that belongs to a private link, or revise it."""
    link = {"source": Source.GUEST, "key_digest": _digest(key)}
    with locked(round_):
        entry = Entry.objects.filter(**link).first()
        if entry is None:
            admission.require_admitted(viewer, round_.contest)
            _require_room_for_guest(round_, sender)
            entry = Entry(**link)
        entry.round = round_
        return _store(entry, submission, sender, key)


def find_guest_entry(key: str) -> Entry:
    entries = Entry.objects.select_related("round__contest")
    try:
        return entries.get(source=Source.GUEST, key_digest=_digest(key))
    except Entry.DoesNotExist:
        raise NotFound("No entry has this link. Check that you copied all of it.") from None


def keep_rationale_private(entry: Entry, private: bool) -> None:
    """The entrant may change their mind at any time, since no result depends on it."""
    with locked(entry.round):
        entry.rationale_private = private
        entry.save(update_fields=["rationale_private"])
        raise_public_version(entry.round.contest_id)


def require_open(round_: Round, now: datetime) -> None:
    if round_.takes_entries(now):
        return
    if round_.state == State.DRAFT:
        raise WrongState("This round has not opened yet.")
    if round_.closes_at and round_.deadline_has_passed(now):
        raise WrongState(f"The deadline passed on {clock.spell(round_.closes_at, round_.zone)}.")
    raise WrongState("This round has closed.")


def _require_room_for_guest(round_: Round, sender: Sender) -> None:
    require_open(round_, timezone.now())
    if round_.entries.filter(source=Source.GUEST).count() >= round_.guest_cap:
        raise WrongState("This round has all the guest entries that it takes. Sign in to enter.")
    GUEST_ENTRIES.spend(f"{round_.pk}:{sender.ip}")


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _keyed_hash(round_: Round, text: str) -> str:
    return salted_hmac("entries", f"{round_.pk}:{text}", algorithm="sha256").hexdigest()


def _store(entry: Entry, submission: Submission, sender: Sender, key: str = "") -> Entry:
    round_ = entry.round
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
        plan = list(parse_plan(submission.allocation, round_.rules))
    except PlanError as error:
        require_open(round_, now)
        raise Invalid(str(error), "allocation") from error
    version = {"name": submission.name, "plan": plan, "rationale": submission.rationale}
    options = {"rationale_private": submission.rationale_private, "email": submission.email}
    changed_options = assign(entry, options)
    if not assign(entry, version):
        # A repeat of what is stored is true even after the deadline.
        entry.save(update_fields=changed_options)
        if changed_options and round_.is_published:
            raise_public_version(round_.contest_id)
        return entry
    require_open(round_, now)
    if not entry.name:
        raise Invalid("Give a name to show on the leaderboard.", "name")

    if entry.pk is None:
        entry.submitted_at = now
        entry.origin = sender.ip and _keyed_hash(round_, f"@{sender.ip}")[:16]
        entry.browser = sender.browser and _keyed_hash(round_, f"#{sender.browser}")[:16]
    elif entry.number >= MAX_REVISIONS:
        raise WrongState(f"An entry can be revised at most {MAX_REVISIONS:,} times.")
    else:
        replaced.entry = entry
        replaced.save()
        entry.number += 1
    entry.stored_at = now
    revised = [*version, *changed_options, "number", "stored_at", "by_organiser"]
    entry.save(update_fields=revised if entry.pk else None)
    entries_changed(round_)
    send_receipt_later(entry, key)
    return entry
