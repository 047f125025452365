"""`blotto night-king`: the break-even army, or the odds of one battle."""

import secrets
from dataclasses import asdict
from typing import Any

import click

from contest.cli.options import format_option
from contest.cli.terminal import print_csv, print_json, progress_bar, warn
from engine.amounts import counted
from engine.puzzles.errors import PuzzleError
from engine.puzzles.night_king.battle import FAIR, Duel, check_simulation
from engine.puzzles.night_king.break_even import CAVEATS, break_even
from engine.puzzles.night_king.odds import battle_odds

_MAX_FRACTION_LENGTH = 40


@click.command("night-king")
@click.option("--dead", type=int, required=True, metavar="N", help="The army of the dead.")
@click.option("--living", type=int, metavar="M", help="The living army.  [default: the break-even]")
@click.option(
    "--win", default="0.5", show_default=True, metavar="CHANCE", help="That the living win a duel."
)
@click.option(
    "--rise", default="1", show_default=True, metavar="CHANCE", help="That the fallen rise."
)
@click.option("--simulate", "battles", type=int, metavar="BATTLES", help="Also fight this many.")
@click.option("--seed", type=int, metavar="N", help="Repeat a simulation.  [default: random]")
@format_option
def command(
    dead: int,
    living: int | None,
    win: str,
    rise: str,
    battles: int | None,
    seed: int | None,
    output_format: str,
) -> None:
    """Find the odds of the living against an army of the dead."""
    try:
        duel = Duel(win, rise)
        result = _break_even(dead, duel) if living is None else _battle(living, dead, duel)
        if battles is not None and result["living"] is not None:
            result |= _simulation(result["living"], dead, duel, battles, seed)
    except PuzzleError as error:
        raise click.ClickException(str(error)) from error

    caveat = CAVEATS.get(result.get("status", ""))
    if output_format == "table":
        _print_table(result, duel)
        if caveat:
            click.echo(caveat)
        return
    if caveat:
        warn(caveat)
    if output_format == "json":
        print_json(result)
    else:
        print_csv(list(result), [list(result.values())])


def _break_even(dead: int, duel: Duel) -> dict[str, Any]:
    even = break_even(dead, duel)
    return {
        "dead": dead,
        "living": even.living,
        "living_win_probability": even.probability,
        "status": even.status,
    }


def _battle(living: int, dead: int, duel: Duel) -> dict[str, Any]:
    odds = battle_odds(living, dead, duel)
    return {
        "dead": dead,
        "living": living,
        "living_win_probability": odds.probability,
        "fraction": None if odds.fraction is None else str(odds.fraction),
    }


def _simulation(
    living: int, dead: int, duel: Duel, battles: int, seed: int | None
) -> dict[str, Any]:
    check_simulation(living, dead, duel, battles)
    from engine.puzzles.night_king.simulation import simulate

    seed = secrets.randbits(32) if seed is None else seed
    with progress_bar("Fighting") as progress:
        outcome = simulate(living, dead, duel, battles=battles, seed=seed, progress=progress)
    return {f"simulated_{key}": value for key, value in asdict(outcome).items()}


def _print_table(result: dict[str, Any], duel: Duel) -> None:
    rows = {"Dead": f"{result['dead']:,}"}
    if duel != FAIR:
        rows["Duels won"], rows["Fallen who rise"] = str(duel.win), str(duel.rise)
    if result["living"] is not None:
        rows["Break-even army" if "status" in result else "Living"] = f"{result['living']:,}"
        rows["Chance the living win"] = f"{result['living_win_probability']:.12g}"
    if (fraction := result.get("fraction")) and len(fraction) <= _MAX_FRACTION_LENGTH:
        rows["Exactly"] = fraction
    if "simulated_battles" in result:
        battles = counted(result["simulated_battles"], "battle")
        chance, seed = result["simulated_probability"], result["simulated_seed"]
        rows["Simulated"] = f"{chance:.4f} in {battles}, seed {seed}"
        rows["95% interval"] = "{simulated_low:.4f} to {simulated_high:.4f}".format_map(result)
    width = max(map(len, rows))
    for label, value in rows.items():
        click.echo(f"{label:<{width}}  {value}")
