"""An experiment's result for the terminal, as JSON and as a page. numpy and matplotlib load on first use."""

from collections.abc import Sequence
from pathlib import Path

from tiktok_mobile.report.result import Report
from tiktok_mobile.store import Store

__all__ = ["Report", "print_report", "summarise", "write_report"]


def summarise(store: Store, experiment: int | Sequence[int] | None = None) -> Report:
    """The result of one experiment, by default the latest, or of several that share a report."""
    from tiktok_mobile.report.summary import analyse

    return analyse(store, experiment).report


def print_report(report: Report) -> None:
    from tiktok_mobile.report.terminal import render

    print(render(report))


def write_report(store: Store, experiment: int | Sequence[int] | None = None) -> Path:
    """Write the page and its figures under the study's folder, and return the page's path."""
    from tiktok_mobile.report.page import write_page
    from tiktok_mobile.report.summary import analyse

    return write_page(analyse(store, experiment), store.folder)
