"""The result as one HTML file."""

from pathlib import Path

from markupsafe import escape

from tiktok_mobile.report.summary import Analysis
from tiktok_mobile.report.terminal import render


def write_page(analysis: Analysis, study: Path) -> Path:
    path = study / "report.html"
    path.write_text(f'<meta charset="utf-8"><pre>{escape(render(analysis.report))}</pre>', encoding="utf-8")
    return path
