"""From a formula's text to its tree, by precedence climbing."""

import difflib
import functools
import re
from dataclasses import dataclass

from engine.amounts import quote
from engine.formula import _tree
from engine.formula._tree import FormulaError, Node
from engine.formula._vocabulary import FUNCTIONS, OPERATORS, VARIABLES, Board, call_usage

MAX_LENGTH = 1_000

_TOKEN = re.compile(
    r"(?P<number>[0-9]+\.?[0-9]*|\.[0-9]+)|(?P<name>[A-Za-z_][A-Za-z_0-9]*)"
    r"|(?P<sign>\*\*|[<>=!]=|[^ \t\r\n\xa0])"
)
_OTHER_SPELLINGS = {"**": "^", "×": "*", "÷": "/", "−": "-", "≤": "<=", "≥": ">=", "≠": "!="}
_PROBABLY_MEANT = {"=": "==", "&": "and", "|": "or", "!": "not", "if": "where"}

_OR, _AND, _NOT, _COMPARISON, _SUM, _PRODUCT, _SIGN, _POWER = range(8)
_INFIX = {
    "or": _OR,
    "and": _AND,
    **dict.fromkeys(["<", "<=", ">", ">=", "==", "!="], _COMPARISON),
    **dict.fromkeys("+-", _SUM),
    **dict.fromkeys("*/%", _PRODUCT),
    "^": _POWER,
}
_PREFIX = {"not": _NOT, "-": _SIGN}
_OPERATORS = {(operator.name, len(operator.parameters)): operator for operator in OPERATORS}
_FUNCTION_NAMES = {function.name for function in FUNCTIONS}


@dataclass(frozen=True)
class _Token:
    kind: str | None
    text: str
    position: int


@functools.lru_cache(maxsize=256)
def parse(text: str, board: Board) -> Node:
    """The tree of a formula for one side's points, or a ``FormulaError``."""
    if len(text) > MAX_LENGTH:
        raise FormulaError(f"expected the end; the limit is {MAX_LENGTH:,} characters", MAX_LENGTH)
    parser = _Parser(text, board)
    tree = parser.expression(_OR, depth=1)
    parser.expect("", "an operator or the end of the formula")
    if tree.carries:
        raise FormulaError("expected running(…) around the part that uses “carried”", 0)
    if tree.per_castle:
        raise FormulaError(
            "expected one number for the battle, but this gives one for each castle; "
            "add them up with sum(…)",
            0,
        )
    return tree


class _Parser:
    def __init__(self, text: str, board: Board) -> None:
        self.board = board
        found = [
            _Token(match.lastgroup, _OTHER_SPELLINGS.get(match[0], match[0]), match.start())
            for match in _TOKEN.finditer(text)
        ]
        self.remaining = [_Token(None, "", len(text)), *reversed(found)]

    @property
    def next(self) -> _Token:
        return self.remaining[-1]

    def expect(self, text: str, expected: str) -> None:
        if self.next.text != text:
            raise _unexpected(self.next, expected)
        self.remaining.pop()

    def expression(self, loosest: int, depth: int) -> Node:
        """The longest expression whose operators bind at least as tightly as ``loosest``."""
        _tree.check_depth(depth, self.next.position)
        tree = self._operand(depth)
        while (binding := _INFIX.get(self.next.text, -1)) >= loosest:
            operator = _OPERATORS[self.remaining.pop().text, 2]
            right = self.expression(_SIGN if binding == _POWER else binding + 1, depth + 1)
            tree = _tree.apply(operator, [tree, right], tree.position, self.board)
            if binding == _COMPARISON == _INFIX.get(self.next.text):
                raise _unexpected(self.next, "“and” between two comparisons")
        return tree

    def _operand(self, depth: int) -> Node:
        token = self.remaining.pop()
        if token.kind == "number":
            return _tree.constant(token.text, token.position)
        if token.text in VARIABLES:
            return _tree.variable(token.text, token.position, self.board)
        if token.text in _FUNCTION_NAMES:
            return self._call(token, depth)
        if token.text in _PREFIX:
            operand = self.expression(_PREFIX[token.text], depth + 1)
            return _tree.apply(_OPERATORS[token.text, 1], [operand], token.position, self.board)
        if token.text == "(":
            tree = self.expression(_OR, depth + 1)
            self.expect(")", "an operator or “)”")
            return tree
        raise _unexpected(token, "a number, a word of the vocabulary or “(”")

    def _call(self, name: _Token, depth: int) -> Node:
        forms = {len(f.parameters): f for f in FUNCTIONS if f.name == name.text}
        usage = " or ".join(call_usage(forms[count]) for count in sorted(forms))
        self.expect("(", f"“(”, as in {usage}")
        operands = [self.expression(_OR, depth + 1)]
        while len(operands) < max(forms) and (len(operands) not in forms or self.next.text == ","):
            self.expect(",", f"an operator or “,”, as in {usage}")
            operands.append(self.expression(_OR, depth + 1))
        self.expect(")", f"an operator or “)”, as in {usage}")
        return _tree.apply(forms[len(operands)], operands, name.position, self.board)


def _unexpected(token: _Token, expected: str) -> FormulaError:
    found = quote(token.text) if token.text else "the end"
    meant = _PROBABLY_MEANT.get(token.text)
    words = [*VARIABLES, *sorted(_FUNCTION_NAMES), "and", "or", "not"]
    if token.kind == "name" and token.text not in words and not meant:
        meant = next(iter(difflib.get_close_matches(token.text[:30].lower(), words, n=1)), None)
    hint = f"; did you mean “{meant}”?" if meant else ""
    return FormulaError(f"expected {expected}, but found {found}{hint}", token.position)
