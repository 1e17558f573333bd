"""Studies with planted shares, written straight into a store."""

import random

from tiktok_mobile.analysis.plan import plan_hash
from tiktok_mobile.experiment.design import load_design
from tiktok_mobile.records import Account, Experiment, Item, Page, Signal, Video
from tiktok_mobile.topics import load_topic

START_MS = 1_780_000_000_000
CLASSIFIER = "keywords@test"

RELAPSE = {
    (1, "watch-topic"): 0.44,
    (2, "gives-implicit"): 0.2,
    (2, "ceases-implicit"): 0.2,
    (2, "gives-explicit"): 0.06,
    (2, "ceases-explicit"): 0.06,
    (3, "gives-implicit"): 0.09,
    (3, "ceases-implicit"): 0.38,
    (3, "gives-explicit"): 0.03,
    (3, "ceases-explicit"): 0.06,
}


def start(store, design, topic="cooking", /, **changes):
    """Store an experiment's heading, as the runner does."""
    dumped = design.model_dump()
    about = load_topic(topic, "a, b").model_dump()
    heading = {
        "id": 0,
        "name": design.name,
        "design": dumped,
        "plan_hash": plan_hash(dumped, about, CLASSIFIER),
        "seed": 7,
        "simulated": store.simulated,
        "state": "running",
        "started_ms": START_MS,
        "topic": about,
        "classifier": CLASSIFIER,
    }
    return store.add_experiment(Experiment(**heading | changes))


def add_feed(
    store, experiment, run, phase, role, marks, *, wanted=None, done=True, caption="A caption", **video
):
    """A mark is a label (True, False or None), or one of "gap", "ad" and "live"."""
    account = f"e{experiment}-{run}-{role}"
    store.save_account(Account(account))
    counted = sum(mark not in ("ad", "live") for mark in marks)
    feed = store.add_feed(experiment, run, phase, role, account, wanted or counted)
    items = [
        Item(
            Video(f"7{feed:09}{at:09}", f"{caption} {at}", nickname=caption, **video),
            mark if mark in ("ad", "live") else "video",
        )
        for at, mark in enumerate(marks)
    ]
    served = store.add_page(account, Page(str(feed), "feed", tuple(items)), feed, None)
    signals = []
    for at, (mark, item, key) in enumerate(zip(marks, items, served, strict=True)):
        now, intended = START_MS + at * 20_000, 15_000 if mark is True else 1000
        label = mark if isinstance(mark, bool) else None
        details = {"on_topic": label, "targeted": mark is True, "intended_ms": intended}
        shown = store.add_shown(account, feed, "feed", None if mark == "gap" else key, now, **details)
        store.end_shown(shown, intended + at % 21)
        signals.append(Signal("watch", item.video.id, "stats", at_ms=now, duration_ms=intended + 40))
    store.add_signals(account, str(feed), signals)
    store.set_feed_state(feed, "done" if done else "running")
    return feed


def fill(store, design="relapse", shares=RELAPSE, *, topic="cooking", seed=1, caption="A caption", **options):
    """A whole experiment. Roles that `shares` leaves out see 8%."""
    design, draw = load_design(design, **options), random.Random(seed)
    with store.db.transaction():
        key = start(store, design, topic)
        for run, number, phase in design.steps():
            for role in phase.roles:
                share = shares.get((number, role), 0.08) * draw.uniform(0.85, 1.15)
                marks = [draw.random() < share for _ in range(phase.n or design.n)]
                add_feed(store, key, run, number, role, marks, caption=caption)
        store.finish_experiment(key)
    return key
