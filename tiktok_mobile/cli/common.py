"""Options and output that commands share. Command modules import nothing heavy until they run."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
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
BackendOption = Annotated[
    str | None,
    typer.Option(metavar="BACKEND", help="local, keywords or openai. Default: the study's, or local."),
]
KeywordsOption = Annotated[str | None, typer.Option(help='The topic\'s keywords, as "a, b, c".')]


class ClientChoice(StrEnum):
    app = "app"
    web = "web"


def note(message: str) -> None:
    """Tell the person at the terminal, leaving stdout to the result."""
    print(message, file=sys.stderr, flush=True)


def print_json(value: object) -> None:
    import msgspec

    print(msgspec.json.format(msgspec.json.encode(value)).decode())


def print_result(result: object, as_json: bool) -> None:
    """Print a record in its own words, or as JSON."""
    if as_json:
        print_json(result)
    else:
        print(result)


def print_lines(values: Iterable[object]) -> None:
    """Print JSON Lines."""
    import msgspec

    encode = msgspec.json.Encoder().encode
    sys.stdout.flush()
    sys.stdout.buffer.writelines(encode(value) + b"\n" for value in values)


def print_rows(rows: Sequence[Mapping[str, object]], as_json: bool) -> None:
    """Print a table, or the same rows as JSON."""
    if as_json:
        print_json(rows)
    elif rows:
        lines = [
            list(rows[0]),
            *(["" if cell is None else str(cell) for cell in row.values()] for row in rows),
        ]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        for line in lines:
            print("  ".join(map(str.ljust, line, widths)).rstrip())


def note_if_simulated(simulated: bool) -> None:
    if simulated:
        note("SIMULATED: this comes from the sandbox, and says nothing about TikTok.")


def flag_if_simulated(record: object, simulated: bool) -> object:
    """A record that says so if it is simulated, wherever it is piped."""
    import msgspec

    return msgspec.to_builtins(record) | {"simulated": True} if simulated else record
