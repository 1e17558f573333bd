"""The website's item lists as records: its responses, the batch that a page embeds, and single items."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Annotated, Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import msgspec
from msgspec import Meta, Raw, Struct, field

from tiktok_mobile.errors import DecodeError
from tiktok_mobile.records import Item, Kind, Page, Source, Video
from tiktok_mobile.traffic.exchange import Exchange, check_length
from tiktok_mobile.traffic.packing import packing_of, unpack

Id = str | int | None
Count = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)] | None
Millis = Annotated[int, Meta(ge=0, lt=10**14)]

_LIVE_CONTAINER = 2
_ESCAPE = re.compile(rb"\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.", re.IGNORECASE)
_EMBEDDED = re.compile(rb"""\sid=["']?(?:__UNIVERSAL_DATA_FOR_REHYDRATION__|SIGI_STATE)[^>]{0,200}>""")
_FOR_YOU = re.compile(r"(/[a-z]{2,3}(-[A-Za-z]{2,4})?)?(/foryou)?/?")


class _Camel(Struct, rename="camel", gc=False):
    """Only the keys that we need: the decoder skips the media addresses, which are nearly all of an item."""


class _Author(_Camel):
    id: Id = None
    unique_id: str | None = None
    nickname: str | None = None
    signature: str | None = None


class _Stats(_Camel):
    play_count: Count = None
    digg_count: Count = None
    share_count: Count = None
    comment_count: Count = None


class _Media(_Camel):
    id: Id = None
    duration: Annotated[float, Meta(ge=0, le=1e9)] | None = None


class _Tag(_Camel):
    hashtag_name: str | None = None


class _Word(Struct):
    word: str | None = None


class _Words(Struct):
    words: list[_Word] | None = None


class _Suggestions(Struct):
    video_suggest_words_struct: list[_Words] | None = None


class _Room(Struct):
    id: Id = field(default=None, name="roomID")


class _Item(_Camel):
    id: Id = None
    desc: str | None = None
    author: _Author | str | None = None
    author_id: Id = None
    nickname: str | None = None
    music: _Media | None = None
    video: _Media | None = None
    stats: _Stats | None = None
    stats_v2: _Stats | None = None
    text_extra: list[_Tag] | None = None
    video_suggest_words_list: _Suggestions | None = None
    is_ad: bool | None = None
    image_post: _Camel | None = None
    live_room_info: _Room | None = None
    container_type: int | None = None
    text_language: str | None = None
    location_created: str | None = None


class _Extra(Struct):
    now: Millis | None = None
    logid: str | None = None


class _Hit(Struct):
    item: Raw = Raw()


class _Response(_Camel):
    item_list: Sequence[Any] | None = None
    search_videos: list[Raw] | None = field(default=None, name="item_list")
    search_top: list[_Hit] | _Camel | str | None = field(default=None, name="data")
    extra: _Extra | None = None
    has_more: bool | None = None
    search_has_more: bool | None = field(default=None, name="has_more")
    status_code: int | None = None


class _SoundResponse(_Response):
    """Read in one pass, which a single bad item spoils."""

    item_list: list[_Item] | None = None


class _FlawedResponse(_Response):
    item_list: list[Raw] | None = None


class _Context(Struct):
    region: str | None = None


class _Scope(Struct):
    items: list[Raw] | None = field(default=None, name="webapp.updated-items")
    context: _Context = field(default_factory=_Context, name="webapp.app-context")


class _Embedded(Struct):
    scope: _Scope = field(default_factory=_Scope, name="__DEFAULT_SCOPE__")
    older: dict[str, Raw] = field(default_factory=dict, name="ItemModule")


def is_site(exchange: Exchange) -> bool:
    """Whether it is an answer from one of the platform's hosts, or the sandbox's."""
    request, response = exchange.request, exchange.response
    return bool(response and response.status == 200 and ("tiktok" in request.host or request.simulated))


def read_page(exchange: Exchange, problems: list[str]) -> Page | None:
    """What a recorded For You page, or a feed or search response, holds. What can't be read goes to `problems`."""
    request, response = exchange.request, exchange.response
    source, is_api = source_of(request.url), request.path.startswith("/api/")
    if not response or not is_site(exchange) or source == "other":
        return None
    try:
        body = unpack(response.body, packing_of(response), None)
        if not is_api:
            return parse_html(body, source, exchange.at_ms)
        if not body:
            raise DecodeError("the response's body wasn't saved")
        page = parse_page(body, source, exchange.at_ms, problems)
    except DecodeError as error:
        problems.append(str(error))
        return None
    return msgspec.structs.replace(page, region=viewer_of(request.url).region)


def parse_page(
    body: bytes, source: Source = "feed", at_ms: int = 0, problems: list[str] | None = None
) -> Page:
    """A For You or search response. Without `at_ms`, its time is the server's. Bad items go to `problems`."""
    try:
        response: _Response = decode_json(body, _SoundResponse)
    except DecodeError:
        response = decode_json(body, _FlawedResponse)
    hits = response.search_top if isinstance(response.search_top, list) else []
    entries = response.item_list or response.search_videos or [hit.item for hit in hits if hit.item]
    if not entries and response.status_code:
        raise DecodeError(f"the site answered with status {response.status_code} and no items")
    extra = response.extra or _Extra()
    if not entries and response == type(response)():
        raise DecodeError("it has no itemList, so it is not a response of the website's feed")
    items, bad = _items(entries)
    if problems is not None:
        problems += bad
    has_more = False not in (response.has_more, response.search_has_more)
    return Page(extra.logid or "", source, items, at_ms or extra.now or 0, has_more, bad_items=len(bad))


def parse_html(html: bytes, source: Source = "feed", at_ms: int = 0) -> Page | None:
    """The first batch and the viewer's region, which a page embeds. None if it embeds no data."""
    if not (start := _EMBEDDED.search(html)):
        return None
    data: _Embedded = decode_json(html[start.end() :].partition(b"</script")[0], _Embedded)
    items, bad = _items(data.scope.items or data.older.values())
    return Page("", source, items, at_ms, region=data.scope.context.region or "", bad_items=len(bad))


def parse_item(entry: bytes | Raw) -> Item:
    """One entry of an item list."""
    return _item(decode_json(entry, _Item))


def _item(raw: _Item) -> Item:
    key = raw.id or (raw.live_room_info and raw.live_room_info.id)
    if not key:
        raise DecodeError("the item has no id")
    author = raw.author
    if not isinstance(author, _Author):  # embedded in an older page
        author = _Author(raw.author_id or author, author, raw.nickname)
    groups = (raw.video_suggest_words_list or _Suggestions()).video_suggest_words_struct or ()
    video = Video(
        id=str(key),
        description=raw.desc or "",
        hashtags=tuple(tag.hashtag_name for tag in raw.text_extra or () if tag.hashtag_name),
        suggested_words=tuple(each.word for group in groups for each in group.words or () if each.word),
        author_id=str(author.id or ""),
        nickname=author.nickname or "",
        signature=author.signature or "",
        music_id=str((raw.music and raw.music.id) or ""),
        duration_ms=round(((raw.video and raw.video.duration) or 0) * 1000),
        play_count=_count(raw, "play_count"),
        like_count=_count(raw, "digg_count"),
        is_ad=bool(raw.is_ad),
    )
    return Item(
        video,
        _kind(raw),
        share_count=_count(raw, "share_count"),
        comment_count=_count(raw, "comment_count"),
        language="" if raw.text_language == "un" else raw.text_language or "",
        region=raw.location_created or "",
        handle=author.unique_id or "",
    )


def source_of(url: str) -> Source:
    """What a request's or a page's address lists."""
    try:
        path = urlsplit(url).path
    except ValueError:
        return "other"
    if path.startswith("/api/recommend/item_list") or _FOR_YOU.fullmatch(path):
        return "feed"
    return "search" if path.startswith(("/api/search/", "/search")) else "other"


class Viewer(NamedTuple):
    user: str
    region: str


@lru_cache(maxsize=64)
def viewer_of(url: str) -> Viewer:
    """Who the site's own request says is asking, and from where."""
    query = dict(parse_qsl(url.partition("?")[2]))
    return Viewer(query.get("odinId", ""), query.get("region", "").upper())


def decode_json(data: bytes | Raw, shape: Any) -> Any:
    """JSON as browsers write it: numbers may be quoted, and a caption may end in half an emoji."""
    try:
        try:
            return msgspec.json.decode(data, type=shape, strict=False)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            whole = _ESCAPE.sub(_replace_half, bytes(data).removeprefix(b"\xef\xbb\xbf"))
            return msgspec.json.decode(whole, type=shape, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise DecodeError(str(error)) from None
    except RecursionError:
        raise DecodeError("JSON nests too deeply") from None


def _replace_half(escape: re.Match[bytes]) -> bytes:
    return rb"\ufffd" if escape[1] else escape[0]


def _items(entries: Collection[_Item | Raw]) -> tuple[tuple[Item, ...], list[str]]:
    check_length(entries)
    items, bad = [], []
    for position, entry in enumerate(entries, 1):
        try:
            items.append(parse_item(entry) if isinstance(entry, Raw) else _item(entry))
        except DecodeError as error:
            bad.append(f"item {position}: {error}")
    return tuple(items), bad


def _count(raw: _Item, name: str) -> int:
    # `statsV2` holds the same counts as text, which serves where `stats` is absent or has overflowed.
    for stats in (raw.stats, raw.stats_v2):
        count: int | None = getattr(stats, name, None)
        if count is not None and count >= 0:
            return count
    return 0


def _kind(raw: _Item) -> Kind:
    if raw.live_room_info is not None or raw.container_type == _LIVE_CONTAINER:
        return "live"
    if raw.is_ad:
        return "ad"
    return "video" if raw.image_post is None else "photo"
