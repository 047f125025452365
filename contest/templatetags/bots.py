from django import template

from contest.web.bots.practice import practice_url
from engine.bots.settings import obstacle_to_proof

register = template.Library()
register.simple_tag(practice_url)
register.filter(obstacle_to_proof)


@register.filter
def spaced(key: str) -> str:
    """A key, such as a ranking measure's, as words."""
    return key.replace("_", " ")
