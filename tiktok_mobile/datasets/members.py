"""The files in a folder or an archive, read where they lie and within limits."""

import gzip
import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple

from tiktok_mobile.errors import DecodeError, InputError
from tiktok_mobile.files import check_packing, is_bounded

MAX_MEMBERS = 200_000
MAX_UNPACKED_BYTES = 16 * 2**30
MAX_DOCUMENT_BYTES = 512 * 2**20
MAX_RECORD_BYTES = 8 * 2**20
"""One response, or one line."""
MAX_LINES = 10_000_000

_BLOCK_BYTES = 12 * 2**20
_TAR_SUFFIXES = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, gzip.BadGzipFile, zlib.error, lzma.LZMAError, EOFError),
    *(NotImplementedError, UnicodeDecodeError),  # zipfile's, for a damaged header
    RecursionError,  # tarfile's, for an endless chain of headers
)


class Member(NamedTuple):
    place: PurePosixPath
    """Its path, folders above the imported one included: KInIT's layout keeps its meaning there."""
    label: str
    """Its name in a message."""
    open: Callable[[], IO[bytes] | Any]
    path: Path | None = None
    """Where it is on the disk, unless it is packed."""
    gzipped_size: int = MAX_UNPACKED_BYTES
    """A gzip file doesn't declare what it unpacks to, so that is checked as it is read."""

    def read(self, limit: int) -> bytes:
        chunks, size = [], 0
        with self.open() as file:
            while chunk := file.read(2**22):
                chunks.append(chunk)
                if (size := size + len(chunk)) > limit:
                    raise DecodeError(f"it is over the limit of {limit // 2**20} MiB")
                check_packing(self.label, self.gzipped_size, size)
        return b"".join(chunks)

    def lines(self) -> Iterator[tuple[int, bytes]]:
        """Numbered from 1. A large block is weighed before its lines are given, so that a bomb is refused at once."""
        with self.open() as file:
            done = size = 0
            while block := file.read(_BLOCK_BYTES) + file.readline(MAX_RECORD_BYTES + 1):
                size, last = size + len(block), done + block.count(b"\n")
                if last > MAX_LINES or size > MAX_UNPACKED_BYTES:
                    raise InputError(
                        f"{self.label} is over the limit of {MAX_LINES:,} lines or {MAX_UNPACKED_BYTES // 2**30} GiB. "
                        "Check that it is the right file."
                    )
                check_packing(self.label, self.gzipped_size, size)
                for number, line in enumerate(io.BytesIO(block), done + 1):
                    if len(line) > MAX_RECORD_BYTES:
                        raise InputError(
                            f"{self.label}, line {number}: over the limit of {MAX_RECORD_BYTES // 2**20} MiB. "
                            "Check that it is the right file."
                        )
                    yield number, line
                done = last


class _TarEntry(tarfile.TarInfo):
    def _proc_member(self, tar: tarfile.TarFile) -> Any:
        """tarfile's hook for subclasses. It would read an extended header whole, whatever size that claims."""
        if not self.isfile() and self.size > 2**20:
            raise tarfile.TarError("a header is too long")
        return super()._proc_member(tar)  # type: ignore[misc]


def is_archive(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"PK" or path.name.lower().endswith(_TAR_SUFFIXES)


@contextmanager
def members(path: Path) -> Iterator[list[Member]]:
    """Every regular file that isn't hidden. Nothing is unpacked to the disk."""
    if not path.is_dir() and not path.is_file():
        raise InputError(f"There is no file or folder {path}. Check the path.")
    try:
        if path.is_dir():
            yield _limited(path, ((_on_disk(file, file.relative_to(path)), 0) for file in _walk(path)))
        elif path.name.lower().endswith(_TAR_SUFFIXES):
            with tarfile.open(path, tarinfo=_TarEntry) as tar:
                yield _limited(path, _in_tar(path, tar))
        elif is_archive(path):
            with zipfile.ZipFile(path) as archive:
                yield _limited(path, _in_zip(path, archive))
        else:
            yield [_on_disk(path, Path(path.name))]
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged or cut off ({error}). Copy or download it again.") from None


def _in_tar(path: Path, tar: tarfile.TarFile) -> Iterator[tuple[Member, int]]:
    for entry in tar:
        # Links and folders count towards the limits, under a name that is passed over as hidden.
        yield (
            _packed(path, entry.name if entry.isfile() else ".other", partial(tar.extractfile, entry)),
            entry.size,
        )


def _in_zip(path: Path, archive: zipfile.ZipFile) -> Iterator[tuple[Member, int]]:
    for entry in archive.infolist():
        if entry.header_offset < 0:
            raise zipfile.BadZipFile("bytes are missing")
        if entry.flag_bits & 1 or not is_bounded(entry):
            raise InputError(
                f"{path} has a password or an unusual compression. Unpack it, and import the folder."
            )
        if not entry.filename.endswith("/"):
            yield _packed(path, entry.filename, partial(archive.open, entry)), entry.file_size


def _walk(folder: Path) -> Iterator[Path]:
    def fail(error: OSError) -> None:
        raise error

    for root, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (path for name in sorted(names) if (path := Path(root, name)).is_file())


def _on_disk(path: Path, label: Path) -> Member:
    place = PurePosixPath(Path(os.path.abspath(path)).as_posix())
    if path.suffix.lower() == ".gz" and not path.name.lower().endswith(_TAR_SUFFIXES):
        opener = partial(gzip.open, path)
        return Member(place.with_suffix(""), _text(label.as_posix()), opener, None, path.stat().st_size)
    return Member(place, _text(label.as_posix()), partial(open, path, "rb"), path)


def _packed(archive: Path, name: str, opener: Callable[[], Any]) -> Member:
    name = _text(name).replace("\\", "/").lstrip("/")
    return Member(PurePosixPath(archive.name.partition(".")[0], name), name, opener)


def _text(name: str) -> str:
    return name.encode(errors="replace").decode()


def _limited(path: Path, entries: Iterator[tuple[Member, int]]) -> list[Member]:
    found, total, packed = [], 0, path.stat().st_size
    for count, (member, size) in enumerate(entries, 1):
        total += size
        if count > MAX_MEMBERS or total > MAX_UNPACKED_BYTES:
            raise InputError(
                f"{path} holds more than the limit of {MAX_MEMBERS:,} files or {MAX_UNPACKED_BYTES // 2**30} GiB. "
                "Import it in parts."
            )
        check_packing(path, packed, total)
        if not member.place.name.startswith("."):
            found.append(member)
    return found
