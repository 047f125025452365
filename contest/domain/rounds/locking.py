"""The lock under which a round and its entries change.

To avoid deadlocks, lock rounds first, then their jobs, then their contest.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import QuerySet

from contest.domain import events
from contest.domain.errors import NotFound
from contest.models import Round, State


@contextmanager
def locked(round_: Round) -> Iterator[None]:
    """A transaction in which ``round_`` is up to date and nobody else can change it."""
    with transaction.atomic():
        rounds = Round.objects.select_for_update(of=["self"], no_key=True)
        try:
            round_.refresh_from_db(from_queryset=rounds.select_related("contest"))
        except Round.DoesNotExist:
            raise NotFound("The round has been deleted.") from None
        yield


def lock_rounds(rounds: QuerySet[Round]) -> None:
    """Lock several rounds until the transaction ends. They are taken in order of creation."""
    list(rounds.select_for_update(of=["self"], no_key=True).order_by("pk").only("pk"))


def entries_changed(round_: Round) -> None:
    """Call under the lock after any change to the entries: it makes every scoring so far stale."""
    round_.field_version += 1
    if round_.state == State.SCORED:
        round_.state, round_.results = State.CLOSED, None
        events.record(round_, "round.results_dropped", by=None)
    round_.save(update_fields=["field_version", "state", "results"])
