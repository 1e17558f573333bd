"""Takes an experiment from its order to the runner: checks, accounts, casting and registration."""

import threading
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from tiktok_mobile.analysis.plan import descriptive_contrasts, plan_hash
from tiktok_mobile.clock import SystemClock
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.experiment import casting
from tiktok_mobile.experiment.casting import Seat
from tiktok_mobile.experiment.design import Design
from tiktok_mobile.experiment.lab import Progress
from tiktok_mobile.experiment.parallel import together
from tiktok_mobile.experiment.runner import Runner
from tiktok_mobile.files import validate
from tiktok_mobile.records import Client, Event, Experiment
from tiktok_mobile.store.replays import Ledger
from tiktok_mobile.study.driver import Driver
from tiktok_mobile.study.plan import describe_plan
from tiktok_mobile.topics import Classifier, ClassifierSettings, Topic, open_classifier

if TYPE_CHECKING:
    from tiktok_mobile.study.study import Study

SIGN_UPS_AT_ONCE = 6
WORLD_KEYS = ("world", "catalogue sha256")


@dataclass(frozen=True)
class Order:
    design: Design
    topic: Topic | None
    seed: int
    world: str | None
    catalogue: Path | None
    classifier: str | None
    again: bool
    confirmed: bool
    """A person has seen the plan."""


def run_experiment(study: "Study", order: Order, progress: Progress) -> int:
    if order.design.needs_topic and order.topic is None:
        raise InputError(f"The design {order.design.name} needs a topic. Give one, as in --topic fitness.")
    clients = sorted({order.design.client_of(seat.role) for seat in casting.seats(order.design)})
    # Opened now, so that a missing SDK is told before a model is fetched.
    drivers = [] if study.settings.sandboxed else [study.driver(client) for client in clients]
    world = _choose_world(study, order)
    with ExitStack() as held:
        classifier = (
            held.enter_context(closing(_classifier(study, order, order.topic))) if order.topic else None
        )
        experiment = _heading(study, order, classifier, world)
        same = [it for it in study.store.experiments() if _same(it, experiment)]
        if same and same[-1].state == "done" and not order.again:
            study.tell(
                f"Experiment {same[-1].id} has finished with these settings. To repeat it, add --again."
            )
            return same[-1].id
        if same and same[-1].state != "done":
            experiment = same[-1]
            study.tell(f"Resuming experiment {experiment.id}.")
            _note_changes(study, experiment, drivers)
        else:
            _begin(study, order, experiment, progress)
        Runner(study, experiment, classifier, progress).run()
    return experiment.id


def _choose_world(study: "Study", order: Order) -> dict[str, str]:
    if study.settings.simulated:
        return study.sandbox.choose(order.world or "paper", order.seed, order.catalogue)
    if order.world or order.catalogue:
        raise InputError(
            "--world and --catalogue belong to the sandbox, and this study is real. Leave them out."
        )
    return {}


def _classifier(study: "Study", order: Order, topic: Topic) -> Classifier:
    settings = study.settings.classifier
    if order.classifier:
        chosen = settings.model_dump(exclude_unset=True) | {"backend": order.classifier}
        settings = validate(ClassifierSettings, chosen, "--classifier")
    return open_classifier(topic, settings)


def _heading(
    study: "Study", order: Order, classifier: Classifier | None, world: dict[str, str]
) -> Experiment:
    design = order.design.model_dump(mode="json")
    topic = order.topic.model_dump(mode="json") if order.topic else None
    key = classifier.key if classifier else None
    return Experiment(
        id=0,
        name=order.design.name,
        design=design,
        plan_hash=plan_hash(design, topic, key),
        seed=order.seed,
        simulated=study.simulated,
        state="running",
        started_ms=SystemClock().now_ms(),
        topic=topic,
        classifier=key,
        provenance={"tiktok-mobile": version("tiktok-mobile"), **world},
    )


def _identity(experiment: Experiment) -> tuple[object, ...]:
    return experiment.plan_hash, experiment.seed, *map(experiment.provenance.get, WORLD_KEYS)


def _same(one: Experiment, other: Experiment) -> bool:
    return _identity(one) == _identity(other)


def _note_changes(study: "Study", experiment: Experiment, drivers: list[Driver]) -> None:
    """What an experiment resumes with may differ from what it stored."""
    now = {key: value for driver in drivers for key, value in driver.provenance().items()}
    feed = study.store.feeds(experiment.id)[0]
    noted = {event.detail for event in study.store.events(feed.account) if event.kind == "changed"}
    for key, value in now.items():
        if experiment.provenance.get(key) != value and (detail := f"{key} is now {value}") not in noted:
            study.tell(f"Since the experiment began, {detail}. The report will say so.")
            now_ms = study.account(feed.account).clock.now_ms()
            study.store.add_event(Event(feed.account, now_ms, "changed", detail, feed.id))


def _begin(study: "Study", order: Order, experiment: Experiment, progress: Progress) -> None:
    design = order.design
    needed = Counter(design.client_of(seat.role) for seat in casting.seats(design))
    # Accounts made for one order are named alike, so that it finds them again if it is interrupted meanwhile.
    begun = f"accounts for {_identity(experiment)} after {len(study.store.experiments())}"
    prefix = study.store.meta(begun) or _unused_prefix(study)
    known = {account.name: account for account in study.store.accounts()}
    retired = {name for name, account in known.items() if account.retired}  # banned as it signed up, for one
    fresh_names = (name for number in count(1) if (name := f"{prefix}-{number:02}") not in retired)
    accounts: dict[Client, list[str]] = {}
    for client, wanted in sorted(needed.items()):
        spare = _spare(study, client, prefix)[:wanted]
        accounts[client] = spare + [next(fresh_names) for _ in range(wanted - len(spare))]
    cast = casting.draw(design, accounts, experiment.seed)
    for client, names in accounts.items():
        _check(study, design, client, sum(name not in known for name in names))
    study.settings.require_mandate(known.values(), sum(name not in known for name in cast.values()))
    if descriptive := descriptive_contrasts(experiment.design):
        study.tell(f"Without replicates, so described but given no verdict: {', '.join(descriptive)}.")

    def sign_up(seat: Seat) -> None:
        role = design.first(seat.role)[1]
        study.new_account(
            cast[seat], client=design.client_of(seat.role), language=role.language, region=role.region
        )

    lacking = [seat for seat, name in cast.items() if name not in known or not known[name].created_ms]
    if not (study.settings.sandboxed or study.store.meta(begun)):
        study.tell(describe_plan(design, study.settings, len(lacking)))
        if not order.confirmed:
            raise StudyError("Nothing has started. To carry this plan out, repeat the command with --yes.")
    study.store.set_meta(begun, prefix)
    if lacking:
        progress.step(0, 0, f"setting up accounts: {len(lacking)}")
        if any(study.driver(client).needs_person for client in needed):
            # In turn and on this thread, so that Ctrl-C ends the wait for a person, and a failure the rest.
            for number, seat in enumerate(sorted(lacking, key=cast.__getitem__), 1):
                study.tell(f"Account {number} of {len(lacking)}: {cast[seat]}")
                sign_up(seat)
        else:
            together(sign_up, lacking, threading.Event(), SIGN_UPS_AT_ONCE)
    if not study.settings.sandboxed:
        experiment.provenance |= {
            "purpose": study.settings.purpose,
            "account budget": str(study.settings.accounts),
        }
    for client in needed:
        experiment.provenance |= study.driver(client).provenance()
    experiment.id = casting.register(study.store, experiment, design, cast)


def _unused_prefix(study: "Study") -> str:
    used = {account.name.partition("-")[0].lower() for account in study.store.accounts()}
    return next(name for n in count(1) if (name := f"e{n}") not in used)


def _spare(study: "Study", client: Client, prefix: str) -> list[str]:
    """Accounts that a person has signed in to and that have done nothing since."""
    store, roles = study.store, study.store.roles()
    return [
        it.name
        for it in store.accounts()
        if study.driver(client).needs_person
        and (it.client, it.paused, it.retired) == (client, None, False)
        and it.device
        and it.created_ms
        and it.name not in roles
        and not it.name.startswith(f"{prefix}-")
        and store.count_plays(it.name) <= it.preamble
        and not Ledger(store.db, it.name).started()
    ]


def _check(study: "Study", design: Design, client: Client, new: int) -> None:
    phases = [
        [role for name, role in phase.roles.items() if design.client_of(name) == client]
        for phase in design.phases
    ]
    roles = [role for phase in phases for role in phase]
    study.driver(client).check(
        new,
        max(map(len, phases)),
        {role.language for role in roles},
        {role.region for role in roles},
        signs=any(role.clone or role.fetch for role in roles),
    )
