"""Numbers, lists and the engine's messages, as the active language writes them."""

import functools
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any

from babel import Locale, lists, numbers
from django.conf import settings
from django.utils.translation import get_language, gettext, ngettext, pgettext, to_locale

from engine.amounts import write_amount
from engine.describe import side_label
from engine.messages import Message
from engine.rules import Rules


def language() -> str:
    return get_language() or settings.LANGUAGE_CODE


def locale() -> Locale:
    return _locale(language())


@functools.cache
def _locale(code: str) -> Locale:
    return Locale.parse(to_locale(code))


@functools.cache
def _separators(code: str) -> dict[int, str]:
    found = _locale(code)
    return {ord(","): numbers.get_group_symbol(found), ord("."): numbers.get_decimal_symbol(found)}


def is_english() -> bool:
    return locale().language == "en"


def localised(digits: str) -> str:
    """A number that was written in English, with this language's separators."""
    if digits.isdecimal():  # As most are, and finding the language is the slow part.
        return digits
    return digits.translate(_separators(language()))


def number(amount: float | Decimal, places: int | None = None) -> str:
    """To be read, not parsed: exact, or to a fixed number of decimal ``places``."""
    text = write_amount(amount) if places is None else f"{amount:z,.{places}f}".replace("-", "−")
    return localised(text)


def percent(share: float, places: int = 0) -> str:
    """0.25 as 25%."""
    pattern = locale().percent_formats[None]
    return f"{pattern.prefix[0]}{number(100 * share, places)}{pattern.suffix[0]}"


def ordinal(rank: int) -> str:
    match locale().ordinal_form(rank):
        case "one":
            # Translators: CLDR's ordinal category "one". Repeat "other" if the language has none.
            form = pgettext("ordinal, one", "%(n)sst")
        case "two":
            form = pgettext("ordinal, two", "%(n)snd")
        case "few":
            form = pgettext("ordinal, few", "%(n)srd")
        case _:
            # Translators: A rank. It stands alone, and in sentences such as "You came 4th of 30".
            form = pgettext("ordinal, other", "%(n)sth")
    return form % {"n": number(rank)}


def listed(items: Iterable[object]) -> str:
    """A, B and C."""
    return lists.format_list([worded(item) for item in items], locale=locale())


def countable(amount: float | Decimal) -> int:
    """What to give ngettext for an amount that may be a fraction, which takes a plural."""
    return abs(int(amount)) if amount == int(amount) else 2


def side_in_words(name: str) -> str:
    """To be read. URLs, forms and files have a side's name as it is stored."""
    return worded(side_label(name))


@functools.lru_cache(maxsize=64)
def castle_labels(rules: Rules, language: str) -> tuple[str, ...]:
    """``language`` must be the active one. Cached, since every form and receipt has them."""
    return tuple(worded(rules.castle_label(index)) for index in range(rules.castle_count))


def worded(value: Any) -> str:
    """A message from the engine or the library, the error that holds one, or one of its values."""
    if isinstance(value, Exception):
        is_message = value.args and isinstance(value.args[0], Message)
        value = value.args[0] if is_message else str(value)
    if isinstance(value, Message):
        if value.plural:
            template = ngettext(value.template, value.plural, countable(value.values["n"]))
        else:
            template = gettext(value.template)
        return template % {key: worded(each) for key, each in value.values.items()}
    if isinstance(value, tuple):
        return listed(value)
    return number(value) if isinstance(value, Real | Decimal) else str(value)  # type: ignore[arg-type]
