"""The typed tree. Its nodes can only be made through checks of their types and their size."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import get_args

from engine.formula._arithmetic import LARGEST_NUMBER
from engine.formula._vocabulary import (
    CARRIED,
    REDUCTIONS,
    RUNNING,
    SCANS,
    VARIABLES,
    Board,
    Kind,
    Operation,
)

MAX_DEPTH = 50
MAX_COST = 5_000


class FormulaError(ValueError):
    """An error in a formula. ``position`` counts characters from zero."""

    def __init__(self, problem: str, position: int) -> None:
        super().__init__(f"At character {position + 1} of the formula: {problem}")
        self.position = position


@dataclass(frozen=True)
class Node:
    """A constant, a variable's name, or an operation on operands.

    ``reach`` is the furthest from zero that it could be before it is held within
    ``LARGEST_NUMBER``. It lets most formulas run in bytes, and skip the checks for overflow.
    """

    source: float | str | Operation
    position: int
    kind: Kind
    per_castle: bool
    reach: float
    operands: tuple["Node", ...] = ()
    depth: int = 1
    cost: int = 0

    @property
    def bound(self) -> float:
        return float(min(self.reach, LARGEST_NUMBER))

    @cached_property
    def variables(self) -> frozenset[str]:
        own = [self.source] if isinstance(self.source, str) else []
        return frozenset(own).union(*(operand.variables for operand in self.operands))

    @cached_property
    def carries(self) -> bool:
        """Whether it needs the carried value of a ``running`` around it."""
        inside = self.source is not RUNNING and any(operand.carries for operand in self.operands)
        return inside or self.source == CARRIED

    def uses(self, variable_name: str) -> bool:
        return variable_name in self.variables


def constant(text: str, position: int) -> Node:
    number = Decimal(text)
    if number > LARGEST_NUMBER:
        raise FormulaError(f"expected a number of at most {LARGEST_NUMBER:,}", position)
    kind: Kind = "whole" if number == int(number) else "fraction"
    return Node(float(number), position, kind, per_castle=False, reach=float(number))


def variable(name: str, position: int, board: Board) -> Node:
    word = VARIABLES[name]
    return Node(name, position, word.kind(board), word.per_castle, word.bound(board))


def takes_only_tests(parameter: str) -> bool:
    return parameter.endswith("test")


def apply(operation: Operation, operands: Sequence[Node], position: int, board: Board) -> Node:
    reduces = operation in REDUCTIONS
    _check_operands(operation, operands, need_castles=reduces or operation in SCANS)
    castles = len(board.castles)
    depth = 1 + max(operand.depth for operand in operands)
    check_depth(depth, position)
    per_castle = any(operand.per_castle for operand in operands)
    cost = operation.cost(castles) * (castles if per_castle else 1)
    cost += sum(operand.cost for operand in operands)
    if cost > MAX_COST:
        raise FormulaError(
            f"this part takes {cost:,} steps a battle; expected at most {MAX_COST:,}", position
        )
    kind = _result_kind(operation, operands)
    reach = 1 if kind == "test" else operation.bound(castles, *(o.bound for o in operands))
    return Node(
        operation, position, kind, per_castle and not reduces, reach, tuple(operands), depth, cost
    )


def check_depth(depth: int, position: int) -> None:
    if depth > MAX_DEPTH:
        raise FormulaError(f"it is too deep here; expected at most {MAX_DEPTH} levels", position)


def _check_operands(operation: Operation, operands: Sequence[Node], *, need_castles: bool) -> None:
    for parameter, operand in zip(operation.parameters, operands, strict=True):
        if takes_only_tests(parameter) and operand.kind != "test":
            raise FormulaError(
                f"“{operation.name}” expected a test, such as mine > 5, but this is a number",
                operand.position,
            )
        if need_castles and operand.carries and operation is not RUNNING:
            raise FormulaError(
                f"“{operation.name}” needs every castle at once, but “carried” is known only "
                "one castle at a time, inside running(…)",
                operand.position,
            )
        if need_castles and not operand.per_castle:
            raise FormulaError(
                f"“{operation.name}” expected something for each castle, such as value or won, "
                "but this is one for the whole battle",
                operand.position,
            )


def _result_kind(operation: Operation, operands: Sequence[Node]) -> Kind:
    if operation.kind != "widest" and operation.kind != "number":
        return operation.kind
    kinds: list[Kind] = [operand.kind for operand in operands]
    if operation.kind == "number":
        kinds.append("whole")
    return max(kinds, key=get_args(Kind).index)
