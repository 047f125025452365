"""The lock under which a round and its entries change.

To avoid deadlocks, lock rounds first, then their jobs, then their contest. An entrant changes
under the lock of the round being entered, or else after ``lock_people``.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TypeVar

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from contest.domain import clock, events
from contest.domain.errors import NotFound, WrongState
from contest.domain.public_version import public_version_of
from contest.models import Contest, Round, State

T = TypeVar("T")

_LOCKING = Round.objects.select_for_update(of=["self"], no_key=True)
_LOCKING_WITH_CONTEST = _LOCKING.select_related("contest")


@contextmanager
def locked(round_: Round, *, contest: Contest | None = None) -> Iterator[None]:
    """A transaction in which ``round_`` is up to date and nobody else can change it.

    Its contest is read again too, unless it is given.
    """
    rounds = _LOCKING if contest else _LOCKING_WITH_CONTEST
    with transaction.atomic():
        try:
            current = rounds.get(pk=round_.pk)
        except Round.DoesNotExist:
            raise NotFound(_("The round has been deleted.")) from None
        current.contest = contest or current.contest
        vars(round_).update(vars(current))
        yield


def lock_rounds(rounds: QuerySet[Round]) -> None:
    """Lock several rounds until the transaction ends. They are taken in order of creation."""
    list(rounds.select_for_update(of=["self"], no_key=True).order_by("pk").only("pk"))


def lock_people(contest_id: int) -> None:
    """Lock a contest and all its rounds, before changing its entrants."""
    _lock_contest_after(Round.objects.filter(contest=contest_id), contest_id)


def _lock_contest_after(rounds: QuerySet[Round], contest_id: int) -> None:
    lock_rounds(rounds)
    if not Contest.objects.select_for_update(no_key=True).filter(pk=contest_id).only("pk"):
        raise NotFound(_("The contest has been deleted."))


@contextmanager
def planned(contest_id: int, rounds: QuerySet[Round], plan: Callable[[], T]) -> Iterator[T]:
    """Work something out with no lock held, then give it with the rounds and contest locked.

    If the contest changes in between, it is worked out again, at last under the lock.
    """
    for is_last in (False, True):
        version, result = public_version_of(contest_id), plan()
        with transaction.atomic():
            _lock_contest_after(rounds, contest_id)
            is_current = public_version_of(contest_id) == version
            if is_current or is_last:
                yield result if is_current else plan()
                return


def require_open(round_: Round, now: datetime) -> None:
    """Read ``now`` under the lock, or waiting for the lock could let a late change in."""
    if round_.takes_entries(now):
        return
    if round_.state == State.DRAFT:
        raise WrongState(_("This round has not opened yet."))
    if round_.closes_at and round_.deadline_has_passed(now) and not round_.closed_early_at:
        raise WrongState(
            _("The deadline passed on %(when)s.")
            % {"when": clock.format_time(round_.closes_at, round_.zone)}
        )
    raise WrongState(_("This round has closed."))


def entries_changed(round_: Round) -> None:
    """Call under the lock after any change to the entries: it makes every scoring so far stale."""
    round_.field_version += 1
    changed = ["field_version"]
    if round_.state == State.SCORED:
        round_.state, round_.results, round_.publication_paused = State.CLOSED, None, False
        changed += ["state", "results", "publication_paused"]
        events.record(round_, "round.results_dropped", by=None)
    round_.save(update_fields=changed)
