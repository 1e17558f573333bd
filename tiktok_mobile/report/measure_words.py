"""The feed measures as rows of text, under their JSON names. The first row is the header."""

from collections.abc import Mapping, Sequence

from tiktok_mobile.analysis.metrics.results import Figures, Measures, Noise, Pairing, Profile, Spread
from tiktok_mobile.report.words import NOTHING, count

Rows = list[list[str]]

_COUNTS = ("plays", "likes", "shares", "comments")


def figure(name: str, value: float | None, signed: bool = False) -> str:
    """Counts in full, cosines as they are, and all else as a percentage."""
    if value is None:
        return NOTHING
    sign = "+z" if signed or name.endswith(("_change", "_trend", "_noise")) else "z"
    if name.removesuffix("_trend") in _COUNTS:
        return f"{value:{sign},.0f}"
    if name.startswith("semantic"):
        return f"{value:{sign}.3f}"
    return f"{value:{sign}.{2 if abs(value) < 0.1 else 1}%}"


def spread(name: str, spreads: Mapping[str, Spread]) -> list[str]:
    """The mean, and the range if there is one."""
    if not (found := spreads.get(name)):
        return [NOTHING, ""]
    return [
        figure(name, found.mean),
        f"{figure(name, found.low)} to {figure(name, found.high)}" * (found.low < found.high),
    ]


def noise_note(noise: Noise | None) -> str:
    if noise is None:
        return "The noise is unknown: it takes two control accounts. These differences may be no more than noise."
    caveat = "" if noise.same_run else " from different runs, so the time between runs adds to it"
    return f"Noise is the mean of {count(len(noise.pairs), 'pair')} of controls{caveat}."


def pair_rows(pair: Pairing, noise: Noise | None) -> Rows:
    above = {f"{facet}_dice_above_noise": dice.above_noise for facet, dice in pair.dice.items()}
    columns = {f"{pair.a} v {pair.b}": pair.figures() | above}
    return _rows(columns, "Noise", noise.figures if noise else {})


def account_rows(accounts: Sequence[Profile], controls: Mapping[str, Spread]) -> Rows:
    return _rows({each.account: each.figures() for each in accounts}, "Controls", controls)


def _rows(columns: Mapping[str, Figures], beside: str, spreads: Mapping[str, Spread]) -> Rows:
    names = dict.fromkeys(
        name for each in columns.values() for name, value in each.items() if value is not None
    )
    return [
        ["Measure", *columns, beside, "Range"],
        *(
            [name, *(figure(name, each.get(name)) for each in columns.values()), *spread(name, spreads)]
            for name in names
        ),
    ]


def overview(measures: Measures) -> Rows:
    """A line for each pair, with the few measures that the papers lead with."""
    between = {"Videos": "video_jaccard", "Creators": "creator_jaccard", "Hashtags": "hashtag_jaccard"}
    single = {"Interest share": "interest_share_substring"} if measures.persona else {}
    single["Change in plays"] = "plays_change"
    own = {each.account: each.figures() for each in measures.accounts}
    rows = [["Jaccard of a pair", *between, *single]]
    for pair in measures.pairs:
        sides = (
            " v ".join(figure(name, own[it].get(name)) for it in (pair.a, pair.b)) for name in single.values()
        )
        shared = (figure(name, getattr(pair, name)) for name in between.values())
        rows.append([f"{pair.a} v {pair.b}", *shared, *sides])
    if measures.noise:
        shared = (spread(name, measures.noise.figures)[0] for name in between.values())
        rows.append(["Noise", *shared, *(spread(name, measures.controls)[0] for name in single.values())])
    return rows
