"""What a request tells the platform about its viewer."""

from collections.abc import Iterator
from typing import Any

from tiktok_mobile.profile import Endpoint, Traffic
from tiktok_mobile.records import Signal, SignalKind, Source
from tiktok_mobile.traffic.body import entries, field, number, text
from tiktok_mobile.traffic.times import to_ms

WATCH_HISTORY = ("real_time_client_info_v2", "consumption_data", "consumption_items")


def surface(fields: Any, traffic: Traffic, default: Source = "other") -> Source:
    """Where in the app a report comes from."""
    entered = field(fields, "enter_from")
    if entered is None:
        return default
    return "feed" if entered in traffic.for_you else "search" if entered in traffic.search else "other"


def event_surface(event: Any, traffic: Traffic) -> Source:
    """Swipes carry no enter_from; their names start with it."""
    named: Source = "feed" if text(field(event, "event")).startswith(traffic.for_you) else "other"
    return surface(field(event, "params"), traffic, named)


def read_signals(endpoint: Endpoint, fields: Any, traffic: Traffic, at_ms: int) -> list[Signal]:
    """`fields` is the body, with the query's fields added where the body is a form."""
    if endpoint == "feed":
        found = _watch_history(fields, traffic, at_ms)
    elif endpoint == "stats":
        found = _stats(fields, traffic, at_ms)
    elif endpoint == "app_log":
        found = _app_log(fields, traffic, at_ms)
    elif endpoint == "search":
        return []
    else:
        found = _commit(endpoint, fields, traffic, at_ms)
    return [signal for signal in found if signal.video_id or signal.author_id]


def _watch_history(request: Any, traffic: Traffic, at_ms: int) -> Iterator[Signal]:
    source: Source = "other" if number(field(request, "type")) else "feed"
    for item in entries(request, *WATCH_HISTORY):
        video, author = text(field(item, "id")), text(field(item, "author_id"))
        when = to_ms(field(item, "timestamp")) or at_ms
        duration_ms = round((number(field(item, "playtime")) or 0) * traffic.playtime_ms)
        yield Signal("watch", video, "feed", source, when, duration_ms, author)
        if field(item, "is_disliked"):
            yield Signal("not_interested", video, "feed", source, when, None, author)


def _stats(form: Any, traffic: Traffic, at_ms: int) -> Iterator[Signal]:
    source, when = surface(form, traffic), to_ms(field(form, "action_time")) or at_ms
    if (duration_ms := number(field(form, "pre_item_playtime"))) is not None:
        yield Signal("watch", text(field(form, "pre_item_id")), "stats", source, when, duration_ms)
    yield Signal("play", text(field(form, "item_id")), "stats", source, when)


def _app_log(log: Any, traffic: Traffic, at_ms: int) -> Iterator[Signal]:
    for event in entries(log, "event_v3"):
        if kind := traffic.events.get(text(field(event, "event"))):
            params = field(event, "params")
            yield Signal(
                kind,
                text(field(params, "group_id")),
                "app_log",
                event_surface(event, traffic),
                to_ms(field(event, "local_time_ms")) or at_ms,
                number(field(params, "duration")) if kind == "watch" else None,
                text(field(params, "author_id")),
            )


def _commit(endpoint: Endpoint, form: Any, traffic: Traffic, at_ms: int) -> Iterator[Signal]:
    undoes = number(field(form, "type")) == 0
    kind: SignalKind = "not_interested"
    if endpoint == "like":
        kind = "unlike" if undoes else "like"
    elif endpoint == "follow":
        kind = "unfollow" if undoes else "follow"
    video = text(field(form, "aweme_id") or field(form, "item_id"))
    author = text(field(form, "user_id" if endpoint == "follow" else "author_id"))
    yield Signal(kind, video, endpoint, surface(form, traffic, "feed"), at_ms, None, author)
