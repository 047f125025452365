"""Limits on an analysis's work. It is counted, never timed, so that results are repeatable."""

import numpy as np
from numpy.typing import NDArray

from engine.formula._tree import Node
from engine.rules import Rules, parsed_formula

Rows = NDArray[np.int64]


def sample(count: int, most: int) -> Rows:
    """Every row, or a fixed random choice of ``most`` of them, in order."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def battle_cost(rules: Rules) -> int:
    """Roughly the byte-sized operations that one battle takes in the general scorer."""
    formula = parsed_formula(rules)
    per_castle = 12 if rules.is_plain else 24
    return rules.castle_count * (per_castle + (_cost(formula[0]) if formula else 0))


def _cost(node: Node) -> int:
    return (16 if node.kind == "fraction" else 2) + sum(map(_cost, node.operands))


def handful(rules: Rules) -> int:
    """In steps, the smallest change worth reporting: one soldier, or 1% of a large army."""
    return max(1, rules.soldiers // 100) * rules.steps_per_soldier
