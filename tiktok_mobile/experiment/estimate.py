"""What a design will ask of the platform, and how long it will take."""

from collections import Counter
from typing import NamedTuple

from tiktok_mobile.experiment.design import Design, Role

VIDEO_SECONDS = 30
PICKED_SHARE = 0.3
"""Of the videos, those that a rule with a condition picks."""
REQUESTS_PER_VIDEO = 1.3
"""A play report for each, and a share of a feed request and an event log."""
VIDEOS_PER_PAGE = 8


class Estimate(NamedTuple):
    videos: int
    requests: int
    """Those that we send ourselves, to clone or fetch."""
    hours: float


def _seconds_per_video(design: Design, role: Role) -> float:
    seconds, left = 0.0, 1.0
    for rule in design.rules(role):
        share = left * (rule.random if rule.random is not None else PICKED_SHARE if rule.selective else 1)
        seconds += share * (rule.watch * VIDEO_SECONDS if rule.watch else design.skip_seconds)
        left -= share
    return seconds + left * design.skip_seconds


def estimate(design: Design, pace: float) -> Estimate:
    """`pace` is in requests a second. A phase lasts as long as its slowest account."""
    videos, requests, seconds = 0, 0.0, 0.0
    # By role: the videos in its account's history, and the seconds that they took.
    history: Counter[str] = Counter()
    watched: dict[str, float] = {}
    for _, _, phase in design.steps():
        n, cloning, viewing = phase.n or design.n, [0.0], [0.0]
        for name, role in phase.roles.items():
            if design.first(name)[0] is phase:
                history[name], watched[name] = history[role.clone or ""], watched.get(role.clone or "", 0)
            if role.clone:
                requests += (replayed := history[name] * REQUESTS_PER_VIDEO)
                cloning.append(max(replayed / pace, watched[name] * design.recorded_pace))
            if role.fetch:
                requests += n / VIDEOS_PER_PAGE
                viewing.append(n / VIDEOS_PER_PAGE / pace)
            else:
                videos += n + role.search
                viewing.append(n * _seconds_per_video(design, role) + role.search * VIDEO_SECONDS)
                history[name] += n
                watched[name] += viewing[-1]
        seconds += phase.wait_hours * 3600 + max(cloning) + max(viewing)
    return Estimate(videos, round(requests), seconds / 3600)
