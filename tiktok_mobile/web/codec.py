"""Reads the website's exchanges by a web profile. Its actions and refusals have the form of the app's."""

from typing import Any

from tiktok_mobile.errors import InputError
from tiktok_mobile.profile import Endpoint, load_profile
from tiktok_mobile.records import Page, Signal
from tiktok_mobile.traffic import web
from tiktok_mobile.traffic.body import Body, entries, field
from tiktok_mobile.traffic.codec import Codec, Decoded, Refusal
from tiktok_mobile.traffic.exchange import Exchange, Request, Response
from tiktok_mobile.web.profile import WebProfile


class WebCodec:
    def __init__(self, profile: WebProfile) -> None:
        app = load_profile()
        traffic = app.traffic.model_copy(update=dict(profile.reports))
        changes = {"endpoints": profile.endpoints, "refusals": profile.refusals, "traffic": traffic}
        self._codec = Codec(app.model_copy(update=changes))
        self.endpoint = self._codec.endpoint

    def signals(self, request: Request, endpoint: Endpoint, at_ms: int) -> list[Signal]:
        if endpoint in ("feed", "search"):
            return []
        body = Body({"event_v3": _events(request.body)} if endpoint == "app_log" else "")
        return self._codec.signals(request, endpoint, body, at_ms)

    def decode(self, exchange: Exchange) -> Decoded | None:
        """None for anything but the profile's endpoints and the For You page, which embeds the first batch."""
        request, response, at_ms = exchange.request, exchange.response, exchange.at_ms
        named = self.endpoint(request.path)
        if not named and web.source_of(request.url) != "feed":
            return None
        endpoint = named or "feed"
        page, signals, problem = None, [], None
        refusal = self._refusal(response, is_api=bool(named))
        try:
            signals = self.signals(request, endpoint, at_ms)
            if response and not refusal:
                page = self._page(response.body, named, at_ms)
        except InputError as error:
            problem = str(error)
        return Decoded(
            exchange.id, endpoint, at_ms, page=page, signals=signals, refusal=refusal, problem=problem
        )

    def _refusal(self, response: Response | None, is_api: bool) -> Refusal | None:
        if response and response.status == 200 and not is_api:
            return None
        # Every answer of the site is plain JSON, as those of the app's `stats` are.
        return self._codec.refusal(response, "stats")

    @staticmethod
    def _page(body: bytes, endpoint: Endpoint | None, at_ms: int) -> Page | None:
        if endpoint is None:
            return web.parse_html(body, at_ms=at_ms)
        return web.parse_page(body, endpoint, at_ms) if endpoint == "feed" or endpoint == "search" else None


def _events(body: bytes) -> list[dict[str, Any]]:
    """A report is a list of batches of events, and an event's parameters are JSON within the JSON."""
    return [
        event | {"params": web.decode_json(params.encode(), Any)}
        for batch in web.decode_json(body, list[dict[str, Any]])
        for event in entries(batch, "events")
        if isinstance(params := field(event, "params"), str)
    ]
