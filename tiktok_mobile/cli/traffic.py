"""`tmobile decode` and `tmobile redact`."""

from pathlib import Path
from typing import Annotated

import typer

from tiktok_mobile.cli.common import (
    DEFAULT_STUDY,
    JsonOption,
    StudyOption,
    flag_if_simulated,
    note,
    note_if_simulated,
    print_lines,
    print_result,
)

app = typer.Typer()

ProfileOption = Annotated[
    str | None,
    typer.Option(metavar="FILE", help="An app profile. [default: the study's, or the shipped one]"),
]


@app.command()
def decode(
    file: Annotated[Path, typer.Argument(help="A mitmproxy flow file, a HAR, or one body.")],
    events: Annotated[bool, typer.Option("--events", help="Print what the app reported instead.")] = False,
    profile: ProfileOption = None,
    study: StudyOption = DEFAULT_STUDY,
    as_json: Annotated[bool, typer.Option("--json", help="It always prints JSON Lines.")] = False,
) -> None:
    """Print the videos in captured traffic as JSON Lines."""
    from tiktok_mobile.capture.files import CaptureFile
    from tiktok_mobile.study.settings import profile_for

    capture = CaptureFile(file)
    note_if_simulated(capture.simulated)
    records = capture.signals if events else capture.videos
    print_lines(
        flag_if_simulated(record, capture.simulated)
        for record in records(profile_for(study, profile, capture.simulated), note)
    )


@app.command()
def redact(
    file: Annotated[Path, typer.Argument(help="A mitmproxy flow file or a HAR.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The flow file to write. [default: NAME.redacted.flows]"),
    ] = None,
    profile: ProfileOption = None,
    study: StudyOption = DEFAULT_STUDY,
    as_json: JsonOption = False,
) -> None:
    """Copy a capture without its tokens and identifiers."""
    from tiktok_mobile.capture.files import CaptureFile
    from tiktok_mobile.study.settings import profile_for

    capture = CaptureFile(file)
    done = capture.redact(
        profile_for(study, profile, capture.simulated), out or file.with_suffix(".redacted.flows"), note
    )
    print_result(done, as_json)
