"""Figures of accounts' feeds: the counterparts of Figures 2, 3 and 4 of Kaplan et al."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import cycle
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from tiktok_mobile.analysis.inference import agresti_coull
from tiktok_mobile.analysis.metrics.history import control_kind
from tiktok_mobile.records import Feed
from tiktok_mobile.report.canvas import (
    BLUE,
    GREY,
    INK,
    MUTED,
    ORANGE,
    PURPLE,
    SKY,
    VERMILION,
    WIDTH,
    label,
    new_figure,
    share_axis,
)
from tiktok_mobile.report.evidence import Evidence
from tiktok_mobile.report.sections import Chart

MAX_RUNS, MAX_ROLES = 9, 12
LOOKS = ((BLUE, "o"), (VERMILION, "s"), (INK, "^"), (SKY, "D"), (ORANGE, "v"), (PURPLE, "P"))
DASHES = ("-", (0, (3, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)))


class FeedFigures:
    """A role keeps its look. Roles that start alike share a colour and a marker, and differ by dash."""

    def __init__(self, evidence: Evidence) -> None:
        self.evidence = evidence
        is_measure = bool(evidence.experiment.design.get("measure"))
        self.counted = label((evidence.topic or "on-topic") + " videos" * (not is_measure), 36)
        phases = enumerate(evidence.plan.phases, 1)
        self.cloned_at = next((at for at, it in phases if any(r.get("clone") for r in it.roles.values())), 1)
        started = [feed for feed in evidence.experiment.feeds if evidence.marks[feed.id]]
        runs = sorted({feed.run for feed in started})[:MAX_RUNS]
        starts: dict[str, str] = {}
        for phase in sorted(evidence.plan.phases, key=lambda phase: phase.shared):
            for role, behaviour in phase.roles.items():
                starts.setdefault(role, repr(behaviour))
        roles = [*dict.fromkeys([*starts, *(feed.role for feed in started)])][:MAX_ROLES]
        self.feeds = [feed for feed in started if feed.run in runs and feed.role in roles]
        cut = len(self.feeds) < len(started)
        self.note = f" Only the first {MAX_RUNS} runs and {MAX_ROLES} roles are drawn." * cut

        groups = defaultdict(list)
        for role in roles:
            groups["" if control_kind(role) else starts.get(role, role)].append(role)
        looks = cycle(LOOKS)
        self.looks: dict[str, dict[str, Any]] = {}
        for group, members in groups.items():
            colour, marker = next(looks) if group else (GREY, "x")
            for role, dash in zip(members, cycle(DASHES)):
                self.looks[role] = {"color": colour, "marker": marker, "markersize": 4, "linestyle": dash}

    def charts(self) -> list[Chart]:
        return [chart for chart in (self.accounts(), self.before_cloning(), self.runs()) if chart]

    def accounts(self) -> Chart | None:
        number = self.cloned_at
        drawn = {feed.id for feed in self.feeds if feed.phase == number}
        rows = [row for feed, row in self.evidence.feeds() if feed.id in drawn and row.labelled]
        if not rows:
            return None
        roles = self._in_order(row.role for row in rows)
        step = max(0.3, 0.075 * len(rows) / len(roles) + 0.1)
        figure, (axes,) = new_figure(0.85 + step * len(roles), left=1.45, top=0.3)
        for place, role in enumerate(roles):
            hits, n = np.array([(row.on_topic, row.labelled) for row in rows if row.role == role]).T
            heights = place + np.linspace(-0.45, 0.45, len(n) + 2)[1:-1]
            axes.hlines(heights, *agresti_coull(hits, n), color=self.looks[role]["color"], linewidth=0.8)
            axes.plot(hits / n, heights, **self.looks[role])[0].set_linestyle("")
        axes.set_yticks(range(len(roles)), [label(role, 20) for role in roles], color=INK)
        axes.set_ylim(len(roles) - 0.5, -0.5)
        share_axis(axes, f"Share of {self.counted} in phase {number}")
        caption = (
            "A mark for each account, with its Agresti-Coull 99% interval, as in the paper's Figure 2. These "
            "intervals take videos as independent, and an overlap doesn't show that two accounts are alike."
        )
        return Chart("accounts", f"Each account in phase {number}", caption + self.note, figure)

    def before_cloning(self) -> Chart | None:
        feeds = [feed for feed in self.feeds if feed.phase < self.cloned_at]
        if not feeds:
            return None
        figure = self._curves({"": feeds}, 2.3)
        caption = "The running count of on-topic videos in each account's feed, as in the paper's Figure 3."
        return Chart("personalisation", "Before cloning", caption + self.note, figure)

    def runs(self) -> Chart | None:
        by_run = defaultdict(list)
        for feed in self.feeds:
            if feed.phase >= self.cloned_at:
                by_run[f"Run {feed.run}"].append(feed)
        if not by_run:
            return None
        caption = "The running count, as in the paper's Figure 4. The steeper a line, the greater the share."
        caption += " A vertical line starts a new phase." * (len(self.evidence.plan.phases) > self.cloned_at)
        return Chart("runs", "Run by run", caption + self.note, self._curves(by_run, 1.9))

    def _in_order(self, roles: Iterable[str]) -> list[str]:
        return sorted(set(roles), key=list(self.looks).index)

    def _curves(self, panels: dict[str, list[Feed]], panel_height: float) -> Figure:
        everything = [feed for feeds in panels.values() for feed in feeds]
        roles = self._in_order(feed.role for feed in everything)
        columns = min(len(panels), 3)
        rows = ceil(len(panels) / columns)
        legend_height = 0.3 + 0.2 * ceil(len(roles) / 3)
        height = rows * panel_height + legend_height + 0.4
        figure, grid = new_figure(height, rows, columns, top=legend_height + 0.25, gap=0.25)

        lengths: dict[int, int] = defaultdict(int)
        for feed in everything:
            lengths[feed.phase] = max(lengths[feed.phase], feed.wanted, len(self.evidence.marks[feed.id]))
        edges = np.cumsum([0, *(lengths[phase] for phase in sorted(lengths))])
        starts = dict(zip(sorted(lengths), edges, strict=False))
        drawn = list(zip(grid, panels.items(), strict=False))
        top = max(1, *(self._draw(axes, feeds, starts) for axes, (_, feeds) in drawn))
        for place, (axes, (title, _)) in enumerate(drawn):
            axes.vlines(edges[1:-1], 0, top * 1.05, color=MUTED, linewidth=0.6)
            axes.set(title=title, xlim=(0, edges[-1] * 1.03), ylim=(-top * 0.02, top * 1.05))
            axes.set_xticks(edges if 2 < len(edges) < 6 else np.linspace(0, edges[-1], 3).round())
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10], integer=True))
            axes.tick_params(labelleft=place % columns == 0)
            axes.grid(axis="y")
        if len(starts) == 2:
            for phase, start in starts.items():
                grid[0].text(start + edges[-1] * 0.03, top * 0.92, f"Phase {phase}", size=8, color=MUTED)
        for axes in grid[len(panels) :]:
            axes.remove()
        figure.supxlabel("Videos shown", x=0.53, y=0.1 / height, size=10, color=MUTED)
        middle = (height - legend_height + 0.3) / 2 / height
        figure.supylabel(
            self.counted[0].upper() + self.counted[1:], x=0.05 / WIDTH, y=middle, size=10, color=MUTED
        )
        figure.legend(
            [Line2D([], [], **self.looks[role]) for role in roles],
            [label(role, 22) for role in roles],
            loc="upper left",
            bbox_to_anchor=(0.5 / WIDTH, 1 - 0.15 / height),
            ncols=3,
            handlelength=3.2,
        )
        return figure

    def _draw(self, axes: Axes, feeds: Sequence[Feed], starts: dict[int, Any]) -> int:
        """Draw a line for each account, and return the highest count."""
        lines: dict[tuple[str, str], tuple[list[int], list[bool]]] = defaultdict(lambda: ([], []))
        for feed in feeds:
            places, hits = lines[feed.account, feed.role]
            marks = self.evidence.marks[feed.id]
            places += range(starts[feed.phase] + 1, starts[feed.phase] + len(marks) + 1)
            hits += map(bool, marks)
        for (_, role), (places, hits) in lines.items():
            axes.plot(places, np.cumsum(hits), markevery=[-1], **self.looks[role])
        return max(sum(hits) for _, hits in lines.values())
