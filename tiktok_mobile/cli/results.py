"""`tmobile report`."""

import gc
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from tiktok_mobile.cli.common import DEFAULT_STUDY, JsonOption, StudyOption, note, print_result

app = typer.Typer()


@app.command()
def report(
    experiment: Annotated[
        list[int] | None,
        typer.Option(metavar="ID", help="Not the latest experiment but this one. Repeat it for several."),
    ] = None,
    all_topics: Annotated[
        bool,
        typer.Option("--all-topics", help="Add the latest experiment of this design on each other topic."),
    ] = False,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Print the result, and write it as an HTML page with figures."""
    gc.set_threshold(200_000)  # Nearly all that a report allocates stays in use, so collecting is lost time.
    from tiktok_mobile.report.evidence import with_other_topics
    from tiktok_mobile.store import Store

    if all_topics:
        with Store(study) as store:
            experiment = with_other_topics(store.experiments(), experiment or [])
    show_result(study, experiment, as_json)


def show_result(folder: Path, experiment: int | Sequence[int] | None, as_json: bool) -> None:
    from tiktok_mobile.report.page import write_page
    from tiktok_mobile.report.summary import analyse
    from tiktok_mobile.report.terminal import render
    from tiktok_mobile.store import Store

    with Store(folder) as store:
        analysis = analyse(store, experiment)
    try:
        print_result(analysis.report if as_json else render(analysis.report), as_json)
    finally:  # also when the reader of a pipe has gone
        note(f"Report: {write_page(analysis, folder)}")
