"""Feed and search responses to items. JSON's keys are protobuf's names, so one reader serves both."""

from itertools import chain
from typing import Any

from tiktok_mobile.profile import Traffic
from tiktok_mobile.records import Item, Kind, Page, Source, Video
from tiktok_mobile.traffic.body import entries, field, number, text
from tiktok_mobile.traffic.exchange import check_length

MENTION = 0


def read_page(response: Any, source: Source, traffic: Traffic, at_ms: int = 0, region: str = "") -> Page:
    cards = chain(entries(response, "search_item_list"), entries(response, "data"))
    posts = entries(response, "aweme_list") or [post for card in cards if (post := field(card, "aweme_info"))]
    check_length(posts)
    items = tuple(item for post in posts if (item := _read_item(post, traffic)))
    page_id = (
        field(response, "log_pb", "impr_id") or field(response, "extra", "logid") or field(response, "rid")
    )
    has_more = field(response, "has_more") not in (0, False)
    return Page(text(page_id), source, items, at_ms, has_more, region, len(posts) - len(items))


def _read_item(post: Any, traffic: Traffic) -> Item | None:
    video_id = text(field(post, "aweme_id"))
    if not video_id:
        return None
    author, music, counts = field(post, "author"), field(post, "music"), field(post, "statistics")
    kind = _kind(post, traffic)
    tags = (tag for tag in entries(post, "text_extra") if field(tag, "type") != MENTION)
    words = (
        word for group in entries(post, "suggest_words", "suggest_words") for word in entries(group, "words")
    )
    video = Video(
        id=video_id,
        description=text(field(post, "desc")),
        hashtags=tuple(name for tag in tags if (name := text(field(tag, "hashtag_name")))),
        suggested_words=tuple(name for word in words if (name := text(field(word, "word")))),
        author_id=text(field(author, "uid") or field(post, "author_user_id") or None),
        nickname=text(field(author, "nickname")),
        signature=text(field(author, "signature")),
        music_id=text(field(music, "id_str") or field(music, "id") or field(music, "mid")),
        duration_ms=max(number(field(post, "video", "duration") or field(post, "duration")) or 0, 0),
        play_count=number(field(counts, "play_count")) or 0,
        like_count=number(field(counts, "digg_count")) or 0,
        is_ad=kind == "ad",
    )
    return Item(
        video,
        kind,
        share_count=number(field(counts, "share_count")) or 0,
        comment_count=number(field(counts, "comment_count")) or 0,
        language=text(field(post, "desc_language")),
        region=text(field(post, "region")),
        handle=text(field(author, "unique_id")),
    )


def _kind(post: Any, traffic: Traffic) -> Kind:
    post_type = number(field(post, "aweme_type"))
    if field(post, "is_ads") and field(post, "raw_ad_data"):
        return "ad"
    if post_type in traffic.live_types:
        return "live"
    if post_type in traffic.photo_types or field(post, "image_post_info") is not None:
        return "photo"
    return "video"
