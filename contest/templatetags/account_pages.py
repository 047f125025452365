import re

from django import template

register = template.Library()

_TITLE_CASE = re.compile(
    r"Sign (In|Up|Out)|Remember Me|(Change|Current|New|Set|Reset My) Password|Password Reset"
    r"|(Add )?Email Address(es)?|Add Email|Make Primary|Re-send Verification|Confirm Access"
)


@register.filter(is_safe=True)
def sentence_case(html: str) -> str:
    """allauth's headings and buttons, written like the rest of the site's."""
    return _TITLE_CASE.sub(lambda phrase: phrase[0].capitalize(), html)
