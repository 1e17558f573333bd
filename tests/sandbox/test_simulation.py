import pytest

from tests.sandbox.one_by_one import one_by_one
from tiktok_mobile.sandbox import simulation
from tiktok_mobile.sandbox.simulation import simulate
from tiktok_mobile.study.power import open_trial


@pytest.mark.parametrize(
    ("name", "runs", "n"),
    [("relapse-controls", 4, 100), ("clone-check", 2, 100), ("S16", 4, 150), ("S13", 3, 100)],
)
def test_it_agrees_with_accounts_run_one_by_one(name, runs, n):
    design, setting = open_trial(name, runs=runs, n=n)
    simulated = simulate(design, setting, 40, seed=0)
    for key, counts in one_by_one(design, setting, seed=0).items():
        expected = simulated[key].on_topic
        assert sum(counts) / runs == pytest.approx(expected.mean(), abs=3.5 * expected.std() / runs**0.5), key


def test_clones_take_after_their_own_trials_donor_in_every_batch(monkeypatch):
    monkeypatch.setattr(simulation, "BATCH_CELLS", 20_000)
    tallies = simulate(*open_trial("signals", "echo", runs=4, n=40), 150, seed=0)
    donors, clones = tallies[1, "watch-topic"].on_topic, tallies[2, "gives-implicit-1"].on_topic
    assert (donors.shape, clones.shape) == ((150, 1), (150, 4))
    assert clones[donors[:, 0] > 8].mean() > 3 * clones[donors[:, 0] == 0].mean()
