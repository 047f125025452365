"""The side puzzles."""

from contest.domain.job_kind import JobKind

PUZZLE = "puzzle"
SPY_STUDY = "spy_study"

JOB_KINDS = {
    PUZZLE: JobKind("The calculation", "contest.domain.puzzles.work.solve", lane="studies"),
    SPY_STUDY: JobKind(
        "The spy’s study",
        "contest.domain.puzzles.round_spy.study_round",
        lane="studies",
        follows_publishing=True,
    ),
}
