"""The `tmobile` command: parses, calls, prints."""

import os
import signal
import sys
from typing import Annotated

import typer

from tiktok_mobile.cli import accounts, datasets, devices, experiment, power, results, topics, traffic, wire
from tiktok_mobile.cli.common import note
from tiktok_mobile.errors import InputError, TmobileError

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


def _refuse_early_study(folder: str | None) -> None:
    if folder is not None:
        raise InputError("--study goes after the command, as in `tmobile report --study DIR`.")


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
    study: Annotated[str | None, typer.Option(callback=_refuse_early_study, hidden=True)] = None,
) -> None:
    """Audit TikTok's For You feed with accounts that you control.

    A study without real devices in its tmobile.toml runs in the sandbox, and its results are simulated.
    """


def _describe(error: OSError) -> str:
    if isinstance(error, FileExistsError | NotADirectoryError):
        return f"{error.filename}: a file stands where a folder is needed. Choose another path."
    if isinstance(error, IsADirectoryError):
        return f"{error.filename} is a folder. Name a file."
    place = f"{error.filename}: " if error.filename else ""
    fix = "" if isinstance(error, FileNotFoundError) else ", its permissions and the free space"
    return f"{place}{error.strerror or error}. Check the path{fix}."


def main() -> None:
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, so the next file opened would take its descriptor
            setattr(sys, name, open(os.devnull, "r" if name == "stdin" else "w"))  # noqa: SIM115
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app(prog_name="tmobile")
    except TmobileError as error:
        note(f"error: {error}")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        note(f"error: {_describe(error)}")
    except UnicodeEncodeError:
        note("error: An argument or a file's name is not UTF-8. Rename it, or set LC_ALL=C.UTF-8.")
    except MemoryError:
        note("error: Out of memory. Give the input in smaller parts, or use a larger machine.")
    sys.exit(1)
