"""What an app profile covers of a researcher's own capture, and what it doesn't. It names fields, never values."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from google.protobuf import message as protobuf
from google.protobuf.unknown_fields import UnknownFieldSet
from msgspec import Struct

from tiktok_mobile.errors import InputError
from tiktok_mobile.profile import Endpoint
from tiktok_mobile.records import COUNTED, Video
from tiktok_mobile.traffic.body import Body, entries, field, pairs, text
from tiktok_mobile.traffic.codec import Codec
from tiktok_mobile.traffic.disguises import Disguises
from tiktok_mobile.traffic.exchange import Exchange, Request, Response
from tiktok_mobile.traffic.identity import Identity, is_among
from tiktok_mobile.traffic.pages import read_page

VALUES_EACH = 4
"""How many of an identifier's latest values are looked for. A request id has thousands."""
SAMPLED_FLOWS = 200
"""Of each path, those that are searched for disguises and unknown fields."""
NEEDED_FIELDS = ("description", "nickname", "duration_ms")
_LOOKS_LIKE_ID = re.compile(
    rb"\d{16,20}|[0-9a-fA-F]{16,64}|[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
)
_ID_IN_PATH = re.compile(r"(?<=/)(?=[^/]{0,64}\d)[^/]{12,}")


class Coverage(Struct):
    simulated: bool = False
    flows: int = 0
    endpoints: dict[str, int] = {}
    """Flows to each of the profile's endpoints."""
    other_paths: dict[str, int] = {}
    """Flows that a study neither keeps nor clones."""
    encodings: dict[str, int] = {}
    videos: int = 0
    video_fields: dict[str, int] = {}
    """How many of the videos have each."""
    signals: dict[str, int] = {}
    other_events: dict[str, int] = {}
    unknown_fields: dict[str, list[int]] = {}
    """Protobuf numbers that the schema lacks, by message. A clone keeps them."""
    identifiers: list[str] = []
    unseen_identifiers: list[str] = []
    gaps: list[str] = []
    """What has to be mended before a study can rely on the profile."""


def _kind(body: Body) -> str:
    kind = "form" if isinstance(body.value, str) else "JSON" if isinstance(body.value, dict) else "protobuf"
    return f"{kind}, {body.packing}" if body.packing else kind


def _unknown_numbers(message: Any) -> Iterator[tuple[str, int]]:
    if isinstance(message, protobuf.Message):
        unknown: Any = UnknownFieldSet(message)
        yield from ((message.DESCRIPTOR.name, it.field_number) for it in unknown)
        for described, value in message.ListFields():
            for inner in (value if described.is_repeated else [value]) if described.message_type else ():
                yield from _unknown_numbers(inner)


class _Survey:
    def __init__(self, codec: Codec) -> None:
        self.codec, self.profile = codec, codec.profile
        self.identity = Identity(self.profile.identity)
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.unknown: dict[str, set[int]] = defaultdict(set)
        self.gaps: Counter[str] = Counter()
        self._cloned: list[tuple[Request, Endpoint]] = []

    def _open(self, message: Request | Response | None, endpoint: Endpoint) -> Body | None:
        return self.codec.try_open(message, endpoint) if message and message.body else None

    def read(self, exchange: Exchange) -> None:
        if not (decoded := self.codec.decode(exchange)):
            self._read_other(exchange)
            return
        endpoint, counts = decoded.endpoint, self.counts
        counts["endpoints"][endpoint] += 1
        sampled = counts["endpoints"][endpoint] <= SAMPLED_FLOWS
        if sampled and endpoint in self.profile.traffic.cloned:
            self._cloned.append((exchange.request, endpoint))
        if decoded.problem:
            self.gaps[f"{endpoint} can't be read. {decoded.problem}"] += 1
        asked, answered = self._open(exchange.request, endpoint), self._open(exchange.response, endpoint)
        for part, body in (("request", asked), ("response", answered)):
            if body:
                counts["encodings"][f"{endpoint} {part}: {_kind(body)}"] += 1
                for message, number in _unknown_numbers(body.value) if sampled else ():
                    self.unknown[message].add(number)
        for item in decoded.page.items if decoded.page else ():
            if item.kind in COUNTED:
                counts["fields"].update(name for name in Video.__struct_fields__ if getattr(item.video, name))
                counts["videos"][endpoint] += 1
        counts["signals"].update(signal.kind for signal in decoded.signals)
        events = (text(field(event, "event")) for event in entries(asked and asked.value, "event_v3"))
        counts["events"].update(name for name in events if name not in self.profile.traffic.events)
        if exchange.origin == "app":
            self.identity.observe(exchange.request, endpoint, asked)

    def _read_other(self, exchange: Exchange) -> None:
        path = _ID_IN_PATH.sub("*", exchange.request.path)
        self.counts["paths"][path] += 1
        body = self._open(exchange.response, "feed") if self.counts["paths"][path] <= SAMPLED_FLOWS else None
        with suppress(InputError):  # a long list of something else
            if body and read_page(body.fields, "feed", self.profile.traffic).items:
                self.counts["carrying videos"][path] += 1

    def _carried_over(self) -> Iterator[str]:
        """Identifiers that a clone would send from the wrong account."""
        seen = reversed(self.identity.values.items())
        disguises = Disguises({value: name for name, values in seen for value in list(values)[-VALUES_EACH:]})
        unnamed: dict[str, Counter[str]] = defaultdict(Counter)
        for request, endpoint in self._cloned:
            for place, data in self._places(request, endpoint):
                for name, disguise in (found := disguises.find(data)):
                    yield f"A clone wouldn't rewrite {name} in {place} of {endpoint} ({disguise})."
                if _LOOKS_LIKE_ID.fullmatch(data) and not found and not disguises.plain.find(data):
                    unnamed[place][data.decode()] += 1
        for place, values in unnamed.items():
            if len(values) == 1 and values.total() > 2 and not place.endswith(" aweme_id"):
                yield f"A clone wouldn't rewrite {place}, which looks like an identifier. Name it under [identity]."

    def _places(self, request: Request, endpoint: Endpoint) -> Iterator[tuple[str, bytes]]:
        """What a clone carries over from the source."""
        names = self.profile.identity
        for name, value in pairs(request.query).items():
            if name not in names.traits:
                yield f"the parameter {name}", value.encode(errors="replace")
        for name, value in request.headers:
            if not is_among(name, (*names.headers, *names.single_use, "user-agent")):
                yield f"the header {name.lower()}", value.encode(errors="replace")
        if body := self._open(request, endpoint):
            yield "the body", body.plain()
            header = field(body.value, "header")
            for name, value in header.items() if isinstance(header, dict) else ():
                if name not in names.traits:
                    yield f"the body's header.{name}", text(value).encode()

    def conclusions(self) -> Iterator[str]:
        counts, seen = self.counts, self.identity.values
        yield from (f"{gap} Flows: {count}." for gap, count in self.gaps.items())
        yield from sorted(set(self._carried_over()))
        if not counts["videos"]["feed"]:
            candidates = ", ".join(counts["carrying videos"])
            hint = (
                f"Add to endpoints.feed what carries it: {candidates}."
                if candidates
                else "Record some scrolling."
            )
            yield f"No feed was decoded. {hint}"
        elif lacking := [name for name in NEEDED_FIELDS if not counts["fields"][name]]:
            yield f"No video has {', '.join(lacking)}. `tmobile wire` recovers your build's schema."
        if counts["fields"] and not counts["signals"]["watch"]:
            yield "No watch time was read. Scroll past some videos, or mend endpoints.stats and [traffic.events]."
        if counts["endpoints"] and "device_id" not in seen:
            yield "No device_id was seen. Add the name that it goes by under [identity.fields]."


def survey(codec: Codec, exchanges: Iterable[Exchange]) -> Coverage:
    found, flows, simulated = _Survey(codec), 0, False
    for exchange in exchanges:
        found.read(exchange)
        flows, simulated = flows + 1, simulated or exchange.request.simulated
    seen, counts = found.identity.values, found.counts
    return Coverage(
        simulated=simulated,
        flows=flows,
        endpoints={name: counts["endpoints"][name] for name in codec.profile.endpoints},
        other_paths=dict(counts["paths"].most_common()),
        encodings=dict(sorted(counts["encodings"].items())),
        videos=counts["fields"]["id"],
        video_fields={
            it: counts["fields"][it] for it in Video.__struct_fields__ if it not in ("id", "is_ad")
        },
        signals=dict(counts["signals"]),
        other_events=dict(counts["events"].most_common()),
        unknown_fields={message: sorted(numbers) for message, numbers in found.unknown.items()},
        identifiers=sorted(seen),
        unseen_identifiers=[name for name in codec.profile.identity.fields if name not in seen],
        gaps=list(found.conclusions()),
    )
