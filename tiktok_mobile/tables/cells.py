"""One cell: parsing it as people type it, and writing it so that a spreadsheet leaves it alone."""

import re
from contextlib import suppress
from typing import Any

import msgspec

_FORMULA = re.compile(r"'*[=+\-@\s]")
_EXPONENT = re.compile(r"\d([.,]\d+)?e\+?\d\d", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"(\d{1,3}(?:[,.'’\s]\d{3})+|\d+)(?:[.,]0+)?")
# A spreadsheet writes TRUE and FALSE in its own language.
_YES = {"yes", "y", "true", "t", "1", "1.0", "ja", "wahr", "oui", "vrai", "si", "sí", "verdadero"}
_NO = {"no", "n", "false", "f", "0", "0.0", "nein", "falsch", "non", "faux", "falso"}


def safe_cell(value: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula or round as a long number."""
    if isinstance(value, (tuple, list)):
        plain = all(re.fullmatch(r"(?!\s)[^,;|#\[\]\n]+(?<!\s)", item) for item in value)
        value = ", ".join(value) if plain else msgspec.json.encode(value).decode()
    return f"'{value}" if isinstance(value, str) and _needs_guard(value) else value


def parse_id(value: Any) -> str:
    text = str(value).strip().removeprefix("'")
    if isinstance(value, float) or _EXPONENT.fullmatch(text) or re.fullmatch(r"\d+[.,]0+", text):
        raise ValueError("It was rounded as a number. Go back to the original and import ids as text.")
    if isinstance(value, bool | list | dict) or not text:
        raise ValueError("An id is text or a whole number.")
    return text


def parse_yes_no(value: Any) -> bool:
    word = str(value).strip().rstrip(".").casefold()
    if word not in _YES | _NO:
        raise ValueError("Write yes or no, or leave it empty.")
    return word in _YES


def parse_text(value: Any) -> str:
    if isinstance(value, list | dict):
        raise ValueError("It should be text.")
    return str(value).encode(errors="replace").decode()  # a caption may end in half an emoji


def parse_count(value: Any) -> int:
    text = str(value).strip().casefold()
    if text in ("na", "n/a", "nan", "null"):
        return 0
    if _EXPONENT.fullmatch(text):  # R writes 100000 as 1e+05
        text = str(round(float(text.replace(",", "."))))
    if not (match := _WHOLE_NUMBER.fullmatch(text)) or len(digits := re.sub(r"\D", "", match[1])) > 18:
        raise ValueError("Write a whole number in full, such as 358200.")
    return int(digits)


def parse_list(value: Any, separators: str = ",;|\n") -> tuple[str, ...]:
    if isinstance(value, str):
        value = _split_list(value, separators)
    items = value if isinstance(value, list) else [value]
    return tuple(text for item in items if item is not None and (text := parse_text(item)))


def _split_list(cell: str, separators: str) -> list[str]:
    """A JSON array, a list as pandas writes it, or separated items."""
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(cell, type=list[str])
    if cell.startswith(("['", '["')):
        return [single or double for single, double in re.findall(r"""'([^']*)'|"([^"]*)\"""", cell)]
    return [item.strip() for item in re.split(f"[{separators}]", cell.strip("[]"))]


def parse_hashtags(value: Any) -> tuple[str, ...]:
    return tuple(tag.removeprefix("#") for tag in parse_list(value, r",;|#\s"))


def _needs_guard(text: str) -> bool:
    return bool(_FORMULA.match(text)) or (len(digits := text.lstrip("'")) > 11 and digits.isdigit())


def unguard(cell: str) -> str:
    if cell.startswith("'") and _needs_guard(cell[1:]):
        return cell[1:]
    return "" if cell.isspace() else cell
