"""What an experiment will ask of the platform and of its researcher, told before it starts."""

from tiktok_mobile.experiment import casting
from tiktok_mobile.experiment.design import Design
from tiktok_mobile.experiment.estimate import REQUESTS_PER_VIDEO, estimate
from tiktok_mobile.study.settings import Settings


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
