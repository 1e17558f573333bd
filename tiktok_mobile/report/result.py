"""The values that `tmobile report --json` prints. Shares, effects and margins are fractions of 1."""

from msgspec import Struct

from tiktok_mobile.analysis.metrics.results import Measures

Interval = tuple[float, float]


class FeedRow(Struct):
    """One account in one phase."""

    run: int
    phase: int
    role: str
    account: str
    videos: int
    """Shown videos, as `--n` counts them: gaps are in, ads and live cards are out."""
    on_topic: int | None
    """None when the experiment has no topic."""
    labelled: int
    """A share's denominator: `videos` less `gaps` and `unlabelled`."""
    share: float | None
    gaps: int
    unlabelled: int
    ads: int
    live: int
    actions: int
    actions_done: int
    actions_confirmed: int
    wanted: int
    finished: bool


class RoleRow(Struct):
    """One role in one phase, over the runs."""

    phase: int
    role: str
    feeds: int
    finished: int
    videos: int
    on_topic: int | None
    share: float | None
    """The mean over finished feeds, or over the started ones while none has finished."""
    corrected_share: float | None


class Side(Struct):
    """One arm of a contrast: its finished feeds, in the runs where the other arm has one too."""

    label: str
    roles: tuple[str, ...]
    accounts: int
    on_topic: int
    labelled: int
    share: float | None
    """The mean over runs of the mean over accounts."""


class TTest(Struct):
    se: float
    df: float
    interval: Interval
    """95%."""
    p: float


class Permutation(Struct):
    p: float
    floor: float


class ZTest(Struct):
    """The paper's test, which takes videos as independent."""

    z: float
    p: float
    significant: bool


class RunRow(Struct):
    run: int
    effect: float
    pooled_z: ZTest


class ContrastResult(Struct):
    name: str
    phases: list[int]
    question: str
    a: Side
    b: Side
    verdict: str
    margin: float | None
    p_holm: float | None
    answer: str = ""
    """A word or three."""
    explanation: str = ""
    effect: float | None = None
    account_level: TTest | None = None
    p_equivalence: float | None = None
    between_runs: TTest | None = None
    permutation: Permutation | None = None
    pooled_z: ZTest | None = None
    runs: list[RunRow] = []
    corrected_effect: float | None = None
    corrected_interval: Interval | None = None


class WatchTimes(Struct):
    """How far viewings ran over their intended time, in milliseconds. Negative is too short."""

    kind: str
    clock: str
    viewings: int
    measured: int
    median_ms: float | None
    p95_abs_ms: float | None
    worst_ms: float | None


class ClassifierError(Struct):
    rated: int
    recall: float
    false_positive_rate: float


class Deviation(Struct):
    kind: str
    count: int
    summary: str
    examples: list[str] = []


class Report(Struct):
    simulated: bool
    experiment: int
    name: str
    title: str
    topic: str | None
    """Or the name of the design's measure, which `on_topic` then counts."""
    finished: bool
    alpha: float
    contrasts: list[ContrastResult]
    roles: list[RoleRow]
    feeds: list[FeedRow]
    watch_times: list[WatchTimes]
    classifier_error: ClassifierError | None
    deviations: list[Deviation]
    routine_events: list[Deviation]
    plan_hash: str
    provenance: dict[str, str]
    measures: Measures | None = None
    """The web papers' feed measures, for an import and for a design with a control role."""
    others: "list[Report]" = []
    """The earlier experiments that share this report, and with it Holm's correction."""

    @property
    def answers(self) -> list[ContrastResult]:
        """The contrasts, those of the last phase first: they answer the design's title."""
        return sorted(self.contrasts, key=lambda contrast: -contrast.phases[-1])

    @property
    def parts(self) -> "list[Report]":
        """Every experiment of the report, oldest first."""
        return [*self.others, self]
