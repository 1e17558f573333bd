"""The benchmark has a case for every command and public call. Nothing is timed here."""

import inspect
import re
from pathlib import Path

import typer

import tiktok_mobile
from benchmarks.cases import Call, Command
from benchmarks.tables import CASES
from tiktok_mobile import wire
from tiktok_mobile.cli import app
from tiktok_mobile.topics import Classifier

DOCS = Path(__file__).parents[1] / "docs"


def leaves(command, path=()):
    if not hasattr(command, "commands"):
        return {path}
    return {leaf for name, each in command.commands.items() for leaf in leaves(each, (*path, name))}


def public_calls():
    """Every exported function, and each method of an exported class that the manual shows being called."""
    manual = " ".join(
        page.read_text(encoding="utf-8") for page in DOCS.glob("*.md") if page.stem != "benchmarks"
    )
    shown = set(re.findall(r"[.`](\w+)\(", manual))
    exported = {name: getattr(tiktok_mobile, name) for name in tiktok_mobile.__all__}
    exported |= {f"wire.{name}": getattr(wire, name) for name in wire.__all__} | {"Classifier": Classifier}
    for name, value in exported.items():
        if inspect.isclass(value):
            methods = (method for method in shown & vars(value).keys() if callable(getattr(value, method)))
            yield from (f"{value.__name__}.{method}" for method in methods)
        else:
            yield name


def test_every_command_has_a_case():
    lines = [tuple(case.line.split()) for case in CASES if isinstance(case, Command)]
    commands = leaves(typer.main.get_command(app))
    assert ("emulator", "start") in commands
    assert not commands - {line[:length] for line in lines for length in (1, 2)}


def test_every_public_call_has_one_case():
    names = [case.name for case in CASES if isinstance(case, Call)]
    calls = set(public_calls())
    assert {"Study.run", "Results.check", "load_design", "wire.recover"} <= calls
    assert not calls - set(names)
    assert len(names) == len(set(names))  # a call's process finds it by its name
