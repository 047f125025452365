"""Lines from a chat or a script, such as “Ann: 1 3 5 …” and “[1, 3, 5, …]”, as table rows."""

import re
from collections.abc import Iterator, Sequence

from contest.formats import limits
from contest.formats.reading.cells.numerals import is_number, split_list
from contest.formats.reading.sources.delimited import DECORATION
from contest.formats.reading.sources.source import SourceRow
from contest.formats.reading.tables.detection import header_castles
from contest.formats.reading.tables.layout import Layout, mapped_roles
from contest.formats.rows import castle_roles
from engine.rules import Rules

_TIME = r"\d\d?:\d\d(?::\d\d)?(?:\s?[AaPp][Mm]\b)?"
_DATE = r"\d{1,4}[./-]\d\d?[./-]\d{1,4}"
_ANY_DATE = re.compile(r"\b(?:\d{4}[./-]\d\d?[./-]\d\d?|\d\d?[./-]\d\d?[./-]\d{4})(?!\d)")
_WHEN = rf"(?:{_DATE},? )?{_TIME}(?:, {_DATE})?"
_PREAMBLE = re.compile(rf"\s*(?:\[{_WHEN}\]|{_WHEN}(?: -)?(?=\s)|[-*•>](?=\s)|\d+[.)](?=\s))?\s*")
_WHEN_AFTER_NAME = re.compile(rf"[\[(]?(?:(?:Today|Yesterday) at )?{_WHEN}[\])]?")
# An item runs on to its last letter, so that “2p” is reported and not read as 2.
_ITEM = r"[-−+]?\.?\d\w*(?:\.\w+)*%?(?![\w@])"
_RUN = re.compile(
    rf"(?<![\w.])(?:\d+(?:(?:-| - )\d+){{2,}}(?![\w,]| \d)"
    rf"|{_ITEM}(?:(?:[ \t]*[,;/|][ \t,]*|[ \t]+){_ITEM})+)"
)
_NAME_EDGES = ' \t:,;=-–—|"[({'
_RATIONALE_START = re.compile(r"[\])}]*[\s,;:.|]*(?:(?:[-–—#]|//)\s+)?")


def pasted_layout(first: SourceRow, rules: Rules, columns: Sequence[str] | None) -> Layout:
    """The layout of the rows that ``split_lines`` gives. The first may be a header."""
    roles = ["name", *castle_roles(rules.castle_count), "rationale"]
    numbers = header_castles(first.cells, rules, first=True)
    for index, number in numbers.items():
        roles[index] = f"castle {number}"
    if columns is not None:
        given = mapped_roles(columns, rules)
        roles = given + ["ignore"] * (len(roles) - len(given))
    header, start = (tuple(first.cells), first.number + 1) if numbers else ((), 1)
    layout = Layout(tuple(roles), header, start)
    layout.check(rules)
    return layout


def split_lines(lines: Iterator[str], rules: Rules) -> Iterator[SourceRow]:
    """Each line as a name, the castles and a rationale. A line without a plan is a single cell."""
    for number, line in enumerate(lines, start=1):
        if number > limits.MAX_ROWS:
            raise limits.too_many_rows()
        if line.strip() and not DECORATION.fullmatch(line):
            cells, fault = _split(line.strip(), rules.castle_count)
            yield SourceRow(number, cells, fault, line[-1] != "\n")


def longest_list(line: str, count: int) -> int:
    return max((len(split_list(run[0], count)) for run in _RUN.finditer(line)), default=0)


def _split(line: str, count: int) -> tuple[list[str], str]:
    preamble = _PREAMBLE.match(line)
    assert preamble
    text = line[preamble.end() :]
    if ":" in text:
        # The minutes of a time would otherwise be read as the plan's first number.
        first = _RUN.search(text)
        end = first.start() + 8 if first else 0
        text = _WHEN_AFTER_NAME.sub(":", text[:end], count=1) + text[end:]
    runs = [(run, split_list(run[0], count)) for run in _RUN.finditer(text)]
    runs = [(run, items) for run, items in runs if not _ANY_DATE.match(run[0])]
    plans = [(run, items) for run, items in runs if len(items) == count]
    if len(plans) > 1:
        return [line], "The line holds more than one plan"
    if plans:
        run, items = plans[0]
        after = _RATIONALE_START.sub("", text[run.end() :], count=1)
        name, _, before = text[: run.start()].partition(": ")
        rationale = f"{before.strip(_NAME_EDGES)} {after}".strip()
        return [name.strip(_NAME_EDGES), *items, rationale], ""
    numbers = re.findall(r"\d+", _ANY_DATE.sub("", text))
    counts_castles = sorted(n.lstrip("0") for n in numbers) == sorted(
        str(n + 1) for n in range(count)
    )
    if counts_castles and not runs and not any(map(is_number, text.split()[:1])):
        return ["Name", *(f"Castle {number}" for number in numbers), "Rationale"], ""
    longest = max((len(items) for _, items in runs), default=0)
    if longest > 2 or len(numbers) >= max(3, count - 2) or (longest and count < 5):
        found = f"{longest} numbers in a row" if longest else "no list of numbers"
        return [line], f"The line has {found}, but there are {count} castles"
    return [line], ""
