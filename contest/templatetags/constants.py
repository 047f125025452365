"""Django's ``translate``, ``static`` and ``url``, worked out once where the argument is a literal.

A page has dozens of such tags, and only the language can change what they give.
"""

import re
from collections.abc import Callable

from django import template
from django.template.base import Parser, Token
from django.template.defaulttags import url
from django.templatetags.i18n import do_translate
from django.templatetags.static import do_static
from django.utils.translation import get_language

register = template.Library()

_WITH_ONE_LITERAL = re.compile(r"""\w+ ("[^"]*"|'[^']*')""")

Compiler = Callable[[Parser, Token], template.Node]


class _Constant(template.Node):
    def __init__(self, node: template.Node) -> None:
        self._node = node
        self._by_language: dict[str | None, str] = {}

    def render(self, context: template.Context) -> str:
        language = get_language()
        if language not in self._by_language:
            self._by_language[language] = self._node.render(context)
        return self._by_language[language]


def _once_if_literal(compile_tag: Compiler) -> Compiler:
    def compile_once(parser: Parser, token: Token) -> template.Node:
        node = compile_tag(parser, token)
        return _Constant(node) if _WITH_ONE_LITERAL.fullmatch(token.contents) else node

    return compile_once


register.tag("translate", _once_if_literal(do_translate))
register.tag("static", _once_if_literal(do_static))
register.tag("url", _once_if_literal(url))
