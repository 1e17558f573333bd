"""Finds and replaces values wherever they stand, even in protobuf fields that no schema of ours knows."""

import re
from collections.abc import Mapping
from itertools import groupby, takewhile
from urllib.parse import quote

from google.protobuf import message as protobuf

from tiktok_mobile.traffic.body import MAX_DEPTH, Body, number
from tiktok_mobile.traffic.protobuf_fields import DELIMITED, split_fields, varint


def _spellings(value: str) -> list[bytes]:
    """As it is, in a URL, in a URL within a URL, in JSON as Android writes it, and in either case."""
    once = quote(value, safe="", errors="surrogateescape")
    forms = [value, once, quote(once, safe=""), value.replace("/", "\\/"), value.upper(), value.lower()]
    return [form.encode(errors="surrogateescape") for form in forms]


def _binary(value: str) -> list[bytes]:
    """As a protobuf number. One under 40 bits could be there by chance."""
    whole = number(value) or 0
    return [varint(whole), whole.to_bytes(8, "little")] if whole >= 2**40 else []


def _any_of(forms: list[bytes], depth: int = 0) -> bytes:
    """A pattern for the longest of some sorted forms. As a tree, it takes no longer for thousands than for a few."""
    if len(forms) == 1 or depth > MAX_DEPTH:
        return b"|".join(map(re.escape, reversed(forms)))
    agreed = takewhile(lambda pair: pair[0] == pair[1], zip(forms[0], forms[-1], strict=False))
    shared = bytes(byte for byte, _ in agreed)
    groups = [
        list(group) for _, group in groupby((form[len(shared) :] for form in forms), lambda rest: rest[:1])
    ]
    branches = b"|".join(_any_of(group, depth + 1) for group in reversed(groups))
    return b"%b(?:%b)" % (re.escape(shared), branches)


class Substitution:
    def __init__(self, replacements: Mapping[str, str]) -> None:
        self._new: dict[bytes, bytes] = {}
        self._old: dict[bytes, str] = {}
        for old, new in replacements.items():
            forms = _spellings(old) + _binary(old)
            for form in forms:
                self._old.setdefault(form, old)
            for form, replacement in zip(forms, _spellings(new) + _binary(new), strict=False):
                self._new.setdefault(form, replacement)
        self._pattern = re.compile(_any_of(sorted(self._old)) if self._old else b"(?!)")

    def find(self, data: bytes) -> set[str]:
        """The old values that `data` holds."""
        return {self._old[form] for form in self._pattern.findall(data)}

    def in_text(self, text: str) -> str:
        return self._in_bytes(text.encode(errors="surrogateescape")).decode(errors="surrogateescape")

    def in_body(self, body: Body) -> bytes:
        plain = body.plain()
        return (
            self._in_protobuf(plain, 0) if isinstance(body.value, protobuf.Message) else self._in_bytes(plain)
        )

    def _in_bytes(self, data: bytes) -> bytes:
        return self._pattern.sub(lambda match: self._new.get(match[0], match[0]), data)

    def _in_protobuf(self, data: bytes, depth: int) -> bytes:
        """A new value may be longer than the old, so the lengths of the messages around it are written anew."""
        found = self._pattern.findall(data)
        if depth > MAX_DEPTH or all(len(self._new.get(form, form)) == len(form) for form in found):
            return self._in_bytes(data) if found else data
        try:
            fields = list(split_fields(data))
        except IndexError:
            return self._in_bytes(data)
        if sum(len(self._pattern.findall(payload)) for _, _, payload in fields) < len(found):
            return self._in_bytes(data)  # text that happens to parse, with a value across its "fields"
        rewritten = bytearray()
        for key, wire_type, payload in fields:
            if wire_type == DELIMITED:
                payload = self._in_protobuf(payload, depth + 1)
                rewritten += key + varint(len(payload)) + payload
            else:
                rewritten += key + self._new.get(payload, payload)
        return bytes(rewritten)
