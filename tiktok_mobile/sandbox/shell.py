"""A sandbox phone's shell. It imitates a few commands, and never runs one on the host."""

import hashlib
import shlex
from collections.abc import Callable
from typing import Any

from tiktok_mobile.sandbox.phone import PACKAGE, Phone

Outcome = tuple[int, str]

EXIT_PROBE = "; echo X4EXIT:$?"
"""How adbutils learns an exit status."""

APP_PID = 4242


def execute(phone: Phone, words: list[str]) -> Outcome:
    name, *arguments = words or [""]
    outcome = COMMANDS[name](phone, arguments) if name in COMMANDS else None
    return outcome or (127, f"/system/bin/sh: {name}: inaccessible or not found")


def run(phone: Phone, line: str, execute: Callable[[Any, list[str]], Outcome] = execute) -> str:
    with phone.lock:
        status, output = execute(phone, shlex.split(line.removesuffix(EXIT_PROBE)))
    output += "\n" if output else ""
    return f"{output}X4EXIT:{status}\n" if line.endswith(EXIT_PROBE) else output


def _am(phone: Phone, arguments: list[str]) -> Outcome | None:
    match arguments:
        case ["force-stop", package]:
            if package == PACKAGE:
                phone.stop_app()
            return 0, ""
        case ["start", *_, "-d", link, package] if package == PACKAGE:
            phone.start_app("profile" if link.endswith("user/profile") else "feed")
            return 0, "Status: ok\nComplete"
        case ["start", *_]:
            return 1, "Error: Activity not started, unable to resolve Intent"
    return None


def _monkey(phone: Phone, arguments: list[str]) -> Outcome:
    if PACKAGE not in arguments:
        return 252, "** No activities found to run, monkey aborted."
    phone.start_app("feed")
    return 0, "Events injected: 1"


def _pidof(phone: Phone, arguments: list[str]) -> Outcome:
    return (0, str(APP_PID)) if arguments == [PACKAGE] and phone.app else (1, "")


def _toybox(phone: Phone, arguments: list[str]) -> Outcome | None:
    match arguments:
        case ["md5sum", path] if path in phone.files:
            return 0, f"{hashlib.md5(phone.files[path]).hexdigest()}  {path}"
        case ["md5sum", path]:
            return 1, f"md5sum: {path}: No such file or directory"
    return None


COMMANDS: dict[str, Callable[[Phone, list[str]], Outcome | None]] = {
    "am": _am,
    "monkey": _monkey,
    "pidof": _pidof,
    "toybox": _toybox,
}
