"""Tells what the two arguments of `tmobile compare` name."""

import re
from contextlib import ExitStack
from pathlib import Path

from tiktok_mobile.analysis.metrics.results import Comparison
from tiktok_mobile.datasets.review import compare_accounts
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.report.changes import Changes, compare_experiments
from tiktok_mobile.store import Store


def compare_named(study: Path, a: str, b: str, tags: str = "") -> Comparison | Changes:
    """Two experiments if both name one and they aren't both accounts' names. Otherwise two accounts."""
    with ExitStack() as stack:
        names = set()
        if Store.exists(study):
            names = {each.name for each in stack.enter_context(Store(study)).accounts()}
        first, second = (None if {a, b} <= names else _experiment(stack, study, name) for name in (a, b))
        if first and second:
            if tags:
                raise InputError(
                    "--tags is for two accounts. Experiments are compared by their design's hashtags."
                )
            return compare_experiments(first, second)
        store = stack.enter_context(Store(study))
        if (first and a not in names) or (second and b not in names):
            known, unknown = (a, b) if first else (b, a)
            listed = ", ".join(f"{each.id} ({each.name})" for each in store.experiments())
            raise StudyError(
                f"{known} is an experiment and {unknown} is not. {study} has the experiments {listed}."
            )
        return compare_accounts(store, a, b, re.findall(r"[^\s,;#]+", tags))


def _experiment(stack: ExitStack, study: Path, name: str) -> tuple[Store, int] | None:
    """NUMBER, NAME, DIR, DIR:NUMBER or DIR:NAME."""
    folder, _, wanted = name.rpartition(":")
    for place, key in ((study, name), (Path(name), ""), (Path(folder), wanted)):
        if Store.exists(place):
            store = stack.enter_context(Store(place))
            if found := [each.id for each in store.experiments() if key in ("", each.name, str(each.id))]:
                return store, found[-1]
    return None
