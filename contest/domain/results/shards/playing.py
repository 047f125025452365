"""Cutting a scoring into shards, playing one, and adding them up.

Each shard is a job of its own, with its own lease and attempts. It has no round, which keeps it off
the dashboard. Locks are taken in one order: the round, the scoring, its shards.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from contest.domain.entries.fields import (
    Field,
    pack_arrays,
    pack_field,
    unpack_arrays,
    unpack_field,
)
from contest.domain.errors import Invalid
from contest.domain.jobs import queue
from contest.domain.jobs.kinds import SHARD
from contest.domain.jobs.lease import Lease
from contest.models import Job, JobState
from contest.models.rounds import stored_rules
from contest.models.shards import ShardTotals, SplitField
from engine.control import Cancelled
from engine.plans import merge_identical
from engine.shards import Shard, core_seconds, play_shard

MOST_SHARDS = 64


def shards_for(field: Field) -> int:
    """How many shards the field is worth. One means that it is scored in one piece."""
    each = settings.SHARD_SECONDS
    if core_seconds(len(field), field.rules) <= each:
        return 1
    distinct, _ = merge_identical(field.plans)
    return math.ceil(min(core_seconds(len(distinct), field.rules) / each, MOST_SHARDS))


def split(scoring: Job, field: Field, version: int, count: int) -> None:
    """Freeze the field and queue its shards. Call while holding the scoring."""
    SplitField.objects.create(
        job=scoring,
        field_version=version,
        rules_data=field.rules.to_dict(),
        arrays=pack_field(field),
    )
    Job.objects.bulk_create(
        Job(kind=SHARD, parent=scoring, params={"index": index, "count": count})
        for index in range(count)
    )


def start_unplayed(scoring: Job) -> bool:
    """Set going every shard that is not done, if there is any. Call while holding the scoring."""
    queue.requeue_stopped(scoring.shards.all())
    first = scoring.shards.exclude(state=JobState.DONE).first()
    if first:
        queue.wake_on_commit(first)
    return first is not None


def play(lease: Lease) -> None:
    progress = lease.stage("Fighting the battles")
    field = field_of(lease.job.parent)
    with within_limits():
        shard = play_shard(
            field.plans,
            field.rules,
            lease.job.params["index"],
            lease.job.params["count"],
            threads=settings.ENGINE_THREADS,
            progress=progress,
        )
    arrays = pack_arrays(totals=shard.totals)
    with lease.holding():
        ShardTotals.objects.create(job=lease.job, arrays=arrays)
        lease.finish(None)


@contextmanager
def within_limits() -> Iterator[None]:
    """Fail at once for a field past the engine's limits, since trying again cannot help."""
    try:
        yield
    except ValueError as error:
        raise Invalid(str(error)) from error


def field_of(scoring: Job | None) -> Field:
    frozen = SplitField.objects.filter(job=scoring).first()
    if frozen is None:  # The scoring has been given up since this worker took its job.
        raise Cancelled
    return unpack_field(frozen.arrays, stored_rules(frozen.rules_data))


def played(scoring: Job) -> Iterator[Shard]:
    """Fetched one by one, as each is as long as the field."""
    for shard in scoring.shards.all():
        totals = unpack_arrays(ShardTotals.objects.get(job=shard).arrays)["totals"]
        yield Shard(shard.params["index"], shard.params["count"], totals)
