"""A block of battles as one side sees it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class View:
    """Troops in steps, and verdicts, by castle. A castle never fought over has no verdict."""

    mine: NDArray[np.signedinteger[Any]]
    theirs: NDArray[np.signedinteger[Any]]
    won: NDArray[np.bool]
    lost: NDArray[np.bool]
    tied: NDArray[np.bool]

    def opposite(self) -> "View":
        return View(self.theirs, self.mine, self.lost, self.won, self.tied)


def narrowest_integer(bound: float) -> type[np.signedinteger[Any]]:
    """The smallest type that holds every whole number from ``-bound`` to ``bound``."""
    if bound < 2**7:
        return np.int8
    if bound < 2**15:
        return np.int16
    return np.int32 if bound < 2**31 else np.int64
