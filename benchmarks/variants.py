"""Every preset, and elimination, against the plain numba loop for the standard game."""

import argparse
from dataclasses import replace
from functools import partial

from benchmarks.round_robin import peak_bytes, seconds, time_baseline
from engine.control import thread_count
from engine.fields import human_like_field
from engine.presets import PRESETS, preset
from engine.rules import Rules
from engine.standings import score_field

SMALL, LARGE = 2_000, 20_000
# The other presets take one of these paths through the engine, with the same blocks.
LARGE_BY_DEFAULT = ("clear-lead", "three-in-a-row", "widest-double")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--all", action="store_true", help=f"score every preset at {LARGE:,} too")
    options = parser.parse_args()
    threads = thread_count(options.threads)
    baselines = {count: time_baseline(count, threads) for count in (SMALL, LARGE)}

    def run(name: str, rules: Rules, count: int) -> None:
        plans = human_like_field(rules, count, seed=0, distinct=True)
        work = partial(score_field, plans, rules, threads=threads)
        peak, taken = peak_bytes(work), seconds(work)
        print(
            f"{name:<28}{count:>8,}{taken:>9.3f}{taken / baselines[count]:>12.2f}"
            f"{peak / 1e6:>9.0f}{peak / count**2:>10.2f}"
        )

    print(f"On {threads} threads. Time is compared with the baseline on as many entries,")
    print("and memory with a matrix of one byte per battle.\n")
    print("Rules                        Entries  Seconds  × baseline  Peak MB  × matrix")
    for name, known in PRESETS.items():
        run(name, known.rules, SMALL)
    for name in PRESETS if options.all else LARGE_BY_DEFAULT:
        run(name, preset(name), LARGE)
    for name in ("riddler", "narrow-double"):
        run(f"{name}, elimination", replace(preset(name), format="elimination"), LARGE)


if __name__ == "__main__":
    main()
