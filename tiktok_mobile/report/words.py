"""Numbers in plain words, the same on the terminal, on the page and in JSON."""

import re
from datetime import UTC, datetime

from tiktok_mobile.report.result import ContrastResult, Interval, Report

NOTHING = "–"
SIMULATED = "These numbers come from the sandbox's recommender. They say nothing about TikTok."
UNFINISHED = (
    "This experiment is unfinished. Tests use the finished feeds alone, and answers are provisional: "
    "stopping once they look right makes a false one more likely."
)

_NUDGE = 1 + 1e-9
"""Shares of 200 videos often end in an exact half, which must round alike however it was summed."""

# Controls, which a terminal obeys and XML forbids, and overrides of the writing direction.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float | None) -> str:
    return NOTHING if share is None else f"{share * _NUDGE:.1%}"


def points(effect: float | None) -> str:
    return NOTHING if effect is None else f"{effect * _NUDGE * 100:+z.1f}".replace("-", "−")


def span(interval: Interval | None) -> str:
    return NOTHING if interval is None else f"{points(interval[0])} to {points(interval[1])}"


def p_value(p: float | None) -> str:
    return NOTHING if p is None else "<0.0001" if p < 0.0001 else f"{p:.2g}"


def p_is(p: float) -> str:
    return f"p{'=' * (p >= 0.0001)}{p_value(p)}"


def date(at_ms: int) -> str:
    try:
        return f"{datetime.fromtimestamp(at_ms / 1000, UTC):%Y-%m-%d %H:%M} UTC"
    except (ValueError, OverflowError, OSError):
        return f"{at_ms} ms after 1970"


def subject(report: Report) -> str:
    """What tells an experiment from the others in its report."""
    name = report.topic or report.name
    return f"{name} (experiment {report.experiment})"


def scope(report: Report) -> str:
    feeds = report.feeds
    sizes = {
        "run": len({row.run for row in feeds}),
        "account": len({row.account for row in feeds}),
        "video": sum(row.videos for row in feeds),
    }
    return ", ".join(count(number, noun) for noun, number in sizes.items())


def phases(contrast: ContrastResult) -> str:
    return f"phase{'s' * (len(contrast.phases) > 1)} {', '.join(map(str, contrast.phases))}"


def corrected(contrast: ContrastResult) -> str:
    return difference(contrast.corrected_effect, contrast.corrected_interval)


def difference(effect: float | None, interval: Interval | None) -> str:
    return f"{points(effect)} points" + (f" (95% interval {span(interval)})" if interval else "")
