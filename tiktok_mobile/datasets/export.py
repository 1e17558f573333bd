"""One row for each served item, in time order, as JSON Lines, CSV or Parquet."""

import csv
import io
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from fnmatch import fnmatch
from itertools import islice
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec.structs import astuple

from tiktok_mobile.datasets.columns import COLUMNS
from tiktok_mobile.errors import InputError
from tiktok_mobile.records import COUNTED, Item
from tiktok_mobile.store import Store
from tiktok_mobile.store.database import FILE_NAME, LOCK_NAME
from tiktok_mobile.store.listing import Viewing, servings
from tiktok_mobile.tables import safe_cell

Row = tuple[Any, ...]
"""The values of `COLUMNS`."""

NAMES = [each.name for each in COLUMNS]
_EPOCH = datetime.fromtimestamp(0, UTC)
_UNSEEN = Viewing(None, "", None, None, None, None)
_PARQUET_BATCH = 20_000


def export_items(
    store: Store, out: Path | str | None, format: str | None = None, account: str | None = None
) -> int:
    """Write to a file or, without one, to stdout, and return the number of rows.

    The format is the one that the file's name ends in, or else JSON Lines.
    """
    suffix = Path(out or "").suffix.lower().removeprefix(".")
    format = (format or (suffix if suffix in _WRITERS else "jsonl")).lower()
    if format not in _WRITERS:
        raise InputError(f"There is no format {format!r}. Choose jsonl, csv or parquet.")
    name = store.account(account).name if account else None
    with store.db.transaction(), output(out, format) as file:
        return _WRITERS[format](file, rows(store, name))


@contextmanager
def output(out: Path | str | None, format: str) -> Iterator[IO[bytes]]:
    """A file that takes its name only once it is whole, or stdout."""
    if out is None or str(out) == "-":
        if format in ("parquet", "zip") and sys.stdout.isatty():
            raise InputError("This is not text for a terminal. Name a file with --out.")
        sys.stdout.flush()
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if Path(out).exists() and not Path(out).is_file():  # a pipe or a device; a folder fails here by name
        with open(out, "wb") as file:
            yield file
        return
    path, suffix = Path(out).resolve(), Path(out).suffix.lower().removeprefix(".")
    if suffix != format and suffix in (*_WRITERS, "tsv", "xlsx", "xls", "zip", "gz"):
        raise InputError(
            f"{out} is named as {suffix}, and would hold {format}. Name it *.{format}. Rows can be written as "
            f"{', '.join(_WRITERS)} (a spreadsheet opens csv), and a zip is for --bundle."
        )
    if _belongs_to_a_study(path):
        raise InputError(f"{out} is part of a study. Name another file with --out.")
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _belongs_to_a_study(path: Path) -> bool:
    """Its database, settings, profiles, captures, keys or sandbox."""
    return any(
        fnmatch(path.relative_to(folder).as_posix(), pattern)
        for folder in path.parents
        if Store.exists(folder)
        for pattern in (f"{FILE_NAME}*", LOCK_NAME, "*.toml", "captures/*", "proxy/*", "sandbox/*")
    )


def rows(
    store: Store, account: str | None = None, mask: Callable[[Item], Item] | None = None
) -> Iterator[Row]:
    feeds = {key: rest for key, *rest in store.db.rows("SELECT id, experiment, run, phase, role FROM feeds")}
    keys = {each.id: (each.classifier, store.analysis_classifier(each)) for each in store.experiments()}
    labels = {key: store.labels(key) for key in {key for _, key in keys.values()} if key}
    positions: Counter[str] = Counter()
    for serving in servings(store.db, account):
        item, viewing = mask(serving.item) if mask else serving.item, serving.viewing or _UNSEEN
        place = feeds.get(viewing.feed or serving.feed) or [None] * 4
        driving, analysing = keys.get(place[0] or 0, (None, None))
        on_topic = viewing.on_topic if driving == analysing else None
        if analysing and (label := labels[analysing].get(item.video.id)):
            on_topic = label.on_topic
        positions[serving.account] += 1
        yield (
            *(_EPOCH + timedelta(milliseconds=serving.at_ms), serving.account, positions[serving.account]),
            *(*place, serving.source, item.kind, *astuple(item.video)),
            *(item.share_count, item.comment_count, item.handle, item.language, item.region),
            None if serving.imported else viewing is not _UNSEEN and serving.source != "fetch",
            bool(viewing.feed) and viewing.source in ("feed", "fetch") and item.kind in COUNTED,
            None if on_topic is None else bool(on_topic),
            *(viewing.intended_ms, viewing.actual_ms),
            tuple(viewing.actions.split(",")) if viewing.actions else (),
            store.simulated,
        )


def _time(when: datetime) -> str:
    """Always with milliseconds, so that a column has one format."""
    return when.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _write_jsonl(file: IO[bytes], table: Iterable[Row]) -> int:
    record, encode, count = msgspec.defstruct("Record", NAMES), msgspec.json.Encoder().encode, 0
    for when, *rest in table:
        file.write(encode(record(_time(when), *rest)) + b"\n")
        count += 1
    return count


def write_csv(file: IO[bytes], table: Iterable[Row]) -> int:
    # Without the byte-order mark, Excel reads UTF-8 as a local code page.
    file.write(b"\xef\xbb\xbf")
    text, count = io.TextIOWrapper(file, encoding="utf-8", newline=""), 0
    guarded = [place for place, each in enumerate(COLUMNS) if each.type in ("text", "list")]
    flags = [place for place, each in enumerate(COLUMNS) if each.type == "boolean"]
    try:
        writer = csv.writer(text)
        writer.writerow(NAMES)
        for row in table:
            cells = [_time(row[0]), *row[1:]]
            for place in guarded:
                cells[place] = safe_cell(row[place]) if row[place] else ""
            for place in flags:
                cells[place] = {True: "TRUE", False: "FALSE"}.get(row[place])  # the spelling that R knows too
            writer.writerow(cells)
            count += 1
    finally:
        text.detach()
    return count


def _write_parquet(file: IO[bytes], table: Iterable[Row]) -> int:
    import pyarrow as pa
    import pyarrow.parquet as pq

    types = {"text": pa.string(), "integer": pa.int64(), "boolean": pa.bool_(), "list": pa.list_(pa.string())}
    types["time"] = pa.timestamp("ms", "UTC")
    schema = pa.schema(
        pa.field(each.name, types[each.type], metadata={"description": each.meaning}) for each in COLUMNS
    )
    remaining, count = iter(table), 0
    with pq.ParquetWriter(file, schema) as writer:
        while batch := list(islice(remaining, _PARQUET_BATCH)):
            writer.write_batch(pa.record_batch(list(zip(*batch, strict=True)), schema=schema))
            count += len(batch)
    return count


_WRITERS = {"jsonl": _write_jsonl, "csv": write_csv, "parquet": _write_parquet}
