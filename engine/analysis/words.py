"""Castles, as they are named within a sentence."""

from collections.abc import Sequence

from engine.amounts import listed
from engine.rules import Rules


def castles_in_words(indices: Sequence[int], rules: Rules) -> str:
    """Such as "castles 4, 5 and 9", "castles 4 to 7", or their names. Give them in order."""
    if rules.castle_names:
        return listed([rules.castle_names[index] for index in indices])
    numbers = [str(index + 1) for index in indices]
    if len(numbers) > 2 and indices[-1] - indices[0] == len(numbers) - 1:
        return f"castles {numbers[0]} to {numbers[-1]}"
    return f"castle{'s' * (len(numbers) > 1)} {listed(numbers)}"
