"""Tags and filters for rules and battles."""

import re

from django import template
from django.utils.html import format_html

from contest.domain import visibility
from contest.domain.visibility import Viewer
from contest.models import Round
from engine.amounts import write_amount
from engine.battle import Battle, CastleResult
from engine.describe import (
    FORMULA_LEAD_IN,
    describe,
    describe_battle,
    ranked_by,
    result_points_in_words,
    taking_matters,
    values_matter,
)
from engine.formula import VOCABULARY, Word
from engine.rules import Rules
from engine.tournament_formats import format_of

register = template.Library()
register.filter(format_of)
register.filter(ranked_by)
register.filter(result_points_in_words)
register.filter(taking_matters)
register.filter(values_matter)

_LONGEST_WORD_IN_A_NARROW_COLUMN = 7
_ONE_MATCH = "Your plan fights one battle, against your opponent. A tie goes to the better seed."


@register.filter
def in_words(rules: Rules, is_match: bool) -> list[str]:
    return [*describe_battle(rules), _ONE_MATCH] if is_match else describe(rules)


@register.filter
def with_code(sentence: str) -> str:
    """A sentence of the rules, with its formula set apart if it has one."""
    if not sentence.startswith(FORMULA_LEAD_IN):
        return sentence
    formula = sentence.removeprefix(FORMULA_LEAD_IN)
    return format_html('{}<code class="formula">{}</code>', FORMULA_LEAD_IN, formula)


@register.filter
def words_used(formula: str) -> list[Word]:
    names = set(re.findall(r"\w+", formula))
    return [word for word in VOCABULARY if word.name in names]


@register.filter
def has_long_names(rules: Rules) -> bool:
    words = " ".join(rules.castle_names or ()).split()
    return any(len(word) > _LONGEST_WORD_IN_A_NARROW_COLUMN for word in words)


@register.filter
def has_stages(rules: Rules) -> bool:
    return format_of(rules).has_stages


@register.filter
def sees_elimination(viewer: Viewer, round_: Round) -> bool:
    is_there = round_.results_id is not None and has_stages(round_.rules)
    return is_there and visibility.can_see_field(viewer, round_)


@register.filter
def points(amount: float | None) -> str:
    """To hundredths, unless that would hide it. Blank where a formula gives a castle no points."""
    return "" if amount is None else write_amount(round(amount, 2) or amount)


@register.filter
def margin(battle: Battle) -> str:
    gap = round(abs(battle.my_points - battle.their_points), 6)
    return f"{points(gap)} point{'' if points(gap) == '1' else 's'}"


@register.filter
def with_bars(battle: Battle) -> list[tuple[CastleResult, str, str]]:
    """Each castle with both sides' soldiers as percentages of the largest force."""
    largest = max(max(castle.mine, castle.theirs) for castle in battle.castles) or 1
    return [
        (castle, f"{100 * castle.mine / largest:.1f}", f"{100 * castle.theirs / largest:.1f}")
        for castle in battle.castles
    ]


@register.filter
def sees_rules(viewer: Viewer, round_: Round) -> bool:
    return visibility.can_see_rules(viewer, round_)
