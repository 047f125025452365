"""Taking one's data away, and leaving."""

from typing import Any

from django.db import transaction

from contest.domain import contests, rounds
from contest.domain.errors import Invalid, WrongState
from contest.domain.leaderboard import standing_of
from contest.models import AuditEvent, Entry, Revision, Round, State, User


def export(user: User) -> dict[str, Any]:
    """All that the site holds about a user, ready for JSON. It has nothing of anybody else's."""
    entries = Entry.objects.made_by(user).select_related("round__contest", "round__results")
    events = AuditEvent.objects.filter(actor=user).reverse()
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
        "actions": list(events.values("at", "action", "contest__slug", "round__slug")),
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


@transaction.atomic
def delete_account(user: User, *, confirmation: str) -> None:
    """Entries in rounds that are still open are withdrawn. All others stay, as anonymous plans."""
    if confirmation != user.username:
        raise Invalid("To delete the account, type its username.", "confirmation")
    operators = User.objects.filter(is_superuser=True, is_active=True)
    if user.is_superuser and not operators.exclude(pk=user.pk).exists():
        raise WrongState("You are this site's only operator. Make somebody else one first.")
    for contest in user.contests.all():
        contests.remove_organiser(contest, user, by=user)
    theirs = Entry.objects.made_by(user)
    for round_ in Round.objects.filter(pk__in=theirs.values("round")):
        with rounds.locked(round_):
            _leave(round_, list(theirs.filter(round=round_).values_list("pk", flat=True)))
    about_them = AuditEvent.objects.filter(action__endswith=" an organiser", detail=user.username)
    about_them.update(detail="A deleted account.")
    user.delete()


def _leave(round_: Round, entry_ids: list[int]) -> None:
    entries = round_.entries.filter(pk__in=entry_ids)
    if round_.state == State.OPEN:
        # Otherwise signing up, entering and leaving would be a way to pile up entries.
        entries.delete()
        rounds.entries_changed(round_)
        return
    Revision.objects.filter(entry__in=entries).delete()
    blanks = dict.fromkeys(["name", "rationale", "email", "browser", "origin"], "")
    entries.update(**blanks, featured=False, user=None, seat=None)
