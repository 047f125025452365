"""Receipts and results by mail, where mail is set up."""

from contest.domain.job_kind import JobKind

JOB_KINDS: dict[str, JobKind] = {}
