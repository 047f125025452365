"""Bots and practice."""

from contest.domain.job_kind import JobKind

JOB_KINDS: dict[str, JobKind] = {}
