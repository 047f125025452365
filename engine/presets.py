"""Named rules."""

from collections.abc import Mapping
from dataclasses import dataclass
from types import MappingProxyType

from engine.amounts import quote
from engine.rules import Rules, RulesError

__all__ = ["PRESETS", "Preset", "preset"]


@dataclass(frozen=True)
class Preset:
    summary: str
    rules: Rules


PRESETS: Mapping[str, Preset] = MappingProxyType(
    {
        "riddler": Preset("100 soldiers over ten castles worth 1 to 10", Rules()),
        "riddler-13": Preset(
            "100 soldiers over thirteen castles worth 1 to 13", Rules(castles=tuple(range(1, 14)))
        ),
        "riddler-open": Preset(
            "Ten castles; soldiers split into tenths and may stay at home",
            Rules(budget="at_most", step=0.1),
        ),
    }
)


def preset(name: str) -> Rules:
    """The rules of a named preset."""
    if name not in PRESETS:
        raise RulesError(f"There is no preset {quote(name)}; choose from {', '.join(PRESETS)}")
    return PRESETS[name].rules
