"""Every kind of background job. Each area declares its own."""

from contest.domain import bots, debrief, exchange, mail, puzzles, shards
from contest.domain.job_kind import JobKind

SCORE = "score"

JOB_KINDS = {
    SCORE: JobKind("Scoring", "contest.domain.scoring.score_round"),
    **bots.JOB_KINDS,
    **debrief.JOB_KINDS,
    **exchange.JOB_KINDS,
    **mail.JOB_KINDS,
    **puzzles.JOB_KINDS,
    **shards.JOB_KINDS,
}
