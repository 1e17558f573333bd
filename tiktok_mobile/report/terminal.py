"""The result as text."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from tiktok_mobile.report import words
from tiktok_mobile.report.result import ContrastResult, Report
from tiktok_mobile.report.words import NOTHING, count, p_value, percent, printable

BAR = 40
"""Cells in a bar of 100%."""


def render(report: Report) -> str:
    lines = [line for part in report.parts for line in _experiment(part)]
    if report.simulated:
        lines.append(_wrap(f"SIMULATED. {words.SIMULATED}"))
    return "\n".join(lines).rstrip()


def _experiment(report: Report) -> Iterator[str]:
    yield _wrap(f"{'SIMULATED: ' if report.simulated else ''}{report.title}")
    topic = f", {report.topic}" if report.topic else ""
    yield _wrap(f"Experiment {report.experiment} ({report.name}{topic}): {words.scope(report)}")
    yield ""
    yield from _roles(report)
    for contrast in report.contrasts:
        yield ""
        yield _wrap(f"{contrast.question} {contrast.answer.upper()}.")
        yield _wrap(contrast.explanation, "  ")
        if tests := _tests(contrast):
            yield _wrap(tests, "  ")
    notes = [] if report.finished else [words.UNFINISHED]
    if report.deviations:
        notes.append("Deviations: " + " ".join(each.summary for each in report.deviations))
    for note in notes:
        yield ""
        yield _wrap(note)
    yield ""


def _roles(report: Report) -> Iterator[str]:
    labelled = any(row.on_topic is not None for row in report.roles)
    header = ["Phase", "Role", "Feeds", "Videos", *["On topic", "Share"] * labelled]
    header += ["Corrected"] * bool(report.classifier_error)
    rows = [
        [
            str(row.phase),
            printable(row.role),
            str(row.feeds) if row.finished == row.feeds else f"{row.finished} of {row.feeds}",
            f"{row.videos:,}",
            NOTHING if row.on_topic is None else f"{row.on_topic:,}",
            percent(row.share),
            percent(row.corrected_share),
        ][: len(header)]
        for row in report.roles
    ]
    bars = ["", *("▇" * round(BAR * (row.share or 0)) for row in report.roles)]
    for line, bar in zip(_align([header, *rows]), bars, strict=True):
        yield f"{line}  {bar}".rstrip()


def _align(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """The first two columns are text, and the rest are numbers."""
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        pads = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        cells = enumerate(zip(row, pads, strict=True))
        yield "  ".join(cell + pad if at < 2 else pad + cell for at, (cell, pad) in cells)


def _tests(contrast: ContrastResult) -> str:
    if contrast.pooled_z is None:
        return ""
    hits = sum(run.pooled_z.significant for run in contrast.runs)
    paper = (
        f"The paper's z-test on pooled videos: z {contrast.pooled_z.z:z.2f}, p {p_value(contrast.pooled_z.p)}; "
        f"significant in {hits} of {count(len(contrast.runs), 'run')}."
    )
    if contrast.p_holm is None:
        return paper
    return f"Verdict by accounts: {contrast.verdict}, p {p_value(contrast.p_holm)} after Holm. {paper}"


def _wrap(text: str, indent: str = "") -> str:
    width = max(40, min(shutil.get_terminal_size((100, 24)).columns, 100))
    return textwrap.fill(
        printable(text), width, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
