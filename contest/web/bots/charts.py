from contest.domain.bots.showcase import BestPlan
from contest.models.bots import BotRun
from contest.web.charts import Axis, Chart, Series

_MOST_POINTS = 300
_OPPONENTS = {"self-play": "its own population", "forecast": "the field that it predicts"}


def fitness_chart(run: BotRun) -> Chart | None:
    if not run.history:
        return None
    count = len(run.history)
    shown = sorted({*range(0, count, count // _MOST_POINTS + 1), count - 1})
    measure = run.rules.ranking.replace("_", " ")
    y = Axis(measure.capitalize())
    best, mean = map(y.spell, run.history[-1])
    opponents = _OPPONENTS.get(run.settings.method, "the training entries")
    return Chart(
        "Fitness by generation",
        f"In generation {count:,} the best plan had {best} {measure} against {opponents}, "
        f"and the mean was {mean}.",
        Axis("Generation", low=1, high=count, whole=True),
        y,
        [
            Series("Best", [(n + 1, run.history[n][0]) for n in shown]),
            Series("Mean", [(n + 1, run.history[n][1]) for n in shown], "dashed", "blue"),
        ],
    )


def comparison_chart(best: BestPlan) -> Chart | None:
    if not (best.found and best.submitted):
        return None
    found, submitted = best.found.run.allocation or [], best.submitted.entry.allocation
    moved = sum(max(ours - theirs, 0) for ours, theirs in zip(found, submitted, strict=True))
    y = Axis("Soldiers")
    return Chart(
        "Castle by castle",
        f"The bot places {y.spell(moved)} of its soldiers differently from the winner.",
        Axis("Castle", categories=[str(number + 1) for number in range(len(found))]),
        y,
        [
            Series("The bot’s plan", list(enumerate(found)), "bars"),
            Series("The best submitted plan", list(enumerate(submitted)), "bars", "blue"),
        ],
        height=160,
    )
