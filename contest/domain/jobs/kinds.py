"""Every kind of background job. The names are stored in Job.kind, so they never change."""

from dataclasses import dataclass
from typing import Literal

Lane = Literal["main", "bots", "studies", "shards"]

LANE_WIDTHS: dict[Lane, int] = {"bots": 2, "studies": 2, "shards": 1}
"""How many of one worker's threads a lane may hold. The rest stay free for scoring and imports.

One shard keeps all of a machine's cores busy, so the next is better left to another worker.
"""


@dataclass(frozen=True)
class JobKind:
    """``handler`` is the dotted path of a function that takes a Lease.

    It is imported only in the worker, which keeps numba out of the web process. It ends by calling
    ``lease.finish``, inside the transaction that stores its outcome, and may be run more than once.
    """

    label: str
    handler: str
    lane: Lane = "main"
    follows_publishing: bool = False
    """Started for each published result set, with its id as the parameter ``result_set``."""
    needs_mail: bool = False


SCORE, SHARD, INDEX = "score", "shard", "index"
PREVIEW, IMPORT, UNDO, IMPORT_ARCHIVE = "preview-import", "import", "undo-import", "import-archive"
STORY, SPY_STUDY, PUZZLE = "story", "spy_study", "puzzle"
BREED, REPLAY = "bot", "replay"
RECEIPT, MAIL_RESULTS = "mail-receipt", "mail-results"

JOB_KINDS = {
    SCORE: JobKind("Scoring", "contest.domain.results.scoring.score_round"),
    SHARD: JobKind("Part of a scoring", "contest.domain.results.shards.playing.play", "shards"),
    INDEX: JobKind(
        "Indexing for search", "contest.domain.results.search.index_round", follows_publishing=True
    ),
    PREVIEW: JobKind("Checking a file", "contest.domain.imports.intake.run_job"),
    IMPORT: JobKind("Importing", "contest.domain.imports.intake.run_job"),
    UNDO: JobKind("Undoing an import", "contest.domain.imports.undoing.run_job"),
    # It waits for a scoring, so it must leave threads free for that.
    IMPORT_ARCHIVE: JobKind(
        "Importing an archive", "contest.domain.imports.restoring.run_job", "studies"
    ),
    STORY: JobKind(
        "Writing the story",
        "contest.domain.debrief.story.write_story",
        "studies",
        follows_publishing=True,
    ),
    RECEIPT: JobKind("Mailing a receipt", "contest.domain.mail.receipts.send_receipt", "studies"),
    MAIL_RESULTS: JobKind(
        "Mailing the results",
        "contest.domain.mail.results.send_results",
        "studies",
        follows_publishing=True,
        needs_mail=True,
    ),
    SPY_STUDY: JobKind(
        "The spy’s study",
        "contest.domain.puzzles.round_spy.study_round",
        "studies",
        follows_publishing=True,
    ),
    PUZZLE: JobKind("The calculation", "contest.domain.puzzles.work.solve", "studies"),
    BREED: JobKind("The bot’s search", "contest.domain.bots.breeding.breed", "bots"),
    REPLAY: JobKind("The elimination", "contest.domain.bots.placing.replay", "studies"),
}
