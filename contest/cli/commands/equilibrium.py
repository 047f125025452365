"""`blotto equilibrium`: a mix of plans that no plan beats, with no database."""

import math

import click
import numpy as np

from contest.cli.options import format_option, rules_options
from contest.cli.terminal import print_csv, print_json, progress_bar, warn
from engine.amounts import counted
from engine.equilibrium import Equilibrium, EquilibriumError, Mix, solve
from engine.plans import to_allocation
from engine.rules import Rules

_PLANS_SHOWN = 10


@click.command("equilibrium", context_settings={"show_default": True})
@click.option("--seed", default=0, help="The same seed and time limit give the same mix.")
@click.option(
    "--time-limit",
    type=float,
    metavar="SECONDS",
    default=60,
    help="More time gives a stronger mix and a tighter bound.",
)
@click.option("--threads", type=click.IntRange(1, 1024), help="[default: one per core]")
@rules_options
@format_option
def command(
    seed: int, time_limit: float, threads: int | None, rules: Rules, output_format: str
) -> None:
    """Find a mix of plans that no plan beats, and measure how near it comes.

    Rules ranked by mean_points are solved for the margin in points, where 0 is unbeatable. Others
    are solved for a win's 1 and a tie's ½, where 50% is.
    """
    try:
        with progress_bar("Solving") as progress:
            result = solve(
                rules, seed=seed, time_limit=time_limit, threads=threads, progress=progress
            )
    except EquilibriumError as error:
        raise click.ClickException(error.for_display()) from error
    if result.timed_out:
        warn("The time limit cut the search short, so the same seed may give another answer.")

    if output_format == "json":
        print_json(result.to_dict())
    elif output_format == "csv":
        castles = [f"Castle {number}" for number in range(1, rules.castle_count + 1)]
        rows = ([*row["allocation"], row["probability"]] for row in result.to_dict()["mix"])
        print_csv([*castles, "probability"], rows)
    else:
        _print_summary(result)
        _print_castles(result.mix)
        _print_plans(result.mix)


def _print_summary(result: Equilibrium) -> None:
    mix, reply = result.mix, result.best_reply

    def figure(score: float) -> str:
        return f"{round(score, 4) + 0.0:.4f} points" if mix.payoff == "margin" else f"{score:.2%}"

    plan = ", ".join(map(str, to_allocation(reply.plan, mix.rules)))
    # A bound is rounded up, so that what is printed is true too.
    bound = figure(math.ceil(reply.upper_bound * 10**4) / 10**4)
    lines = {
        "Payoff": "the margin in points; 0 is unbeatable"
        if mix.payoff == "margin"
        else "1 for a win and ½ for a tie; 50% is unbeatable",
        "Mix": counted(len(mix), "plan"),
        "Best reply found": f"{figure(reply.score)}, with {plan}",
        "Proved at most": "the same: no plan does better" if reply.proved else bound,
    }
    for label, text in lines.items():
        click.echo(f"{label:<18}{text}")


def _print_castles(mix: Mix) -> None:
    rules = mix.rules
    labels = [rules.castle_label(castle) for castle in range(rules.castle_count)]
    width = max(map(len, [*labels, "Soldiers"]))
    click.echo(f"\n{'Soldiers':<{width}}{'Mean':>10}  Nine times in ten")
    for label, (steps, shares) in zip(labels, mix.distributions(), strict=True):
        low, high = to_allocation(steps[np.searchsorted(shares.cumsum(), [0.05, 0.95])], rules)
        mean = steps @ shares / rules.steps_per_soldier
        click.echo(f"{label:<{width}}{mean:>10,.1f}  {low:,} to {high:,}")


def _print_plans(mix: Mix) -> None:
    click.echo("\nProbability  Plan")
    for plan, probability in zip(mix.plans[:_PLANS_SHOWN], mix.probabilities, strict=False):
        click.echo(f"{probability:>11.4%}  {', '.join(map(str, to_allocation(plan, mix.rules)))}")
    if len(mix) > _PLANS_SHOWN:
        click.echo(f"… and {len(mix) - _PLANS_SHOWN:,} more, which --format csv or json lists")
