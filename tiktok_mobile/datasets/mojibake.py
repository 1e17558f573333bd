"""Mends UTF-8 that was read in another encoding, as nearly all of KInIT's non-ASCII text was."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tiktok_mobile.records import Item, Video
from tiktok_mobile.store.imports import ImportedPage


def mend(pages: Sequence[ImportedPage]) -> list[ImportedPage]:
    """Mend one visit's pages, and note on each how many of its items changed."""
    texts = {
        text
        for each in pages
        for item in each.page.items
        for text in _texts(item.video)
        if not text.isascii()
    }
    if not texts or not (mended := _corrections(texts)):
        return list(pages)
    result = []
    for each in pages:
        items = tuple(_mended(item, mended) for item in each.page.items)
        changed = sum(new is not old for new, old in zip(items, each.page.items, strict=True))
        result.append(each._replace(page=replace(each.page, items=items), mended=changed))
    return result


def _corrections(texts: set[str]) -> dict[str, str]:
    # ftfy judges a text alone, and passes over a quarter of KInIT's. Yet the fault is the recording's: where it
    # finds one, and most texts can be read again from Mac Roman, all of those are garbled.
    import ftfy

    known = {text: again for text in texts if (again := _from_mac_roman(text))}
    if 2 * len(known) <= len(texts) or all(ftfy.fix_encoding(text) != again for text, again in known.items()):
        known = {}
    return known | {
        text: fixed for text in texts - known.keys() if (fixed := ftfy.fix_encoding(text)) != text
    }


def _from_mac_roman(text: str) -> str | None:
    try:
        return text.encode("mac_roman").decode()
    except UnicodeError:
        return None


def _texts(video: Video) -> Iterator[str]:
    yield from (video.description, video.nickname, video.signature, *video.hashtags, *video.suggested_words)


def _mended(item: Item, mended: dict[str, str]) -> Item:
    video = item.video
    if mended.keys().isdisjoint(_texts(video)):
        return item
    video = replace(
        video,
        description=mended.get(video.description, video.description),
        nickname=mended.get(video.nickname, video.nickname),
        signature=mended.get(video.signature, video.signature),
        hashtags=tuple(mended.get(tag, tag) for tag in video.hashtags),
        suggested_words=tuple(mended.get(word, word) for word in video.suggested_words),
    )
    return replace(item, video=video)
