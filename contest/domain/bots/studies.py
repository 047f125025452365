"""Two questions about a published round: what was the best plan, and how would bots have done?

Both are ordinary runs, which start only when an organiser asks.
"""

from dataclasses import replace

from contest.domain import events
from contest.domain.bots import runs, training
from contest.domain.errors import WrongState
from contest.domain.rounds.locking import locked
from contest.models import Round, User
from contest.models.bots import BotRole, BotRun
from contest.models.jobs import ACTIVE
from engine.bots.settings import (
    METHODS,
    BotError,
    BotSettings,
    Method,
    check_training,
    obstacle_to_proof,
)

DEFAULT_TIME_LIMIT = 60


def seek_best_plan(round_: Round, settings: BotSettings, *, by: User) -> list[BotRun]:
    """Search the round's own field: exactly where the rules allow, and otherwise by breeding."""
    method: Method = "genetic" if obstacle_to_proof(round_.rules) else "exact"
    return _start(round_, BotRole.BEST_PLAN, [replace(settings, method=method)], [round_], by)


def backtest(round_: Round, settings: BotSettings, *, by: User) -> list[BotRun]:
    """Run every search that can, on nothing but the contest's earlier rounds."""
    earlier = training.earlier_rounds(round_)
    every = [replace(settings, method=method) for method in METHODS if method != "equilibrium"]
    counts = [training.source_of(each, round_.rules)["entries"] for each in earlier]
    able = [each for each in every if _can_run(round_, each, counts)]
    return _start(round_, BotRole.BACKTEST, able, earlier, by)


def under_way(round_: Round, role: BotRole) -> list[BotRun]:
    return list(round_.bot_runs.filter(role=role, job__state__in=ACTIVE).order_by("pk"))


def stopped(round_: Round, role: BotRole) -> list[BotRun]:
    """The latest run of each method, where it was cancelled or failed."""
    runs_ = round_.bot_runs.filter(role=role).defer("history").order_by("pk")
    latest = {run.settings.method: run for run in runs_}
    return [run for run in latest.values() if run.job and run.job.can_be_retried]


def _can_run(round_: Round, settings: BotSettings, entry_counts: list[int]) -> bool:
    try:
        check_training(round_.rules, settings, entry_counts)
    except BotError:
        return False
    return True


def _start(
    round_: Round, role: BotRole, searches: list[BotSettings], sources: list[Round], by: User
) -> list[BotRun]:
    """Start all the searches or none, or return those that are under way already."""
    with locked(round_):
        if not round_.is_published or round_.results is None:
            raise WrongState("Publish the results first.")
        if not round_.results.entry_count:
            raise WrongState("Nobody entered this round, so there is nothing to study.")
        if started := under_way(round_, role):
            return started
        for settings in searches:
            seen = sources if settings.needs_entries else []
            started.append(runs.prepare(round_, role, settings, seen))
            runs.start(started[-1], by)
        events.record(round_, f"bot.{role}_started", by=by)
    return started
