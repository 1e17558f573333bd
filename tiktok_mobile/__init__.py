"""Audit TikTok's For You feed with accounts that you control."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktok_mobile.cloning.clone import Clone, Receipt
    from tiktok_mobile.errors import NeedsPerson, TmobileError
    from tiktok_mobile.experiment.design import Design, load_design
    from tiktok_mobile.records import Video
    from tiktok_mobile.study.account import StudyAccount
    from tiktok_mobile.study.study import Study
    from tiktok_mobile.topics import Topic, load_topic

__all__ = [
    "Clone",
    "Design",
    "NeedsPerson",
    "Receipt",
    "Study",
    "StudyAccount",
    "TmobileError",
    "Topic",
    "Video",
    "load_design",
    "load_topic",
]

# Loaded on first use, so that the command and our helper processes start quickly.
_HOMES = {
    "cloning.clone": ("Clone", "Receipt"),
    "errors": ("NeedsPerson", "TmobileError"),
    "experiment.design": ("Design", "load_design"),
    "records": ("Video",),
    "study.account": ("StudyAccount",),
    "study.study": ("Study",),
    "topics": ("Topic", "load_topic"),
}


def __getattr__(name: str) -> object:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
