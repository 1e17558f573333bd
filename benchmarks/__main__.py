"""Times every command and public call at the usual size and at ten times it, and prints docs/benchmarks.md's tables."""

import argparse
import os
import sys
import tempfile
import textwrap
import traceback
from contextlib import chdir
from pathlib import Path

from benchmarks.cases import Baseline, Call, Command, Scene, Table
from benchmarks.harness import Timing, cell, print_table
from benchmarks.tables import TABLES

QUICK = 20
"""What --quick divides the sizes by."""

BRIEF = 0.01
"""A shorter time is mostly noise."""

Timings = dict[Command | Call | Baseline, Timing]


def measure(table: Table, n: int) -> Timings:
    timings: Timings = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Scene(n) as scene:
        table.prepare(scene)
        for case in table.cases:
            for each in filter(None, (case, case.beside)):
                took = min((each.measure(scene) for _ in range(case.repeat)), key=lambda it: it.seconds)
                print(
                    f"N={n} {each.label}: {took.seconds:.2f} s, CPU {took.cpu_seconds:.2f} s", file=sys.stderr
                )
                timings[each] = took
    return timings


def row(case: Command | Call, sizes: list[Timings]) -> list[object]:
    seconds = [each[case].seconds for each in sizes]
    ratio = [f"{large / seconds[0]:.1f}" if min(seconds) >= BRIEF else "" for large in seconds[1:]]
    memory = [f"{each[case].peak_mb:,.0f}" for each in sizes]
    beside = ""
    if case.beside:
        beside = f"{case.beside.label}: {' and '.join(cell(each[case.beside].seconds) for each in sizes)} s"
    shown = (round(each, 3) if each >= BRIEF else f"under {BRIEF}" for each in seconds)
    return [case.label, *shown, *ratio, *memory, beside]


def run(table: Table, divisor: int) -> None:
    if table.usual:
        sizes = [max(table.usual * times // divisor, 1) for times in (1, 10)]
        about = f"N is {sizes[0]:,} and {sizes[1]:,} {table.about}"
        header = ["Case", "Seconds", "At ten times", "Ratio", "Peak MB", "At ten times", "Baseline"]
    else:
        sizes, about, header = [1], table.about, ["Case", "Seconds", "Peak MB", "Baseline"]
    timings = [measure(table, n) for n in sizes]
    columns = len(header) - (not any(case.beside for case in table.cases))
    rows = [row(case, timings)[:columns] for case in table.cases]
    print_table(table.title, header[:columns], rows, textwrap.fill(about, 120, break_on_hyphens=False))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"only these, of: {', '.join(TABLES)}")
    parser.add_argument("--quick", action="store_true", help=f"divide the sizes by {QUICK}")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"no table {', '.join(unknown)}. Choose from: {', '.join(TABLES)}")
    os.environ["PYTHONPATH"] = str(Path(__file__).parents[1])  # since cases run in other folders
    failed = []
    for name in options.tables or TABLES:
        try:
            run(TABLES[name], QUICK if options.quick else 1)
        except Exception:
            traceback.print_exc()
            failed.append(name)
    sys.exit(f"Failed: {', '.join(failed)}" if failed else None)


if __name__ == "__main__":
    main()
