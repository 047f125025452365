"""Undoing an import."""

from contextlib import nullcontext

from contest.domain import events
from contest.domain.errors import NotFound, WrongState
from contest.domain.jobs import queue
from contest.domain.jobs.kinds import UNDO
from contest.domain.jobs.lease import Lease
from contest.domain.rounds.locking import entries_changed, locked
from contest.models import ImportBatch, Job, Round, User
from contest.models.bulk import delete_rows

MOST_UNDONE_AT_ONCE = 20_000


def undo(round_: Round, batch_id: int, *, by: User) -> Job | None:
    """Remove a batch's entries. A large batch is left to the job that this returns."""
    if _undoable(round_, batch_id).entry_count > MOST_UNDONE_AT_ONCE:
        params = {"batch": batch_id}
        return queue.enqueue(UNDO, round_=round_, params=params, key=str(batch_id), by=by)
    _remove(round_, batch_id, by, None)
    return None


def run_job(lease: Lease) -> None:
    job = lease.job
    assert job.round is not None
    lease.stage("Removing the entries", 0.1)
    _remove(job.round, job.params["batch"], job.created_by, lease)


def _undoable(round_: Round, batch_id: int) -> ImportBatch:
    batch = round_.imports.filter(pk=batch_id).first()
    if batch is None:
        raise NotFound("There is no such import. It may have been undone already.")
    if round_.is_published:
        raise WrongState("The results are published, so imports can no longer be undone.")
    return batch


def _remove(round_: Round, batch_id: int, by: User | None, lease: Lease | None) -> None:
    with locked(round_), lease.holding() if lease else nullcontext():
        batch = _undoable(round_, batch_id)
        file = str(batch)
        delete_rows(batch.entries.all())
        batch.delete()
        round_.flags.filter(entries=None).delete()
        entries_changed(round_)
        events.record(round_, "import.undone", by=by, count=batch.entry_count, file=file)
        if lease:
            lease.finish({"removed": batch.entry_count})
