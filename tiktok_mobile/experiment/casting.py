"""Which account plays which role, drawn from the experiment's seed."""

import random
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tiktok_mobile.experiment.design import Design
from tiktok_mobile.records import Client, Experiment
from tiktok_mobile.store import Store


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


def register(store: Store, experiment: Experiment, design: Design, cast: Mapping[Seat, str]) -> int:
    """Store the experiment and every feed that it plans, before anything is shown."""
    with store.db.transaction():
        key = store.add_experiment(experiment)
        for run, number, phase in design.steps():
            for role in phase.roles:
                store.add_feed(key, run, number, role, cast[Seat(run, role)], phase.n or design.n)
    return key
