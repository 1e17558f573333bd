"""The recorded fixtures, and small made-up exchanges."""

from pathlib import Path

from tiktok_mobile.profile import load_profile
from tiktok_mobile.store.captures import read_capture
from tiktok_mobile.traffic.codec import Codec
from tiktok_mobile.traffic.exchange import Exchange, Request, Response

FIXTURES = Path(__file__).parent / "fixtures"
SOURCE, FRESH = FIXTURES / "sandbox-source.flows", FIXTURES / "sandbox-fresh.flows"
ALL = sorted(FIXTURES.glob("*.flows"))

OK = Response(body=b'{"status_code": 0}')


def codec_for(path):
    own = path.with_suffix(".toml")
    return Codec(
        load_profile(own if own.exists() else "sandbox" if path.name.startswith("sandbox") else "tiktok")
    )


def recorded(path=SOURCE):
    return list(read_capture(path))


def exchange(path, body=b"", response=OK, headers=()):
    return Exchange(
        "id", Request(headers, body, "POST", f"https://api.test.invalid{path}"), response, 1_700_000_000_000
    )
