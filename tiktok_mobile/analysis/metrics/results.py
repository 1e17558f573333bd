"""The values that the measures return. None is a measure with nothing to count."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from tiktok_mobile.analysis.metrics.series import Series, mean
from tiktok_mobile.analysis.metrics.single import ExportMatch
from tiktok_mobile.analysis.metrics.tags import Facet

Figures = dict[str, float | None]
"""Measures as single numbers, by name."""


class Dice(Struct):
    """The Dice difference of two feeds at each visit."""

    by_visit: dict[int, float | None]
    mean: float | None
    trend: float | None
    """For each visit."""
    above_noise: float | None = None


class Overlap(Struct):
    video_jaccard: float | None
    creator_jaccard: float | None
    sound_jaccard: float | None
    hashtag_jaccard: float | None
    pairwise_jaccard: float | None
    pairwise_match: float | None
    pairwise_match_substring: float | None
    feed_coverage: float | None
    feed_coverage_reverse: float | None
    semantic_similarity: float | None


class Pairing(Overlap):
    """How alike two accounts' feeds are."""

    a: str
    b: str
    sampled: bool
    """Whether the pairwise measures come from a sample."""
    dice: dict[Facet, Dice]
    across: dict[str, Series]

    def figures(self) -> Figures:
        figures: Figures = {name: getattr(self, name) for name in Overlap.__struct_fields__}
        for facet, dice in self.dice.items():
            figures |= {f"{facet}_dice": dice.mean, f"{facet}_dice_trend": dice.trend}
        return figures | {f"{name}_change": series.change for name, series in self.across.items()}


class Profile(Struct):
    """One account's feed."""

    account: str
    role: str
    run: int
    is_control: bool
    videos: int
    """With ads, without live cards."""
    series: dict[str, Series]
    reappearance: dict[Facet, float | None]
    reappearance_in_partner: dict[Facet, float | None]
    """How often what this account acted on came to the account that it is compared with."""
    export_match: dict[str, ExportMatch]

    def figures(self) -> Figures:
        figures: Figures = {}
        for name, series in self.series.items():
            figures |= {name: series.overall, f"{name}_change": series.change, f"{name}_trend": series.trend}
        for facet, share in self.reappearance.items():
            figures[f"{facet}_reappearance"] = share
            figures[f"{facet}_reappearance_in_partner"] = self.reappearance_in_partner[facet]
        for kind, match in self.export_match.items():
            figures[f"{kind}_logged_in_export"] = match.logged_in_export
            figures[f"{kind}_exported_in_log"] = match.exported_in_log
        return figures


class Spread(Struct, frozen=True):
    mean: float
    low: float
    high: float


class Noise(Struct):
    """What controls, who did nothing different, differ by."""

    same_run: bool
    """Otherwise they are from different runs, and the time between those adds to the noise."""
    figures: dict[str, Spread]
    pairs: list[Pairing]


class Comparison(Pairing):
    simulated: bool
    bucket: int
    persona: tuple[str, ...]
    accounts: tuple[Profile, Profile]
    controls: dict[str, Spread]
    """The figures of single feeds, over the control accounts."""
    noise: Noise | None


class HeatMaps(Struct):
    accounts: list[str]
    cells: dict[str, list[list[float | None]]]
    """By measure, then row, then column."""


class Measures(Struct):
    """An experiment: each account beside its control."""

    bucket: int
    persona: tuple[str, ...]
    accounts: list[Profile]
    pairs: list[Pairing]
    controls: dict[str, Spread]
    noise: Noise | None
    heat_maps: HeatMaps


def spreads(rows: Iterable[Mapping[str, float | None]]) -> dict[str, Spread]:
    columns: dict[str, list[float]] = {}
    for row in rows:
        for name, value in row.items():
            if value is not None:
                columns.setdefault(name, []).append(value)
    return {name: Spread(mean(column) or 0, min(column), max(column)) for name, column in columns.items()}
