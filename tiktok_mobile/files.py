"""Reading what users write, writing what must stay private, and finding what ships with us."""

import hashlib
import os
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

from tiktok_mobile.errors import InputError

if TYPE_CHECKING:
    from zipfile import ZipInfo

    from pydantic import BaseModel

Model = TypeVar("Model", bound="BaseModel")

MAX_TOML_BYTES = 2**20
MAX_KEY_PARTS = 32
MAX_PACKING_RATIO = 100
SECRET_KEYS = frozenset({"key", "iv", "proxies"})
"""Settings whose values an error never repeats."""

# tomllib's time and memory grow with the square of a dotted key's length.
_KEY_PART = r"""(?:[\w-]+|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')"""
_LONG_KEY = re.compile(rf"(?m)(?:^|[\[{{,])(?:[ \t]*{_KEY_PART}[ \t]*\.){{{MAX_KEY_PARTS}}}")


def shipped(folder: str) -> Path:
    """`proto`, `frida_scripts` or `emulators`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    installed = package / "_shipped" / folder
    return installed if installed.is_dir() else package.parent / folder


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe
            data = b"" if size > limit else file.read(size or limit + 1)
    except OSError as error:
        raise InputError(f"Can't read {path}: {error.strerror}. Check the path.") from None
    if max(size, len(data)) > limit:
        raise InputError(
            f"{path} is over the limit of {limit // 2**20} MiB. Check that it is the right file."
        )
    return data


def read_text(path: Path, limit: int) -> str:
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None


def check_packing(name: object, packed: int, unpacked: int) -> None:
    """Refuse a decompression bomb. Real data seldom shrinks to under a thirtieth."""
    if unpacked > max(packed * MAX_PACKING_RATIO, 16 * 2**20):
        raise InputError(
            f"{name} unpacks to over the limit of {MAX_PACKING_RATIO} times its size. "
            "If you trust it, unpack it yourself."
        )


def is_bounded(entry: "ZipInfo") -> bool:
    """Whether a zip's entry is stored or deflated. Python unpacks bzip2 and LZMA past any declared size."""
    return entry.compress_type in (0, 8)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_TOML_BYTES)
    try:
        if _LONG_KEY.search(text):
            raise RecursionError
        return tomllib.loads(text)
    except ValueError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes, and a Windows path 'single' ones."
        ) from None
    except RecursionError:
        raise InputError(f"{path} nests too deeply. Check that it is the right file.") from None


def validate(model: type[Model], data: object, origin: object) -> Model:
    """Check `data` against a pydantic model, naming each mistake by its key."""
    from pydantic import ValidationError

    try:
        return model.model_validate(data)
    except ValidationError as error:
        lines, problems = [], error.errors()
        for problem in problems[:10]:
            if problem["type"] == "too_short" and problem["input"] and len(problems) > 1:
                continue  # only because its entries were wrong
            key = "".join(f"[{p + 1}]" if isinstance(p, int) else f".{p}" for p in problem["loc"])
            key = key.lstrip(".").removesuffix(".[key]")
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] in ("tuple_type", "list_type", "frozen_set_type"):
                message = "write a list, in square brackets"
            if problem["type"] == "extra_forbidden":
                message = "no such key; check its spelling and its section"
            elif isinstance(problem["input"], str | int | float) and SECRET_KEYS.isdisjoint(problem["loc"]):
                with suppress(ValueError):  # a number too long to print
                    message += f" (got {problem['input']!r:.60})"
            lines.append(f"{key}: {message}" if key else message)
        raise InputError(f"Mend {origin}:\n  " + "\n  ".join(lines)) from None


def open_private(path: Path, mode: str = "wb") -> IO[bytes]:
    """Open a binary file that only its owner can read."""
    return open(path, mode, opener=lambda name, flags: os.open(name, flags, 0o600))


def sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
