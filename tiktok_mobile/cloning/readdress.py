"""Turns one account's recorded request into another's, keeping all that it doesn't understand."""

from collections.abc import Callable

from msgspec.structs import replace

from tiktok_mobile.errors import StudyError
from tiktok_mobile.profile import Endpoint
from tiktok_mobile.traffic.body import Body, Editor, entries, field
from tiktok_mobile.traffic.codec import Codec
from tiktok_mobile.traffic.exchange import Request
from tiktok_mobile.traffic.identity import Identity, is_among
from tiktok_mobile.traffic.substitution import Substitution
from tiktok_mobile.traffic.times import date_ms, moved, to_ms

QUARTER_HOUR_MS = 900_000


class Readdresser:
    """With one identity on both sides, it brings an account's old request up to its present session."""

    def __init__(self, codec: Codec, source: Identity, destination: Identity) -> None:
        if not destination.requests:
            raise StudyError(
                "The destination's app has sent nothing yet. Check its device with `tmobile doctor`."
            )
        self._codec, self._destination = codec, destination
        latest = destination.latest()
        own = {value for values in destination.values.values() for value in values}
        named = [(name, value) for name, values in source.values.items() for value in values]
        self._substitution = Substitution(
            {value: latest[name] for name, value in reversed(named) if name in latest}
        )
        self._foreign = {value: name for name, value in reversed(named) if value not in own}
        self._leaks = Substitution(dict.fromkeys(self._foreign, ""))
        self._hosts = {
            request.host: destination.requests[endpoint].host
            for endpoint, request in source.requests.items()
            if endpoint in destination.requests
        }
        self._traits = {name: self._trait(name) for name in codec.profile.identity.traits}

    def _trait(self, name: str) -> Editor:
        return lambda _: self._destination.traits.get(name)

    def rewrite(
        self,
        request: Request,
        endpoint: Endpoint,
        move: Callable[[int], int] | None = None,
        edit: Callable[[Body], None] = lambda _: None,
    ) -> Request:
        """`move` maps the recording's moments to the destination's. `edit` sees the query, then the body."""
        names, times = self._codec.profile.identity, self._codec.profile.times
        query, body = Body(request.query), self._codec.open(request, endpoint)
        editors = dict(self._traits)
        if move:
            editors |= dict.fromkeys(times.past + times.sent, moved(move, _zone_ms(body)))
        for part in (query, body):
            edit(part)
            part.edit(editors)
        host = self._hosts.get(request.host, request.host)
        address = request.url.partition("?")[0].replace(request.host, host, 1)
        url = self._substitution.in_text(f"{address}?{query.value}" if query.value else address)
        # Tokens are scoped to a host, so they come from the destination's latest request to this one.
        requests = list(self._destination.requests.values())
        own = next((it for it in reversed(requests) if it.host == host), requests[-1])
        personal = (*names.headers, "user-agent")
        kept = tuple(
            (name, self._substitution.in_text(value))
            for name, value in request.headers
            if not is_among(name, personal + names.single_use)
        )
        plain = self._substitution.in_body(body)
        self._refuse_leaks(endpoint, plain, url, *(value for _, value in kept))
        headers = kept + tuple(header for header in own.headers if is_among(header[0], personal))
        return self._codec.with_body(replace(request, url=url, headers=headers), plain, body.packing)

    def _refuse_leaks(self, endpoint: Endpoint, body: bytes, *texts: str) -> None:
        if left := self._leaks.find(b"\n".join([body, "\n".join(texts).encode(errors="surrogateescape")])):
            names = ", ".join(sorted({self._foreign[value] for value in left}))
            raise StudyError(
                f"A {endpoint} request would still carry the source's {names}, because the destination's traffic "
                "shows none to put in its place. Nothing was sent. `tmobile profile check` shows what each has."
            )


def _zone_ms(body: Body) -> int:
    """How far the device's local time is ahead of UTC, told by an event that gives both."""
    for event in entries(body.value, "event_v3"):
        local, utc = date_ms(field(event, "datetime")), to_ms(field(event, "local_time_ms"))
        if local and utc:
            return round((local - utc) / QUARTER_HOUR_MS) * QUARTER_HOUR_MS
    return 0
