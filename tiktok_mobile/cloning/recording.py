"""Picks an account's identity and its For You history out of its recorded traffic."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from tiktok_mobile.profile import Endpoint
from tiktok_mobile.traffic import body as fields
from tiktok_mobile.traffic.body import Body
from tiktok_mobile.traffic.codec import Codec
from tiktok_mobile.traffic.exchange import Exchange, Request
from tiktok_mobile.traffic.identity import Identity
from tiktok_mobile.traffic.signals import WATCH_HISTORY, event_surface


def learn_identity(codec: Codec, exchanges: Iterable[Exchange]) -> Identity:
    """From the app's own requests, never from ours."""
    identity = Identity(codec.profile.identity)
    for exchange in exchanges:
        if exchange.origin == "app" and (endpoint := codec.endpoint(exchange.request.path)):
            identity.observe(exchange.request, endpoint, codec.try_open(exchange.request, endpoint))
    return identity


@dataclass(frozen=True, repr=False)
class Step:
    """One recorded request, with all but For You taken out of its body."""

    endpoint: Endpoint
    request: Request
    at_ms: int


@dataclass(repr=False)
class History:
    identity: Identity
    steps: list[Step] = field(default_factory=list)
    videos: set[str] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)
    """Requests and events that aren't replayed, by reason."""


def read_history(codec: Codec, exchanges: Iterable[Exchange]) -> History:
    """What the platform accepted as this account's For You viewing, in order. A clone's own replay counts."""
    history = History(Identity(codec.profile.identity))
    elsewhere: set[str] = set()
    for exchange in exchanges:
        request, endpoint = exchange.request, codec.endpoint(exchange.request.path)
        if endpoint is None or exchange.origin not in ("app", "clone"):
            continue
        body = codec.try_open(request, endpoint)
        if exchange.origin == "app":
            history.identity.observe(request, endpoint, body)
        if endpoint not in codec.profile.traffic.cloned:
            history.left_out[f"{endpoint} requests"] += 1
            continue
        at_ms = codec.sent_ms(exchange)
        if codec.refusal(exchange.response, endpoint):
            history.left_out["requests that the platform didn't accept"] += 1
            continue
        # One that can't be read stops the clone, with the reason.
        body = body or codec.open(request, endpoint)
        for signal in codec.signals(request, endpoint, body, at_ms):
            if signal.kind == "play":
                (elsewhere.discard if signal.source == "feed" else elsewhere.add)(signal.video_id)
        if dropped := _keep_for_you(codec, endpoint, body, elsewhere - history.videos):
            history.left_out["events outside For You"] += dropped
        signals = [it for it in codec.signals(request, endpoint, body, at_ms) if it.source == "feed"]
        if signals or (endpoint == "app_log" and fields.entries(body.value, "event_v3")):
            history.videos.update(signal.video_id for signal in signals)
            history.steps.append(Step(endpoint, codec.with_body(request, body.plain(), body.packing), at_ms))
        else:
            history.left_out["requests without For You history"] += 1
    return history


def _keep_for_you(codec: Codec, endpoint: Endpoint, body: Body, elsewhere: set[str]) -> int:
    """Edit `body` in place, and count what went."""
    if endpoint == "stats" and fields.text(fields.field(body.fields, "pre_item_id")) in elsewhere:
        body.remove("pre_item_id")
        body.remove("pre_item_playtime")
        return 1
    if endpoint == "feed":
        items = fields.field(body.value, *WATCH_HISTORY)
        return _remove(items, [fields.text(fields.field(item, "id")) in elsewhere for item in items or ()])
    if endpoint == "app_log":
        body.remove("launch")
        body.remove("terminate")
        events = fields.field(body.value, "event_v3")
        return _remove(
            events, [event_surface(event, codec.profile.traffic) != "feed" for event in events or ()]
        )
    return 0


def _remove(entries: Any, unwanted: list[bool]) -> int:
    for index in reversed(range(len(unwanted))):
        if unwanted[index]:
            del entries[index]
    return sum(unwanted)
