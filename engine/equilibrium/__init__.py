"""Mixes that no plan beats, and the best reply to any mix.

docs/developers/equilibrium.md describes them. Importing this package loads neither numba nor scipy;
``solve`` and ``best_reply`` do when they are called.
"""

from engine.equilibrium._mix import EquilibriumError, Mix
from engine.equilibrium._results import Equilibrium, Reply
from engine.equilibrium._solver import best_reply, solve
from engine.equilibrium._stored import stored_equilibrium

__all__ = [
    "Equilibrium",
    "EquilibriumError",
    "Mix",
    "Reply",
    "best_reply",
    "solve",
    "stored_equilibrium",
]
