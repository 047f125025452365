"""The genetic search against a field, and self-play, which share their genetic operators."""

import numpy as np

from engine.bots._fitness import Evaluator, Scores, effort_for, evaluator_for
from engine.bots._genes import crossed, mutated, random_genomes, to_genomes
from engine.bots._run import Run
from engine.plans import Plans
from engine.ranking import ranking_scores, readable_score
from engine.scoring import round_robin

_SHARE_OF_NEWCOMERS = 0.2
# Survivors differ by at least this share of the army at first, and by less as time goes on.
_WIDEST_NICHE = 0.25
_MOST_CONTENDERS = 2_000
_FINALISTS = 16
_HALL_OF_FAME_SEATS = 300
_INDUCTEES_PER_GENERATION = 5


def evolve(
    run: Run, field: Plans, *, battles: int | None = None, span: tuple[float, float] = (0, 1)
) -> Plans:
    """The last generation bred against a field, best first.

    Fitness is reported as if over ``battles`` battles, and progress runs across ``span``.
    """
    size, generations = _size_and_generations(run)
    evaluator = evaluator_for(run, field)
    genomes = _initial_population(run, evaluator, size)
    scores = evaluator.scores(genomes)
    for generation in range(generations):
        if generation:
            if run.must_stop():
                break
            children = _children(run, genomes, scores)
            # Local search continues on the best genomes, and at first runs on all of them.
            leaders = size if generation == 1 else size // 4
            children[:leaders] = genomes[:leaders]
            children, child_scores = evaluator.improved(children, evaluator.tries)
            genomes = np.concatenate([children, genomes])
            scores = np.concatenate([child_scores, scores])
            kept = _survivors(run, genomes, scores, size, 1 - 0.7 * generation / generations)
            genomes, scores = genomes[kept], scores[kept]
        _record(run, scores, len(evaluator.field), battles or len(field))
        run.report(span[0] + (span[1] - span[0]) * (generation + 1) / generations)
    if len(evaluator.field) < len(field):
        genomes = genomes[np.argsort(-scores, kind="stable")[:_FINALISTS]]
        scores = Evaluator(run, field).scores(genomes)
    return genomes[np.argsort(-scores, kind="stable")]


def self_play(run: Run) -> Plans:
    """The winner of the last round robin among a population and its hall of fame.

    A population alone cycles: it stops beating the plans that it has replaced. The hall of fame
    keeps the best of past generations among the opponents.
    """
    rules = run.rules
    size, generations = _size_and_generations(run)
    genomes = random_genomes(run.rng, rules, size)
    hall = genomes[:0]
    inducted = 0
    for generation in range(generations):
        arena = np.concatenate([genomes, hall])[:, : rules.castle_count]
        tally = round_robin(
            arena, rules, threads=run.control.threads, cancelled=run.control.cancelled
        )
        scores = ranking_scores(tally, rules)[:size]
        # The hall grows, so fitness is given as if over the population alone.
        _record(run, scores, len(arena) - 1, size - 1)
        run.report((generation + 1) / generations)
        if generation == generations - 1 or run.must_stop():
            break

        kept = _survivors(run, genomes, scores, size // 2, 1)
        for leader in genomes[kept[:_INDUCTEES_PER_GENERATION]]:
            inducted += 1
            # Reservoir sampling: every past leader has the same chance of being kept.
            if len(hall) < _HALL_OF_FAME_SEATS:
                hall = np.vstack([hall, leader])
            elif (seat := run.rng.integers(inducted)) < len(hall):
                hall[seat] = leader
        evaluator = evaluator_for(run, arena)
        children = _children(run, genomes, scores)[: size - len(kept)]
        genomes = np.concatenate([genomes[kept], evaluator.improved(children, evaluator.tries)[0]])
    best: Plans = genomes[scores.argmax()]
    return best


def _record(run: Run, scores: Scores, fought: int, battles: int) -> None:
    """Record a generation that ``fought`` so many battles each, as if they had been ``battles``."""
    scale = 1 if run.rules.ranking == "mean_points" else battles / fought
    best, mean = (readable_score(s, fought, run.rules) for s in (scores.max(), scores.mean()))
    run.record(best * scale, mean * scale)


def _size_and_generations(run: Run) -> tuple[int, int]:
    effort = effort_for(run)
    return (
        run.settings.population or effort.population,
        run.settings.generations or effort.generations,
    )


def _initial_population(run: Run, evaluator: Evaluator, size: int) -> Plans:
    """Half are random, and half are the best entries, so the champion is no worse than those."""
    entries = to_genomes(run.rng, run.rules, evaluator.field)
    leaders = entries[_survivors(run, entries, evaluator.scores(entries), size // 2, 1)]
    return np.concatenate([leaders, random_genomes(run.rng, run.rules, size - len(leaders))])


def _children(run: Run, genomes: Plans, scores: Scores) -> Plans:
    """Parents are chosen by tournaments of two. A few children are random instead."""
    one, other = run.rng.integers(len(genomes), size=(2, 2, len(genomes)))
    mothers, fathers = genomes[np.where(scores[one] >= scores[other], one, other)]
    children = mutated(run.rng, crossed(run.rng, mothers, fathers))
    newcomers = run.rng.random(len(children)) < _SHARE_OF_NEWCOMERS
    children[newcomers] = random_genomes(run.rng, run.rules, int(newcomers.sum()))
    return children


def _survivors(run: Run, genomes: Plans, scores: Scores, count: int, spread: float) -> Scores:
    """The rows of the fittest, best first, skipping any that is close to a fitter one.

    This keeps the population diverse, so that it does not converge too early.
    """
    radius = 2 * _WIDEST_NICHE * spread * run.rules.army
    order = np.argsort(-scores, kind="stable")
    kept: list[int] = []
    waiting = order[:_MOST_CONTENDERS]
    while len(waiting) and len(kept) < count:
        kept.append(waiting[0])
        waiting = waiting[np.abs(genomes[waiting] - genomes[waiting[0]]).sum(axis=1) > radius]
    return np.concatenate([kept, order[~np.isin(order, kept)]])[:count]
