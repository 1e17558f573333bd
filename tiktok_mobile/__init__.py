"""Audit TikTok's For You feed with accounts that you control."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tiktok_mobile.analysis.metrics.history import History as History
    from tiktok_mobile.analysis.metrics.summary import compare as compare
    from tiktok_mobile.cloning.clone import Clone as Clone
    from tiktok_mobile.cloning.clone import Receipt as Receipt
    from tiktok_mobile.datasets.importing import import_data as import_data
    from tiktok_mobile.errors import NeedsPerson as NeedsPerson
    from tiktok_mobile.errors import TmobileError as TmobileError
    from tiktok_mobile.experiment.design import Design as Design
    from tiktok_mobile.experiment.design import load_design as load_design
    from tiktok_mobile.experiment.scenarios import scenario_design as scenario_design
    from tiktok_mobile.records import Video as Video
    from tiktok_mobile.study.account import StudyAccount as StudyAccount
    from tiktok_mobile.study.devices import Devices as Devices
    from tiktok_mobile.study.power import open_trial as open_trial
    from tiktok_mobile.study.power import simulated_power as simulated_power
    from tiktok_mobile.study.results import Results as Results
    from tiktok_mobile.study.study import Study as Study
    from tiktok_mobile.tables import read_videos as read_videos
    from tiktok_mobile.topics import ClassifierSettings as ClassifierSettings
    from tiktok_mobile.topics import Topic as Topic
    from tiktok_mobile.topics import load_topic as load_topic
    from tiktok_mobile.topics import open_classifier as open_classifier

# Each is loaded on first use, so that the command and our helper processes start quickly.
_HOMES = {
    "History": "analysis.metrics.history",
    "compare": "analysis.metrics.summary",
    "Clone": "cloning.clone",
    "Receipt": "cloning.clone",
    "import_data": "datasets.importing",
    "NeedsPerson": "errors",
    "TmobileError": "errors",
    "Design": "experiment.design",
    "load_design": "experiment.design",
    "scenario_design": "experiment.scenarios",
    "Video": "records",
    "StudyAccount": "study.account",
    "Devices": "study.devices",
    "open_trial": "study.power",
    "simulated_power": "study.power",
    "Results": "study.results",
    "Study": "study.study",
    "read_videos": "tables",
    "ClassifierSettings": "topics",
    "Topic": "topics",
    "load_topic": "topics",
    "open_classifier": "topics",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
