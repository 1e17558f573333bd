"""Tells each file's format by its place and its first bytes, and hands it to that format's reader."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from tiktok_mobile.datasets import gdpr, kinit, ndjson
from tiktok_mobile.datasets.members import Member, is_archive, members
from tiktok_mobile.datasets.model import Dataset, Outcome, Profiles
from tiktok_mobile.store.captures import is_capture

_START_BYTES = 2**20
_OBJECT = re.compile(rb"(\xef\xbb\xbf)?\s*\{")


def read_datasets(found: Sequence[Member], profile: Profiles | None, outcome: Outcome) -> Iterator[Dataset]:
    if in_layout := [each for each in found if kinit.belongs(each)]:
        yield kinit.read_kinit(in_layout, outcome)
        return
    exports, captures = defaultdict(list), defaultdict(list)
    for member in found:
        if gdpr.is_text_section(member):
            exports[_export_name(member)].append(member)
        elif member.place.match("captures/*/[0-9]*.flows"):  # ours: a folder for each account
            captures[member.place.parent].append(member)
        elif member.path and is_archive(member.path):
            yield from _read_archive(member.path, profile, outcome)
        elif dataset := _read_file(member, profile, outcome):
            is_export = member.place.stem.lower().startswith("user_data")
            yield _named(dataset, _export_name(member) if is_export else member.place.stem, [member])
    for name, sections in exports.items():
        yield _named(gdpr.read_text(sections, outcome), name, sections)
    for folder, files in captures.items():
        yield _named(_read_recording(files, profile, outcome), folder.name, files)


def _read_recording(files: Sequence[Member], profile: Profiles | None, outcome: Outcome) -> Dataset:
    from tiktok_mobile.datasets.recordings import read_recording  # loads protobuf

    return read_recording(files, profile, outcome)


def _read_archive(path: Path, profile: Profiles | None, outcome: Outcome) -> Iterator[Dataset]:
    """An archive in a folder. One in an archive has no path, so nesting ends here."""
    with members(path) as inside:
        yield from read_datasets(inside, profile, outcome)


def _read_file(member: Member, profile: Profiles | None, outcome: Outcome) -> Dataset | None:
    with member.open() as file:
        start = file.read(_START_BYTES)
    if is_capture(member.place, start):
        return _read_recording([member], profile, outcome)
    if ndjson.is_ndjson(start):
        return ndjson.read_ndjson(member, outcome)
    if _OBJECT.match(start) and member.place.suffix.lower() not in (".ndjson", ".jsonl"):
        return gdpr.read_json(member, outcome)
    return None


def _export_name(member: Member) -> str:
    """Every export's files have the same names, so its account is named after the folder or zip around them."""
    folders = [part for part in member.place.parent.parts if part.lower() not in ("tiktok", *gdpr.PARENTS)]
    return folders[-1] if folders else "export"


def _named(dataset: Dataset, name: str, files: Sequence[Member]) -> Dataset:
    digest = hashlib.sha256()
    for member in files:
        with member.open() as file:
            while chunk := file.read(2**20):
                digest.update(chunk)
    dataset.name, dataset.sha256 = name, digest.hexdigest()
    return dataset
