"""Any model's rows as lines of JSON, the same from SQLite and from PostgreSQL."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, time, timedelta
from typing import Any

from django.db import connections, models
from django.db.migrations.state import ProjectState
from django.utils.duration import duration_iso_string

from contest.models.bulk import write_rows

Table = type[models.Model]
Column = models.Field[Any, Any]

_STORED_AS_IN_JSON = (
    models.BooleanField,
    models.CharField,
    models.FloatField,
    models.IntegerField,
    models.TextField,
)


def tables_of(state: ProjectState) -> dict[str, Table]:
    """Every model as some migrations left it, whatever the code says now, by table name."""
    every = state.apps.get_models(include_auto_created=True)
    return {m._meta.db_table: m for m in every if m._meta.managed and not m._meta.proxy}


def columns_of(table: Table) -> dict[str, Column]:
    fields = table._meta.local_concrete_fields
    return {field.attname: field for field in fields if not field.generated}


def read_lines(table: Table) -> Iterator[bytes]:
    columns = columns_of(table)
    has_blobs = any(isinstance(column, models.BinaryField) for column in columns.values())
    rows = table._base_manager.order_by("pk").values_list(*columns)
    encode = json.JSONEncoder(separators=(",", ":"), default=_as_text).encode
    for row in rows.iterator(chunk_size=1 if has_blobs else 1000):
        yield f"{encode(row)}\n".encode()


def write_lines(table: Table, names: Sequence[str], lines: Iterable[bytes]) -> None:
    """Insert rows exactly as they are: no default, signal or automatic timestamp applies."""
    columns = [columns_of(table)[name] for name in names]
    adapters = [_adapter(column) for column in columns]
    rows = (
        [adapt(value) for adapt, value in zip(adapters, json.loads(line), strict=True)]
        for line in lines
    )
    write_rows(table._meta.db_table, [str(column.column) for column in columns], rows)


def _as_text(value: object) -> str:
    """What each kind of field's ``to_python`` reads back without loss."""
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, date | time):
        return value.isoformat()
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)


def _adapter(column: Column) -> Callable[[Any], object]:
    connection = connections["default"]  # The proxy would look it up again for every value.
    if isinstance(column, models.JSONField):
        encode = json.JSONEncoder(separators=(",", ":")).encode
        return lambda value: None if value is None and column.null else encode(value)
    while isinstance(column, models.ForeignKey):
        column = column.target_field
    if isinstance(column, _STORED_AS_IN_JSON):
        return lambda value: value
    return lambda value: column.get_db_prep_save(column.to_python(value), connection)
