"""The full-text index of entries' names and public rationales, in each database's own SQL.

Triggers keep it true however a row is written. A new entry is only put in a queue, so that imports
and their undoing stay fast, and ``catch_up`` indexes the queue. A change or a deletion takes effect
in the same transaction. The index holds words and ids alone, and can always be made again.
Its tables lack the app's prefix so that restoring a backup does not take them for the site's data.
Migration 0003 calls ``rebuild``, so this SQL may name only columns that existed by then.
"""

import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db import connection, transaction
from django.db.backends.base.base import BaseDatabaseWrapper
from numpy.typing import NDArray

from contest.models.entries import WITHHOLDING_FLAGS

_WATCHED = ", ".join(["name", "rationale", *WITHHOLDING_FLAGS])
_TRIGGERS = ("entry_search_added", "entry_search_changed", "entry_search_removed")
_QUEUED = "SELECT id FROM entry_search_queue WHERE round_id = %s"
_QUEUE = """CREATE TABLE entry_search_queue
    (round_id bigint, id bigint, PRIMARY KEY (round_id, id))"""


def _text(row: str) -> str:
    withheld = " OR ".join(f"{row}.{flag}" for flag in WITHHOLDING_FLAGS)
    return f"({row}.name || ' ' || CASE WHEN {withheld} THEN '' ELSE {row}.rationale END)"


_OLD_IN_QUEUE = "entry_search_queue WHERE round_id = old.round_id AND id = old.id"
_OLD_IS_INDEXED = f"NOT EXISTS (SELECT 1 FROM {_OLD_IN_QUEUE})"
# An FTS5 table that keeps no copy of the text has to be told what it is to forget.
_FORGET_OLD = f"""INSERT INTO entry_search (entry_search, rowid, words)
    SELECT 'delete', old.id, {_text("old")} WHERE {_OLD_IS_INDEXED}"""

_FTS5 = "fts5(words, content='', columnsize=0, tokenize='unicode61 remove_diacritics 2')"

_SQLITE = [
    f"{_QUEUE} WITHOUT ROWID",
    f"CREATE VIRTUAL TABLE entry_search USING {_FTS5}",
    """CREATE TRIGGER entry_search_added AFTER INSERT ON contest_entry BEGIN
    INSERT INTO entry_search_queue VALUES (new.round_id, new.id); END""",
    f"""CREATE TRIGGER entry_search_changed AFTER UPDATE OF {_WATCHED} ON contest_entry
    WHEN {_text("old")} <> {_text("new")} AND {_OLD_IS_INDEXED} BEGIN {_FORGET_OLD};
    INSERT INTO entry_search (rowid, words) VALUES (new.id, {_text("new")}); END""",
    f"""CREATE TRIGGER entry_search_removed AFTER DELETE ON contest_entry BEGIN
    {_FORGET_OLD}; DELETE FROM {_OLD_IN_QUEUE}; END""",
]

_POSTGRESQL = [
    _QUEUE,
    "CREATE TABLE entry_search (id bigint PRIMARY KEY, words tsvector NOT NULL)",
    "CREATE INDEX entry_search_gin ON entry_search USING gin (words)",
    # Punctuation goes first, or the parser would drop <tags> and keep a.b as one word.
    r"""CREATE FUNCTION entry_search_words(text) RETURNS tsvector LANGUAGE sql IMMUTABLE AS $$
    SELECT strip(to_tsvector('pg_catalog.simple', regexp_replace(
        regexp_replace(normalize($1, NFD), '[\u0300-\u036f]', '', 'g'),
        '[!-/:-@[-`{-~]', ' ', 'g'))) $$""",
    """CREATE FUNCTION entry_search_added() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    INSERT INTO entry_search_queue SELECT round_id, id FROM added ON CONFLICT DO NOTHING;
    RETURN NULL; END $$""",
    """CREATE TRIGGER entry_search_added AFTER INSERT ON contest_entry
    REFERENCING NEW TABLE AS added EXECUTE FUNCTION entry_search_added()""",
    # It writes even for a queued entry, so that a catch-up that read the old text cannot win.
    f"""CREATE FUNCTION entry_search_changed() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF {_text("old")} <> {_text("new")} THEN
        INSERT INTO entry_search VALUES (new.id, entry_search_words({_text("new")}))
        ON CONFLICT (id) DO UPDATE SET words = excluded.words;
    END IF; RETURN NULL; END $$""",
    """CREATE TRIGGER entry_search_changed AFTER UPDATE ON contest_entry
    FOR EACH ROW EXECUTE FUNCTION entry_search_changed()""",
    """CREATE FUNCTION entry_search_removed() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF TG_OP = 'TRUNCATE' THEN TRUNCATE entry_search, entry_search_queue; RETURN NULL; END IF;
    DELETE FROM entry_search_queue WHERE (round_id, id) IN (SELECT round_id, id FROM removed);
    DELETE FROM entry_search WHERE id IN (SELECT id FROM removed); RETURN NULL; END $$""",
    """CREATE TRIGGER entry_search_removed AFTER DELETE ON contest_entry
    REFERENCING OLD TABLE AS removed EXECUTE FUNCTION entry_search_removed()""",
    """CREATE TRIGGER entry_search_emptied AFTER TRUNCATE ON contest_entry
    EXECUTE FUNCTION entry_search_removed()""",
]


def remove(database: BaseDatabaseWrapper) -> None:
    if database.vendor == "sqlite":
        drops = [f"DROP TRIGGER IF EXISTS {name}" for name in _TRIGGERS]
    else:
        drops = [f"DROP FUNCTION IF EXISTS {', '.join(_TRIGGERS)}, entry_search_words CASCADE"]
    drops += [f"DROP TABLE IF EXISTS {name}" for name in ("entry_search", "entry_search_queue")]
    _run(database, drops)


def rebuild(database: BaseDatabaseWrapper) -> None:
    """Start afresh, with every entry in the queue."""
    queue_all = "INSERT INTO entry_search_queue SELECT round_id, id FROM contest_entry"
    with transaction.atomic(database.alias):
        remove(database)
        _run(database, [*(_SQLITE if database.vendor == "sqlite" else _POSTGRESQL), queue_all])


def restore_triggers(database: BaseDatabaseWrapper) -> None:
    """For a migration that remakes SQLite's table of entries but changes no id or text."""
    if database.vendor == "sqlite":
        triggers = [sql for sql in _SQLITE if sql.startswith("CREATE TRIGGER")]
        _run(database, [sql.replace("TRIGGER", "TRIGGER IF NOT EXISTS", 1) for sql in triggers])


def _run(database: BaseDatabaseWrapper, statements: Sequence[str]) -> None:
    with database.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)


def _value(query: str, *parameters: Any) -> Any:
    with connection.cursor() as cursor:
        cursor.execute(query, parameters)
        return cursor.fetchone()[0]


def mend() -> None:
    """Rebuild if the triggers are gone, as they are once a migration remakes SQLite's table."""
    if connection.vendor == "sqlite" and "entry_search" in connection.introspection.table_names():
        query = "SELECT count(*) FROM sqlite_master WHERE type = 'trigger' AND name IN (%s, %s, %s)"
        if _value(query, *_TRIGGERS) < len(_TRIGGERS):
            rebuild(connection)


def queued(round_id: int) -> int:
    return int(_value("SELECT count(*) FROM entry_search_queue WHERE round_id = %s", round_id))


def catch_up(round_id: int, most: int) -> None:
    """Index up to ``most`` of a round's queued entries, in one transaction."""
    batch = f"{_QUEUED} ORDER BY id LIMIT %s"
    dequeue = "DELETE FROM entry_search_queue WHERE round_id = %s AND id"
    with transaction.atomic(), connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute(
                f"""INSERT INTO entry_search (rowid, words)
                SELECT id, {_text("e")} FROM contest_entry e WHERE id IN ({batch}) ORDER BY id""",
                [round_id, most],
            )
            cursor.execute(f"{dequeue} IN ({batch})", [round_id, round_id, most])
        else:
            # With stale statistics, `IN (subquery)` would run the subquery once for each row.
            cursor.execute(
                f"""WITH taken AS ({dequeue} = ANY (ARRAY({batch})) RETURNING id)
                INSERT INTO entry_search
                SELECT id, entry_search_words({_text("e")}) FROM contest_entry e
                WHERE id = ANY (ARRAY(SELECT id FROM taken)) ON CONFLICT DO NOTHING""",
                [round_id, round_id, most],
            )


def purge() -> None:
    """Make SQLite's index drop deleted words, which it otherwise only marks as deleted."""
    if connection.vendor == "sqlite":
        _run(connection, ["INSERT INTO entry_search (entry_search) VALUES ('optimize')"])


def settle() -> None:
    """After much indexing, spare PostgreSQL's searches the wait for its next vacuum."""
    if connection.vendor == "postgresql":
        _value("SELECT gin_clean_pending_list('entry_search_gin'::regclass)")
        if not connection.in_atomic_block:
            _run(connection, ["VACUUM (ANALYZE, SKIP_LOCKED) entry_search, entry_search_queue"])


def matching(text: str, round_id: int, first_id: int, last_id: int) -> NDArray[np.int64]:
    """The entries that have a word starting with each of the text's words.

    The index is searched within a range of ids, and the round's queue is read without changing it.
    """
    # Only letters, marks and digits are left, so nothing typed can be query syntax.
    words = "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in text).split()
    words = [word for word in dict.fromkeys(words) if any(map(str.isalnum, word))]
    if not words:
        return np.zeros(0, np.int64)
    # The queue goes first, so that an entry which is indexed in between is not missed.
    if connection.vendor == "sqlite":
        wanted = " ".join(f'"{word}"*' for word in words)
        query = """SELECT group_concat(rowid) FROM entry_search
            WHERE entry_search MATCH %s AND rowid BETWEEN %s AND %s"""
        in_queue = _matching_in_sqlite_queue(wanted, round_id) if queued(round_id) else None
    else:
        wanted = _value(
            """SELECT string_agg(quote_literal(lexeme) || ':*', ' & ')
            FROM unnest(entry_search_words(%s))""",
            " ".join(words),
        )
        query = """SELECT string_agg(id::text, ',') FROM entry_search
            WHERE words @@ %s::tsquery AND id BETWEEN %s AND %s"""
        in_queue = _value(
            f"""SELECT string_agg(id::text, ',') FROM contest_entry e
            WHERE id = ANY (ARRAY({_QUEUED}))
            AND entry_search_words({_text("e")}) @@ %s::tsquery""",
            round_id,
            wanted,
        )
    found = filter(None, [in_queue, _value(query, wanted, first_id, last_id)])
    return np.fromstring(",".join(found), np.int64, sep=",")


def _matching_in_sqlite_queue(wanted: str, round_id: int) -> Any:
    """Only an FTS5 table has the tokenizer, and a temporary one takes no write lock."""
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE VIRTUAL TABLE temp.unindexed USING {_FTS5}")
        try:
            cursor.execute(
                f"""INSERT INTO unindexed (rowid, words)
                SELECT id, {_text("e")} FROM contest_entry e WHERE id IN ({_QUEUED})""",
                [round_id],
            )
            return _value("SELECT group_concat(rowid) FROM unindexed(%s)", wanted)
        finally:
            cursor.execute("DROP TABLE unindexed")
