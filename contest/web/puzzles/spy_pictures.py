"""The spy's answers, laid out for drawing."""

from dataclasses import dataclass
from itertools import accumulate

from contest.domain.puzzles.answers import Data
from contest.domain.puzzles.spy import split_list
from contest.web.charts import Axis, Chart, Series
from engine.amounts import write_amount
from engine.puzzles.spy.attack import in_soldiers
from engine.rules import Rules

_MOST_COLUMNS = 200
_VERBS = {"won": "takes", "tied": "ties", "lost": "concedes"}


@dataclass(frozen=True)
class Tower:
    """One castle. The heights are percentages."""

    label: str
    value: int
    held: float = 0
    sent: float = 0
    verb: str = ""
    held_height: str = "0"
    sent_height: str = "0"


def towers(attack: Data | None, rules: Rules) -> list[Tower]:
    labels = map(rules.castle_label, range(rules.castle_count))
    if attack is None:
        return list(map(Tower, labels, rules.castles))
    # Ordinary defences share a scale, so a tower does not jump when its neighbour changes.
    usual = min(rules.soldiers, 2.2 * rules.soldiers / rules.castle_count)
    top = max(*attack["defence"], *attack["attack"], usual)
    columns = labels, rules.castles, attack["defence"], attack["attack"], attack["outcomes"]
    return [
        Tower(label, value, held, sent, _VERBS[outcome], _height(held, top), _height(sent, top))
        for label, value, held, sent, outcome in zip(*columns, strict=True)
    ]


def _height(amount: float, top: float) -> str:
    return f"{100 * amount / top:.1f}"


def board(typed: str, attack: Data | None, rules: Rules) -> list[tuple[Tower, str]]:
    """Each tower with what its box holds."""
    cells = split_list(typed) + [""] * rules.castle_count
    return list(zip(towers(attack, rules), map(str.strip, cells), strict=False))


def curve(best: Data, rules: Rules) -> Chart:
    points = best["curve"]
    forced = [(point["soldiers"], point["soldiers_needed"]) for point in points]
    army, needed = forced[-1]
    summary = f"Against {army:,} defenders the spy needs {write_amount(needed)}"
    if all(point["exact"] for point in points):
        series = [Series("The spy’s number", forced, tone="blue")]
        summary += "."
    else:
        bounds = [(point["soldiers"], point["upper_bound"]) for point in points]
        series = [Series("At least", forced, tone="blue"), Series("At most", bounds, "dashed")]
        summary += " or more. Where time ran out, the number lies between two lines."
    series += [
        Series("Half the army", [(size, size / 2) for size, _ in forced], "dashed", "grey"),
        Series("This game", [(rules.soldiers, best["soldiers_needed"])], "dots", "gold"),
    ]
    return Chart(
        "The spy’s number against army size",
        summary,
        Axis("Defender’s soldiers", low=0, whole=True),
        Axis("Soldiers the spy needs", low=0),
        series,
    )


def proof(certificate: Data | None, rules: Rules) -> Data | None:
    """A row for each castle and a column for each attack, with its repeats if they are few."""
    if certificate is None:
        return None
    lines, attacks = certificate["lines"], certificate["attacks"]
    repeats_drawn = attacks <= _MOST_COLUMNS
    edges = [0, *accumulate(line["repeats"] if repeats_drawn else 1 for line in lines)]

    def cells(stance: str, castle: int) -> str:
        return "".join(
            f"M{column}.08 0h.84v1h-.84z"
            for line, left, right in zip(lines, edges, edges[1:], strict=False)
            if castle in line[stance]
            for column in range(left, right)
        )

    taken, tied = certificate["times_taken"], certificate["times_tied"]
    points = {sum(rules.castles[castle] for castle in line["taken"]) for line in lines}
    return certificate | {
        "columns": edges[-1],
        "repeats_drawn": repeats_drawn,
        "rows": [
            {
                "taken": cells("taken", castle),
                "tied": cells("tied", castle),
                "times_taken": taken[castle],
                "times_tied": tied[castle],
            }
            for castle in range(rules.castle_count)
        ],
        "has_ties": any(tied),
        "points_each": points.pop() if len(points) == 1 and not any(tied) else None,
        "times_each": taken[0] if len(set(taken)) == 1 and not any(tied) else None,
        "cost_of_all": in_soldiers(rules.army + sum(rules.leads_needed), rules),
        "average": certificate["total_cost"] / attacks,
    }


def growth(greedy: Data, placed: int, rules: Rules) -> Data:
    """One moment of the greedy defence."""
    step, last = greedy["steps"][placed], greedy["steps"][-1]
    top = max(last["defence"])
    columns = enumerate(zip(rules.castles, step["defence"], step["appearances"], strict=True))
    cheapest = set(step["cheapest_sets"])
    return {
        "step": step,
        "last": last,
        "towers": [
            (Tower(rules.castle_label(c), value, held, held_height=_height(held, top)), sets)
            for c, (value, held, sets) in columns
        ],
        "sets": [
            winning | {"is_cheapest": place in cheapest}
            for place, winning in enumerate(greedy["sets"])
        ],
    }
