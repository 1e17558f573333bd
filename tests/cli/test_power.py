import json

import pytest
from typer.testing import CliRunner

from tests.report.studies import fill
from tiktok_mobile.cli import app
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.store import Store


def power(*options):
    result = CliRunner().invoke(app, ["power", "--trials", "40", *map(str, options)], catch_exceptions=False)
    assert result.exit_code == 0
    return result.stdout


def test_the_default_is_explicit_against_implicit_for_cooking_and_the_table_says_the_same():
    result = json.loads(power("--json"))
    assert result == json.loads(power("--json")) != json.loads(power("--json", "--seed", 1))
    assert (result["simulated"], result["topic"], result["contrast"]) == (
        True,
        "cooking",
        "explicit-vs-implicit",
    )
    assert result["rejection_rate"]["account_level"] == result["rejection_rate"]["pooled_z"] == 1
    lines = power().splitlines()
    assert lines[0].startswith("SIMULATED")
    row = next(line for line in lines if line.startswith("explicit-vs-implicit")).split()
    assert row[4:6] == ["100.0%", str(result["contrasts"][1]["runs_needed"])]


def test_a_pilot_needs_more_runs_for_a_smaller_effect(tmp_path):
    with Store.open_or_create(tmp_path, simulated=False) as store:
        fill(store, runs=3, n=60)
    small, large = (
        json.loads(power("--pilot", tmp_path, "--effect", effect, "--json")) for effect in (0.06, 0.15)
    )
    assert (small["simulated"], small["contrast"], small["runs"]) == (False, "explicit-vs-implicit", 3)
    assert small["contrasts"][0]["runs_needed"] > 2 * large["contrasts"][0]["runs_needed"]
    text = power("--pilot", tmp_path)
    assert "Variance between accounts" in text and "SIMULATED" not in text


def test_a_pilot_without_replicates_is_refused(tmp_path):
    with Store.open_or_create(tmp_path, simulated=True) as store:
        fill(
            store, runs=1, n=5, contrasts=[{"name": "x", "phase": 1, "a": ["watch-topic"], "b": ["baseline"]}]
        )
    with pytest.raises(StudyError, match="--runs 2 or more"):
        power("--pilot", tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--effect", 0.1], "add --pilot"), (["--pilot", "x", "--world", "deaf"], "Leave out --world")],
)
def test_options_that_would_be_ignored_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        power(*options)
