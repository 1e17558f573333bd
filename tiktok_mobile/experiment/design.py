"""An experiment as data: roles, phases, who is cloned from whom, policies and the contrasts to test."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tiktok_mobile.errors import InputError
from tiktok_mobile.experiment.measure import Measure
from tiktok_mobile.experiment.policy import Language, Part, Region, Rule, code
from tiktok_mobile.files import read_toml, validate
from tiktok_mobile.records import Client

DESIGNS = Path(__file__).with_name("designs")

MAX_FEEDS = 100_000
MAX_ROLES = 100

Name = Annotated[str, code(r"\w[\w.+-]{0,63}", str, "use up to 64 letters, digits and . + - _")]
Videos = Annotated[int, Field(ge=1, le=100_000)]


class Role(Part):
    """What one account does in one phase."""

    policy: str | None = None
    """Without one, it skips everything."""
    clone: str | None = None
    """The role whose For You history this fresh account receives first."""
    search: int = Field(0, ge=0, le=1000)
    """How many search results for the topic it watches before the feed."""
    fetch: bool = False
    """Fetch the feed, sending no watch signal, instead of scrolling it."""
    client: Client | None = None
    language: Language = ""
    region: Region = ""


class Phase(Part):
    roles: dict[Name, Role] = Field(min_length=1, max_length=MAX_ROLES)
    shared: bool = False
    """It happens once, as run 1, and serves every run."""
    n: Videos | None = None
    wait_hours: float = Field(0, ge=0, le=24 * 366)
    """The pause since the end of the run's previous phase."""


class Contrast(Part):
    """The on-topic share of roles `a` less that of roles `b`."""

    name: Name
    phase: int = Field(ge=1)
    pooled: tuple[Annotated[int, Field(ge=1)], ...] = ()
    """Other phases, whose videos are added to each account's."""
    a: tuple[str, ...] = Field(min_length=1, max_length=MAX_ROLES)
    b: tuple[str, ...] = Field(min_length=1, max_length=MAX_ROLES)
    test: Literal["difference", "equivalence"] = "difference"
    margin: float = Field(0.1, gt=0, lt=1)
    question: str = ""
    """A yes-or-no question for the report's opening. `{topic}` is filled in."""
    expect: Literal["higher", "lower"] | None = None
    """The direction of a difference that means yes."""
    labels: tuple[str, str] | None = None
    """Plain words for the accounts of `a` and of `b`."""


class Design(Part):
    name: Name
    title: str = ""
    runs: int = Field(5, ge=1, le=1000)
    n: Videos = 200
    client: Client = "app"
    skip_seconds: float = Field(1.0, gt=0, le=60)
    """How long a skipped video stays. The screen is read within this time."""
    recorded_pace: bool = False
    """Replay clones as slowly as they were recorded."""
    alpha: float = Field(0.01, gt=0, le=0.2)
    measure: Measure | None = None
    """What counts as on topic in the analysis, in place of the classifier's label."""
    policies: dict[str, tuple[Rule, ...]] = Field(default_factory=dict)
    phases: tuple[Phase, ...] = Field(min_length=1, max_length=1000)
    contrasts: tuple[Contrast, ...] = Field((), max_length=100)

    @property
    def needs_topic(self) -> bool:
        return bool(
            (self.contrasts and self.measure is None)
            or any(rule.topic is not None for rules in self.policies.values() for rule in rules)
            or any(role.search for phase in self.phases for role in phase.roles.values())
        )

    @property
    def clients(self) -> list[Client]:
        return sorted({self.client_of(name) for phase in self.phases for name in phase.roles})

    def steps(self) -> Iterator[tuple[int, int, Phase]]:
        """Run, phase number and phase, in the order that they happen."""
        for run in range(1, self.runs + 1):
            for number, phase in enumerate(self.phases, 1):
                if run == 1 or not phase.shared:
                    yield run, number, phase

    def first(self, role: str) -> tuple[Phase, Role]:
        """Where a role first appears, which settles its client and whether runs share it."""
        return next((phase, phase.roles[role]) for phase in self.phases if role in phase.roles)

    def client_of(self, role: str) -> Client:
        return self.first(role)[1].client or self.client

    def rules(self, role: Role) -> tuple[Rule, ...]:
        return self.policies[role.policy] if role.policy else ()

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        if sum(len(phase.roles) * (1 if phase.shared else self.runs) for phase in self.phases) > MAX_FEEDS:
            raise ValueError(f"runs: that is over the limit of {MAX_FEEDS:,} feeds; use fewer runs or phases")
        earlier: set[str] = set()
        for number, phase in enumerate(self.phases, 1):
            if phase.shared and not all(before.shared for before in self.phases[:number]):
                raise ValueError(f"phases[{number}].shared: shared phases must come before the others")
            for name, role in phase.roles.items():
                if problem := self._role_problem(phase, name, role, earlier):
                    raise ValueError(f"phases[{number}].roles.{name}{problem}")
            earlier |= set(phase.roles)
        for number, contrast in enumerate(self.contrasts, 1):
            if problem := self._contrast_problem(contrast, self.contrasts[: number - 1]):
                raise ValueError(f"contrasts[{number}]{problem}")
        return self

    def _contrast_problem(self, contrast: Contrast, earlier: tuple[Contrast, ...]) -> str | None:
        if any(contrast.name == other.name for other in earlier):
            return f".name: two contrasts are named {contrast.name!r}"
        numbers, roles = (contrast.phase, *contrast.pooled), (*contrast.a, *contrast.b)
        if max(numbers) > len(self.phases):
            key = "phase" if contrast.phase > len(self.phases) else "pooled"
            return f".{key}: the design has {len(self.phases)} phases"
        if len(set(numbers)) < len(numbers):
            return ".pooled: a phase is counted twice; list only the phases besides `phase`"
        if twice := [role for role in roles if roles.count(role) > 1]:
            return f": {twice[0]!r} is named twice in a and b"
        for number, role in product(numbers, roles):
            if role not in self.phases[number - 1].roles:
                return f".{'a' if role in contrast.a else 'b'}: phase {number} has no role {role!r}"
        return None

    def _role_problem(self, phase: Phase, name: str, role: Role, earlier: set[str]) -> str | None:
        if role.policy is not None and role.policy not in self.policies:
            return f".policy: no policy {role.policy!r}; the design has {', '.join(self.policies) or 'none'}"
        if role.fetch and (role.policy or role.search):
            return ".fetch: a fetched feed is never on screen, so remove policy and search"
        if self.first(name)[0].shared and not phase.shared:
            return ": runs can't share an account; clone it into a new role instead"
        if role.client not in (None, self.client_of(name)):
            return ".client: an account keeps the client of its first phase"
        if role.fetch and self.client_of(name) != "app":
            return ".fetch: fetching needs the app to sign requests; use the app client"
        if role.clone is None:
            return None
        if role.clone not in earlier:
            return f".clone: no earlier phase has a role {role.clone!r}"
        if name in earlier:
            return ".clone: only a role's first phase can clone, because the account must be fresh"
        if {self.client_of(name), self.client_of(role.clone)} != {"app"}:
            return ".clone: cloning needs the app on both sides; use the app client"
        return None


def load_design(name: str | Path, **options: object) -> Design:
    """A design that ships with us, by name, or a user's file. Options that aren't None replace its keys."""
    built_in = {path.stem: path for path in sorted(DESIGNS.glob("*.toml"))}
    path = built_in.get(name, Path(name)) if isinstance(name, str) else name
    if not path.suffix and not path.is_file():
        raise InputError(
            f"There is no design {str(name)!r}. Give a TOML file, or one of: {', '.join(built_in)}. "
            "A scenario runs with `tmobile experiment factors`."
        )
    given = {key: value for key, value in options.items() if value is not None}
    stem = "-".join(re.findall(r"\w[\w.+-]*", path.stem))[:64] or "design"
    return validate(Design, {"name": stem} | read_toml(path) | given, f"the design {name}")
