"""The one reader of entries, for the API, the upload page and the command line."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from typing import IO, Any

from contest.formats import limits
from contest.formats.reading.entries import BadRow
from contest.formats.reading.last_answers import replaced_rows, without_rows
from contest.formats.reading.notes import Notes
from contest.formats.reading.options import OptionsError, ReadOptions
from contest.formats.reading.records import RecordReader, Records, cells_of, table_rows
from contest.formats.reading.sources.decoding import TextFile
from contest.formats.reading.sources.delimited import DELIMITERS, split_rows
from contest.formats.reading.sources.json_stream import document_records, json_format, line_records
from contest.formats.reading.sources.signatures import is_workbook
from contest.formats.reading.sources.source import Rows, SourceRow, sample_of
from contest.formats.reading.tables.detection import (
    LayoutDetector,
    header_castles,
    no_plans,
    wrong_length,
)
from contest.formats.reading.tables.layout import Layout
from contest.formats.reading.tables.pasted import longest_list, pasted_layout, split_lines
from contest.formats.reading.tables.table import TableReader
from contest.formats.rows import Column, ColumnsError, EntryRow, FormatError, Rejection, SheetError
from contest.formats.zips import ZipReader
from engine.amounts import quote
from engine.control import Progress, no_progress
from engine.rules import Rules

Pass = Callable[[Notes, Progress], Iterator[EntryRow | Rejection]]

_CHAT_LINES_SEARCHED = 10_000
# Split at commas, “Ann: 1, 3” and “[1, 3” would lose their first number to the name.
_OPENS_A_LIST = re.compile(r"(?:[\[({]|:\s|\D:)\s*[-−]?[\d.]+\s*$")


@dataclass(eq=False)
class Reading:
    """Entries and rejections in file order. Iterating it reads the file, which must stay open."""

    _pass: Pass
    _options: ReadOptions
    _notes: Notes
    format: str
    columns: tuple[Column, ...] = ()
    encoding: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    progress: float = 0.0
    """The share of the file that has been read."""
    _row_notes: Notes = field(default_factory=Notes)

    @property
    def notes(self) -> list[str]:
        """What was assumed or skipped. It is complete once the iteration ends."""
        return self._notes.sentences() + self._row_notes.sentences()

    def __iter__(self) -> Iterator[EntryRow | Rejection]:
        self._row_notes = Notes()
        results = self._pass(self._row_notes, partial(setattr, self, "progress"))
        if self._options.last_only:
            replaced = replaced_rows(self._pass(Notes(), no_progress))
            results = without_rows(results, replaced, self._row_notes)
        yield from results
        self.progress = 1.0


def read_file(stream: IO[bytes], rules: Rules, options: ReadOptions | None = None) -> Reading:
    """Open a seekable file of entries in any format. Raises ``FormatError``, as iterating may."""
    opener = _Opener(rules, options or ReadOptions())
    return opener.workbook(stream) if is_workbook(stream) else opener.text(stream)


def read_records(records: list[Any], rules: Rules, options: ReadOptions | None = None) -> Reading:
    """Read JSON entries that are already parsed."""
    if not isinstance(records, list):
        raise FormatError("The entries must be a list")
    if len(records) > limits.MAX_ROWS:
        raise limits.too_many_rows()

    def numbered(progress: Progress) -> Iterator[tuple[int, object]]:
        for index, record in enumerate(records):
            progress(index / len(records))
            yield index + 1, record

    return _Opener(rules, options or ReadOptions()).objects("JSON", numbered)


class _Opener:
    """Finds a file's format and layout, which is all that happens before the iteration."""

    def __init__(self, rules: Rules, options: ReadOptions) -> None:
        self._rules = rules
        self._options = options
        self._notes = Notes()

    def text(self, stream: IO[bytes]) -> Reading:
        text = TextFile(stream, self._options.encoding, self._notes)
        if kind := json_format(text):
            reading = self._json(kind, text)
        else:
            text.refuse_too_many_lines()
            reading = self._delimited(text) or self._pasted(text)
        reading.encoding = text.encoding
        return reading

    def workbook(self, stream: IO[bytes]) -> Reading:
        from contest.formats.reading.sources.workbook import Workbook  # openpyxl loads slowly.

        book = Workbook(ZipReader(stream), self._notes)
        sheets = tuple(book.sheets)
        visible = [name for name in sheets if name not in book.hidden]
        sheet = self._options.sheet
        if sheet is None:
            sheet = self._choose_sheet({name: partial(book.rows, name) for name in visible})
            if len(sheets) > 1:
                self._notes.add(f"Of {len(sheets)} sheets, only {quote(sheet)} was read")
        elif sheet not in sheets:
            listed = ", ".join(map(quote, sheets))
            raise SheetError(f"There is no sheet {quote(sheet)}; choose from {listed}", sheets)
        reading = self._table("xlsx", partial(book.rows, sheet), ragged=True)
        reading.sheet, reading.sheets = sheet, sheets
        return reading

    def objects(self, kind: str, records: Records) -> Reading:
        reader = partial(RecordReader, records, self._rules, self._options)
        columns: tuple[Column, ...] = ()
        for number, record in islice(records(no_progress), 1):
            with suppress(BadRow, ColumnsError):
                layout = reader(Notes()).layout(record)
                columns = layout.columns([SourceRow(number, cells_of(record))])
        if self._options.columns not in (None, tuple(column.role for column in columns)):
            raise OptionsError("JSON objects are read by their keys, not by column", "columns")
        return Reading(
            lambda notes, progress: reader(notes).read(progress),
            self._options,
            self._notes,
            kind,
            columns,
        )

    def _json(self, kind: str, text: TextFile) -> Reading:
        records = partial(document_records if kind == "JSON" else line_records, text)
        _, first = next(records(no_progress), (0, None))
        if isinstance(first, list):
            return self._table(kind, partial(table_rows, records))
        return self.objects(kind, records)

    def _choose_sheet(self, sheets: dict[str, Rows]) -> str:
        if not sheets:
            raise FormatError("The workbook has no visible sheet")
        samples = {name: sample_of(rows(no_progress)) for name, rows in sheets.items()}
        tables = [name for name in sheets if LayoutDetector(samples[name], self._rules).evidence[0]]
        if len(tables) > 1:
            listed = ", ".join(map(quote, tables))
            raise SheetError(f"Several sheets hold plans; choose one of {listed}", tuple(tables))
        return tables[0] if tables else max(samples, key=lambda name: len(samples[name]))

    def _delimited(self, text: TextFile) -> Reading | None:
        """The file as a table, under the separator that gives the most convincing one."""
        candidates = []
        failure = None
        for delimiter, kind in DELIMITERS.items():
            rows = partial(_delimited_rows, text, delimiter)
            try:
                sample = sample_of(rows(no_progress))
            except FormatError as error:
                failure = failure or error
                continue
            if any(len(row.cells) > 1 for row in sample) or delimiter == "\t":
                detector = LayoutDetector(sample, self._rules)
                if detector.evidence[0] == 3 or not _is_chat(sample, detector, self._rules):
                    candidates.append((detector.evidence, kind, rows))
        if candidates:
            (strength, size), kind, rows = max(candidates, key=lambda candidate: candidate[0])
            if strength or (self._options.columns is not None and size > 1):
                return self._table(kind, rows)
        if failure:
            raise failure
        return None

    def _pasted(self, text: TextFile) -> Reading:
        rules, count = self._rules, self._rules.castle_count

        def rows(progress: Progress) -> Iterator[SourceRow]:
            return split_lines(text.lines(progress), rules)

        start = islice(rows(no_progress), _CHAT_LINES_SEARCHED)
        sample = sample_of(row for row in start if row.fault or len(row.cells) > 1)
        plans = [row for row in sample if not row.fault]
        if not plans:
            lengths = {longest_list(row.cells[0], count) for row in sample} - {0, 1, count}
            raise wrong_length(max(lengths), rules) if lengths else no_plans(rules)
        layout = pasted_layout(plans[0], rules, self._options.columns)

        def read(notes: Notes, progress: Progress) -> Iterator[EntryRow | Rejection]:
            def with_plans(progress: Progress) -> Iterator[SourceRow]:
                for row in rows(progress):
                    if row.fault or len(row.cells) > 1:
                        yield row
                    else:
                        notes.add("A line without a plan was skipped", row.number)

            return TableReader(with_plans, layout, rules, self._options, notes).read(progress)

        return Reading(read, self._options, self._notes, "pasted text", layout.columns(plans))

    def _table(self, kind: str, rows: Rows, *, ragged: bool = False) -> Reading:
        sample = sample_of(rows(no_progress))
        layout = LayoutDetector(sample, self._rules).layout(self._options.columns)
        columns = layout.columns(sample)
        if self._options.columns is None:
            self._note_assumptions(layout, columns)

        def read(notes: Notes, progress: Progress) -> Iterator[EntryRow | Rejection]:
            reader = TableReader(rows, layout, self._rules, self._options, notes, ragged=ragged)
            return reader.read(progress)

        return Reading(read, self._options, self._notes, kind, columns)

    def _note_assumptions(self, layout: Layout, columns: tuple[Column, ...]) -> None:
        ignored = [
            layout.label(index)
            for index, column in enumerate(columns)
            if column.role == "ignore" and (column.header or any(column.samples))
        ]
        if ignored:
            self._notes.add(f"These columns were ignored: {', '.join(ignored)}")
        if layout.header and layout.castles:
            if not header_castles(layout.header, self._rules, first=True):
                order = ", ".join(map(layout.label, layout.castles))
                self._notes.add(f"The castles were taken to be, in order, {order}")
            elif not any(map(str.isalpha, "".join(layout.header))):
                self._notes.add("A row that counts the castles was the header", layout.start - 1)


def _delimited_rows(text: TextFile, delimiter: str, progress: Progress) -> Iterator[SourceRow]:
    return split_rows(text.lines(progress), delimiter)


def _is_chat(sample: list[SourceRow], detector: LayoutDetector, rules: Rules) -> bool:
    """Whether the separator only happens to split some lines, or splits them in the wrong place."""
    cut = sum(any(_OPENS_A_LIST.search(cell[-50:]) for cell in row.cells[:3]) for row in sample)
    unsplit = sum(
        len(row.cells) == 1 and longest_list(row.cells[0], rules.castle_count) == rules.castle_count
        for row in sample
    )
    return 3 * (cut + (unsplit if detector.width > 1 else 0)) > len(sample)
