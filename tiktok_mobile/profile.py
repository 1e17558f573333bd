"""An app profile: everything that a release of the app can change."""

import hashlib
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from tiktok_mobile.errors import InputError
from tiktok_mobile.files import read_toml, shipped, validate
from tiktok_mobile.records import SignalKind

Endpoint = Literal["feed", "search", "stats", "dislike", "like", "follow", "app_log"]
Names = tuple[str, ...]
HeaderNames = tuple[Annotated[str, AfterValidator(str.lower)], ...]
Hex = Annotated[str, Field(pattern=r"^(\s*[0-9a-fA-F]{2})*\s*$", repr=False)]

MAX_EXTENDS = 8


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Schema(Section):
    path: Path | None = None
    feed_request: str
    feed_response: str


class Dictionary(Section):
    path: Path
    key: Hex = ""
    iv: Hex = ""
    mode: Literal["cbc", "ctr", "ecb", "gcm"] = "cbc"


class Traffic(Section):
    for_you: Names
    search: Names
    live_types: tuple[int, ...]
    photo_types: tuple[int, ...]
    playtime_ms: float = Field(gt=0)
    region_header: str
    cloned: tuple[Literal["feed", "stats", "dislike", "app_log"], ...]
    history: Names
    events: dict[str, SignalKind]


class Times(Section):
    sent: Names
    past: Names


class IdentityNames(Section):
    fields: dict[str, Names]
    lasting: Names
    traits: Names
    private: Names
    headers: HeaderNames
    single_use: HeaderNames
    signed_in_cookie: str


class Refusals(Section):
    challenge_headers: HeaderNames
    logout: tuple[int, ...]
    ban: tuple[int, ...]
    challenge: tuple[int, ...]
    rate_limit: tuple[int, ...]


class NativeHook(Section):
    """`char *sign(const char *, ...)`, at a symbol or an offset in a module, or at an address."""

    module: str | None = None
    symbol: str | None = None
    offset: int | None = Field(None, ge=0)
    arguments: tuple[Literal["url", "headers", "method"], ...] = ("url", "headers")
    format: Literal["lines", "json"] = "lines"

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if (self.symbol is None) == (self.offset is None):
            raise ValueError("give either symbol or offset")
        return self


class JavaHook(Section):
    """A method that takes strings, a map of headers or the body's bytes, and returns a map of headers."""

    class_name: str
    method: str
    arguments: tuple[Literal["url", "headers", "header_lists", "method", "body"], ...] = ("url", "headers")


class Signing(Section):
    digest_header: str
    ticket_header: str
    native: NativeHook | None = None
    java: JavaHook | None = None
    adapter: Path | None = None

    @model_validator(mode="after")
    def _one_route(self) -> Self:
        if sum(route is not None for route in (self.native, self.java, self.adapter)) > 1:
            raise ValueError("give only one of native, java and adapter")
        return self


class Gestures(Section):
    swipe_steps: int = Field(ge=2)
    long_press_ms: int = Field(gt=0)
    settle_ms: int = Field(ge=0)
    report_ms: int = Field(ge=0)
    patience_seconds: float = Field(gt=0)


class Match(Section):
    text: str | None = None
    text_contains: str | None = None
    desc: str | None = None
    desc_contains: str | None = None
    id: str | None = None
    class_name: str | None = None

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not any(self.__dict__.values()):
            raise ValueError("an empty selector would match everything")
        return self


Selector = tuple[Match, ...]


class Selectors(Section):
    player: Selector
    caption: Selector
    creator: Selector
    ad: Selector
    live: Selector
    for_you: Selector
    park: Selector
    sheet: Selector
    not_interested: Selector
    like: Selector
    liked: Selector
    follow: Selector
    search: Selector
    search_field: Selector
    search_button: Selector
    search_videos: Selector
    search_result: Selector
    dismiss: Selector
    challenge: Selector
    ban: Selector
    logout: Selector


class Profile(Section):
    name: str
    packages: Names = Field(min_length=1)
    park_link: str
    endpoints: dict[Endpoint, Names]
    messages: Schema = Field(alias="schema")
    dictionary: Dictionary | None = None
    traffic: Traffic
    times: Times
    identity: IdentityNames
    refusals: Refusals
    signing: Signing
    gestures: Gestures
    selectors: dict[str, Selectors]

    def selectors_for(self, language: str) -> Selectors:
        for key in (language or "en", language.partition("-")[0]):
            if key in self.selectors:
                return self.selectors[key]
        raise InputError(
            f"The app profile {self.name} has no selectors for the language {language!r}. "
            f"Add a [selectors.{language}] table to your profile."
        )

    def digest(self) -> str:
        """A hash of the settings, wherever their files lie."""
        paths: Any = {"name": True, "messages": {"path"}, "dictionary": {"path"}, "signing": {"adapter"}}
        return hashlib.sha256(self.model_dump_json(exclude=paths).encode()).hexdigest()


def load_profile(name: str | Path = "tiktok") -> Profile:
    """A shipped profile by name, or a researcher's file."""
    data = _read(str(name), Path(), MAX_EXTENDS)
    if "packages" not in data:
        raise InputError(f'The app profile {name} is not whole. Make extends = "tiktok" its first line.')
    selectors = data.get("selectors")
    if isinstance(selectors, dict) and all(isinstance(table, dict) for table in selectors.values()):
        data["selectors"] = {
            language: selectors.get("en", {}) | table for language, table in selectors.items()
        }
    return validate(Profile, data | {"name": str(name)}, f"the app profile {name}")


def _read(name: str, folder: Path, depth: int) -> dict[str, Any]:
    built_in = {path.stem: path for path in (shipped("emulators") / "apps").glob("*.toml")}
    path = built_in.get(name) or folder / Path(name).expanduser()
    if not depth:
        raise InputError(f"{path} extends itself, or more than {MAX_EXTENDS} profiles. Shorten the chain.")
    if not path.suffix and not path.is_file():
        raise InputError(
            f"There is no app profile {name!r}. Give a TOML file, or one of: {', '.join(built_in)}."
        )
    data = read_toml(path)
    for section, key in (("schema", "path"), ("dictionary", "path"), ("signing", "adapter")):
        table = data.get(section)
        if isinstance(table, dict) and isinstance(table.get(key), str):
            table[key] = (path.parent / Path(table[key]).expanduser()).absolute()
    base = data.pop("extends", None)
    return data if base is None else _merge(_read(str(base), path.parent, depth - 1), data)


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    return base | {
        key: _merge(base[key], value)
        if isinstance(value, dict) and isinstance(base.get(key), dict)
        else value
        for key, value in changes.items()
    }
