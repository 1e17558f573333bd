"""What an experiment will ask of the platform and of its researcher, estimated before it starts."""

from collections import Counter

from tiktok_mobile.experiment import casting
from tiktok_mobile.experiment.design import Design, Role
from tiktok_mobile.study.settings import Settings

VIDEO_SECONDS = 30
PICKED_SHARE = 0.3
"""Of the videos, those that a rule with a condition picks."""
REQUESTS_PER_VIDEO = 1.3
"""A play report for each, and a share of a feed request and an event log."""
VIDEOS_PER_PAGE = 8


def _seconds_per_video(design: Design, role: Role) -> float:
    seconds, left = 0.0, 1.0
    for rule in design.rules(role):
        share = left * (rule.random if rule.random is not None else PICKED_SHARE if rule.selective else 1)
        seconds += share * (rule.watch * VIDEO_SECONDS if rule.watch else design.skip_seconds)
        left -= share
    return seconds + left * design.skip_seconds


def estimate(design: Design, pace: float) -> tuple[int, int, float]:
    """Videos shown, requests that we send, and hours. A phase lasts as long as its slowest account."""
    videos, requests, seconds = 0, 0.0, 0.0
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
    return videos, round(requests), seconds / 3600


def describe_plan(design: Design, settings: Settings, new: int) -> str:
    videos, requests, hours = estimate(design, settings.pace)
    actions = sorted(
        {kind.replace("_", " ") for rules in design.policies.values() for it in rules for kind in it.then}
    )
    lines = {
        "Purpose": settings.purpose,
        "Accounts": f"{len(casting.seats(design))}, of which you sign in to {new} first; "
        f"the budget is {settings.accounts}",
        "At once": max(len(phase.roles) for phase in design.phases),
        "Videos": f"{videos:,} shown",
        "Actions": ", ".join(["watch", "skip", *actions]),
        "Requests": f"about {round(videos * REQUESTS_PER_VIDEO):,} by the client itself, and {requests:,} cloned or "
        f"fetched, at most {settings.pace:g} a second for each account",
        "Hours": f"about {hours:.1f}, besides sign-ins and boots",
    }
    title = f"Plan for {design.name}, {'rehearsed in the sandbox' if settings.rehearsal else 'on TikTok'}:"
    return "\n".join([title, *(f"  {name:<9} {value}" for name, value in lines.items())])
