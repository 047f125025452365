"""Keeping only each person's last answer, in a few bytes of memory per row."""

import hashlib
from array import array
from collections.abc import Iterable, Iterator

import numpy as np

from contest.formats.reading.notes import Notes
from contest.formats.rows import EntryRow, Rejection


def replaced_rows(results: Iterable[EntryRow | Rejection]) -> Iterator[int]:
    """The rows, in order, whose author gave a later legal answer.

    A person is an email address, or else a name. Later means by timestamp, then by row.
    """
    people, rows, times = array("q"), array("q"), array("d")
    time = 0.0
    for entry in results:
        if isinstance(entry, EntryRow) and (person := (entry.email or entry.name).casefold()):
            digest = hashlib.blake2b(person.encode(), digest_size=8).digest()
            people.append(int.from_bytes(digest, signed=True))
            rows.append(entry.row)
            # A row without a time was added no earlier than the one above it.
            time = entry.submitted_at.timestamp() if entry.submitted_at else time
            times.append(time)
    order = np.lexsort((rows, times, people))
    in_order = np.asarray(people)[order]
    has_later = in_order[:-1] == in_order[1:]
    return map(int, np.sort(np.asarray(rows)[order][:-1][has_later]))


def without_rows(
    results: Iterable[EntryRow | Rejection], replaced: Iterator[int], notes: Notes
) -> Iterator[EntryRow | Rejection]:
    upcoming = next(replaced, None)
    for result in results:
        if result.row == upcoming:
            notes.add("An answer was left out because its author sent a later one", result.row)
            upcoming = next(replaced, None)
            continue
        if isinstance(result, EntryRow) and not (result.email or result.name):
            notes.add("An answer was kept because it has no name or email address", result.row)
        yield result
