"""Which account plays which role, drawn from the experiment's seed."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from tiktok_mobile.experiment.design import Design
from tiktok_mobile.records import Account, Client, Experiment
from tiktok_mobile.store import Store
from tiktok_mobile.store.replays import Ledger


class Seat(NamedTuple):
    """A role in a run. One account holds it through all its phases."""

    run: int
    role: str


def seats(design: Design) -> list[Seat]:
    return list(dict.fromkeys(Seat(run, role) for run, _, phase in design.steps() for role in phase.roles))


def draw(design: Design, accounts: Mapping[Client, Sequence[str]], seed: int) -> dict[Seat, str]:
    rng = random.Random(f"casting/{seed}")
    shuffled = {client: rng.sample(sorted(names), len(names)) for client, names in sorted(accounts.items())}
    return {seat: shuffled[design.client_of(seat.role)].pop() for seat in seats(design)}


def new_cast(store: Store, design: Design, seed: int, spare: Sequence[Account]) -> dict[Seat, str]:
    """Of the `spare` accounts as far as they go, and then of names for new ones."""
    fresh = _fresh_names(it.name for it in store.accounts())
    accounts: dict[Client, list[str]] = {}
    for client, wanted in sorted(Counter(design.client_of(seat.role) for seat in seats(design)).items()):
        names = [it.name for it in spare if it.client == client][:wanted]
        accounts[client] = names + [next(fresh) for _ in range(wanted - len(names))]
    return draw(design, accounts, seed)


def recast(store: Store, design: Design, names: Sequence[str]) -> dict[Seat, str]:
    """An earlier cast, with new names for those retired or used since. The rest signed up for their own seats."""
    accounts = store.accounts()
    lost = {it.name for it in accounts if it.retired or (it.created_ms and not _is_untouched(store, it))}
    fresh = _fresh_names([*names, *(it.name for it in accounts)])
    return {
        seat: next(fresh) if name in lost else name for seat, name in zip(seats(design), names, strict=True)
    }


def spare_accounts(store: Store) -> list[Account]:
    """Those that have signed in, and have done nothing since."""
    roles = store.roles()
    return [
        it
        for it in store.accounts()
        if it.state == "ready" and it.name not in roles and _is_untouched(store, it)
    ]


def _is_untouched(store: Store, account: Account) -> bool:
    return (
        store.count_plays(account.name) <= account.preamble and not Ledger(store.db, account.name).started()
    )


def _fresh_names(taken: Iterable[str]) -> Iterator[str]:
    """Such as e1-01 and e1-02, under a prefix that none of the taken names has."""
    used = {name.partition("-")[0].lower() for name in taken}
    prefix = next(name for number in count(1) if (name := f"e{number}") not in used)
    return (f"{prefix}-{number:02}" for number in count(1))


def register(store: Store, experiment: Experiment, design: Design, cast: Mapping[Seat, str]) -> int:
    """Store the experiment and every feed that it plans, before anything is shown."""
    with store.db.transaction():
        key = store.add_experiment(experiment)
        for run, number, phase in design.steps():
            for role in phase.roles:
                store.add_feed(key, run, number, role, cast[Seat(run, role)], phase.n or design.n)
    return key
