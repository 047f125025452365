"""The two entry points. Each checks its settings, and only then loads numba and scipy."""

from engine.bots.settings import BotError, BotSettings
from engine.control import CancelCheck, Control, Progress, thread_count
from engine.equilibrium._mix import EquilibriumError, Mix
from engine.equilibrium._results import Equilibrium, Reply
from engine.rules import Rules


def solve(
    rules: Rules,
    *,
    seed: int = 0,
    time_limit: float = 60,
    threads: int | None = None,
    progress: Progress | None = None,
    cancelled: CancelCheck | None = None,
) -> Equilibrium:
    """A mix as near to unbeatable as the time allows, measured by a fresh search.

    Raises ``EquilibriumError`` or ``Cancelled``.
    """
    settings = _settings(seed, time_limit)
    control = Control(thread_count(threads), progress, cancelled)
    control.report(0.0)
    from engine.equilibrium._methods import find_equilibrium

    return find_equilibrium(rules, settings, control)


def best_reply(
    mix: Mix,
    *,
    seed: int = 0,
    time_limit: float = 20,
    threads: int | None = None,
    progress: Progress | None = None,
    cancelled: CancelCheck | None = None,
) -> Reply:
    """The plan found to take most from a mix, and a score that no plan passes.

    Raises ``EquilibriumError`` or ``Cancelled``.
    """
    settings = _settings(seed, time_limit)
    control = Control(thread_count(threads), progress, cancelled)
    control.report(0.0)
    from engine.equilibrium._methods import find_reply

    return find_reply(mix, settings, control)


def _settings(seed: int, time_limit: float) -> BotSettings:
    try:
        return BotSettings(seed=seed, time_limit=time_limit)
    except BotError as error:
        raise EquilibriumError(str(error), error.key) from None
