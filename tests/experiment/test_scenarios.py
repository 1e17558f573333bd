import pytest

from tiktok_mobile.analysis.plan import descriptive_contrasts
from tiktok_mobile.errors import InputError
from tiktok_mobile.experiment.scenarios import read_list, scenario_design, scenarios


def rules(design, role, visit=1):
    return [
        rule.model_dump(exclude_defaults=True) for rule in design.rules(design.phases[visit - 1].roles[role])
    ]


def test_kinits_scenarios_have_their_names():
    assert {f"S{number}" for number in range(17)} < scenarios().keys()


def test_every_scenario_is_a_design_that_gives_a_verdict():
    for name, scenario in scenarios().items():
        design = scenario_design(name, listed=scenario.by and ["1"])
        assert descriptive_contrasts(design.model_dump()) == []


def test_a_control_picks_as_the_treated_account_does_and_does_nothing_about_it():
    design = scenario_design("s5", pairs=2, visits=3, n=10, client="web")
    assert (design.name, design.runs, design.n, design.client, design.needs_topic) == (
        "S5",
        2,
        10,
        "web",
        False,
    )
    assert [phase.wait_hours for phase in design.phases] == [0, 24, 24]
    assert rules(design, "treated") == [{"random": 0.1, "watch": 0.5}, {"watch": 0.25}]
    assert rules(design, "control") == [{"random": 0.1, "watch": 0.25}, {"watch": 0.25}]
    assert (design.contrasts[0].pooled, design.contrasts[0].phase) == ((1, 2), 3)


def test_a_switched_location_counts_only_the_visits_abroad():
    design = scenario_design("location-switch")
    assert [phase.roles["treated"].region for phase in design.phases] == ["DE", "US", "DE", "US"]
    assert {phase.roles["control"].region for phase in design.phases} == {"US"}
    assert (design.contrasts[0].pooled, design.contrasts[0].phase) == ((1,), 3)


def test_a_list_as_people_type_it(tmp_path):
    path = tmp_path / "creators.txt"
    path.write_bytes('\ufeff@Zed.1\r\n\r\n"7001", \'7002;ada_b \r\n'.encode())
    design = scenario_design("S14", listed=read_list(path, "S14"))
    assert rules(design, "treated")[0]["creators"] == ["7001", "7002", "ada_b", "zed.1"]
    path.write_text("\n")
    with pytest.raises(InputError, match="is empty"):
        read_list(path, "S14")


@pytest.mark.parametrize(
    ("scenario", "text", "entries"),
    [
        ("S14", "Creator ID\n7001\n", ["7001"]),
        ("S13", "Hashtags;\n#cat #dog;\n", ["#cat", "#dog"]),
        ("S13", "music\ncat", ["music", "cat"]),
    ],
)
def test_a_heading_is_no_entry(tmp_path, scenario, text, entries):
    (tmp_path / "list.csv").write_text(text)
    assert read_list(tmp_path / "list.csv", scenario) == entries


@pytest.mark.parametrize(
    "text", ["ann,120\nbob,80\n", "Ann Lee\n", "My top creators\nann\n", "```\nann\n```"]
)
def test_what_is_no_list_is_refused(tmp_path, text):
    (tmp_path / "list.csv").write_text(text)
    with pytest.raises(InputError, match=r"list\.csv"):
        read_list(tmp_path / "list.csv", "S14")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("S17", {}, "no scenario 'S17'. Choose one of: S0, S1"),
        ("like-sound", {}, "needs a list of sounds"),
        ("S1", {"listed": ["cat"]}, "picks no videos from a list"),
        ("S14", {"listed": ["7.2E+18"]}, "give one @name or id"),
        ("S1", {"visits": 0}, "phases:"),
    ],
)
def test_mistakes(name, options, message):
    with pytest.raises(InputError, match=message):
        scenario_design(name, **options)
