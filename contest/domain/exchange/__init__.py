"""Imports, exports and archives."""

from contest.domain.job_kind import JobKind

PREVIEW, IMPORT, UNDO, IMPORT_ARCHIVE = "preview-import", "import", "undo-import", "import-archive"

JOB_KINDS = {
    PREVIEW: JobKind("Checking a file", "contest.domain.exchange.intake.run_job"),
    IMPORT: JobKind("Importing", "contest.domain.exchange.intake.run_job"),
    UNDO: JobKind("Undoing an import", "contest.domain.exchange.batches.run_job"),
    # It waits for a scoring, so it must leave threads free for that.
    IMPORT_ARCHIVE: JobKind(
        "Importing an archive", "contest.domain.exchange.restoring.run_job", lane="studies"
    ),
}
