"""Rules as the text of the editor's fields, and back. The engine does all the checking."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from engine.rules import Rules

TIE_BREAKS = ("first_tie_break", "second_tie_break", "third_tie_break")


def split_numbers(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


def join_numbers(numbers: Iterable[float], between: str = ", ") -> str:
    return between.join(map(str, numbers))


def to_typed(rules: Rules) -> dict[str, str]:
    values = asdict(rules)
    del values["tie_breaks"]
    values["castle_names"] = "\n".join(rules.castle_names or ())
    values.update(zip(TIE_BREAKS, (*rules.measures[1:], None, None, None), strict=False))
    return {name: _spell(value) for name, value in values.items()}


def from_typed(typed: Mapping[str, str]) -> Rules:
    """Raises ``RulesError``."""
    margins = split_numbers(typed["capture_margin"])
    names = [line for line in typed["castle_names"].splitlines() if line.strip()]
    values: dict[str, Any] = {
        "castles": split_numbers(typed["castles"]),
        "castle_names": names or None,
        "capture_margin": margins[0] if len(margins) == 1 else margins or None,
        "tie_breaks": [typed[name] for name in TIE_BREAKS if typed[name]],
        "result_points": split_numbers(typed["result_points"]) or Rules.result_points,
        "draw_seed": typed["draw_seed"] or 0,
    }
    for key in ("soldiers", "step", "budget", "castle_tie", "ranking", "format"):
        values[key] = typed[key]
    for key in ("streak_takes_rest", "race_to", "formula"):
        values[key] = typed[key] or None
    return Rules.from_dict(values)


def _spell(value: object) -> str:
    if isinstance(value, tuple):
        return join_numbers(value)
    return "" if value is None else str(value)
