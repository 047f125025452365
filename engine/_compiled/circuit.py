"""Arithmetic in every bit of a vector at once. A number is a list of vectors, lowest first."""

from engine._compiled import machine

_NONE = "zeroinitializer"
_SUM, _CARRY = 0x96, 0xE8
"""A full adder's truth tables."""


class Circuit:
    """Straight-line code on vectors of the type ``vector``, with names that start with ``name``."""

    def __init__(self, name: str, vector: str) -> None:
        self.lines: list[str] = []
        self._name, self._vector = name, vector

    def __str__(self) -> str:
        return "\n".join(self.lines)

    def gate(self, operation: str, a: str, b: str) -> str:
        return self._emit(f"{operation} {self._vector} {a}, {b}")

    def load(self, base: str, index: int) -> str:
        return self._emit(f"load {self._vector}, ptr {self._address(base, index)}")

    def store(self, bits: str, base: str, index: int) -> None:
        self.lines.append(f"store {self._vector} {bits}, ptr {self._address(base, index)}")

    def count(self, bits: str) -> str:
        """How many bits are set, as an i64."""
        words, vector = machine.register_bytes() // 8, self._vector
        if "+avx512vpopcntdq" in machine.processor()[1].split(","):
            each = self._emit(f"call {vector} @llvm.ctpop.v{words}i64({vector} {bits})")
            return self._emit(f"call i64 @llvm.vector.reduce.add.v{words}i64({vector} {each})")
        whole = f"i{64 * words}"
        number = self._emit(f"bitcast {vector} {bits} to {whole}")
        count = self._emit(f"call {whole} @llvm.ctpop.{whole}({whole} {number})")
        return self._emit(f"trunc {whole} {count} to i64")

    def compress(self, columns: list[list[str]]) -> None:
        """Add until at most two bits of each place value are left. The top column has no carry."""
        for column, above in zip(columns, [*columns[1:], []], strict=True):
            while len(column) > 2:
                total, carry = self._full_adder(column.pop(0), column.pop(0), column.pop(0))
                column.append(total)
                above.append(carry)

    def add_up(self, columns: list[list[str]]) -> list[str]:
        """The sum of all the bits, where those in ``columns[k]`` are worth 2**k."""
        for place, column in enumerate(columns):
            self.compress(columns)
            if len(column) == 2:
                if place + 1 < len(columns):
                    columns[place + 1].append(self.gate("and", *column))
                column[:] = [self.gate("xor", *column)]
        return [column[0] if column else _NONE for column in columns]

    def at_least(self, number: list[str], least: int) -> str:
        """``least`` is above zero, and has no more binary digits than the number."""
        lowest = (least & -least).bit_length() - 1
        result = number[lowest]
        for place in range(lowest + 1, len(number)):
            result = self.gate("and" if least >> place & 1 else "or", number[place], result)
        return result

    def _full_adder(self, a: str, b: str, c: str) -> tuple[str, str]:
        if machine.register_bytes() == 64:  # One instruction gives any function of three bits.
            return self._by_table(_SUM, a, b, c), self._by_table(_CARRY, a, b, c)
        one = self.gate("xor", a, b)
        carry = self.gate("or", self.gate("and", a, b), self.gate("and", one, c))
        return self.gate("xor", one, c), carry

    def _by_table(self, table: int, *inputs: str) -> str:
        operands = ", ".join(f"{self._vector} {bits}" for bits in inputs)
        return self._emit(
            f"call {self._vector} @llvm.x86.avx512.pternlog.q.512({operands}, i32 {table})"
        )

    def _address(self, base: str, index: int) -> str:
        return self._emit(f"getelementptr {self._vector}, ptr {base}, i64 {index}")

    def _emit(self, instruction: str) -> str:
        name = f"%{self._name}{len(self.lines)}"
        self.lines.append(f"{name} = {instruction}")
        return name
