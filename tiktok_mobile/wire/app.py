"""Finding an app's dex files, and its classes in them."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from tiktok_mobile.errors import InputError
from tiktok_mobile.files import check_packing, is_bounded
from tiktok_mobile.wire.dex import MAGIC, Class, Code, Dex, MethodRef

MAX_BYTES = 2**30
MAX_ARCHIVE_DEPTH = 2  # a bundle that holds APKs
_SUFFIXES = (".apk", ".dex")
_BAD_ARCHIVE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


class App:
    """The classes of all dex files. As on Android, a class's first definition wins."""

    def __init__(self, dexes: list[Dex]) -> None:
        self.dexes = dexes
        self._classes: dict[str, Class | None] = {}
        self._code: dict[tuple[str, MethodRef], Code | None] = {}
        self._children: dict[str, list[tuple[Dex, list[int]]]] = defaultdict(list)
        for dex in dexes:
            for parent, rows in dex.rows_by_parent().items():
                self._children[parent].append((dex, rows))

    def find(self, name: str) -> Class | None:
        if name not in self._classes:
            self._classes[name] = next(filter(None, (dex.find(name) for dex in self.dexes)), None)
        return self._classes[name]

    def descendants(self, *bases: str) -> list[Class]:
        found: dict[str, Class] = {}
        parents = list(bases)
        for parent in parents:
            for dex, rows in self._children.get(parent, ()):
                for child in map(dex.definition, rows):
                    if child.name not in found:
                        found[child.name] = self._classes[child.name] = child
                        parents.append(child.name)
        return list(found.values())

    def code(self, receiver: str, method: MethodRef) -> Code | None:
        """What `method` runs on an instance of `receiver`, unless that is Wire's or Java's own code."""
        if (receiver, method) not in self._code:
            self._code[receiver, method] = None
            if not receiver.startswith(("Lcom/squareup/wire/", "Ljava/")) and (owner := self.find(receiver)):
                offset = owner.members.code_offsets.get(method._replace(owner=receiver))
                self._code[receiver, method] = (
                    owner.dex.code(offset) if offset else self.code(owner.parent, method)
                )
        return self._code[receiver, method]


def load_app(paths: Sequence[Path]) -> App:
    """Each path is a dex, an APK, a bundle (.aab, .apks, .xapk, .apkm) or a folder of APKs or dex files."""
    loader = _Loader()
    for path in paths:
        inside = [file for file in path.rglob("*") if _holds_code(file.name) and file.is_file()]
        for file in sorted(inside, key=_load_order) if path.is_dir() else [path]:
            try:
                with file.open("rb") as stream:
                    loader.add(str(file), stream)
            except OSError as error:
                raise InputError(f"Can't read {file}: {error.strerror or error}. Check the path.") from None
    if not loader.dexes:
        named = ", ".join(map(str, paths))
        raise InputError(
            f"There is no dex file in {named}. Of split APKs, include base.apk, which has the code."
        )
    return App(loader.dexes)


def _holds_code(name: str) -> bool:
    """macOS leaves a `._` twin beside each file that it copies or zips."""
    return name.lower().endswith(_SUFFIXES) and not name.rpartition("/")[2].startswith("._")


def _load_order(name: object) -> tuple[bool, str]:
    """classes.dex, classes2.dex, classes10.dex; assets last."""
    return "assets/" in str(name), re.sub(r"\d+", lambda number: number[0].zfill(9), str(name))


class _Loader:
    def __init__(self) -> None:
        self.dexes: list[Dex] = []
        self._left = MAX_BYTES

    def add(self, name: str, stream: IO[bytes]) -> None:
        is_dex = stream.read(4) == MAGIC
        size = stream.seek(0, io.SEEK_END)
        stream.seek(0)
        if is_dex:
            self._spend(name, size)
            self.dexes.append(Dex(name, stream.read()))
            return
        try:
            self._add_archive(name, stream, 1)
        except _BAD_ARCHIVE as error:
            raise InputError(
                f"{name} is not an APK, a bundle or a dex file, or is damaged ({error}). "
                "Check that it is the app."
            ) from None

    def _add_archive(self, name: str, stream: IO[bytes], depth: int) -> None:
        for entry, data in self._entries(name, stream):
            # An app's assets may hold encrypted files under these suffixes.
            if data.startswith(MAGIC) or re.search(r"!(\w+/dex/)?classes\d*\.dex$", entry):
                self.dexes.append(Dex(entry, data))
            elif depth < MAX_ARCHIVE_DEPTH and data.startswith(b"PK"):
                self._add_archive(entry, io.BytesIO(data), depth + 1)

    def _entries(self, name: str, stream: IO[bytes]) -> Iterator[tuple[str, bytes]]:
        with zipfile.ZipFile(stream) as archive:
            entries = [
                archive.getinfo(entry)
                for entry in sorted(filter(_holds_code, archive.namelist()), key=_load_order)
            ]
            self._spend(name, size := sum(entry.file_size for entry in entries))
            check_packing(name, stream.seek(0, io.SEEK_END), size)
            for entry in entries:
                if not is_bounded(entry):
                    raise ValueError("Android doesn't read its compression")
                with archive.open(entry) as file:
                    yield f"{name}!{repr(entry.filename)[1:-1]}", file.read(entry.file_size)

    def _spend(self, name: str, size: int) -> None:
        self._left -= size
        if self._left < 0:
            raise InputError(
                f"With {name}, the app unpacks to over {MAX_BYTES >> 20} MiB. "
                "Give only the APKs or dex files with code."
            )
