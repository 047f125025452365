"""Following a scoring while its shards run, and clearing up after them."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from contest.domain.jobs import queue
from contest.models import Job, JobState
from contest.models.jobs import AWAITING_SHARDS
from contest.models.rounds import stored_rules
from contest.models.shards import SplitField
from engine.rules import Rules
from engine.tournament_formats import format_of

BATTLES_START, BATTLES_END = 0.1, 0.8
"""The part of a scoring's progress bar that the battles fill."""

_KEPT_FOR_A_RETRY = timedelta(days=1)


def shards_end(rules: Rules) -> float:
    """Where the bar stands once every shard is done. An elimination still has far to go."""
    return BATTLES_START + (BATTLES_END - BATTLES_START) * format_of(rules).round_robin_share(rules)


def current_split(scoring: Job) -> QuerySet[SplitField]:
    """The scoring's frozen field, unless the entries have changed since."""
    return SplitField.objects.filter(job=scoring, field_version=F("job__round__field_version"))


def follow_all() -> None:
    for scoring_id in Job.objects.filter(AWAITING_SHARDS).values_list("pk", flat=True):
        follow(scoring_id)


def follow(scoring_id: UUID) -> None:
    """Bring a scoring up to date with its shards: its progress, its failure or its next step."""
    row = Job.objects.filter(AWAITING_SHARDS, pk=scoring_id)
    with transaction.atomic():
        scoring = row.select_for_update(no_key=True).first()
        if scoring is None:
            return
        updates = _updates(scoring)
        # The health check reads a running job's lease to see whether the sweep is keeping up.
        row.update(lease_ends_at=timezone.now(), **updates)
        if "state" in updates:
            queue.cancel_unfinished(scoring.shards.all())
        if updates.get("state") == JobState.QUEUED:
            queue.wake_on_commit(scoring)


def discard(scoring: Job) -> None:
    """Delete a scoring's shards and their data. Call in a transaction that holds its row."""
    # First, so that no worker can add its totals between one deletion and the next.
    queue.cancel_unfinished(scoring.shards.all())
    scoring.shards.all().delete()
    SplitField.objects.filter(job=scoring).delete()


def discard_all(scorings: QuerySet[Job]) -> None:
    were_split = scorings.filter(pk__in=SplitField.objects.values("job"))
    for scoring_id in were_split.values_list("pk", flat=True):
        with transaction.atomic():
            if scoring := scorings.filter(pk=scoring_id).select_for_update(no_key=True).first():
                discard(scoring)


def forget_abandoned_shards() -> None:
    discard_all(Job.objects.filter(finished_at__lt=timezone.now() - _KEPT_FOR_A_RETRY))


def _updates(scoring: Job) -> dict[str, Any]:
    rules_data = current_split(scoring).values_list("rules_data", flat=True).first()
    if rules_data is None:
        return {"state": JobState.QUEUED, "progress": 0, "stage": "The entries changed"}
    shards = list(scoring.shards.all())
    for shard in shards:
        if shard.state == JobState.FAILED:
            return queue.failure(
                f"Part {shard.params['index'] + 1} of {len(shards)}: {shard.error}"
            )
    done = sum(shard.state == JobState.DONE for shard in shards)
    share = sum(shard.progress for shard in shards) / len(shards) if shards else 0
    updates = {
        "progress": BATTLES_START + share * (shards_end(stored_rules(rules_data)) - BATTLES_START),
        "stage": f"Fighting the battles: {done} of {len(shards)} parts done",
    }
    return (
        updates
        if any(shard.is_active for shard in shards)
        else updates | {"state": JobState.QUEUED}
    )
