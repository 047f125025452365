"""Filters for duels, and for how a field learned."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from django import template
from django.template.loader import render_to_string
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from contest.domain import wording
from contest.domain.debrief.learning import rounds_of_game
from contest.domain.duels import progress
from contest.domain.duels.turns import Played
from contest.domain.wording import castle_labels
from contest.models import Entry
from contest.templatetags.games import replayed
from engine.battle import Battle
from engine.duels import How
from engine.rules import Rules

register = template.Library()
register.filter(progress.overview)
register.filter(rounds_of_game)


@register.filter
def in_a_row(allocation: Sequence[float] | None) -> str:
    return " · ".join(map(wording.number, allocation or ()))


@register.filter
def how_badge(how: How) -> str:
    if how in ("robot", "stand_in"):
        return format_html('<span class="badge">{}</span>', _("robot"))
    words = _("missed") if how == "repeated" else _("forfeit") if how == "forfeit" else ""
    return words and format_html('<span class="badge closed">{}</span>', words)


@register.filter
def battle_cells(battle: Battle, rules: Rules) -> dict[str, SafeString]:
    """The rows of duels/_battle.html. As a template's loops, they were a fifth of a turn's cost."""
    fought, labels = replayed(battle, rules), castle_labels(rules, get_language())
    mark = '<span role="img" aria-label="{}">{}</span>'
    marks = {"won": format_html(mark, _("Won"), "▲"), "lost": format_html(mark, _("Lost"), "▼")}

    def cell(name: str, soldiers: float, height: float, took: bool) -> str:
        amount = escape(wording.number(soldiers))
        bar = f'<svg aria-hidden="true"><rect width="100%" height="{height}%"/></svg>'
        content = amount + bar if name == "mine" else bar + amount
        return f'<td class="{name}{" took" * took}">{content}</td>'

    mine = (cell("mine", it.castle.mine, it.my_bar, it.verdict == "won") for it in fought)
    theirs = (cell("theirs", it.castle.theirs, it.their_bar, it.verdict == "lost") for it in fought)
    heads = (
        (each.verdict, label, number, marks.get(each.verdict, ""))
        for number, (each, label) in enumerate(zip(fought, labels, strict=True), 1)
    )
    return {
        "mine": SafeString("".join(mine)),
        "castles": format_html_join("", '<th scope="col" class="{}" title="{}">{}{}</th>', heads),
        "theirs": SafeString("".join(theirs)),
    }


@register.filter
def history_row(played: Played) -> SafeString:
    """Cached, since a phone is sent its whole history again with every turn."""
    plans = (("mine", tuple(played.mine or ())), ("theirs", tuple(played.theirs or ())))
    names = ("turn", "result", "my_points", "their_points", "how", "their_how")
    return _history_row(
        (*plans, *((name, getattr(played, name)) for name in names)), get_language()
    )


@lru_cache(maxsize=4096)
def _history_row(facts: tuple[tuple[str, object], ...], _language: str) -> SafeString:
    return render_to_string("duels/_turn.html", {"played": dict(facts)})


@register.filter
def opponent_in(entries: Mapping[int | None, Entry], played: Played) -> Entry | None:
    return entries.get(played.opponent_id)
