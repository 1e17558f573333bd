"""The platform's API for the app. It is strict, and it knows a viewer only from that viewer's requests."""

import hashlib
import hmac
import json
import re
import secrets
from pathlib import Path
from typing import Any

from tiktok_mobile.clock import Clock
from tiktok_mobile.errors import InputError
from tiktok_mobile.profile import Endpoint, load_profile
from tiktok_mobile.records import Signal
from tiktok_mobile.sandbox.accounts import Disk, PlatformAccount, Registration
from tiktok_mobile.sandbox.faults import Faults
from tiktok_mobile.sandbox.posts import as_json, as_protobuf, unknown_field
from tiktok_mobile.sandbox.recommender import PAGE
from tiktok_mobile.sandbox.signature import sign
from tiktok_mobile.traffic.body import Body, field, number, pairs, text
from tiktok_mobile.traffic.codec import Codec
from tiktok_mobile.traffic.exchange import Request, Response
from tiktok_mobile.traffic.identity import cookies
from tiktok_mobile.traffic.protobuf_fields import varint

API_HOST, LOG_HOST, MEDIA_HOST = (f"{name}.sandbox.invalid" for name in ("api", "log", "media"))

REFUSED, LOGGED_OUT, BANNED, CHALLENGED = 5, 8, 9, 10
STALE_SECONDS = 60
MAX_PAGE = 30

_IDENTIFIER = re.compile(rb"[0-9a-f-]{16,}")
_PROTOBUF_NUMBER = re.compile(rb"[\x80-\xff]{8}[\x00-\x7f]")
_ESCAPE = re.compile(rb"%[0-9A-F]{2}")


class Refused(Exception):
    def __init__(self, reason: str, code: int = REFUSED) -> None:
        # In an HTTP 200, as real ones are.
        self.response = json_response({"status_code": code, "status_msg": reason})


def json_response(value: object) -> Response:
    return Response((("Content-Type", "application/json"),), json.dumps(value).encode())


class Platform:
    def __init__(self, folder: Path) -> None:
        self.disk, self.codec = Disk(folder), Codec(load_profile("sandbox"))
        self.sites = dict.fromkeys((API_HOST, LOG_HOST, MEDIA_HOST), self.handle)
        self._online: dict[str, PlatformAccount] = {}
        self._owners: dict[bytes, str] = {}
        for registration in self.disk.load(Registration):
            self._index(registration)

    def _index(self, registration: Registration) -> None:
        for value in (
            *registration.identifiers.values(),
            registration.user_id,
            registration.session,
            registration.token,
        ):
            self._owners[value.encode()] = registration.device
            if whole := number(value):
                self._owners[varint(whole)] = registration.device

    def register(self, registration: Registration) -> None:
        self.disk.save(registration.device, registration)
        self._index(registration)

    def connect(self, registration: Registration, clock: Clock, faults: Faults) -> PlatformAccount:
        """Time passes, and faults strike, on an account's own device."""
        account = self._online[registration.session] = PlatformAccount(self.disk, registration, clock, faults)
        return account

    def disconnect(self, registration: Registration) -> None:
        self._online.pop(registration.session, None)

    def signed_in(self, request: Request) -> PlatformAccount | None:
        return self._online.get(cookies(request.header("cookie")).get("sessionid", ""))

    def handle(self, request: Request, region: str) -> Response:
        if request.host == MEDIA_HOST:
            return Response((("Content-Type", "video/mp4"),), bytes(64_000))
        endpoint = self.codec.endpoint(request.path)
        if endpoint is None:
            return Response(status=404)
        try:
            account = self.signed_in(request)
            if account is None:
                raise Refused("not logged in", LOGGED_OUT)
            self._verify(account, request)
            body = self.codec.open(request, endpoint)
            signals = self.codec.signals(request, endpoint, body, account.clock.now_ms())
            self._check_address(account, request, body, signals)
            if fault := self.fault(account, signals):
                return fault
        except InputError:
            return Refused("unreadable body").response
        except Refused as refused:
            return refused.response
        account.report(signals)
        return self._answer(account, request, endpoint, body, region)

    def _verify(self, account: PlatformAccount, request: Request) -> None:
        signed_at = number(request.header("x-khronos")) or 0
        expected = dict(sign(account.registration.key, request.url, request.headers, signed_at))["X-Gorgon"]
        if not hmac.compare_digest(expected.encode(), request.header("x-gorgon").encode()):
            raise Refused("bad signature")
        if abs(signed_at - account.clock.now_ms() / 1000) > STALE_SECONDS:
            raise Refused("stale signature")
        if request.header("x-ss-stub") != (
            hashlib.md5(request.body).hexdigest().upper() if request.body else ""
        ):
            raise Refused("wrong body digest")

    def _check_address(
        self, account: PlatformAccount, request: Request, body: Body, signals: list[Signal]
    ) -> None:
        registration = account.registration
        query = pairs(request.query)
        if any(query.get(name) != registration.identifiers[name] for name in ("device_id", "iid")):
            raise Refused("wrong device")
        whole = b" ".join(
            [request.url.encode(), *(value.encode() for _, value in request.headers), body.plain()]
        )
        found = _IDENTIFIER.findall(_ESCAPE.sub(b" ", whole))
        found += [] if whole.isascii() else _PROTOBUF_NUMBER.findall(whole)
        if set(map(self._owners.get, found)) - {None, registration.device}:
            raise Refused("another account's identifier")
        # A second's grace, because some reports give whole seconds.
        if not all(registration.created_ms - 1000 <= it.at_ms <= account.clock.now_ms() for it in signals):
            raise Refused("a time in the future, or before the account existed")

    def fault(self, account: PlatformAccount, signals: list[Signal]) -> Response | None:
        faults = account.faults
        if faults.strikes("ban"):
            account.ban()
        if account.registration.banned:
            raise Refused("account banned", BANNED)
        if faults.strikes("challenge"):
            raise Refused("verification needed", CHALLENGED)
        if faults.strikes("logout"):
            raise Refused("session expired", LOGGED_OUT)
        if faults.strikes("rate_limit"):
            return Response((("Retry-After", "600"),), status=429)
        if faults.strikes("server_error"):
            if len(signals) % 2:  # the client can't tell whether it was taken
                account.report(signals)
            return Response(status=503)
        return None

    def _answer(
        self, account: PlatformAccount, request: Request, endpoint: Endpoint, body: Body, region: str
    ) -> Response:
        if endpoint == "app_log":
            return json_response({"magic_tag": "ss_app_log", "message": "success"})
        if endpoint not in ("feed", "search"):
            return json_response({"status_code": 0})
        count = min(max(number(field(body.fields, "count")) or PAGE, 1), MAX_PAGE)
        envelope = {"status_code": 0, "has_more": 1, "log_pb": {"impr_id": secrets.token_hex(17).upper()}}
        if endpoint == "search":
            offset = number(field(body.fields, "offset")) or 0
            found = account.recommender.search(text(field(body.fields, "keyword")), offset, count)
            return json_response(
                envelope | {"search_item_list": [{"aweme_info": as_json(item)} for item in found]}
            )
        language = pairs(request.query).get("language", "")
        items = account.next_page(count, language, region)
        message: Any = self.codec.feed_response
        parts = [message(**envelope).SerializeToString(), *(as_protobuf(item, message) for item in items)]
        headers = (("Content-Type", "application/x-protobuf"), ("x-tt-store-region", region.lower()))
        return Response(headers, b"".join([*parts, unknown_field(901, b"simulated")]))
