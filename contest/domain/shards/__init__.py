"""Splitting a large scoring between workers."""

from contest.domain.job_kind import JobKind

SHARD = "shard"

JOB_KINDS = {SHARD: JobKind("Part of a scoring", "contest.domain.shards.playing.play", "shards")}
