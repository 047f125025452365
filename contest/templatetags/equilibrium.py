"""Filters for scores against a mix or a field."""

from collections.abc import Sequence
from urllib.parse import urlencode

from django import template
from django.urls import reverse

from contest.domain.puzzles.equilibrium import GAME_KEYS
from contest.domain.puzzles.spy import write_game
from contest.web.debrief.overlay import score_in_words
from engine.plans import to_allocation
from engine.rules import Rules

register = template.Library()
register.filter("in_soldiers", to_allocation)


@register.filter
def as_score(score: float, rules: Rules) -> str:
    return score_in_words(score, rules)


@register.filter
def as_bound(score: float, rules: Rules) -> str:
    return score_in_words(score, rules, is_bound=True)


@register.simple_tag
def equilibrium_url(rules: Rules, allocation: Sequence[float] = (), seed: int = 0) -> str:
    """The page of a game's equilibrium, perhaps with a plan to try."""
    state = write_game(rules, GAME_KEYS) | {"seed": seed, "plan": ",".join(map(str, allocation))}
    query = urlencode({key: value for key, value in state.items() if value}, safe=",")
    return f"{reverse('equilibrium')}?{query}".removesuffix("?")
