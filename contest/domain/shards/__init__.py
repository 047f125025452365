"""Splitting a large scoring between workers."""

from contest.domain.job_kind import JobKind

JOB_KINDS: dict[str, JobKind] = {}
