"""Measures that follow one account's interests and actions."""

import re
from collections.abc import Iterable, Sequence
from collections.abc import Set as AbstractSet

from msgspec import Struct

from tiktok_mobile.analysis.metrics.history import History
from tiktok_mobile.analysis.metrics.series import ratio
from tiktok_mobile.analysis.metrics.tags import Facet, Tags, clean_tag, values


class ExportMatch(Struct, frozen=True):
    """Distinct videos or creators, in our log and in an account's GDPR export."""

    logged: int
    exported: int
    exported_in_log: float | None
    logged_in_export: float | None


def export_match(logged: AbstractSet[str], exported: AbstractSet[str]) -> ExportMatch:
    shared = len(logged & exported)
    return ExportMatch(len(logged), len(exported), ratio(shared, len(exported)), ratio(shared, len(logged)))


def of_interest(posts: Sequence[Tags], persona: Iterable[str], substring: bool = False) -> list[bool]:
    """Whether each video has one of a persona's tags or, with `substring`, a tag that holds one."""
    wanted = {tag for tag in map(clean_tag, persona) if tag}
    if substring and wanted:
        wanted = set(filter(re.compile("|".join(map(re.escape, wanted))).search, frozenset().union(*posts)))
    return [not tags.isdisjoint(wanted) for tags in posts]


def reappearance(actor: History, feed: History, facet: Facet) -> float | None:
    """Of the videos in `feed` after the actor's first act, the share with a value that it had acted on by then.

    `feed` is the actor's own, or a control's, which tells how often those values come unprompted.
    """
    if True not in actor.acted:
        return None
    start = actor.acted.index(True)
    known: set[str] = set()
    returns = []
    for place in range(start, len(feed.items) - 1):
        if place < len(actor.acted) and actor.acted[place]:
            known.update(values(actor.items[place].video, facet))
        returns.append(not known.isdisjoint(values(feed.items[place + 1].video, facet)))
    return ratio(sum(returns), len(returns))
