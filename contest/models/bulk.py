"""Inserting many rows without making a model instance of each, as bulk_create must."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from django.db import connection, models


def insert_rows(
    template: models.Model, varying: Sequence[str], rows: Iterable[Sequence[object]]
) -> None:
    """Insert copies of an unsaved instance that differ in the named fields, in order."""
    meta = template._meta
    fields = {field.name: field for field in meta.concrete_fields if not field.primary_key}
    varied = [fields.pop(name) for name in varying]
    adapters = [(i, adapt) for i, field in enumerate(varied) if (adapt := _adapter(field))]
    constants = [
        field.get_db_prep_save(field.pre_save(template, add=True), connection)
        for field in fields.values()
    ]

    def complete(row: Sequence[object]) -> list[object]:
        values = [*row, *constants]
        for index, adapt in adapters:
            values[index] = adapt(values[index])
        return values

    quote = connection.ops.quote_name
    columns = [quote(str(field.column)) for field in [*varied, *fields.values()]]
    target = f"{quote(meta.db_table)} ({', '.join(columns)})"
    with connection.cursor() as cursor, connection.wrap_database_errors:
        if connection.vendor == "postgresql":
            with cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(complete(row))
        else:
            marks = ", ".join(["%s"] * len(columns))
            cursor.cursor.executemany(f"INSERT INTO {target} VALUES ({marks})", map(complete, rows))


def _adapter(field: models.Field[Any, Any]) -> Callable[[Any], object] | None:
    if isinstance(field, models.JSONField):
        return json.JSONEncoder(separators=(",", ":")).encode
    if isinstance(field, models.DateTimeField):
        return connection.ops.adapt_datetimefield_value
    return None
