"""Rough costs, for choosing a scorer and for cutting work into jobs and shards."""

from engine.rules import Rules, parsed_formula


def battle_steps(rules: Rules) -> int:
    """About how many operations it takes to give one side its points in a battle."""
    per_castle = 2 + 3 * (rules.streak_takes_rest is not None) + 2 * (rules.race_to is not None)
    formula = parsed_formula(rules)
    return per_castle * rules.castle_count + (formula[0].cost if formula else 0)
