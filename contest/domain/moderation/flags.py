"""Keeping the signs of stuffing that a scoring found, until an organiser has looked at them."""

from collections.abc import Sequence

from django.db.models import Count, QuerySet
from django.utils import timezone

from contest.domain import events
from contest.domain.errors import NotFound
from contest.domain.moderation.stuffing import Sign
from contest.domain.rounds.locking import locked
from contest.models import Flag, Round, User


def with_counts(round_: Round) -> QuerySet[Flag]:
    """Each flag has ``entry_count`` entries, of which ``counted`` are not disqualified."""
    counted = Count("entries") - Count("entries__disqualified_at")
    return round_.flags.annotate(entry_count=Count("entries"), counted=counted).order_by("pk")


def replace(round_: Round, signs: Sequence[Sign]) -> None:
    """A sign that was reviewed stays so, unless its entries have changed."""
    round_.open_flags().exclude(signature__in=[sign.signature for sign in signs]).delete()
    for sign in signs:
        flag, is_new = round_.flags.get_or_create(
            signature=sign.signature, defaults={"description": sign.description}
        )
        if is_new:
            flag.entries.set(sign.entry_ids)


def find_flag(round_: Round, flag_id: int) -> Flag:
    if flag := round_.flags.filter(pk=flag_id).first():
        return flag
    raise NotFound("There is no such flag. A later scoring may have cleared it.")


def mark_reviewed(flag: Flag, *, by: User) -> None:
    with locked(flag.round):
        if flag.round.open_flags().filter(pk=flag.pk).update(reviewed_at=timezone.now()):
            events.record(flag.round, "flag.reviewed", by=by, description=flag.description)
    flag.refresh_from_db()
