"""How a bot would have done in a round that it had not seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.bots.champion import Champion, OnGeneration
from engine.bots.search import find_champion
from engine.bots.settings import BotError, BotSettings
from engine.control import CancelCheck, Control, Progress, thread_count
from engine.plans import Plans, checked_plans
from engine.rules import Rules
from engine.standings import score_field

__all__ = ["Backtest", "backtest"]

_SHARE_TRAINING = 0.9


@dataclass(frozen=True, kw_only=True)
class Backtest:
    """The champion's place among ``entries``, itself included, and its record in that round."""

    champion: Champion
    place: int
    entries: int
    wins: int
    ties: int
    losses: int
    mean_points: float


def backtest(
    rules: Rules,
    earlier: Sequence[Plans],
    field: Plans,
    settings: BotSettings,
    *,
    threads: int | None = None,
    progress: Progress | None = None,
    cancelled: CancelCheck | None = None,
    on_generation: OnGeneration | None = None,
) -> Backtest:
    """Train a bot on ``earlier`` alone, oldest first, then replay ``field``'s round with it."""
    try:
        field = checked_plans(field, rules, "field")
    except ValueError as error:
        raise BotError(str(error)) from error
    if not len(field):
        raise BotError("A backtest needs a round with at least one entry")
    control = Control(thread_count(threads), progress, cancelled)
    champion = find_champion(
        rules,
        earlier,
        settings,
        threads=threads,
        progress=control.part(0, _SHARE_TRAINING).report,
        on_generation=on_generation,
    )
    joined = np.vstack([field, champion.plan])
    standings = score_field(
        joined, rules, threads=threads, progress=control.part(_SHARE_TRAINING, 1).report
    )
    tally = standings.tally
    return Backtest(
        champion=champion,
        place=int(standings.ranks[-1]),
        entries=len(joined),
        wins=int(tally.wins[-1]),
        ties=int(tally.ties[-1]),
        losses=int(tally.losses[-1]),
        mean_points=float(tally.mean_points[-1]),
    )
