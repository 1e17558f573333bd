"""What can be read from a study, without its devices and beside a running experiment."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tiktok_mobile.store import Store

if TYPE_CHECKING:
    from tiktok_mobile.analysis.integrity import Finding
    from tiktok_mobile.analysis.metrics.results import Comparison
    from tiktok_mobile.records import Experiment
    from tiktok_mobile.report.changes import Changes
    from tiktok_mobile.report.result import Report

Which = int | Sequence[int] | None
"""An experiment's id, several that share a report, or None for the latest."""


class Results:
    """Each method gives what the command of its name does, and loads only the libraries that it needs."""

    def __init__(self, store: Store) -> None:
        self.store, self.simulated = store, store.simulated

    @classmethod
    def open(cls, folder: str | PathLike[str] = "study") -> Self:
        return cls(Store(Path(folder)))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.store.close()

    def experiment(self, experiment: int | None = None) -> "Experiment":
        """With every feed, and each item that was shown in it."""
        return self.store.experiment(experiment)

    def report(self, experiment: Which = None) -> "Report":
        from tiktok_mobile.report.summary import analyse

        return analyse(self.store, experiment).report

    def write_report(self, experiment: Which = None) -> Path:
        """Write the page and its figures, and return the page's path."""
        from tiktok_mobile.report.page import write_page
        from tiktok_mobile.report.summary import analyse

        return write_page(analyse(self.store, experiment), self.store.folder)

    def check(self) -> "list[Finding]":
        from tiktok_mobile.datasets.review import check_study

        return check_study(self.store)

    def compare(self, a: str, b: str, tags: Sequence[str] = ()) -> "Comparison":
        """Every feed measure for two accounts."""
        from tiktok_mobile.datasets.review import compare_accounts

        return compare_accounts(self.store, a, b, tags)

    def compare_experiments(self, a: int, b: int, other: "Results | None" = None) -> "Changes":
        """What changed between two experiments of one design. `b` may be an `other` study's."""
        from tiktok_mobile.report.changes import compare_experiments

        return compare_experiments((self.store, a), ((other or self).store, b))

    def export(self, out: str | Path, *, format: str | None = None, account: str | None = None) -> int:
        """Write a row for each served item, and return how many."""
        from tiktok_mobile.datasets.export import export_items

        return export_items(self.store, out, format, account)

    def export_bundle(self, out: str | Path) -> int:
        """Write a replication package, and return how many items it has."""
        from tiktok_mobile.datasets.bundle import export_bundle

        return export_bundle(self.store, out).items
