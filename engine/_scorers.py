"""Which scorer plays a set of rules. They all give the same results."""

import functools
import threading
from dataclasses import dataclass
from typing import Protocol

from engine import _blocks
from engine._blocks import Counts
from engine.control import Control
from engine.plans import Plans
from engine.rules import Rules

# numpy plays about this many in the time that it takes to compile, whatever the rules.
BATTLES_WORTH_COMPILING = 1_000_000
# What a call costs numpy before it has played anything.
_BATTLES_PER_CALL = 5_000


class Scorer(Protocol):
    """Both methods give rows of wins, losses and points."""

    def play_each_other(
        self, plans: Plans, weights: Counts, leading: int, control: Control
    ) -> Counts: ...

    def play_against(
        self, challengers: Plans, field: Plans, weights: Counts, control: Control
    ) -> Counts: ...


@dataclass(frozen=True)
class Numpy:
    rules: Rules

    def play_each_other(
        self, plans: Plans, weights: Counts, leading: int, control: Control
    ) -> Counts:
        return _blocks.play_each_other(plans, weights, leading, self.rules, control)

    def play_against(
        self, challengers: Plans, field: Plans, weights: Counts, control: Control
    ) -> Counts:
        return _blocks.play_against(challengers, field, weights, self.rules, control)


@dataclass(frozen=True)
class _Lookup:
    rules: Rules

    def play_each_other(
        self, plans: Plans, weights: Counts, leading: int, control: Control
    ) -> Counts:
        from engine import _lookup

        return _lookup.play_each_other(plans, weights, leading, self.rules, control)

    def play_against(
        self, challengers: Plans, field: Plans, weights: Counts, control: Control
    ) -> Counts:
        from engine import _lookup

        return _lookup.play_against(challengers, field, weights, self.rules, control)


class _History:
    """What this process has played under one set of rules."""

    def __init__(self) -> None:
        self.battles = 0
        self.kernel: Scorer | None = None
        self.lock = threading.Lock()


@functools.lru_cache(maxsize=32)
def _history(rules: Rules) -> _History:
    return _History()


def scorer_for(rules: Rules, battles: int) -> Scorer:
    """numpy, until these battles and the earlier ones would have paid for a kernel."""
    if rules.is_plain:
        return _Lookup(rules)
    history = _history(rules)
    with history.lock:
        history.battles += battles + _BATTLES_PER_CALL
        if history.battles < BATTLES_WORTH_COMPILING:
            return Numpy(rules)
        history.kernel = history.kernel or compile_kernel(rules)
        return history.kernel


def compile_kernel(rules: Rules) -> Scorer:
    from engine._compiled.general import General  # Loads LLVM, which pages do not need.

    return General(rules)
