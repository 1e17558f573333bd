"""Compression of bodies, with a limit on what they may grow to."""

import gzip
import zlib
from collections.abc import Iterator
from typing import Any

import brotli
import zstandard

from tiktok_mobile.errors import DecodeError
from tiktok_mobile.files import MAX_PACKING_RATIO
from tiktok_mobile.traffic.exchange import Message

MAX_BODY_BYTES = 8 * 2**20
SMALL_BODY_BYTES = 2**19
"""Up to this size, a body may have been packed at any ratio."""

GZIP_MAGIC = b"\x1f\x8b"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

APP_ZSTD = "zstd with the app's dictionary"


def packing_of(message: Message) -> str:
    """gzip, zstd, APP_ZSTD, br, deflate or "". A body saved alone has no headers, so the bytes come first."""
    declared = message.header("content-encoding").strip().lower()
    if "tt-data=a" in message.header("content-type"):
        raise DecodeError(
            "This body is encrypted (tt-data=a), and only the app can read it. Use a build that compresses it "
            "instead, or take its endpoint out of traffic.cloned in the app profile."
        )
    if message.body.startswith(GZIP_MAGIC):
        return "gzip"
    if message.body.startswith(ZSTD_MAGIC):
        return "zstd" if declared == "zstd" else APP_ZSTD
    return declared if message.body and declared in ("br", "deflate") else ""


def unpack(body: bytes, packing: str, dictionary: zstandard.ZstdCompressionDict | None) -> bytes:
    plain, limit = bytearray(), min(max(len(body) * MAX_PACKING_RATIO, SMALL_BODY_BYTES), MAX_BODY_BYTES)
    try:
        for chunk in _chunks(body, packing, dictionary if packing == APP_ZSTD else None, limit):
            plain += chunk
            if len(plain) > limit:
                raise DecodeError(
                    f"A body is over the limit of {MAX_BODY_BYTES // 2**20} MiB, or {MAX_PACKING_RATIO} times "
                    "its size, once unpacked. Check that it is the platform's."
                )
    except (EOFError, zlib.error, zstandard.ZstdError, brotli.error) as error:
        if packing != APP_ZSTD or isinstance(error, EOFError):
            raise DecodeError(f"A {packing} body is damaged or cut off. Record it again.") from None
        cause = "that the profile doesn't have" if dictionary is None else "other than the profile's"
        raise DecodeError(
            f"This app_log is compressed with a zstd dictionary {cause}. Save your app's with "
            "`tmobile profile dictionary`, and name it under [dictionary] in the app profile."
        ) from None
    return bytes(plain)


def _chunks(
    body: bytes, packing: str, dictionary: zstandard.ZstdCompressionDict | None, limit: int
) -> Iterator[bytes]:
    if not packing:
        yield body
    elif packing in ("gzip", "deflate"):
        inflater = zlib.decompressobj(wbits=47)
        yield inflater.decompress(body, limit + 1)
        if not inflater.eof:
            raise EOFError
    elif packing == "br":
        # This and zstd take no limit on their output, so they get their input in sips.
        decoder: Any = brotli.Decompressor()
        yield from (decoder.process(body[at : at + 32]) for at in range(0, len(body), 32))
        if not decoder.is_finished():
            raise EOFError
    else:
        decoder = zstandard.ZstdDecompressor(dict_data=dictionary).decompressobj()
        yield from (
            decoder.decompress(body[at : at + 1024]) for at in range(0, len(body), 1024) if not decoder.eof
        )
        if not decoder.eof:
            raise EOFError


def pack(plain: bytes, packing: str, dictionary: zstandard.ZstdCompressionDict | None) -> bytes:
    if packing == "gzip":
        return gzip.compress(plain, compresslevel=6, mtime=0)
    if packing == "deflate":
        return zlib.compress(plain)
    if packing == "br":
        return bytes(brotli.compress(plain, quality=4))
    if packing:
        return zstandard.ZstdCompressor(dict_data=dictionary if packing == APP_ZSTD else None).compress(plain)
    return plain
