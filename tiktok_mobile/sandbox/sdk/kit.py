"""Writes the stand-in SDK, and stand-ins for the files that a researcher supplies."""

import json
import shlex
import sys
import zipfile
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from tiktok_mobile.sandbox.phone import PACKAGE

PROGRAMS = (
    "cmdline-tools/latest/bin/sdkmanager",
    "cmdline-tools/latest/bin/avdmanager",
    "emulator/emulator",
    "platform-tools/adb",
)


def write_sdk(root: Path, sandbox: Path) -> None:
    """`sandbox` is the folder of the platform's state."""
    for program in PROGRAMS:
        path = root / program
        path.parent.mkdir(parents=True, exist_ok=True)
        words = [
            sys.executable,
            "-P",
            "-m",
            f"{__package__}.programs",
            root.absolute(),
            sandbox.absolute(),
            path.name,
        ]
        path.write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n', encoding="utf-8")
        path.chmod(0o755)
    (root / "emulator" / "source.properties").write_text("Pkg.Revision=0.0.0\n", encoding="utf-8")


def write_apk(path: Path, abis: Sequence[str] = ("arm64-v8a", "x86_64"), **manifest: object) -> Path:
    """It holds no app. `manifest` may set package, version, split and needs_split."""
    with zipfile.ZipFile(path, "w") as apk:
        apk.writestr("AndroidManifest.xml", json.dumps({"package": PACKAGE, "version": "1.0.0"} | manifest))
        for abi in abis:
            apk.writestr(f"lib/{abi}/libsandbox.so", "")
    return path


def write_frida_server(path: Path, release: str | None = None, abi: str = "any") -> Path:
    path.write_text(f"{release or version('frida')} {abi}", encoding="utf-8")
    return path
