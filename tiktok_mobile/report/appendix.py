"""The page's sections on how the data came about."""

import json
from collections.abc import Iterator

from tiktok_mobile.analysis.integrity import EXAMPLES
from tiktok_mobile.analysis.plan import ANALYSIS
from tiktok_mobile.records import Feed, Impression
from tiktok_mobile.report.evidence import Evidence
from tiktok_mobile.report.result import FeedRow, Report
from tiktok_mobile.report.sections import Block, Facts, Fold, Heading, Section, Table
from tiktok_mobile.report.words import NOTHING, count

LISTED_VIDEOS = 20_000
"""An experiment's page lists no more, so that a browser still opens it quickly."""

COUNTS = {
    "Videos": "videos",
    "Gaps": "gaps",
    "Without a label": "unlabelled",
    "Ads": "ads",
    "Live cards": "live",
    "Actions intended": "actions",
    "Actions done": "actions_done",
    "Actions confirmed": "actions_confirmed",
}


def conduct(report: Report, evidence: Evidence) -> Section:
    blocks: list[Block] = [Heading("Deviations")]
    blocks += [Fold(each.summary, each.examples) for each in report.deviations] or ["None."]
    if report.routine_events:
        blocks += [
            Heading("Routine events"),
            *(Fold(it.summary, it.examples) for it in report.routine_events),
        ]
    if any(each.count > len(each.examples) >= EXAMPLES for each in report.deviations + report.routine_events):
        blocks.append(f"Each list stops at its first {EXAMPLES} lines.")
    blocks += [Heading("Attrition"), *_attrition(report, evidence)]
    if report.watch_times:
        blocks += [Heading("Watch times"), _watch_times(report)]
    return Section("How the experiment went", blocks)


def _attrition(report: Report, evidence: Evidence) -> list[Block]:
    keys = {name: key for name, key in COUNTS.items() if evidence.has_labels or key != "unlabelled"}
    finished, planned = sum(row.finished for row in report.roles), sum(row.feeds for row in report.roles)
    totals = {name: f"{sum(getattr(row, key) for row in report.feeds):,}" for name, key in keys.items()}
    rows = [
        [str(row.run), str(row.phase), row.account, *(f"{getattr(row, key):,}" for key in keys.values())]
        for row in report.feeds
    ]
    return [
        Facts({"Feeds finished": f"{finished:,} of {planned:,}", **totals}),
        Fold("For each feed", [Table(["Run", "Phase", "Account", *keys], rows, 3)]),
    ]


def _watch_times(report: Report) -> Table:
    kinds = {"targeted": "Targeted", "skipped": "Skipped"}
    clocks = {"ours": "our clock", "reported": "the client"}
    rows = [
        [
            kinds[row.kind],
            clocks[row.clock],
            f"{row.measured:,} of {row.viewings:,}",
            *(
                NOTHING if ms is None else f"{ms:z,.0f} ms"
                for ms in (row.median_ms, row.p95_abs_ms, row.worst_ms)
            ),
        ]
        for row in report.watch_times
    ]
    note = (
        "Time on screen less the time intended. Targeted videos are those that a policy picked."
        + " By default the sandbox's clock is virtual." * report.simulated
    )
    return Table(["Videos", "Timed by", "Timed", "Median", "95% within", "Worst"], rows, 2, note)


def provenance(report: Report, evidence: Evidence) -> Section:
    source = "simulated in the sandbox" if report.simulated else "collected or imported, not simulated"
    facts = {"data": source, "experiment": f"{report.experiment} ({report.name})", **report.provenance}
    blocks: list[Block] = [Facts(facts)]
    if evidence.plan.phases:
        facts["plan hash (SHA-256)"] = report.plan_hash
        design = {**evidence.experiment.design, "analysis": ANALYSIS}
        plan = {key: json.dumps(value, ensure_ascii=False) for key, value in design.items()}
        blocks.append(Fold("The design and the analysis plan", [Facts(plan)]))
    return Section("Provenance", blocks)


def videos(report: Report, evidence: Evidence) -> Section:
    limit = LISTED_VIDEOS // max(len(report.feeds), 1)
    by_phase: dict[tuple[int, int], list[Block]] = {}
    for feed, row in evidence.feeds():
        by_phase.setdefault((row.run, row.phase), []).append(_feed(evidence, feed, row, limit))
    which = "on-topic and unknown videos" if evidence.has_labels else "videos"
    folds = [Fold(f"Run {run}, phase {phase}", feeds) for (run, phase), feeds in by_phase.items()]
    intro = f"Each feed's {which}, by their place in it. The command “tmobile export” gives every video."
    return Section("The videos behind each count", [intro, *folds])


def _feed(evidence: Evidence, feed: Feed, row: FeedRow, limit: int) -> Fold:
    counted = (shown for shown in feed.shown if shown.counted)
    marked = enumerate(zip(counted, evidence.marks[feed.id], strict=True), 1)
    listed = [(place, shown, mark) for place, (shown, mark) in marked if mark is not False]
    rows = [
        [str(place), *_video(shown, mark is None and evidence.has_labels)]
        for place, shown, mark in listed[:limit]
    ]
    note = f"The first {limit:,} of {len(listed):,}." if len(listed) > limit else ""
    total = count(row.videos, "video")
    summary = f"{row.role} ({row.account}): " + (
        total if row.on_topic is None else f"{row.on_topic:,} of {total}"
    )
    table = Table(["Place", "Caption", "Creator", "Video id", "Notes"], rows, 5, note)
    return Fold(summary + ", unfinished" * (not row.finished), [table if listed else "None."])


def _video(shown: Impression, unknown: bool) -> list[str]:
    if shown.item is None:
        return [NOTHING, NOTHING, NOTHING, "gap"]
    video = shown.item.video
    return [video.description[:500], video.nickname[:100], video.id, ", ".join(_notes(shown, unknown))]


def _notes(shown: Impression, unknown: bool) -> Iterator[str]:
    if unknown:
        yield "no label"
    if shown.actual_ms is not None:
        yield f"{shown.actual_ms / 1000:.1f}\u00a0s"
    for action in shown.actions:
        yield action.kind.replace("_", " ") + ("" if action.confirmed else " (unconfirmed)")
