"""Games small enough to list every plan, solved exactly by double oracle under any rules."""

import math

import numpy as np
from scipy.linalg import get_lapack_funcs

from engine._fight import Integers
from engine._view import narrowest_integer
from engine.bots._genes import genome_width
from engine.equilibrium._mix import Mix
from engine.equilibrium._payoffs import Floats, gain_blocks, payoff_of
from engine.equilibrium._stage import Stage
from engine.plans import Plans
from engine.rules import Rules

MOST_PLANS = 25_000

_FIRST_PLANS = 200
_GROWTH = 0.3
_MOST_IN_PLAY = 5_000  # The matrix that is factorised then takes 200 MB.
_TOLERANCE = 1e-8
_FIRST_PRECISION, _FULL_PRECISION = 1e-3, 1e-13
_ROUGHNESS = 0.01
_MOST_NEWTON_STEPS = 60
_SINGLE_PRECISION_GAP, _SINGLE_PRECISION_STEPS = 1e-6, 12
_BLEND, _LEAST_BLEND = 10, 1e-9


def plan_count(rules: Rules) -> int:
    """Plans that matter. Under plain rules, one that keeps soldiers at home is never better."""
    return math.comb(rules.army + genome_width(rules) - 1, genome_width(rules) - 1)


def every_plan(rules: Rules) -> Plans:
    """The plans that ``plan_count`` counts."""
    plans, left = np.empty((1, 0), np.int64), np.array([rules.army])
    for _ in range(genome_width(rules) - 1):
        parents = np.repeat(np.arange(len(left)), left + 1)
        sent = np.arange(len(parents)) - np.searchsorted(parents, parents)
        plans, left = np.column_stack([plans[parents], sent]), left[parents] - sent
    return np.column_stack([plans, left])[:, : rules.castle_count]


def double_oracle(stage: Stage) -> Mix:
    """Solve the game among some plans, let in those that beat the answer, and go on."""
    rules, plans = stage.rules, every_plan(stage.rules)
    tolerance = _TOLERANCE * (rules.point_scale if payoff_of(rules) == "margin" else 1)
    playing = stage.rng.permutation(len(plans))[:_FIRST_PLANS]
    losses = _gains(plans[playing], plans, rules)  # Each plan's loss to each of those in play.
    best, least_gap = Mix(rules, plans[playing]), math.inf
    precision, start = _FIRST_PRECISION, np.full(len(playing), 1 / len(playing))
    while True:
        scale = max(1.0, float(np.abs(losses[:, playing]).max()))
        shares, gap = _solve_matrix(stage, losses[:, playing] / scale, start, precision)
        gains = -np.einsum("i,ij->j", shares, losses)
        has_improved = gains.max() < least_gap
        if has_improved:
            best, least_gap = Mix(rules, plans[playing], shares), gains.max()
        winners = np.setdiff1d(np.flatnonzero(gains > tolerance), playing)
        is_done = not len(winners) and precision == _FULL_PRECISION
        if is_done or stage.must_stop():
            return best
        # While other plans win by much, a rough answer will do.
        precision = max(_FULL_PRECISION, gains[winners].max(initial=0) / scale * _ROUGHNESS)
        if has_improved:  # Plans that leave at any other time could come and go for ever.
            used = np.count_nonzero(shares**2 * len(shares) > gap)
            staying = np.argsort(-gains[playing])[: _FIRST_PLANS + int((1 + _GROWTH) * used)]
            playing, losses, shares = playing[staying], losses[staying], shares[staying]
        room = min(_FIRST_PLANS + int(_GROWTH * len(playing)), _MOST_IN_PLAY - len(playing))
        if len(winners) and not room:
            return best
        joining = _spread(stage, gains, winners, room)
        playing = np.append(playing, joining)
        losses = np.vstack([losses, _gains(plans[joining], plans, rules)])
        # Start from this answer, blended with an even mix as far as it was beaten.
        blend = np.clip(_BLEND * gains.max() / scale, _LEAST_BLEND, 1)
        start = (1 - blend) * np.pad(shares, (0, len(joining))) + blend / len(playing)
        start /= start.sum()


def _spread(stage: Stage, gains: Floats, winners: Plans, count: int) -> Plans:
    """Some of the winners, mostly the best. The very best alone would all be alike."""
    luck = stage.rng.exponential(size=len(winners))
    return winners[np.argsort(luck / gains[winners] ** 2)[:count]]


def _gains(ours: Plans, theirs: Plans, rules: Rules) -> Integers:
    matrix = np.empty((len(ours), len(theirs)), np.int64)
    for rows, columns, gains in gain_blocks(ours, theirs, rules):
        matrix[rows, columns] = gains
    return matrix.astype(
        narrowest_integer(max(-int(matrix.min(initial=0)), int(matrix.max(initial=0))))
    )


def _solve_matrix(
    stage: Stage, gains: Floats, mix: Floats, precision: float
) -> tuple[Floats, float]:
    """A skew-symmetric game's unbeatable mix and its gap, by Mehrotra's interior-point method.

    It keeps ``slack = gap − gains @ mix`` above zero while the gap falls. The answer uses every
    plan that any equilibrium does, so it is harder for a new plan to beat than a vertex would be.
    """
    count, takings = len(gains), gains @ mix
    slack = 2 * max(takings.max(), precision) - takings
    for number in range(_MOST_NEWTON_STEPS):
        gap = mix @ slack
        if gap < precision or stage.must_stop():
            break
        # Single precision is twice as quick, and will do until the gap is small or stalls.
        is_rough = gap > _SINGLE_PRECISION_GAP and number < _SINGLE_PRECISION_STEPS
        system = gains.T.astype(np.float32 if is_rough else np.float64, order="F")
        np.fill_diagonal(system, slack / mix)
        factorise, substitute = get_lapack_funcs(("getrf", "getrs"), (system,))
        factors, pivots, singular = factorise(system, overwrite_a=True)
        if singular:
            break
        per_gap = substitute(factors, pivots, np.ones(count))[0].astype(np.float64)
        target = np.zeros(count)
        for _ in ("predict", "correct"):
            step = substitute(factors, pivots, target / mix - slack)[0].astype(np.float64)
            gap_step = step.sum() / per_gap.sum()
            step -= gap_step * per_gap
            slack_step = gap_step - gains @ step
            length = 1 / max(1.0, (-step / mix).max() / 0.99, (-slack_step / slack).max() / 0.99)
            target = (1 - length) ** 3 * gap / count - step * slack_step
        if not np.isfinite(step).all():
            break
        mix, slack = mix + length * step, slack + length * slack_step
    # Plans that no equilibrium uses are left with a trace.
    mix[(mix < slack) & (mix < 1e-11)] = 0
    return mix / mix.sum(), gap
