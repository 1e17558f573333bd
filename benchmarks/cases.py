"""What a row of the benchmark can be. Each runs in a new process, in its table's folder, and is given the size N."""

import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

import tiktok_mobile
from benchmarks.harness import Timing, time_command, time_process


class Scene(ExitStack):
    """What a step works with: the size, and what it opens, which stays open until its timing is over."""

    def __init__(self, n: int) -> None:
        super().__init__()
        self.n = n

    def study(self) -> "tiktok_mobile.Study":
        """Calls act on a study of their own, since what a command did to an account can't be done again."""
        return self.enter_context(tiktok_mobile.Study.open("api"))

    def account(self, name: str) -> "tiktok_mobile.StudyAccount":
        return self.study().account(name)

    def results(self) -> "tiktok_mobile.Results":
        return self.enter_context(tiktok_mobile.Results.open("study"))


@dataclass(frozen=True)
class Baseline:
    label: str
    script: Callable[[int], None]
    """From `baselines`. The whole process is timed, as a command's is."""

    def measure(self, scene: Scene) -> Timing:
        return time_process([sys.executable, "-m", self.script.__module__, self.script.__name__, scene.n])


@dataclass(frozen=True)
class Command:
    line: str
    """The arguments of `tmobile`, in which the word N stands for the size."""
    beside: Baseline | None = None
    given: Callable[[Scene], dict[str, object] | None] = lambda _: None
    """Runs first, untimed. It may return values for other words of the line."""
    repeat: int = 1
    """It and its baseline are the best of so many runs."""

    @property
    def label(self) -> str:
        return f"`tmobile {self.line}`"

    def measure(self, scene: Scene) -> Timing:
        words = {"N": scene.n, **(self.given(scene) or {})}
        return time_command(*(words.get(word, word) for word in self.line.split()))


@dataclass(frozen=True)
class Call:
    name: str
    """As `function` or `Class.method`."""
    prepare: Callable[[Scene], Callable[[], object]]
    """Gives the call with its arguments bound. Only that is timed."""
    beside = None
    repeat = 1

    @property
    def label(self) -> str:
        return f"`{self.name}()`"

    def measure(self, scene: Scene) -> Timing:
        process = time_process([sys.executable, "-m", "benchmarks.call", self.name, scene.n])
        seconds, cpu_seconds = map(float, process.stdout.split()[-2:])
        return replace(process, seconds=seconds, cpu_seconds=cpu_seconds)


@dataclass(frozen=True)
class Table:
    """Cases that run in order in one folder, so that later ones use what earlier ones made."""

    title: str
    about: str
    usual: int | None
    """The usual N, if the cases have a size."""
    cases: Sequence[Command | Call]
    prepare: Callable[[Scene], None] = lambda _: None
    """Writes the inputs."""
