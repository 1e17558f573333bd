"""Options and output that commands share. Command modules import nothing heavy until they run."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_STUDY = Path("study")

StudyOption = Annotated[Path, typer.Option("--study", metavar="DIR", help="The study's folder.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
TopicOption = Annotated[
    str | None,
    typer.Option(help="cooking, fitness, betting, a topic file, or any name with --keywords."),
]
KeywordsOption = Annotated[str | None, typer.Option(help='The topic\'s keywords, as "a, b, c".')]


def note(message: str) -> None:
    """Tell the person at the terminal, leaving stdout to the result."""
    print(message, file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    import msgspec

    print(msgspec.json.format(msgspec.json.encode(value)).decode())


def print_lines(values: Iterable[object]) -> None:
    """Print JSON Lines."""
    import msgspec

    encode = msgspec.json.Encoder().encode
    sys.stdout.flush()
    sys.stdout.buffer.writelines(encode(value) + b"\n" for value in values)
