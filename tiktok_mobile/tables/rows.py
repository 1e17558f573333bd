"""Rows of CSV, Excel and JSON Lines files."""

import csv
import gzip
import io
import json
import re
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import msgspec

from tiktok_mobile.errors import InputError
from tiktok_mobile.files import check_packing, is_bounded, read_bytes
from tiktok_mobile.tables.cells import safe_cell, unguard

MAX_BYTES = 512 * 2**20
MAX_TITLE_ROWS = 20
MAX_EXCEL_CELLS = 10_000_000
STDIN = Path("-")

_Lines = Iterator[tuple[int, list[str]]]
_Rows = Iterator[tuple[int, Iterable[tuple[str, Any]]]]


class Row(msgspec.Struct, frozen=True):
    """A row's cells by column name, in lower case with underscores. Empty cells are left out."""

    path: Path
    line: int
    cells: dict[str, Any]

    def get(self, column: str, parse: Callable[[Any], Any]) -> Any:
        """The parsed cell, or `None` if it is empty."""
        if column not in self.cells:
            return None
        try:
            return parse(self.cells[column])
        except ValueError as error:
            raise self.error(f"{column} is {self.cells[column]!r:.60}. {error}") from None

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.line}: {problem}")


def read_rows(path: Path, key: str = "id", *, lossy: bool = False) -> Iterator[Row]:
    """The rows of a file, or of standard input for `-`. The header is the first row that names `key`.

    `lossy` is for a caller that needs only ASCII cells, which any code page leaves unharmed.
    """
    data = _read(path)
    rows = (
        _excel_rows(path, data, key) if data.startswith(b"PK\x03\x04") else _text_rows(path, data, key, lossy)
    )
    numeric_ids, has_other_ids = 0, False
    for line, pairs in rows:
        if cells := {_column(name): value for name, value in pairs if value not in (None, "")}:
            row, name = Row(path, line, cells), str(cells.get("id", "")).strip(" '")
            if name.isdigit():
                numeric_ids += 1
            elif numeric_ids > 1 and not has_other_ids and re.search(r"^\D|\s", name):
                raise row.error(
                    f"the ids above are numbers, and {name!r:.60} isn't. Remove totals and notes."
                )
            elif name:
                has_other_ids = True
            yield row


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV that a spreadsheet opens unharmed and `read_rows` reads back."""
    # Without the byte-order mark, Excel reads UTF-8 as a local code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(map(safe_cell, row) for row in rows)


def _read(path: Path) -> bytes:
    data = sys.stdin.buffer.read(MAX_BYTES + 1) if path == STDIN else read_bytes(path, MAX_BYTES)
    if data.startswith(b"\x1f\x8b"):
        packed, plain = io.BytesIO(data), bytearray()
        try:
            with gzip.open(packed) as file:
                while chunk := file.read(2**22):
                    plain += chunk
                    _check_size(path, packed.tell(), len(plain))
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{path} is a damaged gzip file. Copy or download it again.") from None
        return bytes(plain)
    _check_size(path, len(data), len(data))
    return data


def _text_rows(path: Path, data: bytes, key: str, lossy: bool) -> _Rows:
    try:
        text = data.decode("utf-8-sig", "replace" if lossy else "strict")
    except UnicodeDecodeError:
        raise InputError(f'{path} is not UTF-8 text. Save it again as "CSV UTF-8" or JSON Lines.') from None
    if re.match(r"\s*(\{|\[\s*[{\]]|\Z)", text):
        return _json_rows(path, text)
    for delimiter in ",;\t|":
        with suppress(InputError):  # under the wrong delimiter, quotation marks seem misplaced
            if rows := _below_header(path, _csv_lines(path, text, delimiter), key):
                return rows
    raise _no_column(path, key)


def _json_rows(path: Path, text: str) -> _Rows:
    """Objects one after another, on a line each or not, bare or in an array."""
    decode = json.JSONDecoder(parse_constant=lambda _: None).raw_decode  # NaN is pandas' empty cell
    gap = re.compile(r"[\s,\[\]\ufeff]*").match
    line, start, end = 1, 0, 0
    while (space := gap(text, end)) and space.end() < len(text):
        line, start = line + text.count("\n", start, space.end()), space.end()
        try:
            record, end = decode(text, start)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too large or too deep")
            raise InputError(f"{path}, line {line}: not valid JSON ({cause}). Mend or remove it.") from None
        if not isinstance(record, dict):
            raise InputError(f'{path}, line {line}: a record is an object, such as {{"id": "1"}}.')
        yield line, record.items()


def _csv_lines(path: Path, text: str, delimiter: str) -> _Lines:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: {error}. Check its quotation marks.") from None


def _excel_rows(path: Path, data: bytes, key: str) -> _Rows:
    from openpyxl import load_workbook

    try:
        entries = ZipFile(io.BytesIO(data)).infolist()
        if not all(map(is_bounded, entries)):
            raise BadZipFile
        _check_size(path, len(data), sum(entry.file_size for entry in entries))
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = [list(_sheet_rows(path, sheet)) for sheet in book.worksheets]
    except (BadZipFile, LookupError, OSError, SyntaxError, TypeError, ValueError, zlib.error):
        raise InputError(f'{path} is no Excel workbook. Save it as .xlsx or "CSV UTF-8".') from None
    for sheet in sheets:
        lines = enumerate((["" if cell is None else str(cell) for cell in row] for row in sheet), 1)
        if rows := _below_header(path, lines, key):
            return rows
    raise _no_column(path, key)


def _sheet_rows(path: Path, sheet: Any) -> Iterator[Sequence[object]]:
    sheet.reset_dimensions()  # or one stray cell would pad every row to its column
    cells = 0
    for row in sheet.values:
        if (cells := cells + (len(row) or 1)) > MAX_EXCEL_CELLS:
            raise InputError(
                f'{path} is over the limit of {MAX_EXCEL_CELLS:,} cells. Save it as "CSV UTF-8".'
            )
        yield row


def _below_header(path: Path, lines: _Lines, key: str) -> _Rows | None:
    names = ([_column(cell) for cell in cells] for _, cells in islice(lines, MAX_TITLE_ROWS))
    header = next((row for row in names if key in row), None)
    return _named(path, header, lines) if header else None


def _named(path: Path, header: list[str], lines: _Lines) -> _Rows:
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"{path} has two columns named {twice[0]!r:.60}. Rename or remove one.")
    for line, cells in lines:
        # A table that was copied from a chat ends in a fence.
        if not cells or (len(cells) == 1 and cells[0].strip() == "```"):
            continue
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(f"{path}, line {line}: more cells than columns. Quote text that holds commas.")
        yield line, zip(header, map(unguard, cells), strict=False)


def _no_column(path: Path, key: str) -> InputError:
    return InputError(f'{path} has no column named {key}. Give JSON Lines, or "CSV UTF-8" with a header.')


def _check_size(path: Path, packed: int, unpacked: int) -> None:
    check_packing(path, packed, unpacked)
    if unpacked > MAX_BYTES:
        raise InputError(f"{path} holds more than the limit of {MAX_BYTES // 2**20} MiB. Split it.")


@lru_cache(1024)
def _column(name: str) -> str:
    return "_".join(name.casefold().replace("-", " ").split())
