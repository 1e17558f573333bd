"""The figures' look, and their files."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tiktok_mobile.report.words import printable

WIDTH = 6.6
"""Inches: the text width of a paper."""

INK, MUTED, FAINT = "#1d2329", "#5b6670", "#e4e7ea"

# Okabe and Ito's colours, which stay apart under each kind of colour blindness.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY)
GREY = "#7d8790"

STYLE = {
    "font.sans-serif": ["Helvetica Neue", "Arial", "Liberation Sans", "DejaVu Sans"],
    "font.size": 10,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": GREY,
    "axes.linewidth": 0.6,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "grid.color": FAINT,
    "lines.linewidth": 1.5,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "tmobile",
    "pdf.fonttype": 42,
}


@contextmanager
def style() -> Iterator[None]:
    """Our look, whatever the user's matplotlibrc says."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def new_figure(
    height: float,
    rows: int = 1,
    columns: int = 1,
    *,
    left: float = 0.6,
    right: float = 0.2,
    top: float = 0.35,
    bottom: float = 0.55,
    gap: float = 0.3,
) -> tuple[Figure, list[Axes]]:
    """A grid of axes, in inches. Margins are given because a layout engine would double the drawing time."""
    figure = Figure((WIDTH, height))
    across = (WIDTH - left - right + gap) / columns
    down = (height - top - bottom + 2 * gap) / rows
    size = (across - gap) / WIDTH, (down - 2 * gap) / height
    return figure, [
        figure.add_axes(((left + column * across) / WIDTH, (bottom + row * down) / height, *size))
        for row in reversed(range(rows))
        for column in range(columns)
    ]


def percent_tick(share: float, _: float) -> str:
    return f"{share * 100:g}%"


def share_axis(axes: Axes, title: str) -> None:
    """Percentages from zero, along the bottom."""
    axes.set(xlabel=title, xlim=(0, None))
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(percent_tick)
    axes.grid(axis="x")


def label(text: str, limit: int) -> str:
    """Outside text, made to fit a figure."""
    return printable(text if len(text) <= limit else text[: limit - 1] + "…")


def save(figure: Figure, stem: Path, *, simulated: bool) -> bytes:
    """Write the SVG and the PDF, and return the SVG. The same figure gives the same bytes."""
    if simulated:
        top = 1 - 0.04 / figure.get_figheight()
        figure.text(0.995, top, "SIMULATED: not TikTok", ha="right", va="top", color=MUTED, size=8)
    figure.savefig(f"{stem}.pdf", metadata={"CreationDate": None})
    # The page gets these bytes, not the file's, which another report may be rewriting.
    figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    Path(f"{stem}.svg").write_bytes(svg.getvalue())
    return svg.getvalue()
