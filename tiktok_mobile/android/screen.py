"""One dump of the screen. Selectors are matched here, because waiting for one on the device hangs on a video."""

import re
from collections.abc import Iterable, Mapping
from xml.etree import ElementTree

from tiktok_mobile.errors import DeviceError
from tiktok_mobile.profile import Match, Selector, Selectors
from tiktok_mobile.records import Item, Kind

Node = Mapping[str, str]

_CORNERS = re.compile(r"-?\d+")
_ELLIPSIS = re.compile(r"(\.\.\.|…)\s*\w*\s*$")
_NOT_COMPARED = re.compile(r"[\W_\U00010000-\U0010ffff]+")


def _letters(text: str) -> str:
    """Android's dump turns emoji and all else beyond 16 bits into dots, and the app reflows white space."""
    return _NOT_COMPARED.sub("", text)


def _first(nodes: Iterable[Node], match: Match) -> Node | None:
    for name, value in (("text", match.text), ("content-desc", match.desc), ("class", match.class_name)):
        if value is not None:
            nodes = [node for node in nodes if node.get(name) == value]
    for name, value in (("text", match.text_contains), ("content-desc", match.desc_contains)):
        if value is not None:
            nodes = [node for node in nodes if value in node.get(name, "")]
    if match.id is not None:
        suffix = f":id/{match.id}"
        nodes = [node for node in nodes if node.get("resource-id", "").endswith(suffix)]
    return next(iter(nodes), None)


def _corners(node: Node) -> list[int]:
    return [*map(int, _CORNERS.findall(node.get("bounds", ""))), 0, 0, 0, 0][:4]


def centre(node: Node) -> tuple[int, int]:
    left, top, right, bottom = _corners(node)
    return (left + right) // 2, (top + bottom) // 2


class Screen:
    def __init__(self, xml: str, selectors: Selectors) -> None:
        try:
            root = ElementTree.fromstring(xml)
        except ElementTree.ParseError as error:
            raise DeviceError(f"The device's screen dump is not XML ({error}). Restart the device.") from None
        self._windows = [window.attrib for window in root]
        # The pager keeps its neighbours laid out off the screen. The video's own surface may claim to be unseen.
        self._nodes: list[Node] = [
            node.attrib
            for node in root.iter("node")
            if node.get("visible-to-user") != "false"
            or any(_first([node.attrib], it) for it in selectors.player)
        ]
        self.caption = self._take_text(selectors.caption)
        self.creator = self._take_text(selectors.creator)
        self.kind: Kind = (
            "live" if self.find(selectors.live) else "ad" if self.find(selectors.ad) else "video"
        )

    def _take_text(self, selector: Selector) -> str:
        """A creator writes this text, so it must never pass for a button such as Skip."""
        node = self.find(selector)
        self._nodes = [other for other in self._nodes if other is not node]
        return node.get("text", "") if node else ""

    def find(self, selector: Selector) -> Node | None:
        return next((node for match in selector if (node := _first(self._nodes, match))), None)

    @property
    def size(self) -> tuple[int, int]:
        corners = [_corners(window) for window in self._windows or [{}]]
        return max(right for _, _, right, _ in corners), max(bottom for *_, bottom in corners)

    def shows(self, item: Item) -> bool:
        """Whether the text on the screen fits an item. Long text is cut short with an ellipsis."""
        if (item.kind == "live") != (self.kind == "live"):
            return False
        return item.kind == "live" or (
            _fits(self.caption, item.video.description) and _fits(self.creator, item.video.nickname)
        )

    def same_as(self, other: "Screen") -> bool:
        return (self.caption, self.creator) == (other.caption, other.creator)


def _fits(shown: str, whole: str) -> bool:
    if shown == whole or _letters(shown) == _letters(whole):
        return True
    start, cut = _ELLIPSIS.subn("", shown)
    return bool(cut) and _letters(whole).startswith(_letters(start))
