"""`import_data`: reads everything first, then adds it to the study whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tiktok_mobile.datasets import bundle
from tiktok_mobile.datasets.filing import Choices, file_dataset
from tiktok_mobile.datasets.members import members
from tiktok_mobile.datasets.model import Dataset, Outcome, Profiles
from tiktok_mobile.datasets.recognise import read_datasets
from tiktok_mobile.errors import InputError
from tiktok_mobile.store import Store


def import_data(
    path: Path | str,
    study: Path | str,
    *,
    account: str | None = None,
    role: str | None = None,
    visit: int | None = None,
    region: str | None = None,
    experiment: str | None = None,
    profile: Profiles | None = None,
) -> Outcome:
    """Add a file, a folder or an archive to the study in a folder, which is made if there is none."""
    path, study, outcome = Path(path), Path(study), Outcome()
    choices = Choices(account, role, visit, region, experiment)
    with members(path) as found:
        if package := bundle.find(found):
            if choices != Choices():
                raise InputError(
                    "A bundle names its own accounts and experiments. Import it without options."
                )
            with _writing(study, package.manifest.simulated) as store:
                return bundle.restore(store, package)
        datasets = list(read_datasets(found, profile, outcome))
    datasets = _usable(path, datasets, outcome)
    outcome.simulated = datasets[0].simulated
    with _writing(study, outcome.simulated) as store:
        for dataset in datasets:
            file_dataset(store, dataset, choices, outcome)
    return outcome


def _usable(path: Path, datasets: list[Dataset], outcome: Outcome) -> list[Dataset]:
    if not datasets:
        raise InputError(
            f"{path} is in no format that can be imported. Give KInIT's folders, Zeeschuimer or 4CAT ndjson, "
            "mitmproxy flows, a HAR, a GDPR export (zip, JSON or TXT) or a bundle, as its tool wrote it."
        )
    usable = [
        each
        for each in datasets
        if any(visit.pages or visit.signals for visit in each.visits)
        or each.exported
        or (each.exported is not None and not outcome.bad_records)
    ]
    if not usable:
        reasons = [f"{bad.where}: {bad.problem}" for bad in outcome.bad[:5]]
        reasons += [f"{count:,} {what}" for what, count in outcome.left_out.items()]
        summary = f"{path} holds no For You items that can be read. Check that it is the right file."
        raise InputError("\n  ".join([summary, *reasons]))
    if len({each.simulated for each in usable}) > 1:
        raise InputError(f"{path} holds both simulated and real data. Import them into separate studies.")
    return usable


@contextmanager
def _writing(folder: Path, simulated: bool) -> Iterator[Store]:
    with Store.open_or_create(folder, simulated=simulated) as store, store.db.transaction():
        store.require(simulated=simulated)
        yield store
