"""A few of the trials that `python -m benchmarks.faults` runs by the hundred."""

import sys

import pytest

from tests.fault_trial import run_trial


@pytest.mark.skipif(sys.platform != "linux", reason="the full disk is made with Linux's prlimit")
@pytest.mark.parametrize(
    ("seed", "faults", "recorded"),
    [
        (0, ["lost_reply", "empty_page"], "double_swipe"),
        (1, ["server_error"], "refused"),
        (5, ["crash", "offline"], "restart"),
    ],
)
def test_a_study_outlasts_faults_and_an_interruption(tmp_path, seed, faults, recorded):
    trial = run_trial(seed, tmp_path, faults)
    assert trial.landed and trial.commands > 1 and trial.events[recorded]
