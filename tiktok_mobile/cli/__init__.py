"""The `tmobile` command: parses, calls, prints."""

import os
import signal
import sys
from typing import Annotated

import typer

from tiktok_mobile.cli import accounts, datasets, devices, experiment, power, results, topics, traffic, wire
from tiktok_mobile.cli.common import note
from tiktok_mobile.errors import TmobileError

# Plain help: rich's layout would double the time that --help takes. Rich's tracebacks would print tokens.
app = typer.Typer(
    add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)
for module in (experiment, results, power, accounts, traffic, topics, datasets, devices, wire):
    app.add_typer(module.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("tmobile", version("tiktok-mobile"))
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Audit TikTok's For You feed with accounts that you control.

    A study without real devices in its tmobile.toml runs in the sandbox, and its results are simulated.
    """


def main() -> None:
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="tmobile")
    except TmobileError as error:
        note(f"error: {error}")
        sys.exit(1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        note(f"error: {place}{error.strerror or error}. Check the path, its permissions and the free space.")
        sys.exit(1)
