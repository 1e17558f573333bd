"""A replication package: the study's tables, masked, in a zip that imports to the same report."""

import hashlib
import re
import sqlite3
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import astuple, replace

from tiktok_mobile.datasets import export
from tiktok_mobile.datasets.columns import dictionary
from tiktok_mobile.datasets.filing import NAME
from tiktok_mobile.datasets.masking import Masker
from tiktok_mobile.datasets.members import MAX_RECORD_BYTES, Member
from tiktok_mobile.datasets.model import Outcome
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.records import Account, Experiment, Item
from tiktok_mobile.store import Store
from tiktok_mobile.store.database import to_json

FORMAT = 1
MANIFEST = "tmobile-bundle.json"

TABLES = (
    "accounts", "experiments", "feeds", "pages", "served", "shown", "actions", "signals", "events", "labels",
    "ratings", "clones", "replays", "imports", "imported_pages", "interactions", "exported",
)  # fmt: skip
"""In an order in which each refers only to earlier ones. A table that isn't named here stays at home."""

_RECORDS: dict[str, dict[str, Any]] = {
    "accounts": {"record": Account},
    "experiments": {"record": Experiment},
    "served": {"item": Item},
}
"""The columns that hold JSON."""
_TYPES = {"INTEGER": int, "REAL": float, "TEXT": str}
_BAD_JSON = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)

_README = """# Replication package{mark}

Made by tiktok-mobile {version}. `tmobile import THIS.zip --study NEW`, then `tmobile report --study NEW`,
gives the report. `tables/experiments.jsonl` holds each design and its provenance, and `items.csv` holds each
served item.

It holds no capture, token or device id. Creators are pseudonymised, except any that a design lists. Video ids,
captions and hashtags remain and can lead back to a creator, so the data is not anonymous.

## items.csv

An apostrophe stands before long ids, and before text that a spreadsheet would run as a formula.

{dictionary}
"""


class Manifest(msgspec.Struct):
    format: int
    simulated: bool
    version: str
    sha256: dict[str, str]
    """By table."""


class Package(NamedTuple):
    manifest: Manifest
    tables: dict[str, Member]


class Bundled(NamedTuple):
    items: int
    named_creators: int
    """How many creators the designs list, who keep their id and @name."""


def export_bundle(store: Store, out: Path | str | None) -> Bundled:
    """Write the zip to a file or, without one, to stdout."""
    from importlib.metadata import version

    encode = msgspec.json.Encoder().encode
    manifest = Manifest(FORMAT, store.simulated, version("tiktok-mobile"), {})
    with (
        store.db.transaction(),
        export.output(out, "zip") as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive,
    ):
        masker = Masker(store.accounts(), store.experiments())
        for table in TABLES:
            digest = hashlib.sha256()
            with archive.open(f"tables/{table}.jsonl", "w", force_zip64=True) as member:
                for row in _masked_rows(store, table, masker):
                    digest.update(line := encode(row) + b"\n")
                    member.write(line)
            manifest.sha256[table] = digest.hexdigest()
        with archive.open("items.csv", "w", force_zip64=True) as member:
            items = export.write_csv(member, export.rows(store, mask=masker.item))
        mark = " (SIMULATED: sandbox data, which says nothing of TikTok)" if store.simulated else ""
        archive.writestr(
            "README.md", _README.format(mark=mark, version=manifest.version, dictionary=dictionary())
        )
        archive.writestr(MANIFEST, msgspec.json.format(encode(manifest)))
    return Bundled(items, len(masker.named))


def _row_type(store: Store, table: str) -> Any:
    types = {
        name: _TYPES[kind] if required or key else _TYPES[kind] | None
        for _, name, kind, required, _, key in store.db.rows(f"PRAGMA table_info({table})")
    }
    return msgspec.defstruct(table, list((types | _RECORDS.get(table, {})).items()))


def _masked_rows(store: Store, table: str, masker: Masker) -> Iterator[object]:
    changes: dict[str, Callable[[Any], dict[str, object]]] = {
        "accounts": lambda row: {"record": replace(row.record, device=None, identity={}, paused=None)},
        "experiments": lambda row: {
            "record": replace(
                row.record, provenance={k: masker.note(v) for k, v in row.record.provenance.items()}
            )
        },
        "pages": lambda row: {"page_id": ""},
        "served": lambda row: {"item": masker.item(row.item)},
        "signals": lambda row: {"author_id": masker.creator(row.author_id)},
        "events": lambda row: {"detail": masker.screen_text(row.detail)},
        "ratings": lambda row: {"rater": masker.alias("rater", row.rater)},
        "imported_pages": lambda row: {
            "owner": masker.alias("user", row.owner),
            "file": re.sub(r"^.*_(?=\d{8}-)", "", row.file),
        },
        "exported": lambda row: {"target": masker.creator(row.target)} if row.kind == "follow" else {},
    }
    row_type = _row_type(store, table)
    for values in store.db.stream(f"SELECT * FROM {table}"):
        row = row_type(*values)
        for column, record in _RECORDS.get(table, {}).items():
            setattr(row, column, msgspec.json.decode(getattr(row, column), type=record))
        yield replace(row, **changes[table](row)) if table in changes else row


def find(found: Sequence[Member]) -> Package | None:
    """The bundle that these files are, packed or not."""
    heads = [each for each in found if each.place.name == MANIFEST]
    if not heads:
        return None
    if len(heads) > 1:
        raise InputError("These are several bundles. Import each into a study of its own.")
    try:
        manifest = msgspec.json.decode(heads[0].read(MAX_RECORD_BYTES), type=Manifest)
    except _BAD_JSON as error:
        raise _damaged(heads[0].label, error) from None
    if manifest.format != FORMAT:
        raise InputError(
            f"This bundle has format {manifest.format}, and this release reads {FORMAT}. Upgrade tiktok-mobile."
        )
    folder = heads[0].place.parent / "tables"
    return Package(manifest, {each.place.stem: each for each in found if each.place.parent == folder})


def restore(store: Store, package: Package) -> Outcome:
    mark = hashlib.sha256(msgspec.json.encode(package.manifest)).hexdigest()
    is_new = store.meta("bundle") != mark
    if is_new:
        if store.accounts() or store.experiments():
            raise StudyError(
                f"A bundle is a whole study, and {store.folder} holds one already. Choose a new folder with --study; "
                "`tmobile compare` takes two studies' folders."
            )
        for table in TABLES:
            _restore_table(store, table, package)
        store.set_meta("bundle", mark)
    accounts, items = store.accounts(), store.db.value("SELECT count(*) FROM served")
    if is_new and any(each.device or not NAME.fullmatch(each.name) for each in accounts):
        raise _damaged("accounts", "one has a device or an unusable name")
    if any(each.simulated != store.simulated for each in store.experiments()):
        raise _damaged("experiments", "they and the manifest disagree on whether the data is simulated")
    new, known = (items, 0) if is_new else (0, items)
    return Outcome(["bundle"], store.simulated, [each.name for each in accounts], new, known)


def _restore_table(store: Store, table: str, package: Package) -> None:
    if not (member := package.tables.get(table)):
        raise _damaged(f"tables/{table}.jsonl", "it is missing")
    row_type, digest = _row_type(store, table), hashlib.sha256()
    decode = msgspec.json.Decoder(row_type).decode

    def rows() -> Iterator[list[object]]:
        for _, line in member.lines():
            digest.update(line)
            yield [to_json(it) if isinstance(it, msgspec.Struct) else it for it in astuple(decode(line))]

    try:
        store.db.execute_many(
            f"INSERT INTO {table} VALUES ({', '.join('?' * len(row_type.__struct_fields__))})", rows()
        )
    except (*_BAD_JSON, OverflowError, sqlite3.IntegrityError) as error:
        raise _damaged(member.label, error) from None
    if digest.hexdigest() != package.manifest.sha256.get(table):
        raise _damaged(member.label, "it has changed since the bundle was made")


def _damaged(where: str, problem: object) -> InputError:
    return InputError(f"Can't import the bundle's {where}: {problem}. Ask for the bundle as it was exported.")
