"""Figures of contrasts: effect sizes, and the counterparts of Figures 5 and 6 of Kaplan et al."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tiktok_mobile.analysis.inference import agresti_coull
from tiktok_mobile.report.canvas import (
    BLUE,
    FAINT,
    GREY,
    INK,
    MUTED,
    VERMILION,
    label,
    new_figure,
    share_axis,
)
from tiktok_mobile.report.result import ContrastResult
from tiktok_mobile.report.sections import Chart
from tiktok_mobile.report.words import count, percent, points


def _rows(contrasts: Sequence[ContrastResult], step: float, right: float) -> tuple[Figure, Axes]:
    """Row i lies between heights i and i + 1, under its question."""
    figure, (axes,) = new_figure(0.8 + step * len(contrasts), left=0.2, right=right, top=0.25)
    axes.set(yticks=[], ylim=(len(contrasts), 0))
    axes.spines.left.set_visible(False)
    for row, contrast in enumerate(contrasts):
        question = label(contrast.question, 130)
        size = min(10, 940 / len(question))  # A long question shrinks to fit its line.
        _text(axes, 0, row + 0.14 / step, question, size=size, bbox={"color": "white", "pad": 1.5})
    return figure, axes


def _text(axes: Axes, across: float, height: float, text: str, **look: object) -> None:
    axes.text(across, height, text, transform=axes.get_yaxis_transform(), va="center").update(look)


def effects(contrasts: Sequence[ContrastResult]) -> Chart:
    figure, axes = _rows(contrasts, 0.66, right=1.2)
    axes.axvline(0, color=MUTED, linewidth=0.8)
    for row, contrast in enumerate(contrasts):
        height, effect = row + 0.58, 100 * (contrast.effect or 0)
        if contrast.margin is not None:
            axes.barh(height, 200 * contrast.margin, 0.5, -100 * contrast.margin, color=FAINT, zorder=0)
        runs = [100 * run.effect for run in contrast.runs]
        axes.plot(runs, [height + 0.19] * len(runs), "|", color=GREY, markersize=6, markeredgewidth=1.2)
        decided = contrast.verdict not in ("descriptive", "inconclusive")
        colour = BLUE if decided else MUTED
        if contrast.account_level:
            axes.plot(np.multiply(contrast.account_level.interval, 100), [height] * 2, color=colour, lw=2)
        axes.plot(effect, height, "o", color=colour, markerfacecolor=colour if decided else "white", ms=7)
        _text(axes, 1.03, height, contrast.answer)
        _text(axes, 1.03, height + 0.26, f"{points(contrast.effect)} points", color=MUTED, size=8.5)
    axes.use_sticky_edges = False
    axes.set_xlabel("Difference in share, in percentage points")
    axes.grid(axis="x")
    caption = (
        "A dot is the mean difference, a line its 95% interval, and a tick one run. "
        "A filled dot has a verdict that survives Holm's correction."
    )
    caption += " The band is the margin of equivalence." * any(each.margin for each in contrasts)
    return Chart("effects", "Effect sizes", caption, figure)


def pooled(contrasts: Sequence[ContrastResult], alpha: float) -> Chart:
    figure, axes = _rows(contrasts, 0.85, right=2.9)
    for row, contrast in enumerate(contrasts):
        sides, heights = (contrast.a, contrast.b), (row + 0.45, row + 0.71)
        hits, n = np.array([(side.on_topic, side.labelled) for side in sides]).T
        axes.barh(heights, hits / n, 0.2, color=(BLUE, "#b4bcc3"))
        axes.hlines(heights, *agresti_coull(hits, n), color=INK, linewidth=1)
        for side, height, share in zip(sides, heights, hits / n, strict=True):
            _text(axes, 1.17, height, percent(share), ha="right")
            _text(axes, 1.19, height, label(side.label, 38), color=MUTED, size=8.5)
        if contrast.pooled_z and contrast.pooled_z.significant:
            axes.plot(
                1.02, row + 0.58, "*", color=INK, ms=8, transform=axes.get_yaxis_transform(), clip_on=False
            )
    share_axis(axes, "Share of pooled videos")
    caption = (
        f"Videos pooled over accounts, with Agresti-Coull 99% intervals. As in the paper's Figure 5, a star "
        f"marks a z-test that is significant at {alpha * 100:g}%. That test gives no verdict here."
    )
    return Chart("pooled", "Side by side", caption, figure)


def tally(contrasts: Sequence[ContrastResult], alpha: float) -> Chart:
    figure, axes = _rows(contrasts, 0.55, right=1.2)
    last = max(run.run for contrast in contrasts for run in contrast.runs)
    size = min(9, 280 / last)
    kinds = ((1, "^", BLUE, BLUE), (-1, "v", VERMILION, VERMILION), (0, "o", GREY, "white"))
    for row, contrast in enumerate(contrasts):
        signs = {run.run: np.sign(run.pooled_z.z) * run.pooled_z.significant for run in contrast.runs}
        for sign, marker, edge, face in kinds:
            runs = [run for run in signs if signs[run] == sign]
            axes.plot(runs, [row + 0.68] * len(runs), marker, color=edge, markerfacecolor=face, ms=size)
        found = f"{np.count_nonzero(list(signs.values()))} of {count(len(signs), 'run')}"
        _text(axes, 1.03, row + 0.68, found)
    axes.set(xlabel="Run", xlim=(0.5, last + 0.5))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    caption = (
        f"As in the paper's Figure 6: a triangle is a run whose z-test is significant at {alpha * 100:g}%, "
        "pointing up where the first side saw more. A circle is a run where it isn't."
    )
    return Chart("tally", "Runs in which the paper's test finds a difference", caption, figure)
