"""What the sandbox promises: its calibration, and how the tests fare on its known truth."""

from functools import cache

import numpy as np
import pytest

from tiktok_mobile.analysis.inference import blocked_t, judge
from tiktok_mobile.errors import InputError
from tiktok_mobile.experiment.design import Design, load_design
from tiktok_mobile.sandbox.simulation import simulate
from tiktok_mobile.study.power import open_trial, simulated_counts, simulated_power


@cache
def counts(design, world, trials, topic="cooking"):
    return simulated_counts(*open_trial(design, world, topic), trials, seed=0)


def verdict_rates(family, verdict):
    return [np.mean(each.verdict == verdict) for each in judge(family, 0.01)]


@pytest.mark.parametrize("world", ["deaf", "echo"])
def test_without_an_effect_the_test_on_accounts_holds_its_level_and_the_z_test_does_not(world):
    _, *tested = simulated_power(*open_trial("relapse", world), trials=1000).contrasts
    assert 0.003 < np.mean([each.rejection_rate.account_level for each in tested]) <= 0.015
    assert all(each.rejection_rate.pooled_z > 0.1 and each.runs_needed is None for each in tested)


@pytest.mark.parametrize("topic", ["cooking", "fitness", "betting"])
def test_paper_shows_each_planted_effect(topic):
    family = counts("relapse", "paper", 1000 if topic == "cooking" else 100, topic)
    assert verdict_rates(family, "lower")[1] >= 0.9
    assert min(verdict_rates(family, "higher")[2:]) >= 0.9


def test_intervals_cover_the_planted_effects():
    for a, b, _ in counts("relapse", "paper", 1000, "cooking")[1:]:
        estimate = blocked_t(a, b)
        (low, high), planted = estimate.interval(), estimate.effect.mean()
        assert 0.93 <= np.mean((low < planted) & (planted < high)) <= 0.97


def test_sticky_has_no_relapse():
    family = counts("relapse", "sticky", 300)
    assert verdict_rates(family, "lower")[1] >= 0.9
    assert min(verdict_rates(family, "inconclusive")[2:]) >= 0.98
    assert all(abs(blocked_t(a, b).effect.mean()) < 0.003 for a, b, _ in family[2:])


def test_paper_gives_about_the_papers_counts():
    signals = simulate(*open_trial("signals", runs=1), 100, seed=0)
    kaplan = {"baseline-1": 17, "keeps-watching-1": 61, "gives-implicit-1": 32, "gives-explicit-1": 9.5}
    assert {role: signals[2, role].on_topic.mean() for role in kaplan} == pytest.approx(kaplan, abs=4)
    for topic, watched, baseline in ("cooking", 89, 17), ("fitness", 76, 3), ("betting", 89, 3):
        first = counts("relapse", "paper", 1000 if topic == "cooking" else 100, topic)[0]
        assert first.a.on_topic.mean() == pytest.approx(watched, abs=8)
        assert first.b.on_topic.mean() == pytest.approx(baseline, abs=1.5)


def test_true_clones_are_equivalent_and_clones_of_no_interest_are_different():
    assert verdict_rates(counts("clone-check", "paper", 100), "equivalent")[0] >= 0.8
    design, setting = open_trial("clone-check")
    broken = design.model_dump()
    broken["phases"][0]["roles"]["skipper"] = {}
    for number in range(1, 5):
        broken["phases"][1]["roles"][f"clone-{number}"]["clone"] = "skipper"
    assert verdict_rates(simulated_counts(Design(**broken), setting, 100, 0), "different")[0] >= 0.95


def test_the_added_controls_tell_a_relapse_from_a_new_interest():
    contrasts = simulated_power(*open_trial("relapse-controls", topic="fitness"), trials=50).contrasts
    assert contrasts[-1].share_a > contrasts[-1].share_b
    assert min(each.power for each in contrasts[:-1]) >= 0.8


# One of each kind, the faintest. The benchmark runs them all.
KINDS = [
    "S2",
    "S8",
    "S9",
    "S12",
    "S13",
    "S14",
    "S15",
    "language-es",
    "location-switch",
    "like-sound",
    "follow",
]


@pytest.mark.parametrize("name", [*KINDS, "watch-random-25", "watch-persona-25"])
def test_each_kind_of_scenario_finds_what_paper_plants(name):
    assert verdict_rates(counts(name, "paper", 1), "higher") == [1]


@pytest.mark.parametrize(
    ("name", "world"), [("S0", "paper"), *((name, "deaf") for name in ("S1", "S5", "S13", "S16"))]
)
def test_a_scenario_finds_nothing_where_nothing_is_planted(name, world):
    assert verdict_rates(counts(name, world, 3), "inconclusive") == [1]


def test_lost_likes_do_nothing_on_the_web_only():
    design, setting = open_trial("S13", "lost-web-likes")
    for client, verdict in ("app", "higher"), ("web", "inconclusive"):
        family = simulated_counts(design.model_copy(update={"client": client}), setting, 1, 0)
        assert verdict_rates(family, verdict) == [1]


def test_mistakes():
    design, setting = open_trial("aa")
    with pytest.raises(InputError, match="Choose one of: cooking"):
        simulated_power(*open_trial("aa", topic="knitting"))
    with pytest.raises(InputError, match="tests nothing"):
        simulated_power(load_design("aa", contrasts=[]), setting)
    with pytest.raises(InputError, match="allows 1 to 500,000 trials"):
        simulated_power(design, setting, trials=10**9)
