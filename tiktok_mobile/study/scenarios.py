"""The sandbox's stand-ins for the lists of top creators and sounds that the papers don't print."""

from collections import Counter
from pathlib import Path

from tiktok_mobile.experiment.scenarios import find_scenario
from tiktok_mobile.sandbox.catalogue import load_catalogue

LISTED = 30


def sandbox_list(scenario: str, catalogue: Path | None = None) -> list[str] | None:
    """The creators or sounds with the most videos, or `None` if the scenario needs neither."""
    by = find_scenario(scenario)[1].by
    if by not in ("creators", "sounds"):
        return None
    videos = (item.video for item in load_catalogue(catalogue).items)
    ids = Counter(video.author_id if by == "creators" else video.music_id for video in videos)
    del ids[""]
    return [key for key, _ in ids.most_common(LISTED)]
