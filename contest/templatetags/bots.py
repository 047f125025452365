from django import template

from contest.web.bots.practice import practice_url
from engine.bots.settings import obstacle_to_proof

register = template.Library()
register.simple_tag(practice_url)
register.filter(obstacle_to_proof)


@register.filter
def unit_of(measure: str, amount: float) -> str:
    """A ranking measure's key, as the words that follow an amount of it."""
    words = measure.replace("_", " ")
    return words.removesuffix("s") if amount == 1 else words
