"""Castles, as they are named within a sentence."""

from collections.abc import Sequence

from engine.rules import Rules


def castles_in_words(indices: Sequence[int], rules: Rules) -> str:
    """Such as "castles 4, 5 and 9", "castles 4 to 7", or their names. Give them in order."""
    names = [rules.castle_names[i] if rules.castle_names else str(i + 1) for i in indices]
    spelled = listed(names)
    if not rules.castle_names and len(names) > 2 and indices[-1] - indices[0] == len(names) - 1:
        spelled = f"{names[0]} to {names[-1]}"
    return (
        listed(names) if rules.castle_names else f"castle{'s' * (len(names) > 1)} {listed(names)}"
    )
