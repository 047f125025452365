"""The live figures of a round, for its organisers' dashboard and projector."""

from dataclasses import dataclass

from django.utils import timezone

from contest.models import Round


@dataclass(frozen=True)
class Status:
    """``seconds_left`` is by the server's clock, and None without a deadline to count down to."""

    state: str
    entries: int
    seconds_left: float | None


def status_of(round_: Round) -> Status:
    now, deadline = timezone.now(), round_.closes_at
    left = (deadline - now).total_seconds() if deadline and round_.takes_entries(now) else None
    return Status(round_.state, round_.entries.counted().count(), left)
