"""The game in plain Python, sharing no code with the engine, and strategies for its inputs."""

import itertools
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

from engine.rules import Rules

MEASURES = ("match_points", "wins", "mean_points")
result_points = st.sampled_from(
    [(1, 0.5, 0), (3, 1, 0), (1, 0, 0), (1, 1, 0), (3, 2.5, 1), (100, 0.07, -100), (1, 0, -1)]
)


def verdicts(mine, theirs, rules):
    """1, 0 or -1 for each castle, before any race is ended."""
    margins = rules.capture_margin
    if not isinstance(margins, tuple):
        margins = [margins or 0] * len(mine)
    found, streak = [], rules.streak_takes_rest
    for a, b, margin in zip(mine, theirs, margins, strict=True):
        if streak and abs(sum(found[-streak:])) == streak:
            found.append(found[-1])
        elif abs(a - b) < round(margin * rules.steps_per_soldier):
            found.append(0)
        else:
            found.append((a > b) - (a < b))
    return found


def battle(mine, theirs, rules):
    """Both sides' points, under rules without a formula."""
    tie = 1 if rules.castle_tie == "split" else 0
    my_halves = their_halves = 0
    for value, verdict in zip(rules.castles, verdicts(mine, theirs, rules), strict=True):
        my_halves += value * {1: 2, 0: tie, -1: 0}[verdict]
        their_halves += value * {1: 0, 0: tie, -1: 2}[verdict]
        if rules.race_to and max(my_halves, their_halves) >= 2 * rules.race_to:
            break
    return Fraction(my_halves, 2), Fraction(their_halves, 2)


def record(plan, opponents, rules, battle=battle):
    results = [battle(plan, opponent, rules) for opponent in opponents]
    return (
        sum(a > b for a, b in results),
        sum(a == b for a, b in results),
        sum(a < b for a, b in results),
        sum(a for a, _ in results),
    )


def round_robin(plans, rules, battle=battle):
    plans = plans.tolist()
    return [record(plan, plans[:i] + plans[i + 1 :], rules, battle) for i, plan in enumerate(plans)]


def match_points(record, rules):
    return sum(
        n * Fraction(str(each)) for n, each in zip(record, rules.result_points, strict=False)
    )


def ranks(plans, rules):
    records, plans = round_robin(plans, rules), plans.tolist()
    keys = [[] for _ in plans]

    def score(name, row):
        if name == "head_to_head":
            level = [plans[i] for i, key in enumerate(keys) if i != row and key == keys[row]]
            return match_points(record(plans[row], level, rules), rules)
        own = records[row]
        return {"match_points": match_points(own, rules), "wins": own[0], "mean_points": own[3]}[
            name
        ]

    for name in (rules.ranking, *rules.tie_breaks):
        keys = [[*key, score(name, row)] for row, key in enumerate(keys)]
    return [1 + sum(other > own for other in keys) for own in keys]


def records_of(tally):
    points = [Fraction(total, tally.point_scale) for total in tally.points.tolist()]
    return list(zip(tally.wins, tally.ties, tally.losses, points, strict=True))


@st.composite
def any_rules(draw, *, plain=False, most_castles=100, largest_value=10**9):
    count = min(most_castles, draw(st.sampled_from([2, 3, 4, 5, 7, 10, 13, 100])))
    largest = min(largest_value, draw(st.sampled_from([1, 10, 300, 10**5, 10**9])))
    castles = draw(st.lists(st.integers(1, largest), min_size=count, max_size=count))
    soldiers = draw(st.sampled_from([1, 4, 10, 100, 127, 128, 1024, 1025, 40_000, 10**9]))
    step = draw(st.sampled_from([1, 1, 0.1, 0.01]))
    margin = st.sampled_from([0, step, 1, soldiers // 10, soldiers])
    keys = {
        "budget": st.sampled_from(["exact", "at_most"]),
        "castle_tie": st.sampled_from(["split", "nobody"]),
        "ranking": st.sampled_from(MEASURES),
        "tie_breaks": st.lists(st.sampled_from(["head_to_head", *MEASURES]), unique=True),
        "result_points": result_points,
        "capture_margin": st.none() | margin | st.lists(margin, min_size=count, max_size=count),
    }
    if not plain:
        keys["streak_takes_rest"] = st.none() | st.integers(1, min(count, 4))
        keys["race_to"] = st.none() | st.integers(1, 2 * sum(castles)).map(lambda n: n / 2)
    return Rules(castles=castles, soldiers=soldiers, step=step, **draw(st.fixed_dictionaries(keys)))


def awkward_field(rules, count, rng):
    """Plans cut from a few shared marks, so that ties, near ties, extremes and copies abound."""
    marks = [0, rules.army, *(rng.randint(0, rules.army) for _ in range(rng.choice([2, 30])))]
    plans = []
    for _ in range(count):
        if plans and rng.random() < 0.2:
            plans.append(rng.choice(plans))
            continue
        cuts = sorted(
            min(rules.army, rng.choice(marks) + rng.choice([0, 0, 1])) for _ in rules.castles
        )
        if rules.budget == "exact":
            cuts[-1] = rules.army
        plans.append([b - a for a, b in itertools.pairwise([0, *cuts])])
    return np.array(plans, np.int64).reshape(count, rules.castle_count)


randoms = st.randoms(use_true_random=True)
