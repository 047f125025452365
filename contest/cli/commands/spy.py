"""`blotto spy`: the best defence against a spy, or the cheapest attack on one plan."""

import re

import click
from rich.console import Console
from rich.table import Table

from contest.cli.options import format_option, rules_options
from contest.cli.terminal import print_csv, print_json, progress_bar, warn
from engine.amounts import write_amount
from engine.plans import Plan, PlanError, parse_plan, to_allocation
from engine.puzzles.errors import PuzzleError
from engine.puzzles.spy.attack import Attack, cheapest_attack, check_game
from engine.puzzles.spy.defence import BestDefence, best_defence
from engine.rules import Rules


@click.command("spy")
@click.option("--against", metavar="10,10,…", help="Attack this plan: soldiers for each castle.")
@click.option(
    "--time-limit",
    type=float,
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="How long to search for the best defence before settling for bounds.",
)
@rules_options
@format_option
def command(rules: Rules, against: str | None, time_limit: float, output_format: str) -> None:
    """Find how many soldiers a spy needs, having seen the defence."""
    best = None
    try:
        check_game(rules)
        if against is None:
            with progress_bar("Searching for the best defence") as progress:
                best = best_defence(rules, time_limit=time_limit, progress=progress)
            defence, attack = best.defence, best.attack
        else:
            defence = parse_plan(re.split(r"\s*,\s*|\s+", against.strip("[] \t\n")), rules)
            attack = cheapest_attack(defence, rules)
    except (PlanError, PuzzleError) as error:
        raise click.ClickException(str(error)) from error

    if output_format == "table":
        _print_table(defence, attack, best, rules)
        return
    if best and not best.exact:
        warn(f"This answer is not exact. {best.rests_on}")
    if output_format == "json":
        print_json(_as_json(defence, attack, best, rules))
    else:
        print_csv(
            ("castle", "value", "defence", "attack", "outcome"),
            zip(
                range(1, rules.castle_count + 1),
                rules.castles,
                to_allocation(defence, rules),
                to_allocation(attack.plan, rules),
                attack.outcomes,
                strict=True,
            ),
        )


def _as_json(
    defence: Plan, attack: Attack, best: BestDefence | None, rules: Rules
) -> dict[str, object]:
    result: dict[str, object] = {
        "soldiers_needed": attack.soldiers_needed,
        "defence": to_allocation(defence, rules),
        "attack": to_allocation(attack.plan, rules),
        "outcomes": attack.outcomes,
    }
    if best:
        result |= {"exact": best.exact, "upper_bound": best.upper_bound, "basis": best.basis}
    return result


def _print_table(defence: Plan, attack: Attack, best: BestDefence | None, rules: Rules) -> None:
    table = Table(box=None, pad_edge=False)
    table.add_column("")
    for heading in ("Value", "Defence", "Spy"):
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("Spy’s result")
    amounts = rules.castles, to_allocation(defence, rules), to_allocation(attack.plan, rules)
    for castle, outcome in enumerate(attack.outcomes):
        numbers = (write_amount(column[castle]) for column in amounts)
        table.add_row(rules.castle_label(castle), *numbers, outcome)
    Console(markup=False, emoji=False, highlight=False).print(table)

    needed = write_amount(attack.soldiers_needed)
    click.echo(
        f"\nThe spy beats this defence with {needed} {'soldier' if needed == '1' else 'soldiers'}, "
        f"scoring {write_amount(attack.points)} to {write_amount(attack.defender_points)}."
    )
    if best:
        answer = needed if best.exact else f"from {needed} to {write_amount(best.upper_bound)}"
        click.echo(f"The spy’s number is {answer}. {best.rests_on}")
