"""Storing an entry. The form, the class page, the embedded form and the API all call ``submit``."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.db import IntegrityError
from django.utils import timezone
from django.utils.translation import gettext as _

from contest.domain import events, wording
from contest.domain.entries import redacting, sides
from contest.domain.entries.authors import Author
from contest.domain.errors import Forbidden, Invalid, Refusal, WrongState, refusing_bad_input
from contest.domain.mail import language_of, send_receipt_later
from contest.domain.people import entrants, names, persons, withdrawing
from contest.domain.public_version import raise_public_version
from contest.domain.rounds.locking import entries_changed, locked, require_open
from contest.domain.validation import assign
from contest.domain.visibility import Viewer
from contest.domain.wording import side_in_words
from contest.models import Admission, Entrant, Entry, Revision, Round, Source
from contest.models.credentials import Kind
from engine.plans import PlanError, parse_plan

MAX_REVISIONS = 1_000


@dataclass(frozen=True)
class Submission:
    """``allocation`` is in soldiers, as numbers or as typed.

    A blank name, answer or group, and a None, leave what is stored. To join duels, give no
    allocation.
    """

    allocation: Sequence[object]
    name: str = ""
    rationale: str = ""
    rationale_private: bool | None = None
    email: str | None = None
    answer: str = ""
    group: str = ""
    side: str = ""
    """An organiser's choice. For anybody else it can only confirm the side that they have."""


@dataclass(frozen=True)
class Sender:
    """Where a submission came from. Only hashes are stored, and they differ in every round."""

    ip: str = ""
    browser: str = ""
    site_url: str = ""
    link_kind: Kind = Kind.PRIVATE_LINK
    language: str = ""


UNKNOWN_SENDER = Sender()


def submit(
    viewer: Viewer, round_: Round, submission: Submission, sender: Sender = UNKNOWN_SENDER
) -> Entry:
    """Make or revise the viewer's one entry. A new guest's link has the viewer's next key."""
    if submission.side or (round_.rules.sides and not Author(viewer, round_).entry):
        take_side(viewer, round_, submission, sender)  # First, so that a refused plan leaves it.
        viewer = viewer.refreshed()
    if not (viewer.user or viewer.linked_in(round_.contest)):
        # A newcomer is not looked for again under the lock, for which a whole hall waits.
        # If they have got a link meanwhile, its unique index stops this attempt.
        try:
            return _store(viewer, round_, submission, sender)
        except (IntegrityError, Refusal):
            if not viewer.refreshed().linked_in(round_.contest):
                raise
    return _store(viewer.refreshed(), round_, submission, sender)


def _store(viewer: Viewer, round_: Round, submission: Submission, sender: Sender) -> Entry:
    with locked(round_):
        # Read under the lock, so that waiting for it lets no entry in late or twice.
        now, author = timezone.now(), Author(viewer, round_)
        name = submission.name or author.name
        entry = author.entry or _start_entry(author, name, sender, now)
        entry.by_organiser = entry.by_organiser or viewer.organises(round_)
        options = {"rationale_private": submission.rationale_private, "email": submission.email}
        changed = assign(entry, {key: value for key, value in options.items() if value is not None})
        is_late = entry.pk is None and round_.started_at is not None
        is_revised = _revise(entry, name, submission, now)
        _update_entrant(entry, submission, sender.language, now)
        if is_late:
            events.record(round_, "duels.joined_late", by=None, entry=entry.pk)
        if changed and not is_revised:
            entry.save(update_fields=changed)
            if round_.is_published:
                raise_public_version(round_.contest_id)
        if is_revised or "email" in changed:
            key = author.viewer.key_in(round_.contest) or viewer.next_key(round_.contest)
            is_own_link = author.source == entry.source == Source.GUEST
            send_receipt_later(entry, key if is_own_link else "", sender.site_url)
        return entry


def take_side(viewer: Viewer, round_: Round, asked: Submission, sender: Sender) -> int:
    """Give the viewer a side, before they have a plan. A newcomer becomes an entrant for it.

    The API's guests have no key until they enter, so only their name holds their side.
    """
    with locked(round_):
        author = Author(viewer.refreshed(), round_)
        entrant, name = author.entrant, asked.name or author.name
        with refusing_bad_input():
            wanted = round_.rules.side_index(asked.side) if asked.side else None
        if author.entry:
            side = author.entry.side
        else:
            _require_new_entry(author, timezone.now())
            if sender.link_kind == Kind.API_KEY:
                entrants.rename(Entrant(), name)  # A name that cannot enter must not use up a side.
                entrants.NEW_GUESTS.spend(f"sides:{round_.contest_id}:{sender.ip}")
            elif entrant is None:
                entrant = entrants.enrol_once(viewer, round_.contest, name, ip=sender.ip)
            if entrant and asked.name and not entrant.name:
                entrant.save(update_fields=entrants.rename(entrant, name))
            if entrant and not entrant.group and asked.group in round_.contest.groups:
                entrant.group = asked.group
                entrant.save(update_fields=["group"])
            side = sides.assign(
                round_, entrant, name=name, browser=sender.browser, group=asked.group
            )
    if wanted is None or wanted == side:
        return side
    if not (entrant and viewer.user and viewer.organises(round_)):
        given = side_in_words(round_.rules.side_names[side])
        raise Forbidden(
            _("Only an organiser can choose a side. Yours is %(given)s.") % {"given": given}
        )
    require_open(round_, timezone.now())
    sides.set_side(round_, entrant, wanted, viewer.user)
    return wanted


def keep_rationale_private(entry: Entry, private: bool) -> None:
    """The entrant may change this at any time, since no result depends on it."""
    with withdrawing.locked_entry(entry):
        entry.rationale_private = private
        entry.save(update_fields=["rationale_private"])
        raise_public_version(entry.round.contest_id)


def _require_new_entry(author: Author, now: datetime) -> None:
    require_open(author.round, now)
    if author.obstacle:
        raise author.obstacle.refusal(author.obstacle.reason)


def _start_entry(author: Author, name: str, sender: Sender, now: datetime) -> Entry:
    viewer, round_, contest = author.viewer, author.round, author.round.contest
    _require_new_entry(author, now)
    entrant = author.entrant or entrants.enrol(
        viewer, contest, name, ip=sender.ip, kind=sender.link_kind
    )
    if author.seed and author.seed.entrant and viewer.can_open(contest, author.seed.entrant_id):
        entrant = author.seed.entrant
    by_code = author.source == Source.GUEST and contest.admission == Admission.JOIN_CODE
    if by_code and not entrant.has_join_code:  # Their other devices then need no code.
        entrant.has_join_code = True
        entrant.save(update_fields=["has_join_code"])
    entrants.mark_opened(entrant)
    withdrawing.withdraw_replaced(round_, entrant)
    return Entry(
        round=round_,
        entrant=entrant,
        source=author.source,
        side=sides.assign(round_, entrant, name=name, browser=sender.browser),
        submitted_at=now,
        origin=sender.ip and sides.hashed(round_, f"@{sender.ip}"),
        browser=sender.browser and sides.hashed(round_, f"#{sender.browser}"),
    )


def _revise(entry: Entry, name: str, submission: Submission, now: datetime) -> bool:
    """Store a new version, if it differs. An identical resubmission succeeds after the deadline."""
    round_, entrant = entry.round, entry.entrant
    assert entrant is not None
    replaced = Revision(
        entry=entry,
        number=entry.number,
        name=entry.own_name,
        plan=entry.plan,
        rationale=entry.own_rationale,
        stored_at=entry.stored_at,
    )
    if round_.is_duels and submission.allocation:
        raise WrongState(_("This round is played in turns, so join it without a plan."))
    try:
        plan = [] if round_.is_duels else list(parse_plan(submission.allocation, entry.rules))
    except PlanError as error:
        require_open(round_, now)
        raise Invalid(str(error), "allocation") from error
    version = {
        "plan": plan,
        **names.as_stored(entry, name, round_.contest),
        **redacting.as_stored(entry, submission.rationale),
    }
    drops_edit = "rationale" in version and redacting.was_edited(entry)
    if not assign(entry, version):
        return False
    require_open(round_, now)
    if entry.pk is None or entry.own_name != replaced.name:
        entrant.save(update_fields=entrants.rename(entrant, entry.own_name))
    if entry.pk:
        if entry.number >= MAX_REVISIONS:
            raise WrongState(
                _("An entry can be revised at most %(most)s times.")
                % {"most": wording.number(MAX_REVISIONS)}
            )
        replaced.save()
        entry.number += 1
    entry.stored_at = now
    fields = [*version, "rationale_private", "email", "number", "stored_at", "by_organiser"]
    entry.save(update_fields=fields if entry.pk else None)
    entries_changed(round_)
    if drops_edit:
        events.record(round_, "rationale.edit_dropped", by=None, entry=entry.pk)
    if "rationale_hidden" in version:
        events.record(round_, "rationale.hidden", by=None, entry=entry.pk)
    return True


def _update_entrant(entry: Entry, submission: Submission, language: str, now: datetime) -> None:
    """Store the answer to the private question, the group and the language."""
    contest, entrant, details = entry.round.contest, entry.entrant, {}
    assert entrant is not None
    if language and language != language_of(entrant, contest):
        entrant.language = language
        entrant.save(update_fields=["language"])
    if submission.answer and entrants.is_asked(contest, entrant):
        details["answer"] = submission.answer
    if contest.groups and submission.group not in ("", entrant.group):
        require_open(entry.round, now)
        if submission.group not in contest.groups:
            raise Invalid(
                _("Choose one of the groups: %(groups)s.") % {"groups": ", ".join(contest.groups)},
                "group",
            )
        if not entrants.may_regroup(entrant):
            raise Invalid(_("Only an organiser can change your group now."), "group")
        details["group"] = submission.group
    if changed := assign(entrant, details):
        require_open(entry.round, now)
        entrant.save(update_fields=changed)
    if "group" in changed and _group_is_public(entrant, entry):
        raise_public_version(contest.pk)


def _group_is_public(entrant: Entrant, entry: Entry) -> bool:
    """A newcomer's group is in no table yet, but a contest's first group adds the Groups tab."""
    others = entry.round.contest.entrants.in_person().exclude(pk=entrant.pk).exclude(group="")
    earlier = persons.entries_of([entrant.person_id]).exclude(pk=entry.pk)
    return earlier.exists() or not others.exists()
