"""The form with a field for each castle. Its words and layout follow from the rules.

It also reads a whole plan pasted into one field, as static/js/typed-plan.js does in the browser.
"""

import json
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django import forms
from django.utils.translation import get_language, ngettext
from django.utils.translation import gettext as _

from contest.domain.wording import castle_labels, locale, number, worded
from engine.describe import values_matter
from engine.plans import PlanError, parse_plan
from engine.rules import Rules

_LONGEST_IN_A_NARROW_COLUMN = 7
_BRACKETS = re.compile(r"[][(){}]")
# A dash separates only between two digits or two spaces. Elsewhere it is a minus sign or a slip.
_GAP = r"(?<=\d)[-–—](?=\d)| [-–—] | ?[;|·、\t] ?| "
_GAP_OR_COMMA = f" ?, ?|{_GAP}"
_THOUSANDS = re.compile(r"([1-9]\d{0,2}([,. ])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", re.ASCII)
_DECIMAL_COMMA = re.compile(r"\d*,\d{1,2}", re.ASCII)
_LABEL = re.compile(r"^(?=[^:]*[^\W\d_])[^:]*:")  # Such as “My plan:”.
_WIDE = re.compile("[\uff01-\uff5e\xa0\u202f]")  # Full-width characters and no-break spaces.


@dataclass(frozen=True)
class Board:
    """``worths`` are the castles' values in words, and blank if the rules ignore values.

    Every form of the game shares its ``fields``, so none may change them.
    """

    fields: dict[str, forms.Field]
    worths: list[str]
    goal: str
    instruction: str
    script_words: str
    columns: str
    input_mode: str


@lru_cache(maxsize=256)
def board_for(rules: Rules, language: str) -> Board:
    """``language`` must be the active one. Cached, since a whole hall asks for the same."""
    shows_values = values_matter(rules)
    return Board(
        fields={
            f"castle_{n}": forms.CharField(label=label, required=False)
            for n, label in enumerate(castle_labels(rules, language), 1)
        },
        worths=[_points(value) if shows_values else "" for value in rules.castles],
        goal=_goal(rules),
        instruction=_instruction(rules),
        script_words=_script_words(rules),
        columns=_columns(rules),
        input_mode="numeric" if rules.step == 1 else "decimal",
    )


def _goal(rules: Rules) -> str:
    """How to win, in one line."""
    if rules.is_lottery:
        return _("More soldiers give a better chance at a castle. Most points wins.")
    if rules.formula:
        return _("Score more points than your opponent. The rules say how.")
    if rules.streak_takes_rest:
        return _("The larger force takes a castle, and a winning streak takes the rest.")
    if rules.race_to:
        race = _("The larger force takes a castle. In castle order, first to %(points)s wins.")
        return race % {"points": number(rules.race_to)}
    if rules.capture_margin:
        return _("It takes a clear lead to win a castle. Most points wins.")
    return _("The larger force takes each castle. Most points wins.")


def _instruction(rules: Rules) -> str:
    army = rules.soldiers
    if rules.budget == "at_most":
        text = ngettext("Place up to %(count)s soldier", "Place up to %(count)s soldiers", army)
    else:
        text = ngettext("Place %(count)s soldier", "Place %(count)s soldiers", army)
    return text % {"count": number(army)}


def _script_words(rules: Rules) -> str:
    """For board.js, which fills in the placeholders."""
    count = rules.soldiers
    start = ngettext(
        "Place %(count)s soldier: drag a tower, or type",
        "Place %(count)s soldiers: drag a tower, or type",
        count,
    )
    placed = ngettext("%(count)s soldier placed", "All %(count)s soldiers placed", count)
    army = {"count": number(count)}
    words = {
        "start": start % army,
        "placed": placed % army,
        "left": _plurals(lambda n: ngettext("{count} soldier left", "{count} soldiers left", n)),
        "over": _plurals(
            lambda n: ngettext("{count} soldier too many", "{count} soldiers too many", n)
        ),
        "faulty": _("{castle} needs a whole number")
        if rules.step == 1
        else _("{castle} needs a number in steps of {step}"),
        "fewer": _("{castle}: fewer"),
        "more": _("{castle}: more"),
        "rest": _("Put the rest here"),
    }
    return json.dumps(words, ensure_ascii=False)


def _plurals(message: Callable[[int], str]) -> dict[str, str]:
    """A message in each of the language's CLDR categories, for a script to choose from."""
    examples = {"other": 2} | {locale().plural_form(n): n for n in range(100, 0, -1)}
    return {category: message(count) for category, count in examples.items()}


def _columns(rules: Rules) -> str:
    """The classes that fill the rows evenly, on a phone and on a wide screen."""
    words = " ".join(rules.castle_names or ()).split()
    is_wide = rules.army > 9999 or any(len(w) > _LONGEST_IN_A_NARROW_COLUMN for w in words)
    narrow, wide = (3, 5) if is_wide else (5, 10)
    count = rules.castle_count
    return f"by-{even_columns(count, narrow)} wide-by-{even_columns(count, wide)}"


def even_columns(count: int, most: int) -> int:
    """The most columns that leave no castle alone in the last row, and few gaps there."""
    choices = range(min(count, most), min(count - 1, most // 2), -1)
    return min(choices, key=lambda columns: (count % columns == 1, max(1, -count % columns)))


def _points(value: int) -> str:
    return ngettext("%(count)s point", "%(count)s points", value) % {"count": number(value)}


def _narrowed(text: str) -> str:
    return _WIDE.sub(lambda wide: unicodedata.normalize("NFKC", wide[0]), text)


def plain_number(text: str, rules: Rules) -> str:
    """One castle's text, without its language's marks for thousands or a decimal comma."""
    text = _narrowed(text).strip()
    if grouped := _THOUSANDS.fullmatch(text):
        whole, mark, decimals = grouped.groups()
        joined = whole.replace(mark, "") + (f".{decimals}" if decimals else "")
        if float(joined) <= rules.soldiers:
            return joined
    if rules.step != 1 and _DECIMAL_COMMA.fullmatch(text):
        return text.replace(",", ".")
    return text


def list_in(text: str, rules: Rules) -> list[str]:
    """The items of a list, however many. Empty for a single number or a typo."""
    row = _LABEL.sub("", _narrowed(text))
    cells = [cell.strip() for cell in row.split("\t")]
    if len(cells) == rules.castle_count and re.search(r"\d", row):
        return cells
    text = _BRACKETS.sub(" ", plain_number(row, rules))
    text = re.sub(r"[^\S\t]+", " ", text).strip().rstrip(",;. ")
    items, with_commas = re.split(_GAP_OR_COMMA, text), re.split(_GAP, text)
    if len(items) > len(with_commas) == rules.castle_count:
        items = with_commas
    return items if sum(bool(re.search(r"\d", item)) for item in items) > 1 else []


def spread(cells: Sequence[str], rules: Rules) -> list[str]:
    """A whole plan in one field replaces every castle's text. Two such plans replace nothing."""
    lists = [items for cell in cells if not cell.isdecimal() and (items := list_in(cell, rules))]
    return lists[0] if len(lists) == 1 and len(lists[0]) == rules.castle_count else list(cells)


class PlanForm(forms.Form):
    """Render with forms/plan.html. Cleaning gives ``allocation`` as typed and ``plan`` in steps.

    With sides, give it ``rules.for_side(side)``.
    """

    def __init__(
        self, rules: Rules, *args: Any, allocation: Sequence[float] = (), **kwargs: Any
    ) -> None:
        super().__init__(*args, **kwargs)
        self.rules, self.board = rules, board_for(rules, get_language())
        self._names = list(self.board.fields)
        self.start_from(allocation)
        self.fields.update(self.board.fields)
        if self.is_bound:
            keys = [self.add_prefix(name) for name in self._names]
            typed = [self.data.get(key, "") for key in keys]
            if (cells := spread(typed, rules)) != typed:
                data: Any = self.data.copy()  # type: ignore[attr-defined]
                for key, cell in zip(keys, cells, strict=True):
                    data[key] = cell
                self.data = data

    @staticmethod
    def from_query(rules: Rules, query: Mapping[str, Any]) -> "PlanForm":
        """Its own fields, or a link's ``plan``, which it reads as it does a pasted list."""
        if plan := query.get("plan"):
            return PlanForm(rules, {"castle_1": plan.replace(",", ", ")})
        typed = {key: text for key, text in query.items() if key.startswith("castle_")}
        return PlanForm(rules, typed or None)

    def start_from(self, allocation: Sequence[float]) -> None:
        self.initial.update(zip(self._names, allocation, strict=False))

    def castles(self) -> list[dict[str, object]]:
        """Plain values, which a template reads several times faster than a field's attributes."""
        rows: list[dict[str, object]] = []
        for name, worth in zip(self._names, self.board.worths, strict=True):
            field = self[name]
            held, faulty = field.value(), field if name in self.errors else None
            row = {"id": field.auto_id, "name": field.html_name, "label": field.label}
            rows.append(
                row | {"worth": worth, "held": "" if held is None else str(held), "faulty": faulty}
            )
        return rows

    def castle_errors(self) -> list[Any]:
        return [self.errors[name] for name in self._names if name in self.errors]

    def clean(self) -> None:
        if any(name in self.errors for name in self._names):
            return
        typed = [plain_number(self.cleaned_data[name], self.rules) for name in self._names]
        if not any(typed):
            raise forms.ValidationError(_("Place your soldiers first."))
        allocation = self.cleaned_data["allocation"] = [cell or 0 for cell in typed]
        try:
            self.cleaned_data["plan"] = parse_plan(allocation, self.rules)
        except PlanError as error:
            for problem in error.problems:
                if problem.castle is None:
                    self.add_error(None, worded(problem.message))
                else:
                    message = self._list_problem(problem.castle, typed[problem.castle])
                    self.add_error(self._names[problem.castle], message or worded(problem.message))

    def _list_problem(self, castle: int, text: str) -> str:
        count, wanted = len(list_in(text, self.rules)), self.rules.castle_count
        if not count:
            return ""
        values = {"castle": self.fields[self._names[castle]].label, "count": count}
        if count == wanted:
            return _("%(castle)s holds a whole plan, but so does another castle") % values
        return _("%(castle)s holds a list of length %(count)s, not %(wanted)s") % (
            values | {"wanted": wanted}
        )
