"""Castles, as they are named within a sentence."""

from collections.abc import Sequence

from engine.describe import _listed
from engine.rules import Rules


def castles_in_words(indices: Sequence[int], rules: Rules) -> str:
    """Such as "castle 4", "castles 4, 5 and 9", or the castles' own names."""
    names = [rules.castle_names[i] if rules.castle_names else str(i + 1) for i in indices]
    listed = names[0] if len(names) == 1 else _listed(names)
    return listed if rules.castle_names else f"castle{'s' * (len(names) > 1)} {listed}"
