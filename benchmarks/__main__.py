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

Timings = dict[Command | Call | Baseline, Timing]


def measure(table: Table, n: int) -> Timings:
    timings: Timings = {}
    with tempfile.TemporaryDirectory() as folder, chdir(folder), Scene(n) as scene:
        table.prepare(scene)
        for case in (each for row in table.cases for each in (row, row.beside) if each):
            took = timings[case] = case.measure(scene)
            print(f"N={n} {case.label}: {took.seconds:.2f} s, CPU {took.cpu_seconds:.2f} s", file=sys.stderr)
    return timings


def row(case: Command | Call, sizes: list[Timings]) -> list[object]:
    seconds = [each[case].seconds for each in sizes]
    ratio = [f"{seconds[1] / seconds[0]:.1f}"] if len(sizes) > 1 else []
    memory = [round(each[case].peak_mb) for each in sizes]
    beside = ""
    if case.beside:
        beside = f"{case.beside.label}: {' and '.join(cell(each[case.beside].seconds) for each in sizes)} s"
    return [case.label, *(max(round(each, 3), 0.001) for each in seconds), *ratio, *memory, beside]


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
