"""The result as text."""

import shutil
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from rich.cells import cell_len

from tiktok_mobile.report import measure_words, words
from tiktok_mobile.report.result import ContrastResult, Report
from tiktok_mobile.report.tables import role_table
from tiktok_mobile.report.words import count, p_is, printable

BAR = 40
"""Cells in a bar of 100%."""


def render(report: Report) -> str:
    return as_text((line for part in report.parts for line in _experiment(part)), report.simulated).rstrip()


def as_text(lines: Iterable[str], simulated: bool) -> str:
    """The lines, and after them a warning if they are simulated."""
    warning = [wrap(f"SIMULATED. {words.SIMULATED}")] if simulated else []
    return "\n".join([*(line.rstrip() for line in lines), *warning])


def _experiment(report: Report) -> Iterator[str]:
    yield wrap(f"{'SIMULATED: ' if report.simulated else ''}{report.title}")
    topic = f", {report.topic}" if report.topic else ""
    yield wrap(f"Experiment {report.experiment} ({report.name}{topic}): {words.scope(report)}")
    yield ""
    yield from _roles(report)
    for contrast in report.answers:
        yield ""
        yield wrap(f"{contrast.question} {contrast.answer.upper()}.")
        yield wrap(contrast.explanation, "  ")
        if contrast.corrected_effect is not None:
            yield wrap(f"Corrected for classifier error: {words.corrected(contrast)}.", "  ")
        if tests := _tests(contrast):
            yield wrap(tests, "  ")
    if report.measures and report.measures.pairs:
        yield ""
        yield from align(measure_words.overview(report.measures), text_columns=1)
        yield wrap(measure_words.noise_note(report.measures.noise))
    notes = [] if report.finished else [words.UNFINISHED]
    if report.deviations:
        notes.append("Deviations: " + " ".join(each.summary for each in report.deviations))
    for note in notes:
        yield ""
        yield wrap(note)
    yield ""


def _roles(report: Report) -> Iterator[str]:
    bars = ["", *("▇" * round(BAR * (row.share or 0)) for row in report.roles)]
    for line, bar in zip(align(role_table(report)), bars, strict=True):
        yield f"{line}  {bar}"


def align(rows: Sequence[Sequence[str]], text_columns: int = 2) -> Iterator[str]:
    """The first columns are text, and the rest are numbers."""
    rows = [[*map(printable, row)] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        pads = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        cells = enumerate(zip(row, pads, strict=True))
        yield "  ".join(cell + pad if at < text_columns else pad + cell for at, (cell, pad) in cells)


def _tests(contrast: ContrastResult) -> str:
    if (test := contrast.pooled_z) is None:
        return ""
    hits = sum(run.pooled_z.significant for run in contrast.runs)
    paper = (
        f"The paper's z-test on pooled videos: z={test.z:z.2f}, {p_is(test.p)}; "
        f"significant in {hits} of {count(len(contrast.runs), 'run')}."
    )
    if contrast.p_holm is None:
        return paper
    return f"Verdict by accounts: {contrast.verdict}, {p_is(contrast.p_holm)} after Holm. {paper}"


def wrap(text: str, indent: str = "") -> str:
    width = max(40, min(shutil.get_terminal_size((100, 24)).columns, 100))
    return textwrap.fill(
        printable(text), width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
