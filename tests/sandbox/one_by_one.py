"""An experiment made of the platform's and the runner's own parts, an account and a video at a time."""

import random
from collections import defaultdict

from tiktok_mobile.experiment.policy import decide
from tiktok_mobile.records import Feed, Impression, Signal
from tiktok_mobile.sandbox.recommender import PAGE, Recommender
from tiktok_mobile.sandbox.simulation import AHEAD


def one_by_one(design, setting, seed):
    """Each feed's on-topic count, by phase and role."""
    accounts, sent, feeds = {}, defaultdict(list), []
    for run, number, phase in design.steps():
        for name, role in phase.roles.items():
            key = f"{seed}/{run}/{name}"
            if key not in accounts:
                accounts[key] = Recommender(setting.world, setting.catalogue, key)
                if role.clone:
                    donor_run = 1 if design.first(role.clone)[0].shared else run
                    for signal in sent[f"{seed}/{donor_run}/{role.clone}"]:
                        accounts[key].learn(signal)
            for item in accounts[key].search(setting.topic, 0, role.search):
                accounts[key].learn(Signal("watch", item.video.id, "", "search"))
            shown = list(scroll(design, setting, role, accounts[key], sent[key], f"{key}/{number}"))
            feeds.append(Feed(0, run, number, name, key, design.n, "done", shown))
    counts = defaultdict(list)
    for feed in design.measure.label(feeds) if design.measure else feeds:
        counts[feed.phase, feed.role].append(sum(each.on_topic for each in feed.shown))
    return counts


def scroll(design, setting, role, account, sent, seed):
    catalogue, queue, draw = setting.catalogue, [], random.Random(seed).random
    for place in range(design.n):
        if len(queue) <= AHEAD:
            queue += account.page(PAGE, role.language, role.region)
        item = queue.pop(0)
        truly = catalogue.topics[catalogue.topic[catalogue.positions[item.video.id]]] == setting.topic
        label = draw() < (setting.recall if truly else setting.false_positives)
        decision = decide(design.rules(role), item, label, skip_ms=1000, seed=seed, place=place, n=design.n)
        for kind in () if role.fetch else (*decision.actions, "watch"):
            sent.append(Signal(kind, item.video.id, "", "feed", 0, decision.watch_ms, item.video.author_id))
            account.learn(sent[-1])
        yield Impression(item, 0, label, targeted=decision.targeted)
