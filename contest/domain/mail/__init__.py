"""Receipts and results by mail, where mail is set up. Nothing depends on any of it arriving."""

from contest.domain.job_kind import JobKind

RECEIPT = "mail-receipt"

JOB_KINDS = {
    RECEIPT: JobKind("Mailing a receipt", "contest.domain.mail.receipts.send_receipt", "studies"),
    "mail-results": JobKind(
        "Mailing the results",
        "contest.domain.mail.results.send_results",
        "studies",
        follows_publishing=True,
        needs_mail=True,
    ),
}
