"""A tree's value over a block of battles."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from engine._view import View, narrowest_integer
from engine.formula._arithmetic import Array, choose, divide
from engine.formula._tree import LARGEST_NUMBER, Node, takes_only_tests
from engine.formula._vocabulary import VARIABLES, Board, Operation

POINT_SCALE = 10**6
MOST_POINTS = 10**6
"""A side's points in one battle are held within this, so that millions of them total exactly."""


def battle_points(tree: Node, board: Board, view: View) -> NDArray[np.int64]:
    """The viewer's points in each battle, in millionths."""
    points = _value(tree, board, view)[0]
    if tree.bound > MOST_POINTS:
        points = points.astype(np.float64).clip(-MOST_POINTS, MOST_POINTS)
    if tree.kind == "fraction":
        millionths = np.rint(points * POINT_SCALE).astype(np.int64)
    else:
        millionths = points.astype(np.int64) * POINT_SCALE
    return np.broadcast_to(millionths, view.won.shape[1:])


@np.errstate(all="ignore")
def points_by_castle(node: Node, board: Board, view: View) -> Array | None:
    """The part of a value that comes from sums over castles, by castle, if there is any."""
    if not isinstance(node.source, Operation):
        return None

    def value(index: int) -> Array:
        return _value(node.operands[index], board, view).astype(np.float64)

    name = node.source.name
    if name in ("sum", "count"):
        return value(0)
    parts = [points_by_castle(operand, board, view) for operand in node.operands]
    nothing = np.zeros(view.won.shape)
    match name, [part is not None for part in parts], [nothing if p is None else p for p in parts]:
        case "+", shared, [a, b] if any(shared):
            return a + b
        case "-", [True], [x]:
            return -x
        case "-", [True, _], [a, b]:
            return a - b
        case "*", [True, _], [a, _]:
            return a * value(1)
        case "*", [False, True], [_, b]:
            return b * value(0)
        case "/", [True, _], [a, _]:
            return np.asarray(divide(a, value(1)))
        case "where", shared, [_, a, b] if any(shared):
            return np.asarray(choose(value(0) != 0, a, b))
    return None


def _value(node: Node, board: Board, view: View) -> Array:
    if isinstance(node.source, str):
        return VARIABLES[node.source].read(view, board)
    if not isinstance(node.source, Operation):
        return np.full((1, 1, 1), node.source)
    dtype = _working_type(node)
    operands = [
        _value(operand, board, view).astype(bool if takes_only_tests(name) else dtype, copy=False)
        for name, operand in zip(node.source.parameters, node.operands, strict=True)
    ]
    with np.errstate(all="ignore"):
        result = node.source.apply(*operands)
    if node.reach > LARGEST_NUMBER:
        result = np.where(np.isnan(result), 0.0, result).clip(-LARGEST_NUMBER, LARGEST_NUMBER)
    return result


def _working_type(node: Node) -> type[Any]:
    """The narrowest type that holds an operation's operands and its result."""
    nodes = (node, *node.operands)
    kinds, bound = {each.kind for each in nodes}, max(each.bound for each in nodes)
    if kinds == {"test"}:
        return np.bool
    return np.float64 if "fraction" in kinds or bound >= 2**31 else narrowest_integer(bound)
