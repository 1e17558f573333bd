"""Takes an experiment from its order to the runner: checks, accounts, casting and registration."""

import threading
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING

from tiktok_mobile.analysis.plan import descriptive_contrasts, plan_hash
from tiktok_mobile.clock import SystemClock
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.experiment import casting
from tiktok_mobile.experiment.design import Design
from tiktok_mobile.experiment.lab import Progress
from tiktok_mobile.experiment.parallel import together
from tiktok_mobile.experiment.runner import Runner
from tiktok_mobile.records import Client, Event, Experiment
from tiktok_mobile.study.driver import Driver
from tiktok_mobile.study.plan import describe_plan
from tiktok_mobile.topics import Classifier, Topic, open_classifier, without_version

if TYPE_CHECKING:
    from tiktok_mobile.study.study import Study

SIGN_UPS_AT_ONCE = 6
RELEASE = "tiktok-mobile"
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
    # Opened now, so that a missing SDK is told before a model is fetched.
    drivers = [] if study.settings.sandboxed else [study.driver(client) for client in order.design.clients]
    world = _choose_world(study, order)
    with ExitStack() as held:
        classifier = None
        if order.topic:
            settings = study.settings.classifier.changed(backend=order.classifier)
            classifier = held.enter_context(closing(open_classifier(order.topic, settings)))
        experiment = _heading(study, order, classifier, world)
        same = [it for it in study.store.experiments() if _identity(it) == _identity(experiment)]
        last = same[-1] if same else None
        if last and last.state != "done" and last.plan_hash == experiment.plan_hash:
            experiment = last
            study.tell(f"Resuming experiment {experiment.id}.")
            _note_changes(study, experiment, drivers)
        elif last is None or order.again:
            _begin(study, order, experiment, progress)
        elif last.state == "done":
            study.tell(f"Experiment {last.id} has finished with these settings. To repeat it, add --again.")
            return last.id
        else:
            raise StudyError(
                f"Experiment {last.id} began with another version of the classifier or the analysis, and a "
                f"change now would alter its plan. Finish it with tiktok-mobile {last.provenance[RELEASE]}, "
                "or add --again to leave it and begin with new accounts."
            )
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
        provenance={RELEASE: version(RELEASE), **world},
    )


def _identity(experiment: Experiment) -> tuple[object, ...]:
    """What makes a command the same one again, in any release."""
    plan = plan_hash(experiment.design, experiment.topic, without_version(experiment.classifier or ""))
    return plan, experiment.seed, *map(experiment.provenance.get, WORLD_KEYS)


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
    store, settings, design = study.store, study.settings, order.design
    # The cast is kept from the first sign-up on, since the experiment itself is stored only after the last.
    key = f"cast for {_identity(experiment)} after {len(store.experiments())}"
    if begun := store.meta(key):
        cast = casting.recast(store, design, begun.split())
    else:
        by_person = {client for client in design.clients if study.driver(client).needs_person}
        spare = [it for it in casting.spare_accounts(store) if it.client in by_person]
        cast = casting.new_cast(store, design, experiment.seed, spare)
    known = {account.name: account for account in store.accounts()}
    new = Counter(design.client_of(seat.role) for seat, name in cast.items() if name not in known)
    for client in design.clients:
        _check(study, design, client, new[client])
    settings.require_mandate(known.values(), new.total())
    if descriptive := descriptive_contrasts(experiment.design):
        study.tell(f"Too few accounts for a verdict, so only described: {', '.join(descriptive)}.")

    lacking = {
        name: seat.role for seat, name in cast.items() if name not in known or not known[name].created_ms
    }
    if not (settings.sandboxed or begun):
        study.tell(describe_plan(design, settings, len(lacking)))
        if not order.confirmed:
            raise StudyError("Nothing has started. To carry this plan out, repeat the command with --yes.")
    store.set_meta(key, " ".join(cast.values()))
    if lacking:
        progress.step(0, 0, f"setting up accounts: {len(lacking)}")
        _sign_up(study, design, lacking)

    if not settings.sandboxed:
        experiment.provenance |= {"purpose": settings.purpose, "account budget": str(settings.accounts)}
    for client in design.clients:
        experiment.provenance |= study.driver(client).provenance()
    experiment.id = casting.register(store, experiment, design, cast)


def _sign_up(study: "Study", design: Design, roles: dict[str, str]) -> None:
    """`roles` has each new account's role, by its name."""

    def sign_up(name: str) -> None:
        role, client = design.first(roles[name])[1], design.client_of(roles[name])
        study.new_account(name, client=client, language=role.language, region=role.region)

    if any(study.driver(client).needs_person for client in design.clients):
        # In turn and on this thread, so that Ctrl-C ends the wait for a person, and a failure the rest.
        for number, name in enumerate(sorted(roles), 1):
            study.tell(f"Account {number} of {len(roles)}: {name}")
            sign_up(name)
    else:
        together(sign_up, list(roles), threading.Event(), SIGN_UPS_AT_ONCE)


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
