import numpy as np
import pytest
from statsmodels.stats.power import TTestPower

from tiktok_mobile.analysis.inference import Arm, Comparison
from tiktok_mobile.analysis.plan import Plan, Question, Stage
from tiktok_mobile.analysis.power import assess, dispersion, imitate

QUESTION = Question("q", 1, ("a",), ("b",))
PLAN = Plan(runs=5, phases=(Stage(),), contrasts=(QUESTION,))


def normal(rng, a, b, sd, shape):
    return Comparison(*(Arm(rng.normal(mean, sd, shape) * 1000, 1000) for mean in (a, b)))


def test_power_and_runs_needed_agree_with_statsmodels_for_pairs():
    rng = np.random.default_rng(0)
    (result,) = assess(PLAN, [normal(rng, 0.36, 0.3, 0.03, (4000, 5, 1))], 0.85, rng)
    size = 0.06 / (0.03 * 2**0.5)
    assert result.power == pytest.approx(TTestPower().power(size, 5, 0.01), abs=0.02)
    assert TTestPower().power(size, 8, 0.01) < 0.85 < TTestPower().power(size, 10, 0.01)
    assert result.runs_needed == 10
    assert result.false_alarm_rate.account_level == pytest.approx(0.01, abs=0.005)
    assert result.false_alarm_rate.pooled_z > 0.15


def test_a_single_pair_has_no_power_and_is_told_how_many_it_needs():
    rng = np.random.default_rng(0)
    (result,) = assess(PLAN, [normal(rng, 0.6, 0.3, 0.01, (200, 1, 1))], 0.8, rng)
    assert (result.power, result.verdicts, result.runs_needed) == (None, {"descriptive": 1}, 3)


@pytest.mark.parametrize("sd", [0.005, 0.05])
def test_an_imitation_keeps_a_pilots_dispersion_and_takes_the_effect_asked_for(sd):
    rng = np.random.default_rng(0)
    pilot = normal(rng, 0.29, 0.3, sd, (500, 2))
    assert dispersion(pilot) == pytest.approx(sd**2 / (0.21 / 1000), rel=0.1)
    copy = imitate(QUESTION, pilot, (100, 10), 0.05, rng)
    assert dispersion(copy) == pytest.approx(dispersion(pilot), rel=0.1)
    assert copy.a.shares().mean() == pytest.approx(0.25, abs=0.005)


def test_dispersion_needs_two_accounts_that_saw_something():
    assert dispersion(Comparison(Arm([[5, 0]], [[50, 0]]), Arm([[0, 0]], 50))) is None
