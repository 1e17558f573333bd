"""A web profile: everything that a release of the website can change."""

import hashlib
from pathlib import Path
from string import Formatter
from typing import Annotated, Any
from urllib.parse import quote

from pydantic import AfterValidator, Field

from tiktok_mobile.files import read_toml, shipped, validate
from tiktok_mobile.profile import Endpoint, Names, Refusals, Section
from tiktok_mobile.records import SignalKind


def _page(*names: str) -> AfterValidator:
    def check(path: str) -> str:
        used = {name for _, name, _, _ in Formatter().parse(path) if name is not None}
        if not path.startswith("/") or not used <= {"language", *names}:
            raise ValueError(
                f"give a path from /, with only these in braces: {', '.join(['language', *names])}"
            )
        return path

    return AfterValidator(check)


class Pages(Section):
    login: Annotated[str, _page()]
    feed: Annotated[str, _page()]
    search: Annotated[str, _page("query")]
    video: Annotated[str, _page("handle", "id")]
    creator: Annotated[str, _page("handle", "id")]


class Reports(Section):
    for_you: Names
    search: Names
    events: dict[str, SignalKind]


class Gestures(Section):
    next_key: str
    close_key: str
    settle_ms: int = Field(ge=0)
    report_ms: int = Field(ge=0)
    answer_seconds: float = Field(gt=0)
    patience_seconds: float = Field(gt=0)


class CardParts(Section):
    position: str
    player: str
    creator: str
    caption: str


class Selectors(Section):
    card: Names
    search_result: Names
    not_interested: Names
    park: Names
    dismiss: Names
    challenge: Names
    logout: Names
    ad: Names
    live: Names
    menu: Names
    like: Names
    liked: Names
    follow: Names
    followed: Names


class WebProfile(Section):
    site: str = Field(pattern=r"^https://[^/?#]+$")
    signed_in_cookie: str
    pages: Pages
    endpoints: dict[Endpoint, Names]
    reports: Reports
    refusals: Refusals
    gestures: Gestures
    card: CardParts
    selectors: Selectors

    def address(self, page: str, **values: str) -> str:
        return self.site + page.format_map({name: quote(value, safe="") for name, value in values.items()})

    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


def load_web_profile(simulated: bool, changes: Path | None = None) -> WebProfile:
    """TikTok's profile or the sandbox's, with a researcher's file laid over it key by key."""
    folder = shipped("emulators") / "web"
    data: dict[str, Any] = {}
    for path in filter(
        None, (folder / "tiktok.toml", folder / "sandbox.toml" if simulated else None, changes)
    ):
        for key, value in read_toml(path).items():
            both_tables = isinstance(value, dict) and isinstance(data.get(key), dict)
            data[key] = data[key] | value if both_tables else value
    return validate(WebProfile, data, f"the web profile {changes}")
