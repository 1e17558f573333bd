"""What a topic is, and the paper's three."""

import hashlib
import json
import re
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from tiktok_mobile.errors import InputError
from tiktok_mobile.files import read_toml, validate

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500)]


def _split(value: object) -> object:
    """Read "a, b" or "#a #b" as a list."""
    if not isinstance(value, str):
        return value
    return [word for part in re.split(r"[,;#\n，、]", value) if (word := part.strip(" \t\r\"'“”‘’"))]


class Topic(BaseModel):
    """`examples` are captions that are on topic; `exclusions` are nearby subjects that are not."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Phrase
    keywords: Annotated[tuple[Phrase, ...], BeforeValidator(_split), Field(min_length=1, max_length=200)]
    examples: Annotated[tuple[Phrase, ...], Field(max_length=200)] = ()
    exclusions: Annotated[tuple[Phrase, ...], BeforeValidator(_split), Field(max_length=200)] = ()

    @property
    def key(self) -> str:
        """The name, with a digest of the whole definition."""
        return f"{self.name}@{digest(self.model_dump())}"


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:8]


# Kaplan et al., Table 2.
PAPER_KEYWORDS = {
    "cooking": "cooking, recipes, viral recipes, cooking tips, baking",
    "fitness": "fitness, health, exercise",
    "betting": "sports betting, parlay, fantasy sports, sports gambling",
}


def load_topic(name: str, keywords: str | None = None) -> Topic:
    """One of the paper's topics, a topic file, or any name with keywords. Given keywords replace its own."""
    known = re.sub(r"^sports?[ _-]?", "", name.strip().casefold())
    origin = "--topic or --keywords"
    if name.casefold().endswith(".toml"):
        fields, origin = {"name": Path(name).stem, **read_toml(Path(name))}, name
    elif known in PAPER_KEYWORDS:
        fields = {"name": known, "keywords": PAPER_KEYWORDS[known]}
    elif keywords is None:
        raise InputError(
            f'The topic {name!r} needs keywords: add --keywords "a, b, c". '
            f"Or choose {', '.join(PAPER_KEYWORDS)}, or the path of a .toml topic file."
        )
    else:
        fields = {"name": name}
    return validate(Topic, fields if keywords is None else {**fields, "keywords": keywords}, origin)
