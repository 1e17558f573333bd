"""How closely an experiment kept to its plan."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np

from tiktok_mobile.analysis.integrity import EXAMPLES
from tiktok_mobile.analysis.plan import plan_hash
from tiktok_mobile.report.evidence import Evidence
from tiktok_mobile.report.result import Deviation, FeedRow, WatchTimes
from tiktok_mobile.report.words import count, date

ROUTINE = {
    "onboarding": "A first-launch screen was passed",
    "popup": "A pop-up was dismissed",
    "unserved": "An ad or live card came from outside the feed",
    "mismatch": "The traffic corrected what was read from the screen",
}
"""Kinds of event that every run has. All others are deviations."""

EVENTS = ROUTINE | {
    "stall": "The feed stalled",
    "double_swipe": "A swipe moved past more than one video",
    "undecoded": "A captured flow could not be decoded",
    "refused": "The platform refused a request",
    "restart": "The app or a tool was restarted",
    "interrupted": "The run was interrupted",
    "paused": "An account stopped for a person",
    "resumed": "A stopped account or feed went on",
    "changed": "A version or hash differed on resuming",
    "attended": "Videos played while a person had the screen",
    "retired": "An account was retired",
    "clone_unknown": "A replayed request's fate is unknown",
    "region_unchecked": "An account's region could not be checked",
}


def watch_times(evidence: Evidence) -> list[WatchTimes]:
    timed = [it for feed in evidence.experiment.feeds for it in feed.shown if it.intended_ms and it.counted]
    rows = []
    for kind, targeted in (("targeted", True), ("skipped", False)):
        times = [(it.intended_ms, it.actual_ms, it.confirmed_ms) for it in timed if it.targeted == targeted]
        if not times:
            continue
        intended, *clocks = np.array(times, float).T
        for clock, measured in zip(("ours", "reported"), clocks, strict=True):
            errors = (measured - intended)[~np.isnan(measured)]
            row = WatchTimes(kind, clock, len(times), errors.size, None, None, None)
            if errors.size:
                row.median_ms = float(np.median(errors))
                row.p95_abs_ms = float(np.quantile(abs(errors), 0.95))
                row.worst_ms = float(max(errors.min(), errors.max(), key=abs))
            rows.append(row)
    return rows


def deviations(evidence: Evidence) -> list[Deviation]:
    unusual = (each for each in _from_events(evidence) if each.kind not in ROUTINE)
    return [*_from_plan(evidence), *_from_feeds(evidence), *unusual]


def routine_events(evidence: Evidence) -> list[Deviation]:
    return [each for each in _from_events(evidence) if each.kind in ROUTINE]


def _from_plan(evidence: Evidence) -> Iterator[Deviation]:
    experiment = evidence.experiment
    now = plan_hash(experiment.design, experiment.topic, experiment.classifier)
    if evidence.plan.phases and experiment.plan_hash != now:
        summary = "The design or the analysis is not the one that was hashed before the run."
        yield Deviation("plan_changed", 1, summary, [f"then {experiment.plan_hash}", f"now {now}"])
    if experiment.classifier and evidence.classifier != experiment.classifier:
        summary = "The counts use another classifier than the one that drove the actions."
        examples = [f"actions: {experiment.classifier}", f"counts: {evidence.classifier}"]
        yield Deviation("classifier_changed", 1, summary, examples)


def _from_feeds(evidence: Evidence) -> Iterator[Deviation]:
    left_out = "left out of the shares"
    checks: list[tuple[str, str, str, Callable[[FeedRow], int]]] = [
        ("unfinished", "feed", "unfinished, and left out of the tests", lambda row: not row.finished),
        ("short", "feed", "ended early", lambda row: row.finished and row.videos < row.wanted),
        ("gap", "video", f"not identified, and {left_out}", lambda row: row.gaps),
        ("unlabelled", "video", f"without a label, and {left_out}", lambda row: row.unlabelled),
        ("action_failed", "action", "not completed on screen", lambda row: row.actions - row.actions_done),
        (
            "action_unconfirmed",
            "action",
            "not confirmed by accepted traffic",
            lambda row: row.actions - row.actions_confirmed,
        ),
    ]
    for kind, noun, what, measure in checks:
        found = [(row, int(number)) for row in evidence.rows if (number := measure(row))]
        if found and (evidence.has_labels or kind != "unlabelled"):
            total = sum(number for _, number in found)
            examples = [
                f"{row.account}, run {row.run}, phase {row.phase}: "
                + (f"{row.videos} of {row.wanted} videos" if noun == "feed" else count(number, noun))
                for row, number in found[:EXAMPLES]
            ]
            yield Deviation(kind, total, f"{count(total, noun)} {what}.", examples)


def _from_events(evidence: Evidence) -> Iterator[Deviation]:
    by_kind = defaultdict(list)
    for event in sorted(evidence.events, key=lambda event: (event.at_ms, event.account)):
        if event.kind != "gap":  # counted from the feeds
            by_kind[event.kind].append(event)
    for kind, events in by_kind.items():
        what = EVENTS.get(kind, kind.replace("_", " ").capitalize())
        examples = [f"{it.account}, {date(it.at_ms)}: {it.detail or kind}" for it in events[:EXAMPLES]]
        yield Deviation(kind, len(events), f"{what}: {count(len(events), 'time')}.", examples)
