"""Choosing the method for a game, and measuring what it finds."""

from engine.bots._exact import compile_kernel
from engine.bots._genes import mutated, random_genomes
from engine.bots.settings import BotSettings
from engine.control import Control
from engine.equilibrium import _flow, _replies, _small
from engine.equilibrium._climbers import climber_for
from engine.equilibrium._mix import Mix
from engine.equilibrium._payoffs import payoff_of, to_score
from engine.equilibrium._play import optimistic_play
from engine.equilibrium._results import Equilibrium, Reply
from engine.equilibrium._stage import Schedule, Stage
from engine.rules import Rules

_ROUNDING = 1e-10


def find_equilibrium(rules: Rules, settings: BotSettings, control: Control) -> Equilibrium:
    if _is_flow(rules) and not _is_small(rules):
        tiny = Rules(castles=(1, 1), soldiers=1)
        _flow.balance_flow(_warm_up_stage(tiny, control))
    elif not _is_small(rules):
        _warm_up_searches(rules, control)
    schedule = Schedule(rules, settings, control)
    if _is_small(rules):
        mix = _small.double_oracle(schedule.stage(0.85))
    elif _is_flow(rules):
        flow = _flow.balance_flow(schedule.stage(0.7))
        mix = _flow.split_into_plans(schedule.stage(0.8), flow)
    else:
        mix = optimistic_play(schedule.stage(0.5), climber_for(rules))
    reply = _measure(schedule, mix)
    control.report(1.0)
    return Equilibrium(mix=mix, best_reply=reply, seed=settings.seed, timed_out=reply.timed_out)


def find_reply(mix: Mix, settings: BotSettings, control: Control) -> Reply:
    if not _is_small(mix.rules) and not (mix.rules.is_plain and mix.payoff == "margin"):
        _warm_up_searches(mix.rules, control)
    reply = _measure(Schedule(mix.rules, settings, control), mix)
    control.report(1.0)
    return reply


def _measure(schedule: Schedule, mix: Mix) -> Reply:
    rules = mix.rules
    by_margin = payoff_of(rules) == "margin"
    bound: float | None = None
    if rules.is_plain and by_margin:
        plan, bound = _replies.search_exactly(schedule.stage(1), mix, mix.plans[0])
    elif _is_small(rules):
        plan, bound = _replies.try_every_plan(schedule.stage(1), mix)
    elif rules.is_plain:
        plan = _replies.anneal(schedule.stage(0.4), climber_for(rules), mix)
        plan, bound = _replies.search_exactly(schedule.stage(1), mix, plan)
    else:
        plan = _replies.anneal(schedule.stage(1), climber_for(rules), mix)

    score = mix.score(plan)
    most = _most_score(rules)
    upper_bound = most if bound is None else min(most, to_score(bound, rules))
    if upper_bound - score <= _ROUNDING * (sum(rules.castles) if by_margin else 1):
        upper_bound = score
    return Reply(
        plan=tuple(plan.tolist()),
        score=score,
        upper_bound=upper_bound,
        timed_out=schedule.timed_out,
    )


def _most_score(rules: Rules) -> float:
    """The most that one battle can give."""
    if payoff_of(rules) == "match_points":
        return 1.0
    return float(rules.most_points * (1 if rules.formula is None else 2))


def _is_small(rules: Rules) -> bool:
    return _small.plan_count(rules) <= _small.MOST_PLANS


def _is_flow(rules: Rules) -> bool:
    by_margin = payoff_of(rules) == "margin"
    return rules.is_plain and by_margin and _flow.edge_count(rules) <= _flow.MOST_EDGES


def _warm_up_stage(rules: Rules, control: Control) -> Stage:
    """A moment in which to compile kernels, before the clock starts."""
    quiet = Control(1, None, control.cancelled)
    return Schedule(rules, BotSettings(time_limit=0.01), quiet).stage(1)


def _warm_up_searches(rules: Rules, control: Control) -> None:
    stage, climber = _warm_up_stage(rules, control), climber_for(rules)
    genomes = mutated(stage.rng, random_genomes(stage.rng, rules, 2))
    climber.climb(stage, genomes, climber.columns(genomes), 1)
    climber.field_scores(climber.columns(genomes), genomes)
    stage.report(0.0)
    if rules.is_plain and payoff_of(rules) == "match_points":
        compile_kernel()
