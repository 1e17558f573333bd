"""Reads the app's exchanges by an app profile, and writes edited requests back."""

from contextlib import suppress
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar, get_args

import zstandard
from msgspec import Struct
from msgspec.structs import replace

from tiktok_mobile.app_files import load_dictionary, load_message
from tiktok_mobile.errors import DecodeError, InputError
from tiktok_mobile.profile import Endpoint, Profile
from tiktok_mobile.records import Page, Signal
from tiktok_mobile.traffic import web
from tiktok_mobile.traffic.body import Body, TooManyFields, field, is_json, number, pairs, text
from tiktok_mobile.traffic.exchange import Exchange, Message, Origin, Request, Response
from tiktok_mobile.traffic.identity import cookies
from tiktok_mobile.traffic.packing import APP_ZSTD, pack, packing_of, unpack
from tiktok_mobile.traffic.pages import read_page
from tiktok_mobile.traffic.signals import read_signals
from tiktok_mobile.traffic.times import to_ms

REPORTS: tuple[Endpoint, ...] = ("feed", "stats", "app_log")

Part = TypeVar("Part", Request, Response)
Trouble = Literal["challenge", "ban", "logout", "rate_limit"]


class Refusal(Struct, frozen=True):
    reason: str
    trouble: Trouble | None = None
    """Set when a person has to step in."""
    certain: bool = True
    """False when the platform may have taken the request all the same."""

    def describe(self) -> str:
        return f"{self.trouble.replace('_', ' ')} ({self.reason})" if self.trouble else self.reason


_UNREADABLE = Refusal("an answer that can't be read", certain=False)
_HTTP_TROUBLES: dict[int, Trouble] = {429: "rate_limit", 401: "logout"}


class Answer(NamedTuple):
    page: Page | None = None
    refusal: Refusal | None = None
    problem: str | None = None
    """Why the response can't be read."""


class Decoded(Struct, frozen=True, omit_defaults=True):
    """All that a study takes from one exchange. It holds no token."""

    id: str
    endpoint: Endpoint
    at_ms: int
    origin: Origin = "app"
    signed_in: bool = False
    page: Page | None = None
    signals: list[Signal] = []
    """What the request said, accepted or not."""
    refusal: Refusal | None = None
    problem: str | None = None
    """Why the request or the response could not be read."""


class Codec:
    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._endpoints = {
            path.rstrip("/"): name for name, paths in profile.endpoints.items() for path in paths
        }

    @cached_property
    def feed_request(self) -> type[Any]:
        return load_message(self.profile.messages, self.profile.messages.feed_request)

    @cached_property
    def feed_response(self) -> type[Any]:
        return load_message(self.profile.messages, self.profile.messages.feed_response)

    @cached_property
    def dictionary(self) -> zstandard.ZstdCompressionDict | None:
        settings = self.profile.dictionary
        return zstandard.ZstdCompressionDict(load_dictionary(settings)) if settings else None

    def endpoint(self, path: str) -> Endpoint | None:
        return self._endpoints.get(path.partition("?")[0].rstrip("/"))

    def unpack(self, message: Message) -> tuple[bytes, str]:
        """The plain body, and how it was packed."""
        packing = packing_of(message)
        return unpack(message.body, packing, self.dictionary if packing == APP_ZSTD else None), packing

    def with_body(self, message: Part, plain: bytes, packing: str) -> Part:
        return replace(message, body=pack(plain, packing, self.dictionary if packing == APP_ZSTD else None))

    def open(self, message: Request | Response, endpoint: Endpoint | None) -> Body:
        schema = None
        if isinstance(message, Response):
            schema = self.feed_response if endpoint in ("feed", "search") else None
        elif endpoint == "feed" and message.body and "form-urlencoded" not in message.header("content-type"):
            schema = self.feed_request
        return Body.parse(*self.unpack(message), schema)

    def try_open(self, message: Request | Response, endpoint: Endpoint | None) -> Body | None:
        try:
            return self.open(message, endpoint)
        except InputError:
            return None

    def sent_ms(self, exchange: Exchange) -> int:
        """When the request left, by the device's clock if it says."""
        query = pairs(exchange.request.query)
        return next(
            (at for name in self.profile.times.sent if (at := to_ms(query.get(name)))), exchange.at_ms
        )

    def signals(self, request: Request, endpoint: Endpoint, body: Body, at_ms: int) -> list[Signal]:
        fields = pairs(f"{request.query}&{body.value}") if isinstance(body.value, str) else body.value
        return read_signals(endpoint, fields, self.profile.traffic, at_ms)

    def decode(self, exchange: Exchange) -> Decoded | None:
        """None for an endpoint that the profile doesn't name. What can't be read is a `problem`, not an error."""
        request = exchange.request
        endpoint = self.endpoint(request.path)
        if endpoint is None:
            return None
        at_ms = self.sent_ms(exchange)
        page, refusal, problem = self.answer(request, exchange.response, endpoint, at_ms)
        try:
            signals = self.signals(request, endpoint, self.open(request, endpoint), at_ms)
        except InputError as error:
            signals, problem = [], problem or str(error)
        signed_in = self.profile.identity.signed_in_cookie in cookies(request.header("cookie"))
        return Decoded(
            exchange.id, endpoint, at_ms, exchange.origin, signed_in, page, signals, refusal, problem
        )

    def answer(self, request: Request, response: Response | None, endpoint: Endpoint, at_ms: int) -> Answer:
        try:
            content = self._content(response, endpoint)
            if isinstance(content, Refusal):
                return Answer(refusal=content)
            if response and (endpoint == "feed" or endpoint == "search"):
                name = self.profile.traffic.region_header.lower()
                region = (response.header(name) or request.header(name)).upper()
                return Answer(read_page(content, endpoint, self.profile.traffic, at_ms, region))
        except InputError as error:
            return Answer(refusal=_UNREADABLE, problem=str(error))
        return Answer()

    def refusal(self, response: Response | None, endpoint: Endpoint) -> Refusal | None:
        try:
            content = self._content(response, endpoint)
        except InputError:
            return _UNREADABLE
        return content if isinstance(content, Refusal) else None

    def _content(self, response: Response | None, endpoint: Endpoint) -> object:
        """The fields of a response that accepts its request, or else a Refusal."""
        if response is None:
            return Refusal("no answer", certain=False)
        if refusal := self._http_refusal(response):
            return refusal
        content = self.open(response, endpoint).value
        if isinstance(content, str):
            raise DecodeError(f"The {endpoint} endpoint answered with something other than JSON.")
        return self._refusal(content, endpoint) or content

    def _http_refusal(self, response: Response) -> Refusal | None:
        if any(response.header(name) for name in self.profile.refusals.challenge_headers):
            return Refusal("asked for in a header", "challenge")
        if response.status != 200:
            trouble = _HTTP_TROUBLES.get(response.status)
            return Refusal(f"HTTP {response.status}", trouble, certain=response.status < 500)
        if not response.body:
            return Refusal("HTTP 200 with an empty body, which often means a bad signature")
        return None

    def _refusal(self, answer: object, endpoint: Endpoint) -> Refusal | None:
        """HTTP 200 alone is not acceptance."""
        if code := number(field(answer, "status_code")):
            codes = self.profile.refusals
            trouble = next((name for name in get_args(Trouble) if code in getattr(codes, name)), None)
            return Refusal(f"status_code {code}, {text(field(answer, 'status_msg'))[:120]!r}", trouble)
        if endpoint == "app_log" and field(answer, "message") != "success":
            return Refusal(f"message {text(field(answer, 'message'))[:120]!r}")
        return None

    def decode_body(self, data: bytes) -> Decoded:
        """One body saved without its request: a feed or search response, or what any request carries."""
        plain, _ = self.unpack(Message(body=data))
        readings = self._readings(plain)
        for fields in readings:
            page = read_page(fields, "feed", self.profile.traffic)
            for endpoint in REPORTS:
                if (signals := read_signals(endpoint, fields, self.profile.traffic, 0)) or page.items:
                    return Decoded("", endpoint, 0, page=page, signals=signals)
        with suppress(DecodeError):
            if (page := web.parse_page(plain)).items:
                return Decoded("", "feed", 0, page=page)
        for fields in readings:  # the app's, with nothing in it
            if any(field(fields, name) is not None for name in ("has_more", "status_msg", "magic_tag")):
                return Decoded("", "feed", 0, refusal=self._refusal(fields, "feed"))
        raise DecodeError(
            "This is not a flow file, a HAR or a whole body of the app's feed, search or reports. "
            "Check that it is the right file and isn't cut off."
        )

    def _readings(self, plain: bytes) -> list[object]:
        """The fields of a body, taken as each thing that it could be."""
        if is_json(plain):
            return [Body.parse(plain, "", None).fields]
        readings: list[object] = []
        for schema in (self.feed_response, self.feed_request, None):
            try:
                readings.append(Body.parse(plain, "", schema).fields)
            except TooManyFields:
                raise
            except DecodeError:
                continue
        return readings
