"""What people type or paste into castle fields. static/js/typed-plan.js reads it the same way."""

import re
from collections.abc import Sequence

from engine.rules import Rules

_BRACKETS = re.compile(r"[][(){}]")
# A dash separates only between two digits or two spaces. Elsewhere it is a minus sign or a slip.
_GAP = r"(?<=\d)[-–—](?=\d)| [-–—] | ?[;|·\t] ?| "
_GAP_OR_COMMA = f" ?, ?|{_GAP}"
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(,\d{3})+(\.\d+)?", re.ASCII)
_DECIMAL_COMMA = re.compile(r"\d*,\d{1,2}", re.ASCII)


def plain_number(text: str, rules: Rules) -> str:
    """One castle's text, without a comma that marks thousands or, on some keypads, decimals."""
    if _THOUSANDS.fullmatch(text) and float(text.replace(",", "")) <= rules.soldiers:
        return text.replace(",", "")
    if rules.step != 1 and _DECIMAL_COMMA.fullmatch(text):
        return text.replace(",", ".")
    return text


def list_in(text: str, rules: Rules) -> list[str]:
    """The items of a list, however many. Empty for a single number or a typo."""
    text = plain_number(text.strip(), rules)
    text = re.sub(r"[^\S\t]+", " ", _BRACKETS.sub(" ", text)).strip().rstrip(",;. ")
    items, with_commas = re.split(_GAP_OR_COMMA, text), re.split(_GAP, text)
    if len(items) > len(with_commas) == rules.castle_count:
        items = with_commas
    return items if sum(bool(re.search(r"\d", item)) for item in items) > 1 else []


def spread(cells: Sequence[str], rules: Rules) -> list[str]:
    """A whole plan in one field replaces every castle's text. Two such plans replace nothing."""
    lists = [items for cell in cells if (items := list_in(cell, rules))]
    return lists[0] if len(lists) == 1 and len(lists[0]) == rules.castle_count else list(cells)
