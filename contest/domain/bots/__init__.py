"""Bots and practice."""

from contest.domain.job_kind import JobKind

BREED = "bot"
REPLAY = "replay"

JOB_KINDS = {
    BREED: JobKind("The bot’s search", "contest.domain.bots.breeding.breed", lane="bots"),
    REPLAY: JobKind("The elimination", "contest.domain.bots.placing.replay", lane="studies"),
}
