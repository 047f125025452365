"""The one reader of entries, for the API, the upload page and the command line."""

import csv
import io
import json
from collections.abc import Iterator
from typing import IO, Any

from contest.formats.options import ReadOptions
from contest.formats.rows import EntryRow, FormatError, Rejection
from contest.formats.text import clean_line, clean_text
from engine.plans import PlanError, parse_plan
from engine.rules import Rules


class Reading:
    """Entries and rejections in file order. Iterate it once; ``notes`` is then complete."""

    def __init__(self, rows: Iterator[EntryRow | Rejection]) -> None:
        self._rows = rows
        self.notes: list[str] = []
        self.progress = 0.0

    def __iter__(self) -> Iterator[EntryRow | Rejection]:
        yield from self._rows
        self.progress = 1.0


def read_file(stream: IO[bytes], rules: Rules, options: ReadOptions | None = None) -> Reading:
    """Read a seekable file of entries."""
    try:
        text = stream.read().decode((options and options.encoding) or "utf-8-sig")
        if text.startswith("{"):
            return read_records(json.loads(text)["entries"], rules)
        header, *rows = csv.reader(io.StringIO(text, newline=""))
        castles = [header.index(f"Castle {n + 1}") for n in range(rules.castle_count)]
        name = header.index("Name") if "Name" in header else None
        why = len(header) - 1 if header[-1].startswith(("Why", "Rationale")) else None
        records = [
            {
                "allocation": [row[i] or 0 for i in castles],
                "name": "" if name is None else row[name],
                "rationale": "" if why is None else row[why],
            }
            for row in rows
        ]
    except (ValueError, LookupError, csv.Error) as error:
        raise FormatError(f"The file cannot be read: {error}") from error
    return Reading(_entry(row, record, rules) for row, record in enumerate(records, 2))


def read_records(records: list[Any], rules: Rules) -> Reading:
    """Read JSON entries that are already parsed."""
    return Reading(_entry(row, record, rules) for row, record in enumerate(records, 1))


def _entry(row: int, record: Any, rules: Rules) -> EntryRow | Rejection:
    if not isinstance(record, dict) or not isinstance(record.get("allocation"), list):
        return Rejection(row, "The entry has no allocation")
    try:
        plan = parse_plan(record["allocation"], rules)
    except PlanError as error:
        return Rejection(row, str(error))
    name, rationale = (str(record.get(key) or "") for key in ("name", "rationale"))
    return EntryRow(row, plan, clean_line(name), clean_text(rationale))
