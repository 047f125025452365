"""Finding entries by the words of their names and public rationales."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from contest.domain.entries.fields import scored_field
from contest.domain.errors import WrongState
from contest.domain.jobs import queue
from contest.domain.jobs.kinds import INDEX
from contest.domain.jobs.lease import Lease
from contest.models import ResultSet, search_index

MOST_INDEXED_ON_REQUEST = 100_000
# Each batch is a transaction of its own, so that SQLite's other writers get their turns.
_BATCH = 10_000


def matching_rows(result_set: ResultSet, text: str) -> NDArray[np.int64]:
    """The rows of the scored field that match. Nothing outside that field can be found."""
    entry_ids = scored_field(result_set).entry_ids
    if not len(entry_ids):
        return entry_ids
    waiting = _waiting(result_set.round_id)
    if waiting > MOST_INDEXED_ON_REQUEST:
        queue.enqueue(INDEX, round_=result_set.round, key=str(result_set.pk))
        raise WrongState("This round is still being indexed for search. Try again in a minute.")
    for _ in _index(result_set.round_id, waiting):
        pass
    found = search_index.matching(text, int(entry_ids[0]), int(entry_ids[-1]))
    return np.flatnonzero(np.isin(entry_ids, found))


def index_round(lease: Lease) -> None:
    round_id = lease.job.round_id
    assert round_id is not None
    progress, waiting = lease.stage("Reading the rationales"), _waiting(round_id)
    for share in _index(round_id, waiting):
        progress(share)
    lease.finish({"entries": waiting})


def _waiting(round_id: int) -> int:
    search_index.mend()
    return search_index.queued(round_id)


def _index(round_id: int, waiting: int) -> Iterator[float]:
    """Work through the queue, yielding the share done."""
    left = waiting
    while left:
        search_index.catch_up(round_id, _BATCH)
        left = search_index.queued(round_id)
        yield 1 - left / waiting
    if waiting > _BATCH:
        search_index.settle()
