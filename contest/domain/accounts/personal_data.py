"""Exporting a user's data, and deleting their account."""

import secrets
from collections.abc import Collection
from typing import Any

from django.contrib.admin.models import LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import transaction
from django.db.models import Value
from django.db.models.functions import Concat, Left
from django.utils import timezone

from contest.domain import events
from contest.domain.bots import challenges
from contest.domain.contests import organisers
from contest.domain.errors import Invalid, WrongState
from contest.domain.jobs import queue
from contest.domain.public_version import raise_public_version
from contest.domain.results.leaderboard import standing_of
from contest.domain.rounds.locking import entries_changed, lock_rounds
from contest.models import AuditEvent, Contest, Entry, Job, Revision, Round, User
from engine.plans import to_allocation

_NOBODY = "A deleted account"


def export(user: User) -> dict[str, Any]:
    """All that the site holds about a user, ready for JSON. It has nothing of anybody else's."""
    entries = Entry.objects.made_by(user).select_related("round__contest", "round__results")
    logged = AuditEvent.objects.filter(actor=user).select_related("contest", "round").reverse()
    return {
        "account": {
            "username": user.username,
            "email": user.email,
            "first_name": user.first_name,
            "last_name": user.last_name,
            "joined_at": user.date_joined,
            "last_signed_in_at": user.last_login,
        },
        "sign_in_providers": list(user.socialaccount_set.values("provider", "uid", "extra_data")),  # type: ignore[attr-defined]
        "organises": list(user.contests.values_list("slug", flat=True)),
        "joined": list(user.memberships.values_list("contest__slug", flat=True)),
        "rosters": list(user.seats.values("contest__slug", "name", "email")),
        "entries": [_entry(entry) for entry in entries.prefetch_related("revisions")],
        "challenges": [
            {
                "name": run.name,
                "started_at": run.created_at,
                "rules": run.rules_data,
                "settings": run.settings_data,
                "allocation": run.plan and to_allocation(run.plan, run.rules),
            }
            for run in challenges.owned_by(user)
        ],
        "actions": [
            {
                "at": event.at,
                "action": events.action_of(event),
                "contest__slug": event.contest.slug,
                "round__slug": event.round and event.round.slug,
            }
            for event in logged
        ],
    }


def _entry(entry: Entry) -> dict[str, Any]:
    round_ = entry.round
    standing = (
        standing_of(entry, round_.results) if round_.is_published and round_.results else None
    )
    return {
        "contest": round_.contest.slug,
        "round": round_.slug,
        **_version(entry),
        "rationale_private": entry.rationale_private,
        "disqualified_reason": entry.disqualified_reason,
        "result": standing
        and {key: getattr(standing, key) for key in ("rank", "wins", "ties", "losses")},
        "earlier_revisions": [_version(revision) for revision in entry.revisions.all()],
    }


def _version(version: Entry | Revision) -> dict[str, Any]:
    keys = ("name", "allocation", "rationale", "stored_at")
    return {"revision": version.number} | {key: getattr(version, key) for key in keys}


def obstacles_to_deleting(users: Collection[User]) -> list[str]:
    """What these accounts would leave with nobody in charge."""
    staying = User.objects.filter(is_active=True).exclude(pk__in=[user.pk for user in users])
    orphans = Contest.objects.filter(organisers__in=users).exclude(organisers__in=staying)
    obstacles = [organisers.no_organiser_left(contest) for contest in orphans.distinct()]
    if any(user.is_superuser for user in users) and not staying.filter(is_superuser=True).exists():
        obstacles.insert(0, "The site would have no operator. Make somebody else one first.")
    return obstacles


@transaction.atomic
def delete_account(user: User, *, confirmation: str) -> None:
    """Entries in rounds that are still open are withdrawn. All others stay, as anonymous plans."""
    if confirmation != user.username:
        raise Invalid("To delete the account, type its username.", "confirmation")
    if obstacles := obstacles_to_deleting([user]):
        raise WrongState(obstacles[0])
    theirs = Entry.objects.made_by(user)
    entered = Round.objects.filter(pk__in=theirs.values("round"))
    lock_rounds(entered)
    for contest in user.contests.all():
        organisers.remove_organiser(contest, user, by=user)
    # Their season holds together, but a later entry from the same roster seat cannot name it.
    alias = secrets.token_hex(16)
    for round_ in entered:
        _withdraw_or_anonymise(
            round_, list(theirs.filter(round=round_).values_list("pk", flat=True)), alias
        )
        raise_public_version(round_.contest_id)
    queue.cancel_unfinished(Job.objects.filter(pk__in=challenges.owned_by(user).values("job")))
    _forget_in_logs(user)
    user.delete()


def _withdraw_or_anonymise(round_: Round, entry_ids: list[int], alias: str) -> None:
    entries = round_.entries.filter(pk__in=entry_ids)
    if round_.takes_entries(timezone.now()):
        # Otherwise signing up, entering and leaving would be a way to pile up entries.
        entries.delete()
        entries_changed(round_)
        return
    Revision.objects.filter(entry__in=entries).delete()
    blanks = dict.fromkeys(["name", "rationale", "email", "browser", "origin"], "")
    # The first letter tells an account's season from a seat's, which were never one line.
    person = Concat(Left("person", 1), Value(alias))
    entries.update(**blanks, person=person, featured=False, user=None, seat=None)


def _forget_in_logs(user: User) -> None:
    about_them = AuditEvent.objects.filter(
        code__in=["organiser.added", "organiser.removed"], data__username=user.username
    )
    about_them.update(data={"username": f"{_NOBODY}."})
    in_admin = LogEntry.objects.filter(
        content_type=ContentType.objects.get_for_model(User), object_id=str(user.pk)
    )
    in_admin.update(object_repr=_NOBODY)
