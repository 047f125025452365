from django import template

from contest.web.bots.practice import practice_url

register = template.Library()
register.simple_tag(practice_url)


@register.filter
def spaced(key: str) -> str:
    """A key, such as a ranking measure's, as words."""
    return key.replace("_", " ")
