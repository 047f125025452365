"""Straight-line vector code, in which each lane is one battle."""

import re
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

TEST, FLOAT, SHORT_FLOAT = "i1", "double", "float"
BYTES = {TEST: 1, "i8": 1, "i16": 2, "i32": 4, "i64": 8, FLOAT: 8, SHORT_FLOAT: 4}

LARGEST_EXACT = 2**49
"""Floats are exact on integers within this, and no step of a formula is cut short."""

FINEST_SHIFT = 6
"""A sixty-fourth is still a whole number of millionths."""

NAME = re.compile(r"%v\d+")


@dataclass(frozen=True, eq=False)
class Value:
    """A number in each lane: a float, or else ``2**-shift`` times an integer from low to high.

    A ``choice`` is a test and two values that are constants, or are such choices themselves.
    A ``recipe`` is a numpy function that gives the value from some other values.
    """

    name: str
    kind: str
    low: int = 0
    high: int = 0
    shift: int = 0
    constant: float | None = None
    choice: tuple["Value", "Value", "Value"] | None = None
    recipe: tuple[Callable[..., NDArray[Any]], tuple["Value", ...]] | None = None

    @property
    def is_exact(self) -> bool:
        return self.kind != FLOAT

    def ends(self, shift: int) -> tuple[int, int]:
        """``low`` and ``high`` in a finer unit."""
        return self.low << shift - self.shift, self.high << shift - self.shift


def constant(number: float) -> Value:
    top, bottom = float(number).as_integer_ratio()
    if bottom > 2**FINEST_SHIFT or abs(top) >= LARGEST_EXACT:
        return Value("", FLOAT, constant=number)
    return Value("", integer_kind(top, top), top, top, bottom.bit_length() - 1, number)


def integer_kind(*numbers: int) -> str:
    """The narrowest integers that hold these numbers."""
    bits = 1 + max((n if n >= 0 else ~n).bit_length() for n in numbers)
    return f"i{max(8, 1 << (bits - 1).bit_length())}"


ZERO, ONE = constant(0), constant(1)


def vector(kind: str) -> str:
    """The number of lanes is chosen last, when it is known how wide the values are."""
    return f"<LANES x {kind}>"


class Code:
    """Instructions in order. Asking for the same one twice gives the same name."""

    def __init__(self) -> None:
        self._names: dict[str, str] = {}
        self._kinds: dict[str, str] = {}
        self.tables: dict[bytes, NDArray[np.float64]] = {}
        """The instructions hold these arrays' addresses."""

    def emit(self, kind: str, instruction: str) -> str:
        name = self._names.setdefault(instruction, f"%v{len(self._names)}")
        self._kinds[name] = kind
        return name

    def binary(self, operation: str, kind: str, a: str, b: str) -> str:
        return self.emit(kind, f"{operation} {vector(kind)} {a}, {b}")

    def call(self, intrinsic: str, kind: str, *operands: str) -> str:
        arguments = ", ".join(f"{vector(kind)} {operand}" for operand in operands)
        suffix = {FLOAT: "f64", SHORT_FLOAT: "f32"}.get(kind, kind)
        return self.emit(kind, f"call {vector(kind)} @llvm.{intrinsic}.vLANES{suffix}({arguments})")

    def select(self, test: Value, kind: str, a: str, b: str) -> str:
        operands = f"{vector(kind)} {a}, {vector(kind)} {b}"
        return self.emit(kind, f"select {vector(TEST)} {test.name}, {operands}")

    def convert(self, operation: str, name: str, old: str, new: str) -> str:
        return self.emit(new, f"{operation} {vector(old)} {name} to {vector(new)}")

    def cast(self, x: Value, kind: str, shift: int = 0) -> str:
        """An operand of the given kind. An integer counts in ``2**-shift``."""
        if x.constant is not None:
            if kind == FLOAT:
                return f"splat (double 0x{struct.pack('>d', x.constant).hex()})"
            return f"splat ({kind} {x.ends(shift)[0]})"
        if (x.kind, x.shift) == (kind, shift):
            return x.name
        if x.choice or x.kind == TEST:
            test, a, b = x.choice or (x, ONE, ZERO)
            return self.select(test, kind, self.cast(a, kind, shift), self.cast(b, kind, shift))
        if kind == FLOAT:
            name = self.convert("sitofp", x.name, x.kind, FLOAT)
            unit = self.cast(constant(0.5**x.shift), FLOAT)
            return self.binary("fmul", FLOAT, name, unit) if x.shift else name
        name = x.name
        if kind != x.kind:
            wider = BYTES[kind] > BYTES[x.kind]
            name = self.convert("sext" if wider else "trunc", name, x.kind, kind)
        if shift > x.shift:
            name = self.binary("shl", kind, name, f"splat ({kind} {shift - x.shift})")
        return name

    def needed_for(self, results: Iterable[str]) -> list[tuple[str, str, str]]:
        """The name, kind and text of each instruction that the results depend on."""
        wanted, needed = set(results), []
        for instruction, name in reversed(self._names.items()):
            if name in wanted:
                wanted.update(NAME.findall(instruction))
                needed.append((name, self._kinds[name], instruction))
        return needed[::-1]
