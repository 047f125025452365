"""What reading a file gives: entries, rejections, or one error about the whole file."""

from dataclasses import dataclass
from datetime import datetime

from engine.plans import Plan


class FormatError(ValueError):
    """The file as a whole cannot be read. The message says why, and what to do."""


@dataclass(frozen=True, slots=True)
class EntryRow:
    """A legal entry. ``row`` is the number that a spreadsheet shows, or counts JSON from 1."""

    row: int
    plan: Plan
    name: str = ""
    rationale: str = ""
    submitted_at: datetime | None = None
    email: str = ""


@dataclass(frozen=True, slots=True)
class Rejection:
    """A row that is left out. ``cells`` is the row as it was written."""

    row: int
    reason: str
    cells: tuple[str, ...] = ()
