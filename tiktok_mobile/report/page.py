"""The result as one HTML file, which runs no script and fetches nothing."""

import base64
import os
import re
from collections.abc import Callable
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from tiktok_mobile.report import appendix, canvas, findings, measure_section, words
from tiktok_mobile.report.evidence import Evidence
from tiktok_mobile.report.result import Report
from tiktok_mobile.report.sections import Block, Chart, Section
from tiktok_mobile.report.summary import Analysis

EACH_EXPERIMENT: tuple[Callable[[Report, Evidence], Section | None], ...] = (
    findings.feeds,
    measure_section.section,
    appendix.conduct,
    appendix.provenance,
    appendix.videos,
)
"""The page's sections after the answers and their tests, in order."""


def write_page(analysis: Analysis, study: Path) -> Path:
    report = analysis.report
    name = "-".join([*(str(part.experiment) for part in report.parts), report.name])
    folder = study / "reports" / re.sub(r"[^\w-]+", "-", name, flags=re.ASCII)[:100].strip("-")
    folder.mkdir(parents=True, exist_ok=True)

    def embed(chart: Chart, part: Report | None) -> str:
        suffix = f"-{part.experiment}" if part and report.others else ""
        svg = canvas.save(chart.figure, folder / f"{chart.name}{suffix}", simulated=report.simulated)
        return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()

    environment = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    with canvas.style():
        template = environment.get_template("page.html")
        html = template.render(report=report, sections=_sections(analysis), embed=embed, words=words)
    # A run's last step may write this page while a person asks for it.
    draft = folder / f".{os.getpid()}.tmp"
    draft.write_text(html, encoding="utf-8")
    return draft.replace(folder / "report.html")


def _sections(analysis: Analysis) -> dict[str, list[tuple[Report | None, list[Block]]]]:
    """By title, each experiment's blocks. Those of the whole report have no experiment."""
    made: list[tuple[Report | None, Section | None]] = [
        (None, findings.evidence_for_answers(analysis.report))
    ]
    made += [(part, make(part, evidence)) for make in EACH_EXPERIMENT for part, evidence in analysis.parts()]
    sections: dict[str, list[tuple[Report | None, list[Block]]]] = {}
    for part, section in made:
        if section:
            sections.setdefault(section.title, []).append((part, list(section.blocks)))
    return sections
