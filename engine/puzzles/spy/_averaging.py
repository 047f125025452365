"""Find certificates. Floating point only suggests them; the verifier says what each proves."""

from collections.abc import Iterable
from fractions import Fraction
from math import lcm

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp

from engine.puzzles.spy._diagram import TAKE, TIE
from engine.puzzles.spy._relaxation import LARGEST_SCALE, Box, relax, whole_weights
from engine.puzzles.spy._search import Attacks, Clock, Search
from engine.puzzles.spy.certificate import Certificate, Line, verify
from engine.rules import Rules

_MOST_DRAWN = 200


def best_certificate(search: Search, clock: Clock) -> Certificate:
    """Solve the linear relaxation. Its dual gives the attacks' weights."""
    relaxed = relax(search, _every_defence(search.rules), search.attacks, clock)
    if not relaxed or not relaxed.weights.any():
        return _lines(search.attacks, [1] * len(search.attacks))
    search.attacks = relaxed.attacks
    search.offer(relaxed.defence)

    fractions = [Fraction(weight).limit_denominator(10**6) for weight in relaxed.weights]
    common = lcm(*(fraction.denominator for fraction in fractions))
    roundings = [whole_weights(relaxed.weights)]
    if common < sum(roundings[0]):
        roundings.insert(0, [int(fraction * common) for fraction in fractions])
    candidates = [_lines(search.attacks, repeats) for repeats in roundings]
    return min(candidates, key=lambda lines: verify(lines, search.rules).enough)


def shorten(certificate: Certificate, search: Search, clock: Clock) -> Certificate:
    """Look for a proof of the same bound that is short enough to draw.

    Where the average is the bound itself, with nothing rounded away, the shorter one keeps that.
    """
    rules = search.rules
    proof = verify(certificate, rules)
    if rules.army > LARGEST_SCALE or not clock.running():
        return certificate
    fixed, slopes = _every_defence(rules).costs(search.attacks)
    totals = np.rint(slopes.T * rules.army + fixed)
    if proof.total_cost % proof.attacks:
        fits = LinearConstraint(totals - (proof.enough + 1), ub=-1)
    else:
        fits = LinearConstraint(totals - proof.enough, ub=0)
    ones = np.ones(len(fixed))
    result = milp(
        ones,
        integrality=ones,
        bounds=Bounds(0, _MOST_DRAWN),
        constraints=[fits, LinearConstraint(ones, 1, min(_MOST_DRAWN, proof.attacks))],
        options=clock.solver_options(),
    )
    if result.x is None:
        return certificate
    shorter = _lines(search.attacks, map(round, result.x))
    return shorter if verify(shorter, rules).enough <= proof.enough else certificate


def _every_defence(rules: Rules) -> Box:
    nobody = np.zeros(rules.castle_count, dtype=np.int64)
    return Box(nobody, nobody + rules.army, rules)


def _lines(attacks: Attacks, repeats: Iterable[int]) -> Certificate:
    return tuple(
        Line(
            taken=tuple(np.flatnonzero(attack == TAKE).tolist()),
            tied=tuple(np.flatnonzero(attack == TIE).tolist()),
            repeats=times,
        )
        for attack, times in zip(attacks, repeats, strict=True)
        if times > 0
    )
