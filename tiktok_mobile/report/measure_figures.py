"""The web papers' heat maps and trend plots."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, FuncFormatter, MaxNLocator

from tiktok_mobile.analysis.metrics.results import HeatMaps, Measures, Pairing
from tiktok_mobile.analysis.metrics.series import Series
from tiktok_mobile.report.canvas import COLOURS, GREY, INK, WIDTH, label, new_figure, percent_tick

Line = dict[float, float | None]
Panel = dict[str, list[Line]]
"""By group, each account's or pair's line."""

_NUMBERED = 12
"""A larger heat map has no room for numbers in its cells."""

_CONTROLS = "controls"
_PANELS = {
    "interest_share_substring": "Interest share (substring)",
    "plays": "Mean plays",
    "likes": "Mean likes",
    "match_within_substring": "Pairwise match within the feed",
    "semantic_within": "Semantic similarity within the feed",
}


def heat_map(maps: HeatMaps, name: str, noise: float | None) -> Figure:
    cells = np.array(maps.cells[name], float)
    names, size = [label(each, 18) for each in maps.accounts], len(maps.accounts)
    side = min(0.45 * size + 1, WIDTH - 2.3)
    figure, (axes,) = new_figure(side + 1.45, left=1.4, right=WIDTH - 1.4 - side, bottom=1.15, top=0.3)
    low = min(np.nanmin(cells), noise if noise is not None else 1)
    high = max(np.nanmax(cells), noise or 0, low + 0.01)
    mesh = axes.pcolormesh(np.ma.masked_invalid(cells), cmap="cividis", vmin=low, vmax=high)
    text = min(9, side * 60 / size)
    axes.set_xticks(np.arange(size) + 0.5, names, rotation=50, ha="right", rotation_mode="anchor", size=text)
    axes.set_yticks(np.arange(size) + 0.5, names, size=text)
    axes.invert_yaxis()
    axes.spines[:].set_visible(False)
    for row, column in np.argwhere(~np.isnan(cells)) if size <= _NUMBERED else ():
        value = cells[row, column]
        ink = "white" if value < (low + high) / 2 else INK
        axes.text(column + 0.5, row + 0.5, f"{value:.0%}", ha="center", va="center", size=8, color=ink)
    bar = figure.colorbar(mesh, axes.inset_axes((1.04, 0, 0.04, 1)), format=FuncFormatter(percent_tick))
    if noise is not None:
        bar.ax.axhline(noise, color=COLOURS[1], linewidth=2.5)
        bar.ax.set_title("noise in red", size=8, color=COLOURS[1])
    return figure


def along_feeds(measures: Measures) -> Figure | None:
    panels: dict[str, Panel] = defaultdict(lambda: defaultdict(list))
    for name, title in _PANELS.items():
        for account in measures.accounts:
            if series := account.series.get(name):
                group = _CONTROLS if account.is_control else _group(measures, account.account)
                panels[title][group].append(_line(series, measures.bucket))
    for group, pair in _pairs(measures):
        line = _line(pair.across["match_across_substring"], measures.bucket)
        panels["Pairwise match across a pair"][group].append(line)
    return _plot(panels, "Videos")


def by_visit(measures: Measures) -> Figure | None:
    panels: dict[str, Panel] = defaultdict(lambda: defaultdict(list))
    for group, pair in _pairs(measures):
        for facet, dice in pair.dice.items():
            if len(dice.by_visit) > 1:
                panels[f"Different {facet}s"][group].append({float(x): y for x, y in dice.by_visit.items()})
    return _plot(panels, "Visit")


def _group(measures: Measures, account: str) -> str:
    """Imported accounts each had a treatment of their own, so they are told apart while the colours last."""
    others = {each.account: each.role for each in measures.accounts if not each.is_control}
    role = others.get(account, account)
    return account if role in ("experiment", "imported", "history") and len(others) <= len(COLOURS) else role


def _pairs(measures: Measures) -> Iterable[tuple[str, Pairing]]:
    yield from ((_group(measures, pair.a), pair) for pair in measures.pairs)
    yield from ((_CONTROLS, pair) for pair in (measures.noise.pairs if measures.noise else ()))


def _line(series: Series, bucket: int) -> Line:
    return {(place + 0.5) * bucket: value for place, value in enumerate(series.buckets)}


def _plot(panels: dict[str, Panel], across: str) -> Figure | None:
    panels = {
        title: panel
        for title, panel in panels.items()
        if any(y is not None for lines in panel.values() for line in lines for y in line.values())
    }
    if not panels:
        return None
    groups = dict.fromkeys(group for panel in panels.values() for group in panel)
    treated = [group for group in groups if group != _CONTROLS]
    colours = {_CONTROLS: GREY} | {group: COLOURS[at % len(COLOURS)] for at, group in enumerate(treated)}
    rows, legend = -(-len(panels) // 2), 0.25 * -(-len(groups) // 3)
    figure, grid = new_figure(2.5 * rows + legend + 0.2, rows, 2, gap=0.6, bottom=0.55 + legend, top=0.45)
    for axes in grid[len(panels) :]:
        axes.remove()
    for axes, (title, panel) in zip(grid, panels.items(), strict=False):
        for group, lines in panel.items():
            _draw(axes, lines, colours[group])
        axes.set(title=title, xlabel=across)
        axes.grid(axis="y")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        if not title.startswith("Semantic"):
            axes.yaxis.set_major_formatter(EngFormatter(sep="") if title.startswith("Mean") else percent_tick)
    handles = [Line2D([], [], color=colours[group]) for group in groups]
    figure.legend(handles, [label(group, 24) for group in groups], loc="lower center", ncols=3)
    return figure


def _draw(axes: Axes, lines: Sequence[Line], colour: str) -> None:
    """A group's mean, its range, and its least-squares line."""
    points = defaultdict(list)
    for line in lines:
        for x, y in line.items():
            if y is not None:
                points[x].append(y)
    xs = sorted(points)
    if len(lines) > 1 and xs:
        low, high = ([pick(points[x]) for x in xs] for pick in (min, max))
        axes.fill_between(xs, low, high, color=colour, alpha=0.18, linewidth=0)
    means = [sum(points[x]) / len(points[x]) for x in xs]
    axes.plot(xs, means, color=colour, marker="o", markersize=2.5, linewidth=1.1)
    if len(xs) > 2:
        axes.plot(xs, np.polyval(np.polyfit(xs, means, 1), xs), color=colour, linestyle="--", linewidth=0.9)
