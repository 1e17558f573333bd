"""KInIT's layout: `<scenario>-control/<run>/responses/<user>_<time>.json`, with `interactions/` beside it."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Annotated

import msgspec

from tiktok_mobile.datasets.members import MAX_RECORD_BYTES, Member
from tiktok_mobile.datasets.model import Dataset, Outcome, Visit
from tiktok_mobile.errors import DecodeError
from tiktok_mobile.store.imports import ImportedPage, Interaction
from tiktok_mobile.traffic.web import decode_json, parse_page

_ACCOUNT = re.compile(r"(.+)-(control|experiment)")
_FILE = re.compile(r"(.*?)_?(\d{8})-(\d{6})")


class _Interaction(msgspec.Struct):
    action_type: str
    video_id: str | int
    timestamp: Annotated[float, msgspec.Meta(ge=0, lt=1e11)]


def belongs(member: Member) -> bool:
    place = member.place
    return (
        len(place.parts) > 3
        and place.suffix == ".json"
        and place.parent.name in ("responses", "interactions")
    )


def scenario(account: str) -> str:
    return match[1] if (match := _ACCOUNT.fullmatch(account)) else account


def read_kinit(members: Sequence[Member], outcome: Outcome) -> Dataset:
    visits: dict[tuple[str, int], Visit] = {}
    for member in members:
        account, run, folder = member.place.parts[-4:-1]
        try:
            if not re.fullmatch(r"[1-9]\d{0,5}", run := run.lstrip("0")):
                raise DecodeError("its run's folder is not named by a number from 1")
            role = match[2] if (match := _ACCOUNT.fullmatch(account)) else ""
            visit = visits.setdefault((account, int(run)), Visit(account, role, int(run)))
            if folder == "responses":
                visit.pages.append(_page(member, visit, outcome))
            else:
                visit.interactions.append(_interaction(member))
        except DecodeError as error:
            outcome.add_bad(member.label, error)
    for visit in visits.values():
        visit.pages.sort(key=lambda each: (each.turn, _natural(each.file)))
    ordered = sorted(visits.values(), key=lambda visit: (_natural(visit.account), visit.number))
    return Dataset("kinit", ordered)


def _page(member: Member, visit: Visit, outcome: Outcome) -> ImportedPage:
    problems: list[str] = []
    page = parse_page(member.read(MAX_RECORD_BYTES), problems=problems)
    for problem in problems:
        outcome.add_bad(member.label, problem)
    # A name holds the recording machine's local time, so it gives the order, and the server gives the time.
    owner, turn = _from_name(member.place.stem) or ("", page.at_ms)
    if not turn:
        raise DecodeError("neither its name nor extra.now tells its time")
    page = msgspec.structs.replace(page, at_ms=page.at_ms or turn)
    return ImportedPage(f"{visit.number}/{member.place.name}", page, turn, member.place.name, owner)


def _from_name(stem: str) -> tuple[str, int] | None:
    if not (match := _FILE.match(stem)):
        return None
    try:
        saved = datetime.fromisoformat(f"{match[2]}T{match[3]}")
    except ValueError:
        return None
    return match[1], round(saved.replace(tzinfo=UTC).timestamp() * 1000)


def _interaction(member: Member) -> Interaction:
    entry = decode_json(member.read(MAX_RECORD_BYTES), _Interaction)
    video, at_ms = str(entry.video_id), round(entry.timestamp * 1000)
    for kind in ("like", "follow", "watch"):
        if kind in entry.action_type.split("_"):
            return Interaction(kind, video, at_ms)
    raise DecodeError(f"action_type {entry.action_type!r:.40} is not a like, follow or watch")


def _natural(name: str) -> list[str]:
    """Sorts 9 before 15."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]
