"""What a page is made of. All text is plain: the page escapes it."""

from collections.abc import Sequence
from typing import NamedTuple

from matplotlib.figure import Figure


class Chart(NamedTuple):
    name: str
    """The stem of its SVG and PDF files."""
    title: str
    caption: str
    figure: Figure
    """From `canvas.new_figure`."""


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: int = 1
    """How many columns of text come before the numbers."""
    note: str = ""


class Facts(NamedTuple):
    """Names and their values."""

    pairs: dict[str, str]


class Fold(NamedTuple):
    """Blocks that stay closed until the reader opens them."""

    summary: str
    blocks: "Sequence[Block]"


class Heading(NamedTuple):
    text: str


Block = str | Heading | Chart | Table | Facts | Fold
"""A string is a paragraph."""


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]
