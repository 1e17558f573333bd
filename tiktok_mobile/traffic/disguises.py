"""Finds an identifier in forms that a clone doesn't rewrite: encoded, hashed or compressed."""

import base64
import hashlib
import re
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import islice
from urllib.parse import unquote_to_bytes

from tiktok_mobile.traffic.body import number
from tiktok_mobile.traffic.substitution import Substitution

MIN_FORM_LENGTH = 10
MAX_INNER_BYTES = 2**20
MAX_INNER_STREAMS = 16
_GZIP = re.compile(rb"\x1f\x8b\x08|H4sI[\w+/-]+")


def _forms(value: str) -> Iterator[tuple[str, str]]:
    data = value.encode(errors="surrogateescape")
    for name, label in (("md5", "MD5"), ("sha1", "SHA-1"), ("sha256", "SHA-256")):
        yield hashlib.new(name, data).hexdigest(), f"its {label}"
    yield data.hex(), "hex"
    if whole := number(value):
        yield f"{whole:x}", "hex"
    if "-" in value:
        yield value.replace("-", ""), "no dashes"
    # Inside a longer text, a value's base64 depends on where it starts, and its ends on its neighbours.
    for start in range(3):
        middle = data[start : start + (len(data) - start) // 3 * 3]
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            yield encode(middle).decode(), "base64"


def _inflated(data: bytes) -> Iterator[bytes]:
    for found in islice(_GZIP.finditer(data), MAX_INNER_STREAMS):
        with suppress(zlib.error, ValueError):
            packed = (
                data[found.start() :] if found[0][0] == 0x1F else base64.urlsafe_b64decode(found[0] + b"==")
            )
            yield zlib.decompressobj(wbits=31).decompress(packed, MAX_INNER_BYTES)


class Disguises:
    def __init__(self, names: Mapping[str, str]) -> None:
        """`names` gives each value's identifier."""
        self._names = names
        self.plain = Substitution(dict.fromkeys(names, ""))
        self._meanings = {
            form: (name, label)
            for value, name in names.items()
            for form, label in _forms(value)
            if len(form) >= MIN_FORM_LENGTH and not self.plain.find(form.encode(errors="surrogateescape"))
        }
        self._forms = Substitution(dict.fromkeys(self._meanings, ""))

    def find(self, data: bytes) -> set[tuple[str, str]]:
        """Each identifier that `data` holds in disguise, and the disguise."""
        found = {self._meanings[form] for form in self._forms.find(data)}
        for text in {data, unquote_to_bytes(data).replace(b"\\/", b"/")}:
            for inner in _inflated(text):
                found |= {(self._names[value], "gzip") for value in self.plain.find(inner)}
        return found
