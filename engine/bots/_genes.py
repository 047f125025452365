"""Making, crossing and mutating genomes.

A genome is a plan that spends the whole army. Under plain rules more soldiers never hurt, so that
loses nothing. Under other rules with an ``at_most`` budget, one more column holds the reserve.
"""

import numpy as np
from numpy.random import Generator

from engine.bots._climb import Seeds, shift
from engine.plans import Plans
from engine.rules import Rules

_SHARE_SWAPPING = 0.3
_SHARE_SHIFTING = 0.5


def genome_width(rules: Rules) -> int:
    return rules.castle_count + (rules.budget == "at_most" and not rules.is_plain)


def draw_seeds(rng: Generator, count: int) -> Seeds:
    return rng.integers(2**64, size=count, dtype=np.uint64)


def random_genomes(rng: Generator, rules: Rules, count: int) -> Plans:
    """Random genomes, from even to concentrated, biased towards valuable castles."""
    worth = np.full(genome_width(rules), np.mean(rules.castles))
    worth[: rules.castle_count] = rules.castles
    evenness = rng.uniform(0.3, 3, (count, 1))
    emphasis = rng.gamma(evenness, size=(count, len(worth))) * worth ** rng.random((count, 1))
    return rng.multinomial(rules.army, emphasis / emphasis.sum(axis=1, keepdims=True))


def to_genomes(rng: Generator, rules: Rules, plans: Plans) -> Plans:
    """Entries as genomes."""
    if genome_width(rules) > rules.castle_count:
        return np.column_stack([plans, rules.army - plans.sum(axis=1)])
    return _repaired(rng, plans, rules.army)


def crossed(rng: Generator, mothers: Plans, fathers: Plans) -> Plans:
    """Children that take each castle from one parent or the other."""
    children = np.where(rng.random(mothers.shape) < 0.5, mothers, fathers)
    return _repaired(rng, children, int(mothers[0].sum()))


def mutated(rng: Generator, genomes: Plans) -> Plans:
    """Some swap two castles, which changes the castles that they contest; some move soldiers."""
    genomes = np.where(
        rng.random((len(genomes), 1)) < _SHARE_SHIFTING, shifted(rng, genomes), genomes
    )
    rows = np.flatnonzero(rng.random(len(genomes)) < _SHARE_SWAPPING)
    one, other = rng.integers(genomes.shape[1], size=(2, len(rows)))
    genomes[rows, one], genomes[rows, other] = genomes[rows, other], genomes[rows, one]
    return genomes


def shifted(rng: Generator, genomes: Plans) -> Plans:
    """Each genome with some soldiers moved from one place to another."""
    moved = genomes.copy()
    shift(moved, draw_seeds(rng, len(moved)))
    return moved


def _repaired(rng: Generator, genomes: Plans, army: int) -> Plans:
    """Make each total equal the army by changing few castles, so the rest keep their counts."""
    order = rng.permuted(np.broadcast_to(np.arange(genomes.shape[1]), genomes.shape), axis=1)
    running = np.minimum(np.take_along_axis(genomes, order, axis=1).cumsum(axis=1), army)
    running[:, -1] = army
    mended = np.empty(genomes.shape, np.int64)
    np.put_along_axis(mended, order, np.diff(running, axis=1, prepend=0), axis=1)
    return mended
