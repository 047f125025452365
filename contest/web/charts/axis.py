"""Where a value falls along one side of a chart, and which values get a label."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

_TICKS_WANTED = 5
_MOST_CATEGORY_LABELS = 14


@dataclass(frozen=True)
class Axis:
    """Ends left as None fit the data. With ``categories``, values are indices into them."""

    label: str
    low: float | None = None
    high: float | None = None
    log: bool = False
    flipped: bool = False
    whole: bool = False
    unit: str = ""
    categories: Sequence[str] = ()

    def fitted(self, values: Iterable[float]) -> Self:
        if self.categories:
            return replace(self, low=-0.5, high=len(self.categories) - 0.5)
        values = list(values) or [1]
        low = min(values) if self.low is None else self.low
        high = max(values) if self.high is None else self.high
        if high <= low:
            high = low * 10 if self.log else low + 1
        if not self.log:
            step = self._step(high - low)
            low = math.floor(low / step) * step if self.low is None else low
            high = math.ceil(high / step) * step if self.high is None else high
        return replace(self, low=low, high=high)

    def percent(self, value: float) -> float:
        """How far along a fitted axis the value lies, from 0 to 100."""
        low, high, at = (math.log10(n) if self.log else n for n in (*self._ends, value))
        share = (at - low) / (high - low)
        return 100 * (1 - share if self.flipped else share)

    def ticks(self) -> list[tuple[float, str]]:
        low, high = self._ends
        if self.categories:
            every = math.ceil(len(self.categories) / _MOST_CATEGORY_LABELS)
            return [(float(index), name) for index, name in enumerate(self.categories)][::every]
        if self.log:
            powers = range(math.ceil(math.log10(low)), math.floor(math.log10(high)) + 1)
            values = [10.0**power for power in powers[:: len(powers) // 7 + 1]] or [low, high]
        else:
            step = self._step(high - low)
            first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
            values = [multiple * step for multiple in range(first, last + 1)]
        return [(value, _brief(value) + self.unit) for value in values]

    def spell(self, value: float) -> str:
        """A value in full, for a chart's table."""
        if self.categories:
            return self.categories[round(value)]
        text = f"{value:,.2f}".rstrip("0").rstrip(".") if abs(value) >= 1 else f"{value:.3g}"
        return text.replace("-", "−") + self.unit

    @property
    def _ends(self) -> tuple[float, float]:
        assert self.low is not None
        assert self.high is not None
        return self.low, self.high

    def _step(self, span: float) -> float:
        power = 10.0 ** math.floor(math.log10(span / _TICKS_WANTED))
        step = next(power * size for size in (1, 2, 5, 10) if span <= power * size * _TICKS_WANTED)
        return max(step, 1) if self.whole else step


def _brief(value: float) -> str:
    for size, suffix, start in ((1e9, "B", 1e9), (1e6, "M", 1e6), (1e3, "k", 1e4)):
        if abs(value) >= start:
            return f"{value / size:g}{suffix}".replace("-", "−")
    return f"{value:,g}".replace("-", "−")
