"""The site's name and a contest's own look. Every template has these."""

from django import template
from django.conf import settings
from django.urls import reverse
from django.utils.html import format_html

from contest.models import Contest
from contest.web import descriptions

register = template.Library()
register.filter("description", descriptions.description)
register.filter("summary", descriptions.summary)


def _contest(context: template.Context) -> Contest | None:
    found = context.get("contest") or getattr(context.get("round"), "contest", None)
    return found if isinstance(found, Contest) else None


@register.simple_tag
def site_name() -> str:
    return settings.SITE_NAME


@register.simple_tag(takes_context=True)
def accent_stylesheet(context: template.Context) -> str:
    contest = _contest(context)
    if not (contest and contest.accent):
        return ""
    address = reverse("accent", args=[contest.accent[1:]])
    return format_html('<link rel="stylesheet" href="{}">', address)


@register.simple_tag(takes_context=True)
def logo(context: template.Context) -> str:
    """It always stands beside the contest's title, so it needs no words."""
    contest = _contest(context)
    address = contest and contest.logo_url
    return format_html('<img class="logo" src="{}" alt="">', address) if address else ""


@register.simple_tag(takes_context=True)
def shows_puzzles(context: template.Context) -> bool:
    contest = _contest(context)
    return contest is None or contest.shows_puzzles
