"""Adding a file of entries to a round: all of them, or none."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.utils import timezone

from contest.domain import audit, rounds
from contest.domain.errors import Invalid, WrongState
from contest.formats.reader import Reading
from contest.formats.rows import EntryRow, FormatError, Rejection
from contest.formats.text import clean_line
from contest.models import Entry, ImportBatch, Round, Source, User
from contest.models.bulk import insert_rows


@dataclass(frozen=True)
class ImportReport:
    imported: int
    rejected: Sequence[Rejection]
    notes: Sequence[str]


class RowsRejected(Invalid):
    """Nothing was stored, because of the rows in ``report.rejected``."""

    def __init__(self, report: ImportReport) -> None:
        count = len(report.rejected)
        super().__init__(
            f"{count:,} {'row is' if count == 1 else 'rows are'} illegal, so nothing was stored. "
            "Correct the file, or set skip_invalid to leave such rows out."
        )
        self.report = report


def require_importable(round_: Round) -> None:
    if round_.is_published:
        raise WrongState("The results are published, so the round takes no more entries.")


def import_entries(
    round_: Round,
    reading: Reading,
    *,
    by: User | None,
    file_name: str = "",
    skip_invalid: bool = False,
    dry_run: bool = False,
) -> ImportReport:
    """Store what was read under ``round_.rules``. The same entries a second time add nothing."""
    require_importable(round_)
    rules = round_.rules
    try:
        read = list(reading)
    except FormatError as error:
        raise Invalid(str(error), "file") from error
    rows = [item for item in read if isinstance(item, EntryRow)]
    rejected = [item for item in read if isinstance(item, Rejection)]
    if rejected and not skip_invalid:
        raise RowsRejected(ImportReport(0, rejected, reading.notes))

    digest = _digest(rows)
    with rounds.locked(round_):
        require_importable(round_)
        if round_.rules != rules:
            raise WrongState("The rules changed while the file was being read. Send it again.")
        if round_.imports.filter(digest=digest).exists():
            repeat = "These entries were imported before, so none was added."
            return ImportReport(0, rejected, [*reading.notes, repeat])
        if rows and not dry_run:
            batch = round_.imports.create(
                digest=digest,
                file_name=clean_line(file_name)[:255],
                entry_count=len(rows),
                created_by=by,
            )
            add_rows(round_, rows, source=Source.IMPORT, batch=batch)
            audit.record(round_, "imported entries", by=by, detail=f"{len(rows):,} from {batch}")
    return ImportReport(len(rows), rejected, reading.notes)


def add_rows(
    round_: Round, rows: Iterable[EntryRow], *, source: Source, batch: ImportBatch | None = None
) -> None:
    """Insert legal rows in order. Call under the round's lock."""
    now = timezone.now()
    insert_rows(
        Entry(round=round_, source=source, batch=batch, stored_at=now),
        ["row", "name", "plan", "rationale", "submitted_at", "email"],
        ((r.row, r.name, r.plan, r.rationale, r.submitted_at or now, r.email) for r in rows),
    )
    rounds.entries_changed(round_)


def _digest(rows: Iterable[EntryRow]) -> str:
    digest = hashlib.sha256()
    for row in rows:
        digest.update(json.dumps([row.name, row.plan, row.rationale, row.email]).encode())
    return digest.hexdigest()
