"""Progress bars on stderr. Without a terminal, each step is a line."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from tiktok_mobile.experiment.design import Design


class Bars:
    def __init__(self, display: progress.Progress, design: Design) -> None:
        self._display, self._runs = display, design.runs
        totals: Counter[int] = Counter()
        for _, number, phase in design.steps():
            totals[number] += len(phase.roles) * (phase.n or design.n)
        self._bars = {
            number: display.add_task(f"Phase {number}", total=total, doing="")
            for number, total in totals.items()
        }

    def step(self, run: int, phase: int, doing: str) -> None:
        self._display.start()  # not before the first step, so that a refused command shows no empty bars
        if phase and self._display.console.is_terminal:
            for number, bar in self._bars.items():
                self._display.update(bar, doing=f"run {run}: {doing}" if number == phase else "")
        else:
            self.tell(f"Run {run} of {self._runs}, phase {phase}: {doing}" if phase else doing.capitalize())

    def videos(self, phase: int, count: int) -> None:
        self._display.advance(self._bars[phase], count)

    def tell(self, message: str) -> None:
        self._display.console.print(message, markup=False, highlight=False, emoji=False, soft_wrap=True)


@contextmanager
def bars(design: Design) -> Iterator[Bars]:
    display = progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(bar_width=24),
        progress.MofNCompleteColumn(),
        progress.TextColumn("{task.fields[doing]}"),
        console=Console(stderr=True),
        refresh_per_second=2,
        redirect_stdout=False,
    )
    try:
        yield Bars(display, design)
    finally:
        if display.live.is_started:
            display.stop()
