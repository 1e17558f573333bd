"""The report's section on the feed measures."""

from collections.abc import Iterator

from tiktok_mobile.analysis.metrics.results import Measures
from tiktok_mobile.report import measure_figures, measure_words
from tiktok_mobile.report.evidence import Evidence
from tiktok_mobile.report.result import Report
from tiktok_mobile.report.sections import Block, Chart, Fold, Section, Table

_MAPS = {
    "video_jaccard": ("Videos in common", "The Jaccard index of each two accounts' videos."),
    "hashtag_jaccard": (
        "Hashtags in common",
        "The Jaccard index of each two accounts' hashtags, less generic ones.",
    ),
    "feed_coverage": (
        "Feed coverage",
        "The share of the row's tagged videos that have a hashtag found anywhere in the column's feed.",
    ),
}
_KEY = "A line is the mean of its group, a band the group's range, and a dashed line the least-squares trend."


def section(report: Report, _: Evidence) -> Section | None:
    return Section("Feed measures", list(_blocks(report.measures))) if report.measures else None


def _blocks(measures: Measures) -> Iterator[Block]:
    noise = measures.noise
    yield (
        "The measures of Boeker & Urman and of KInIT. They describe the feeds and carry no test. Two accounts that "
        "do the same things still get different feeds, so read each measure beside that noise. "
        + measure_words.noise_note(noise)
    )
    if measures.pairs:
        yield _table(measure_words.overview(measures))
    for name, (title, caption) in _MAPS.items():
        if any(cell is not None for row in measures.heat_maps.cells[name] for cell in row):
            usual = noise.figures[name].mean if noise and name in noise.figures else None
            caption += f" The noise is {measure_words.figure(name, usual)}." * (usual is not None)
            yield Chart(
                name.replace("_", "-"),
                title,
                caption,
                measure_figures.heat_map(measures.heat_maps, name, usual),
            )
    if figure := measure_figures.by_visit(measures):
        caption = f"The Dice difference between each account and its control, and between controls. {_KEY}"
        yield Chart("dice-by-visit", "How far the feeds drift apart", caption, figure)
    if figure := measure_figures.along_feeds(measures):
        yield Chart(
            "along-feeds", "Along the feeds", f"In buckets of {measures.bucket:,} videos. {_KEY}", figure
        )
    profiles = {each.account: each for each in measures.accounts}
    for pair in measures.pairs:
        both = [profiles[pair.a], profiles[pair.b]]
        tables = [measure_words.pair_rows(pair, noise), measure_words.account_rows(both, measures.controls)]
        yield Fold(f"Every measure: {pair.a} and {pair.b}", list(map(_table, tables)))
    for name in sorted(profiles.keys() - {name for pair in measures.pairs for name in (pair.a, pair.b)}):
        yield Fold(
            f"Every measure: {name}",
            [_table(measure_words.account_rows([profiles[name]], measures.controls))],
        )


def _table(rows: measure_words.Rows) -> Table:
    return Table(rows[0], rows[1:])
