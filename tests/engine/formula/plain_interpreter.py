"""The formula language for one battle at a time, on lists and floats, and random formulas.

A tree is a number, a variable's name, or a tuple of an operation's name and its operands.
"""

import itertools
import math
from fractions import Fraction

from tests.engine.plain_blotto import verdicts

NEAR = 5e-7


def same(a, b):
    return abs(a - b) < NEAR


def power(a, b):
    b = round(b) if same(b, round(b)) else b
    if same(a, 0):
        return b == 0
    if a < 0 and b != round(b):
        return 0
    try:
        return math.pow(a, b)
    except OverflowError:
        return -math.inf if a < 0 and b % 2 else math.inf


def streaks(tests):
    return [len(list(itertools.takewhile(bool, tests[i::-1]))) for i in range(len(tests))]


def run_lengths(tests):
    runs = [list(run) for _, run in itertools.groupby(tests)]
    return [len(run) * test for run in runs for test in run]


# Keys give each operation's name, operands (n for number, t for test) and result.
ELEMENTWISE = {
    ("+", "nn", "n"): lambda a, b: a + b,
    ("-", "nn", "n"): lambda a, b: a - b,
    ("-", "n", "n"): lambda x: -x,
    ("*", "nn", "n"): lambda a, b: a * b,
    ("/", "nn", "n"): lambda a, b: 0 if same(b, 0) else a / b,
    ("%", "nn", "n"): lambda a, b: 0 if same(b, 0) or same(a % b, b) else a % b,
    ("^", "nn", "n"): power,
    ("<", "nn", "t"): lambda a, b: a < b and not same(a, b),
    ("<=", "nn", "t"): lambda a, b: a < b or same(a, b),
    (">", "nn", "t"): lambda a, b: a > b and not same(a, b),
    (">=", "nn", "t"): lambda a, b: a > b or same(a, b),
    ("==", "nn", "t"): same,
    ("!=", "nn", "t"): lambda a, b: not same(a, b),
    ("and", "tt", "t"): lambda a, b: a and b,
    ("or", "tt", "t"): lambda a, b: a or b,
    ("not", "t", "t"): lambda test: not test,
    ("where", "tnn", "n"): lambda test, a, b: a if test else b,
    ("where", "ttt", "t"): lambda test, a, b: a if test else b,
    ("min", "nn", "n"): min,
    ("max", "nn", "n"): max,
    ("abs", "n", "n"): abs,
    ("floor", "n", "n"): lambda x: math.floor(x + NEAR),
    ("ceil", "n", "n"): lambda x: math.ceil(x - NEAR),
    ("round", "n", "n"): lambda x: math.floor(x + 0.5 + NEAR),
    ("sqrt", "n", "n"): lambda x: 0 if x < NEAR else math.sqrt(x),
}
REDUCING = {
    ("sum", "n", "n"): lambda xs: list(itertools.accumulate(xs))[-1],
    ("product", "n", "n"): math.prod,
    ("count", "t", "n"): sum,
    ("any", "t", "t"): any,
    ("all", "t", "t"): all,
    ("min", "n", "n"): min,
    ("max", "n", "n"): max,
    ("min_where", "nt", "n"): lambda xs, tests: min(itertools.compress(xs, tests), default=0),
    ("max_where", "nt", "n"): lambda xs, tests: max(itertools.compress(xs, tests), default=0),
}
SCANNING = {
    **{("previous", kind, kind): lambda xs: [0, *xs[:-1]] for kind in "nt"},
    **{("next", kind, kind): lambda xs: [*xs[1:], 0] for kind in "nt"},
    **{("reverse", kind, kind): lambda xs: xs[::-1] for kind in "nt"},
    ("running_sum", "n", "n"): lambda xs: list(itertools.accumulate(xs)),
    ("running", "n", "n"): None,  # See ``evaluate``.
    ("first", "t", "t"): lambda ts: [t and not any(ts[:i]) for i, t in enumerate(ts)],
    ("last", "t", "t"): lambda ts: [t and not any(ts[i + 1 :]) for i, t in enumerate(ts)],
    ("streak", "t", "n"): streaks,
    ("run_length", "t", "n"): run_lengths,
    ("rank", "n", "n"): lambda xs: [1 + sum(y > x and not same(x, y) for y in xs) for x in xs],
}
OPERATIONS = ELEMENTWISE | REDUCING | SCANNING
LEAVES = {
    ("n", True): ["value", "number", "mine", "theirs", "lead", "share"],
    ("t", True): ["won", "lost", "tied"],
    ("n", False): ["castles", "soldiers", 0, 1, 2, 3, 0.1, 0.5, 127, 128, 32767, 2**31, 10**15],
}


def variables(mine, theirs, rules):
    signs, unit = verdicts(mine, theirs, rules), rules.steps_per_soldier
    tie = 0.5 if rules.castle_tie == "split" else 0
    return {
        "value": list(rules.castles),
        "number": list(range(1, len(mine) + 1)),
        "mine": [steps / unit for steps in mine],
        "theirs": [steps / unit for steps in theirs],
        "lead": [(a - b) / unit for a, b in zip(mine, theirs, strict=True)],
        "won": [sign > 0 for sign in signs],
        "lost": [sign < 0 for sign in signs],
        "tied": [sign == 0 for sign in signs],
        "share": [tie if sign == 0 else sign > 0 for sign in signs],
        "castles": len(mine),
        "soldiers": rules.soldiers,
    }


def held(x, limit=1e15):
    if isinstance(x, list):
        return [held(each) for each in x]
    return 0.0 if math.isnan(x) else float(max(-limit, min(limit, x)))


def evaluate(tree, names):
    if not isinstance(tree, tuple):
        return held(names.get(tree, tree))
    key, *operands = tree
    if key[0] == "running":
        results = [0]
        for castle in range(names["castles"]):
            step = evaluate(operands[0], {**names, "carried": [results[-1]] * names["castles"]})
            results.append(step[castle])
        return results[1:]
    values = [evaluate(operand, names) for operand in operands]
    if key in ELEMENTWISE and any(isinstance(value, list) for value in values):
        columns = [v if isinstance(v, list) else [v] * names["castles"] for v in values]
        return held(list(map(OPERATIONS[key], *columns)))
    return held(OPERATIONS[key](*values))


def points(tree, mine, theirs, rules):
    exact = evaluate(tree, variables(mine, theirs, rules))
    return Fraction(round(held(exact, 1e6) * 1e6), 10**6)


def random_tree(rng, kind, per_castle, depth, *, carrying=False):
    if carrying and kind == "n" and per_castle and rng.random() < 0.4:
        return "carried"
    if kind == "n" and rng.random() < 0.15:
        kind = "t"
    if depth <= 0 and (kind, per_castle) in LEAVES:
        return rng.choice(LEAVES[kind, per_castle])
    changing_shape = SCANNING if per_castle else REDUCING
    table = ELEMENTWISE if depth > 0 and rng.random() < 0.6 else changing_shape
    key = rng.choice([k for k in table if k[2] == kind])
    return random_use(rng, key, per_castle, depth, carrying=carrying)


def random_use(rng, key, per_castle, depth, *, carrying=False):
    carrying = key[0] == "running" or (carrying and key in ELEMENTWISE)
    depth += key[0] == "running"
    shapes = [key not in ELEMENTWISE or (per_castle and rng.random() < 0.5) for _ in key[1]]
    shapes[rng.randrange(len(shapes))] |= per_castle
    operands = zip(key[1], shapes, strict=True)
    return key, *(
        random_tree(rng, k, shape, depth - rng.randint(1, 2), carrying=carrying)
        for k, shape in operands
    )


def text(tree):
    if not isinstance(tree, tuple):
        return str(tree)
    (name, _, _), *operands = tree
    *left, right = map(text, operands)
    if name[0].isalpha() and name not in ("and", "or", "not"):
        return f"{name}({', '.join([*left, right])})"
    return f"({' '.join([*left, name, right])})"
