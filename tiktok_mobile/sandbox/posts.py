"""Items in the forms that the app's API gives them."""

from functools import lru_cache
from typing import Any

from tiktok_mobile.records import Item
from tiktok_mobile.traffic.protobuf_fields import varint

TYPES = {"video": 0, "ad": 0, "photo": 2, "live": 101}


def unknown_field(number: int, payload: bytes) -> bytes:
    """A protobuf field that no schema of ours has. Real messages are mostly these."""
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def as_json(item: Item) -> dict[str, Any]:
    video = item.video
    post: dict[str, Any] = {"aweme_id": video.id, "aweme_type": TYPES[item.kind]}
    if item.kind == "live":
        return post | {"cell_room": {"type": 1}}
    if item.kind == "ad":
        post |= {"is_ads": True, "raw_ad_data": '{"creative_id":1}'}
    return post | {
        "desc": video.description,
        "desc_language": item.language,
        "region": item.region,
        "author": {
            "uid": video.author_id,
            "nickname": video.nickname,
            "signature": video.signature,
            "unique_id": item.handle,
        },
        "music": {"id_str": video.music_id},
        "video": {"duration": min(video.duration_ms, 2**31 - 1)},
        "statistics": {
            "play_count": video.play_count,
            "digg_count": video.like_count,
            "share_count": item.share_count,
            "comment_count": item.comment_count,
        },
        "text_extra": [{"type": 1, "hashtag_name": tag} for tag in video.hashtags],
        "suggest_words": {"suggest_words": [{"words": [{"word": word} for word in video.suggested_words]}]},
    }


@lru_cache(maxsize=8192)
def as_protobuf(item: Item, response: Any) -> bytes:
    """A response that holds this item alone. Joined end to end, such responses make one."""
    return bytes(response(aweme_list=[as_json(item)]).SerializeToString())
