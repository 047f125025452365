"""What was typed into a form that failed its CSRF check, to be copied. It is never sent again."""

from django import template
from django.forms.utils import pretty_name
from django.http import HttpRequest

register = template.Library()

_NOT_SHOWN = ("password", "token", "next", "digest")


@register.filter
def typed_text(request: HttpRequest) -> str:
    # Another site's form must not be able to put its words on our page.
    if request.headers.get("Origin", "").partition("://")[2] != request.get_host():
        return ""
    return "\n".join(
        f"{pretty_name(name)}: {value}"
        for name, value in request.POST.items()
        if value and not any(word in name for word in _NOT_SHOWN)
    )
