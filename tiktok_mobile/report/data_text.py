"""`tmobile compare`, `check` and `import` as text."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from tiktok_mobile.report import measure_words, words
from tiktok_mobile.report.measure_words import figure
from tiktok_mobile.report.terminal import align, wrap

if TYPE_CHECKING:
    from tiktok_mobile.analysis.integrity import Finding
    from tiktok_mobile.analysis.metrics.results import Comparison
    from tiktok_mobile.datasets.model import Outcome
    from tiktok_mobile.report.changes import Changes

_NAMED = 10
_LEADING = (
    "on_topic_share",
    "video_jaccard",
    "hashtag_jaccard",
    "video_dice",
    "interest_share_substring",
    "plays",
)


def comparison_lines(result: "Comparison") -> Iterator[str]:
    yield from align(measure_words.pair_rows(result, result.noise), text_columns=1)
    yield wrap(measure_words.noise_note(result.noise))
    if result.sampled:
        yield "The pairwise measures come from a seeded sample of each feed."
    yield ""
    yield from align(measure_words.account_rows(result.accounts, result.controls), text_columns=1)
    yield wrap(
        "A change is from a feed's start to its end. A trend is for each 100 videos or, for Dice, each visit."
    )


def change_lines(result: "Changes") -> Iterator[str]:
    for when, side in (("Before", result.before), ("After", result.after)):
        yield wrap(f"{when}: experiment {side.experiment} of {side.study}, {words.date(side.started_ms)}")
    if result.settings_that_differ:
        yield wrap(f"Their settings differ too: {', '.join(result.settings_that_differ)}.")
    videos, tags = (words.percent(share) for share in (result.video_jaccard, result.hashtag_jaccard))
    yield wrap(f"The Jaccard index between the two dates is {videos} for videos and {tags} for hashtags.")
    if result.effects:
        yield ""
        rows = [["Contrast", "Verdicts", "Before", "After", "Change", "95% interval"]]
        for each in result.effects:
            points = map(words.points, (each.before, each.after, each.change))
            verdicts = f"{each.verdict_before}, then {each.verdict_after}"
            rows.append([each.contrast, verdicts, *points, words.span(each.interval)])
        yield from align(rows)
    yield ""
    rows = [["Of", "Measure", "Before", "After", "Change", "Controls before", "and after"]]
    for it in result.changes:
        if it.measure in _LEADING:
            cells = [
                figure(it.measure, value) for value in (it.before, it.after, it.noise_before, it.noise_after)
            ]
            cells.insert(2, figure(it.measure, it.change, signed=True))
            rows.append([it.of, it.measure, *cells])
    yield from align(rows)
    yield "--json gives every measure."


def finding_lines(findings: Sequence["Finding"]) -> Iterator[str]:
    for kind in dict.fromkeys(each.kind for each in findings):
        yield kind.replace("_", " ").capitalize()
        for each in (each for each in findings if each.kind == kind):
            examples = f" For example: {', '.join(each.examples[:3])}." if each.examples else ""
            yield wrap(f"{each.account}: {each.summary}{examples}", "  ")
    yield f"{words.count(len(findings), 'finding')}." if findings else "No flaws found."


def outcome_lines(outcome: "Outcome") -> Iterator[str]:
    added = {"item": outcome.items, "interaction": outcome.interactions, "export row": outcome.export_rows}
    parts = [words.count(number, noun) for noun, number in added.items() if number or noun == "item"]
    known = f"; {outcome.known_items:,} were there already" if outcome.known_items else ""
    yield wrap(f"Added {', '.join(parts)} ({', '.join(outcome.formats)}){known}.")
    yield wrap(f"{words.count(len(outcome.accounts), 'account')}: {', '.join(outcome.accounts)}")
    if outcome.mended_items:
        yield f"Mended garbled text in {words.count(outcome.mended_items, 'item')}."
    for what, number in outcome.left_out.items():
        yield f"Left out {what}: {number:,}."
    if outcome.bad_records:
        more = " (--json names more)" * (outcome.bad_records > _NAMED)
        yield f"Skipped {words.count(outcome.bad_records, 'bad record')}{more}:"
        yield from (words.printable(f"  {bad.where}: {bad.problem}") for bad in outcome.bad[:_NAMED])
