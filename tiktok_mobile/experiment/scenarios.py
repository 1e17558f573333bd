"""The personalisation audits of KInIT and of Boeker and Urman, as designs."""

import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

from tiktok_mobile.analysis.metrics.tags import KINIT_PERSONA
from tiktok_mobile.errors import InputError
from tiktok_mobile.experiment.design import Design
from tiktok_mobile.experiment.policy import Match, Part
from tiktok_mobile.files import read_text, read_toml, validate

MAX_LIST_BYTES = 2**20

Keys = dict[str, Any]

_LISTED = {
    "hashtags": "with a persona hashtag",
    "creators": "by listed creators",
    "sounds": "with listed sounds",
}
_HEADINGS = {"hashtags": "hashtag|tag", "creators": "creator|author|username|handle", "sounds": "sound|music"}


class Scenario(Part):
    """An entry of scenarios.toml, which explains the keys."""

    usual: float | None = None
    language: str = ""
    region: str = ""
    random: float | None = None
    by: Literal["hashtags", "creators", "sounds"] | None = None
    watch: float | None = None
    then: Literal["like", "follow"] | None = None
    alternate: bool = False

    @property
    def picks(self) -> bool:
        return bool(self.random or self.by)

    @property
    def treatment(self) -> str:
        """What the treated account does, in words."""
        if self.picks:
            videos = (
                f"videos {_LISTED[self.by]}"
                if self.by
                else f"a random {(self.random or 0) * 100:g}% of videos"
            )
            words = {
                "like": f"liking {videos}",
                "follow": f"following the creators of {videos}",
                None: f"watching {videos} for {self.watch or 0:.0%} of their length",
            }[self.then]
        else:
            settings = (
                self.region and f"being in {self.region}",
                self.language and f"setting the language to {self.language}",
            )
            words = " and ".join(filter(None, settings))
        return words + " on every other visit" * self.alternate

    @property
    def title(self) -> str:
        if not self.treatment:
            return "How much do two feeds differ by chance?"
        return f"Does {self.treatment} change the feed?"


@cache
def scenarios() -> dict[str, Scenario]:
    entries = read_toml(Path(__file__).with_name("scenarios.toml"))
    return {name: Scenario(**entry) for name, entry in entries.items()}


def find_scenario(name: str) -> tuple[str, Scenario]:
    for known, scenario in scenarios().items():
        if known.casefold() == name.strip().casefold():
            return known, scenario
    raise InputError(f"There is no scenario {name!r}. Choose one of: {', '.join(scenarios())}.")


def read_list(path: Path, scenario: str) -> list[str]:
    """What a scenario picks by, on a line each or between commas. A column's heading is passed over."""
    by = find_scenario(scenario)[1].by or "hashtags"
    # A space parts entries only before a mark, so that "Ann Lee" is a mistake and not two creators.
    lines = [
        cells
        for line in read_text(path, MAX_LIST_BYTES).splitlines()
        if (cells := list(filter(None, map(str.strip, re.split(r"[,;\t\"']| (?=[#@])", line)))))
    ]
    entries = [cell for cells in lines for cell in cells]
    is_table = len(lines) > 1 and all(len(cells) > 1 for cells in lines)
    if is_table and not all(entry.startswith(("#", "@")) for entry in entries):
        raise InputError(f"{path} has several columns. Keep only that of the {by}, with one on each line.")
    if entries and re.fullmatch(rf"({_HEADINGS[by]})s?([ _](id|name)s?)?|ids?", entries[0], re.IGNORECASE):
        del entries[0]
    if not entries:
        raise InputError(f"{path} is empty. Put one hashtag, creator or sound on each line.")
    validate(Match, {by: entries}, path)
    return entries


def scenario_design(
    name: str,
    *,
    listed: Sequence[str] | None = None,
    client: str = "app",
    pairs: int = 6,
    visits: int = 4,
    n: int = 250,
    wait_hours: float = 24,
) -> Design:
    """A run for each pair and a phase for each visit. `listed` holds what the scenario picks videos by."""
    name, scenario = find_scenario(name)
    if listed and not scenario.by:
        raise InputError(f"Scenario {name} picks no videos from a list. Leave --list out.")
    if not listed and scenario.by in ("creators", "sounds"):
        raise InputError(
            f"Scenario {name} needs a list of {scenario.by}, which its paper doesn't print. "
            "Give `experiment factors` --list FILE, with one on each line."
        )
    match: Keys = {scenario.by or "hashtags": list(listed or KINIT_PERSONA)}
    treated = "treated" if scenario.treatment else "control-2"
    treated_visits = range(1, visits + 1, 2 if scenario.alternate else 1)
    # A location counts while the account is there. An action counts from then on.
    *pooled, last = (range(1, visits + 1) if scenario.picks else treated_visits) or [1]
    design = {
        "name": name,
        "title": scenario.title,
        "client": client,
        "runs": pairs,
        "n": n,
        "policies": _policies(scenario, match),
        "measure": _measure(scenario, match),
        "phases": [
            {
                "wait_hours": wait_hours if visit > 1 else 0,
                "roles": {
                    "control": _role(scenario, False, visit in treated_visits),
                    treated: _role(scenario, True, visit in treated_visits),
                },
            }
            for visit in range(1, visits + 1)
        ],
        "contrasts": [
            {
                "name": f"{treated}-vs-control",
                "phase": last,
                "pooled": pooled,
                "a": [treated],
                "b": ["control"],
            }
            | _question(scenario)
        ],
    }
    return validate(Design, design, f"the options of scenario {name}")


def _policies(scenario: Scenario, match: Keys) -> dict[str, list[Keys]]:
    """The control picks videos too, and treats them as any other, so that both can be measured alike."""
    usual: Keys = {"watch": scenario.usual}
    policies = {"usual": [usual]}
    if scenario.picks:
        pick: Keys = match if scenario.by else {"random": scenario.random}
        act = {"watch": scenario.watch or scenario.usual, "then": [scenario.then] if scenario.then else []}
        policies |= {"pick": [pick | usual, usual], "act": [pick | act, usual]}
    return policies


def _role(scenario: Scenario, treated: bool, active: bool) -> dict[str, str]:
    if scenario.picks:
        return {"policy": ("act" if treated else "pick") if active else "usual"}
    away = treated and active
    return {
        "policy": "usual",
        "language": scenario.language if away else scenario.language and "en",
        "region": scenario.region if away else scenario.region and "US",
    }


def _measure(scenario: Scenario, match: Keys) -> Keys:
    if scenario.region:
        return {"name": f"content from {scenario.region}", "region": scenario.region}
    if scenario.language:
        return {"name": f"content in language {scenario.language}", "language": scenario.language}
    if scenario.random:
        return {"name": "content by creators picked before", "picked_creators": True}
    return {"name": f"content {_LISTED[scenario.by or 'hashtags']}", **match}


def _question(scenario: Scenario) -> Keys:
    if not scenario.treatment:
        question = "Do two controls get different amounts of {topic}?"
        return {"question": question, "labels": ["second controls", "first controls"]}
    question = f"Does {scenario.treatment} bring more {{topic}}?"
    return {"question": question, "expect": "higher", "labels": ["treated accounts", "controls"]}
