"""A backup's manifest: its format, migrations, columns and row counts."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from contest.domain.errors import Invalid

FORMAT = "blotto-arena-backup"
VERSION = 1
SECRET_KEY = "secret-key"
_MANIFEST = "manifest.json"

FROM_LATER_RELEASE = "The backup comes from a later release of Blotto Arena. Upgrade first."
NOT_A_BACKUP = "The file is not a Blotto Arena backup, or is only part of one."


@dataclass(frozen=True)
class Manifest:
    made_at: str
    migrations: list[list[str]]
    """The app and name of each applied migration. They fix the shape of the tables."""
    columns: dict[str, list[str]]
    rows: dict[str, int]

    def write(self, backup: ZipFile) -> None:
        content = {"format": FORMAT, "version": VERSION} | asdict(self)
        backup.writestr(_MANIFEST, json.dumps(content, indent=1))

    @classmethod
    def read(cls, backup: ZipFile) -> "Manifest":
        try:
            content = json.loads(backup.read(_MANIFEST))
            if content.pop("format") != FORMAT:
                raise Invalid(NOT_A_BACKUP)
            if content.pop("version") > VERSION:
                raise Invalid(FROM_LATER_RELEASE)
            return cls(**content)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise Invalid(NOT_A_BACKUP) from error

    @property
    def summary(self) -> str:
        return f"{sum(self.rows.values()):,} rows in {len(self.rows)} tables"


def member_of(table_name: str) -> str:
    return f"tables/{table_name}.jsonl"


def is_backup(path: Path) -> bool:
    try:
        with ZipFile(path) as backup:
            Manifest.read(backup)
    except (BadZipFile, Invalid):
        return False
    return True
