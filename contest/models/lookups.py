"""SQLite's LIKE ignores case only in ASCII, so a search for other letters takes a slower way."""

import re
from typing import Any

from django.db.models import CharField, TextField
from django.db.models.lookups import IContains, IRegex


class UnicodeIContains(IContains):
    def as_sqlite(self, compiler: Any, connection: Any) -> Any:
        if isinstance(self.rhs, str) and not self.rhs.isascii():
            return IRegex(self.lhs, re.escape(self.rhs)).as_sql(compiler, connection)
        return self.as_sql(compiler, connection)


def register_lookups() -> None:
    for field in (CharField, TextField):
        field.register_lookup(UnicodeIContains)
