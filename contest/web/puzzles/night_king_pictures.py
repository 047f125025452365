"""The Night King's answers as charts. The living are blue and the dead are red."""

from collections.abc import Sequence
from itertools import pairwise

from contest.domain.puzzles.answers import Data
from contest.web.charts import Axis, Chart, Patch, Series
from contest.web.charts.chart import Point, Tone
from contest.web.debrief.drawing import percent

_BATTLE_TONES: tuple[Tone, ...] = ("blue", "red", "green", "gold", "ink")
_DEEPEST_SHADE = 0.8
_WIDEST_FIRST_STEP = 3


def sample_charts(battles: Sequence[Data]) -> list[Chart]:
    """One for each army, as the living may outnumber the dead by thousands to one."""

    def chart(army: str, summary: str) -> Chart:
        series = []
        for number, (battle, tone) in enumerate(zip(battles, _BATTLE_TONES, strict=True), 1):
            points = list(zip(battle["duels"], battle[army], strict=True))
            label = f"Battle {number}: {'living' if battle['living_won'] else 'dead'} win"
            series += [Series(label, points, tone=tone), Series("", points[-1:], "dots", tone)]
        return Chart(
            f"The {army}",
            summary,
            Axis("Duels fought", low=0, whole=True),
            Axis("Soldiers standing", low=0, whole=True),
            series,
        )

    won = sum(battle["living_won"] for battle in battles)
    most_dead = max(max(battle["dead"]) for battle in battles)
    return [
        chart("living", f"They won {won} of these {len(battles)} battles."),
        chart("dead", f"The largest host drawn here is {most_dead:,} strong."),
    ]


def heat_map(odds: Data) -> Chart:
    grid = odds["grid"]
    columns, rows, table = _cells(grid["dead"]), _cells(grid["living"]), grid["odds"]
    if len(rows) > 1 and grid["living"][1] > _WIDEST_FIRST_STEP:
        # The lowest odds are for one soldier, and say nothing of a row that spans thousands.
        rows, table = [(rows[0][0], rows[1][1]), *rows[2:]], table[1:]
    patches = [
        Patch(column, row, "blue" if chance > 0.5 else "red", _DEEPEST_SHADE * abs(2 * chance - 1))
        for row, chances in zip(rows, table, strict=True)
        for column, chance in zip(columns, chances, strict=True)
    ]
    line = _against_dead(grid["even_line"], "living")
    series = [Series("An even chance", line, tone="ink")] if line else []
    series.append(Series("This battle", [(odds["dead"], odds["living"])], "dots", "gold"))
    corner = (
        f"the chance that {grid['living'][-1]:,} living beat {grid['dead'][-1]:,} dead is "
        f"{percent(table[-1][-1])}"
    )
    return Chart(
        "Who is favoured",
        f"Blue is the living and red the dead; stronger is surer. At the top right, {corner}.",
        Axis("The dead", low=0, high=columns[-1][1], whole=True),
        Axis("The living", low=0, high=rows[-1][1], whole=True),
        series,
        patches,
        height=380,
    )


def _cells(sizes: Sequence[int]) -> list[tuple[float, float]]:
    middles = [(low + high) / 2 for low, high in pairwise(sizes)]
    return list(pairwise([sizes[0] - 0.5, *middles, sizes[-1] + 0.5]))


def guess_charts(evens: Sequence[Data]) -> list[Chart]:
    """The break-even beside both guesses, then the error of each. None if no army breaks even."""
    known = [even for even in evens if even["living"] is not None]
    if not known:
        return []
    last = known[-1]
    across = Axis("The dead", low=0, whole=True)

    def error(key: str, name: str, tone: Tone, places: int) -> Chart:
        worst = max(known, key=lambda even: abs(even[key]))
        size = f"{abs(worst[key]):,.{places}f} too {'many' if worst[key] > 0 else 'few'}"
        return Chart(
            f"The error of {name}",
            f"At worst it is {size}, against {worst['dead']:,} dead.",
            across,
            Axis("Guess less truth"),
            [Series("Error", _against_dead(known, key), tone=tone)],
            height=170,
        )

    comparison = Chart(
        "The break-even and two guesses",
        f"Against {last['dead']:,} dead it takes {last['living']:,} living. The square says "
        f"{last['square']:,}, and Swenson’s quadratic {last['swenson']:,.1f}.",
        across,
        Axis("The living", low=0, whole=True),
        [
            Series("True break-even", _against_dead(known, "living"), "dots", "blue"),
            Series("n²", _against_dead(known, "square"), "dashed", "red"),
            Series("Swenson’s quadratic", _against_dead(known, "swenson"), tone="green"),
        ],
    )
    return [
        comparison,
        error("square_error", "n²", "red", 0),
        error("swenson_error", "Swenson’s quadratic", "green", 2),
    ]


def _against_dead(evens: Sequence[Data], key: str) -> list[Point]:
    return [(even["dead"], even[key]) for even in evens if even[key] is not None]
