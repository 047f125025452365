"""How bots' runs compare with a round's results."""

from dataclasses import dataclass

from django.db.models import QuerySet

from contest.domain.bots import placing, runs
from contest.domain.bots.placing import Placing
from contest.models import AuditEvent, ResultSet, Standing
from contest.models.bots import FINISHED, ON_SHOW, BotRole, BotRun
from engine.bots.settings import METHODS


@dataclass(frozen=True)
class Placed:
    """``field_changed``: the run trained on this round, whose entries have changed since."""

    run: BotRun
    placing: Placing
    field_changed: bool


@dataclass(frozen=True)
class BestPlan:
    """``found`` is None until a search of the current field has ended."""

    found: Placed | None
    submitted: Standing | None


def placed(run: BotRun) -> Placed | None:
    """For a finished run that took no part in a scored round, where it would have come."""
    results = run.round.results if run.round else None
    if results and run.plan and run.role in ON_SHOW and run.rules == results.rules:
        return _placed(run, results)
    return None


def start_placing(event: AuditEvent) -> None:
    """Queue the large eliminations that the bots' places need."""
    for run in event.results.round.bot_runs.filter(FINISHED).defer("history"):
        placed(run)


def challengers(results: ResultSet) -> list[Placed]:
    """Best first."""
    latest = _comparable(results, BotRole.CHALLENGER)[: runs.MAX_IN_ROLE]
    every = [_placed(run, results) for run in reversed(latest)]
    return sorted(every, key=lambda each: each.placing.place or each.placing.opening_place or 0)


def competitors(results: ResultSet) -> QuerySet[Standing]:
    entered = results.round.bot_runs.exclude(entry=None).values("entry")
    standings = results.standings.filter(entry__in=entered)
    return standings.select_related("entry__bot_run").defer("entry__bot_run__history")


def backtests(results: ResultSet) -> list[Placed]:
    """The latest of each method, never the luckiest."""
    latest = {run.settings.method: run for run in reversed(_comparable(results, BotRole.BACKTEST))}
    return [_placed(latest[method], results) for method in METHODS if method in latest]


def best_plan(results: ResultSet) -> BestPlan:
    """A search of another field proves nothing about this one, so a correction sets it aside."""
    searches = [r for r in _comparable(results, BotRole.BEST_PLAN) if r.digest == results.digest]
    best = max(searches, key=_sort_key, default=None)
    submitted = results.standings.select_related("entry__round__contest").first()
    return BestPlan(_placed(best, results) if best else None, submitted)


def _sort_key(run: BotRun) -> tuple[float, float]:
    assert run.record is not None
    return run.record["score"], -(run.record["upper_bound"] or 0)


def _comparable(results: ResultSet, role: BotRole) -> list[BotRun]:
    """Newest first. The rules of an empty round can change after a bot has been bred for it."""
    finished = results.round.bot_runs.filter(FINISHED, role=role).defer("history")
    return [run for run in finished if run.rules == results.rules]


def _placed(run: BotRun, results: ResultSet) -> Placed:
    assert run.plan is not None
    return Placed(run, placing.place_bot(run.plan, results), run.digest not in ("", results.digest))
