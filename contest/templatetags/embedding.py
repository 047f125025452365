from django import template
from django.templatetags.static import static
from django.utils.html import format_html

from contest.models import Round
from contest.web.debrief.sharing import full_address

register = template.Library()


@register.simple_tag(takes_context=True)
def entry_snippet(context: template.Context, round_: Round) -> str:
    """The HTML to paste into an article, as plain text. The height serves until the script runs."""
    snippet = format_html(
        '<iframe src="{}" title="{}" width="100%" height="900" frameborder="0" '
        'allow="clipboard-write" data-blotto></iframe><script async src="{}"></script>',
        full_address(context["request"], round_.url("embed-entry")),
        round_.title,
        full_address(context["request"], static("js/embed.js")),
    )
    return snippet[:]  # A slice is no longer marked safe, so the page shows it and does not run it.
