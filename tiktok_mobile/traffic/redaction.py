"""Makes a capture safe to share: tokens and identifiers become made-up values of the same shape."""

import secrets
import string
from collections.abc import Iterable

from msgspec.structs import replace

from tiktok_mobile.errors import InputError
from tiktok_mobile.profile import Endpoint
from tiktok_mobile.traffic.body import Editors, Scalar, edit_pairs
from tiktok_mobile.traffic.codec import Codec, Part
from tiktok_mobile.traffic.exchange import Exchange, Headers
from tiktok_mobile.traffic.identity import Identity, cookies, is_among, own_fields
from tiktok_mobile.traffic.substitution import Substitution

# Any other header may hold a token that the profile doesn't know of, so only these keep their values.
HARMLESS_HEADERS = frozenset(
    {
        "host",
        "accept",
        "accept-encoding",
        "connection",
        "content-type",
        "content-encoding",
        "log-encode-type",
        "date",
    }
)


def _made_up(value: str) -> str:
    """Digits stay digits, and a number stays within 64 bits."""
    made = [
        string.digits[byte % 10] if char.isdigit() else "abcdef"[byte % 6] if char.isalpha() else char
        for char, byte in zip(value, secrets.token_bytes(len(value)), strict=True)
    ]
    return "1" + "".join(made[1:]) if value.isdigit() else "".join(made)


class Redactor:
    """Learns the identifiers from a whole capture first, since one may turn up anywhere before it is named."""

    def __init__(self, codec: Codec, exchanges: Iterable[Exchange]) -> None:
        self._codec = codec
        names = codec.profile.identity
        identity = Identity(names)
        for exchange in exchanges:
            endpoint = codec.endpoint(exchange.request.path)
            body = codec.try_open(exchange.request, endpoint) if endpoint else None
            identity.observe(exchange.request, endpoint, body)
            for name, value in exchange.response.headers if exchange.response else ():
                if name.lower() == "set-cookie":
                    identity.note("issued", value.partition(";")[0].partition("=")[2])
                elif is_among(name, names.headers):
                    identity.note("issued", value)
        self._aliases = {value: _made_up(value) for values in identity.values.values() for value in values}
        self._substitution = Substitution(self._aliases)
        self._editors: Editors = {
            **{alias: self._hide for aliases in names.fields.values() for alias in aliases},
            **{name: lambda _: "" for name in names.traits + names.private},
        }
        self.emptied = 0
        """Bodies that couldn't be read, and so couldn't be vouched for."""

    @property
    def replaced(self) -> int:
        return len(self._aliases)

    def _hide(self, value: Scalar) -> Scalar:
        """One that isn't searched for, being short or in no request, is still hidden where it is named."""
        return value if str(value) in self._aliases or not str(value).strip("0") else _made_up(str(value))

    def redact(self, exchange: Exchange) -> Exchange | None:
        """None for an endpoint that the profile doesn't name: a login, for one, carries a password."""
        endpoint = self._codec.endpoint(exchange.request.path)
        if endpoint is None:
            return None
        address, mark, query = exchange.request.url.partition("?")
        url = self._substitution.in_text(
            address + mark + edit_pairs(query, own_fields(self._editors, endpoint))
        )
        request = replace(self._part(exchange.request, endpoint), url=url)
        return replace(
            exchange, request=request, response=exchange.response and self._part(exchange.response, endpoint)
        )

    def _part(self, message: Part, endpoint: Endpoint) -> Part:
        try:
            body = self._codec.open(message, endpoint)
            body.edit(own_fields(self._editors, endpoint))
            content = self._codec.with_body(message, self._substitution.in_body(body), body.packing).body
        except InputError:
            self.emptied += 1
            content = b""
        return replace(message, headers=self._headers(message.headers, len(content)), body=content)

    def _headers(self, headers: Headers, length: int) -> Headers:
        kept = []
        for name, value in headers:
            if (lower := name.lower()) == "content-length":
                value = str(length)
            elif lower == "cookie":
                value = "; ".join(f"{key}={self._alias(token)}" for key, token in cookies(value).items())
            elif lower not in HARMLESS_HEADERS:
                value = self._alias(value)
            kept.append((name, value))
        return tuple(kept)

    def _alias(self, value: str) -> str:
        return self._aliases.get(value) or _made_up(value)
