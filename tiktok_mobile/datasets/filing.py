"""Gives what was read its place in a study: an account, an experiment and a feed."""

import hashlib
import re
from dataclasses import dataclass
from itertools import count

import msgspec

from tiktok_mobile.analysis.metrics.tags import KINIT_PERSONA
from tiktok_mobile.datasets import kinit
from tiktok_mobile.datasets.model import Dataset, Outcome, Visit
from tiktok_mobile.datasets.mojibake import mend
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.records import Account, Experiment
from tiktok_mobile.store import Store, imports

NAME = re.compile(r"\w[\w.+-]{0,63}")


@dataclass
class Choices:
    """What the files don't say."""

    account: str | None = None
    role: str | None = None
    visit: int | None = None
    region: str | None = None
    experiment: str | None = None

    def __post_init__(self) -> None:
        for option in ("account", "role", "experiment"):
            if (name := getattr(self, option)) is not None and not NAME.fullmatch(name):
                raise InputError(f"--{option} is {name!r:.80}. Use up to 64 letters, digits and . + - _")
        if self.role == imports.HISTORY:
            raise InputError("The role history is kept for GDPR exports. Choose another.")
        if self.visit is not None and not 1 <= self.visit < 10**6:
            raise InputError(f"--visit is {self.visit}. Count visits from 1.")
        if self.region is not None and not re.fullmatch("[A-Za-z]{2}", self.region):
            raise InputError(f"--region is {self.region!r:.40}. Give a two-letter country code, such as DE.")


def file_dataset(store: Store, dataset: Dataset, choices: Choices, outcome: Outcome) -> None:
    if dataset.format == "kinit" and (choices.account or choices.role or choices.visit):
        raise InputError("KInIT's folders name their accounts, roles and visits. Leave those options out.")
    outcome.formats = list(dict.fromkeys([*outcome.formats, dataset.format]))
    experiments = set()
    for visit in dataset.visits:
        account = _account(store, dataset, visit, choices)
        outcome.accounts = list(dict.fromkeys([*outcome.accounts, account.name]))
        is_ours = bool(account.device) or imports.was_recorded(store.db, account.name)
        if dataset.exported is not None:
            outcome.export_rows += imports.add_rows(store.db, "exported", account.name, dataset.exported)
            if is_ours or imports.has_log(store.db, account.name):
                continue
        elif is_ours:
            raise StudyError(
                f"The study records {account.name} itself, and imported feeds would mix with its own. "
                "Choose another name with --account."
            )
        else:
            imports.drop_history(store.db, account.name)
        experiments.add(_add_visit(store, dataset, visit, account.name, choices, outcome))
    for experiment in filter(None, experiments):
        _settle(store, experiment, dataset)


def _account(store: Store, dataset: Dataset, visit: Visit, choices: Choices) -> Account:
    accounts = {each.name: each for each in store.accounts()}
    first = min(visit.pages, key=lambda page: page.turn).key if visit.pages else ""
    opening = hashlib.sha256(f"{dataset.name}/{first}".encode(errors="replace")).hexdigest()
    name = choices.account or (visit.account and _tidy(visit.account))
    # An export that missed the account it is meant for would leave `check` with nothing to find.
    runs_accounts = any(each.device for each in accounts.values())
    if name and dataset.exported is not None and (runs_accounts or name in store.roles().values()):
        name = store.account(name).name
    name = name or store.db.value(
        "SELECT account FROM imports WHERE sha256 = ? OR opening = ? AND ?",
        dataset.sha256,
        opening,
        bool(first),
    )
    if not name:
        name = stem = _tidy(dataset.name)
        # An export named after an account is that account's. Other files that share a name share nothing else.
        if dataset.exported is None or not imports.has_log(store.db, stem):
            name = next(each for n in count(1) if (each := f"{stem}-{n}" if n > 1 else stem) not in accounts)
    account = accounts.get(name) or Account(name, dataset.client)
    if choices.region:
        account = msgspec.structs.replace(account, region=choices.region.upper())
    if account != accounts.get(name):
        store.save_account(account)
    if dataset.sha256:
        row = (name, dataset.format, dataset.sha256, opening)
        store.db.execute("INSERT OR IGNORE INTO imports VALUES (?, ?, ?, ?)", *row)
    return account


def _tidy(name: str) -> str:
    return re.sub(r"[^\w.+-]+", "-", name).strip(".+-")[:60] or "account"


def _add_visit(
    store: Store, dataset: Dataset, visit: Visit, account: str, choices: Choices, outcome: Outcome
) -> int | None:
    """Return the experiment, if it changed."""
    pages = mend(imports.new_pages(store.db, account, visit.pages))
    items = sum(len(each.page.items) for each in pages)
    outcome.items += items
    outcome.known_items += sum(len(each.page.items) for each in visit.pages) - items
    outcome.mended_items += sum(each.mended for each in pages)
    for origin, signals in visit.signals.items():
        store.add_signals(account, origin, signals)

    number = visit.number or choices.visit or 1
    found = store.db.rows(
        "SELECT feeds.id, experiment FROM feeds JOIN experiments ON experiments.id = experiment"
        " WHERE account = ?1 AND phase = ?2 AND (?3 IS NULL OR json_extract(record, '$.name') = ?3)"
        " ORDER BY feeds.id DESC",
        *(account, number, choices.experiment),
    )
    if found:
        feed, experiment = found[0]
    elif pages:
        experiment = _experiment(store, choices.experiment, dataset)
        feed = _new_feed(store, experiment, dataset, account, number, visit.role or choices.role)
    else:
        return None
    if choices.role and not visit.role:
        store.db.execute(
            "UPDATE feeds SET role = ? WHERE account = ? AND experiment = ?",
            choices.role,
            account,
            experiment,
        )
    imports.add_pages(store.db, account, feed, pages)
    interactions = imports.add_rows(store.db, "interactions", feed, visit.interactions)
    outcome.interactions += interactions
    if not pages and not interactions:
        return None
    imports.lay_out(store.db, feed)
    store.set_feed_state(feed, "done", store.db.value("SELECT max(at_ms) FROM shown WHERE feed = ?", feed))
    return int(experiment)


def _new_feed(
    store: Store, experiment: int, dataset: Dataset, account: str, visit: int, role: str | None
) -> int:
    """Each of KInIT's scenarios is a run. An account keeps its role unless it is given one."""
    earlier, run = store.feeds(experiment), 1
    if dataset.format == "kinit":
        runs = {kinit.scenario(feed.account): feed.run for feed in earlier}
        run = runs.get(kinit.scenario(account), max(runs.values(), default=0) + 1)
    role = role or next((feed.role for feed in earlier if feed.account == account), "imported")
    return store.add_feed(experiment, run, visit, role, account, 0)


def _experiment(store: Store, name: str | None, dataset: Dataset) -> int:
    name = name or ("kinit" if dataset.format == "kinit" else "imported")
    for each in store.experiments():
        if each.name == name and "imported" in each.design:
            return each.id
    design: dict[str, object] = {"title": "Imported feeds", "imported": "feeds"}
    if dataset.format == "kinit":
        design = {"title": "KInIT's web feeds", "imported": "kinit"}
        design["policies"] = {"persona": [{"hashtags": KINIT_PERSONA}]}
    return store.add_experiment(Experiment(0, name, design, "", 0, store.simulated, "done", 0))


def _settle(store: Store, experiment: int, dataset: Dataset) -> None:
    """Bring an experiment's heading up to date with its feeds."""
    heading = next(each for each in store.experiments() if each.id == experiment)
    start = "SELECT min(at_ms) FROM feeds JOIN shown ON feed = feeds.id WHERE experiment = ?"
    heading.started_ms = store.db.value(start, experiment) or 0
    if dataset.sha256:
        heading.provenance[f"{dataset.format} {dataset.sha256[:8]}"] = f"SHA-256 {dataset.sha256}"
    else:
        heading.provenance["source"] = "folders in KInIT's layout"
    store.update_experiment(heading)
