import pytest
from hypothesis import given
from hypothesis import strategies as st

from tiktok_mobile.analysis.plan import descriptive_contrasts
from tiktok_mobile.errors import InputError
from tiktok_mobile.experiment.design import DESIGNS, Design, load_design

RELAPSE = (DESIGNS / "relapse.toml").read_text()


def load(tmp_path, text):
    (tmp_path / "mine.toml").write_text(text, newline="")
    return load_design(tmp_path / "mine.toml")


@pytest.mark.parametrize("name", [path.stem for path in DESIGNS.glob("*.toml")])
def test_a_shipped_design_survives_the_store_and_gives_verdicts(name):
    design = load_design(name)
    assert Design.model_validate_json(design.model_dump_json()) == design
    assert descriptive_contrasts(design.model_dump()) == (["personalisation"] if name == "relapse" else [])


def test_a_shared_phase_happens_once():
    steps = [(run, number) for run, number, _ in load_design("relapse", runs=2, n=None).steps()]
    assert steps == [(1, 1), (1, 2), (1, 3), (2, 2), (2, 3)]


def test_any_file_name_gives_a_name(tmp_path):
    (path := tmp_path / "my design (1).toml").write_text("[[phases]]\nroles.a = {}")
    assert load_design(path).name == "my-design-1"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('roles."my role" = {}', "my role: use up to 64 letters"),
        ("roles.a.search = true", "search: give a value"),
        ('roles.a = {}\n[policies]\np = [{then = "like"}]', "then: write a list"),
    ],
)
def test_a_mistake_is_named_once_and_plainly(tmp_path, line, message):
    with pytest.raises(InputError, match=f"{message}[^\n]*$"):
        load(tmp_path, f"[[phases]]\n{line}")


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    assert load(tmp_path, "\ufeff" + RELAPSE.replace("\n", "\r\n")) == load(tmp_path, RELAPSE)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("runs = 5", "run = 5", "run: no such key"),
        ("n = 200", "n = 0", "n: Input should be greater"),
        ("watch = 1.0 }", "watch = 100 }", "policies.watch[1].watch:"),
        ('"not_interested"', '"dislike"', "policies.reject[1].then[1]:"),
        ("topic = true", 'hashtags = ["cat, dog"]', "policies.watch[1].hashtags[1]: give one hashtag"),
        ("topic = true", "creators = []", "policies.watch[1].creators:"),
        ("topic = true", "sounds = [7.2e18]", "policies.watch[1].sounds[1]: give the id"),
        ("baseline = {}", 'baseline = { region = "Germany" }', "phases[1].roles.baseline.region: give a two"),
        ("baseline = {}", 'baseline = { language = "German" }', "baseline.language: give a language code"),
        ('policy = "watch"', 'policy = "wach"', "phases[1].roles.watch-topic.policy: no policy 'wach'"),
        ('clone = "baseline"', 'clone = "base"', "phases[2].roles.cloned-baseline.clone: no earlier phase"),
        ("fresh-baseline = {}", "baseline = {}", "phases[2].roles.baseline: runs can't share"),
        ("search = 25", "fetch = true", "phases[1].roles.watch-topic.fetch:"),
        ("runs = 5", 'client = "web"', "phases[2].roles.cloned-baseline.clone: cloning needs the app"),
        ("phase = 2", "phase = 4", "contrasts[2].phase: the design has 3"),
        ("phase = 2", "phase = 2\npooled = [2]", "contrasts[2].pooled: a phase is counted twice"),
        ("phase = 2", "phase = 2\npooled = [1]", "contrasts[2].a: phase 1 has no role 'gives-explicit'"),
        ('b = ["baseline"]', 'b = ["watch-topic"]', "contrasts[1]: 'watch-topic' is named twice"),
        ('"relapse-explicit"', '"relapse-implicit"', "contrasts[4].name: two contrasts"),
        ("[policies]", '[measure]\nname = "x"\n[policies]', "measure: give hashtags"),
        ("runs = 5", "runs = five", "line 3"),
    ],
)
def test_a_mistake_is_named_with_its_key(tmp_path, right, wrong, message):
    with pytest.raises(InputError) as caught:
        load(tmp_path, RELAPSE.replace(right, wrong, 1))
    assert message in str(caught.value)
    assert str(caught.value).count("\n") <= 1


def test_an_unknown_name_lists_the_designs():
    with pytest.raises(InputError, match="aa, clone-check, relapse"):
        load_design("relaps")


@given(
    st.integers(0, RELAPSE.count("\n")), st.sampled_from(["", "0", "-1", "nan", "[]", "{}", '"x"', "[[1]]"])
)
def test_any_wrong_value_is_refused_or_leaves_a_design_that_can_be_analysed(tmp_path_factory, line, value):
    lines = RELAPSE.split("\n")
    lines[line] = value and f"{lines[line].partition('=')[0]}= {value}"
    try:
        design = load(tmp_path_factory.getbasetemp(), "\n".join(lines))
    except InputError:
        return
    assert set(descriptive_contrasts(design.model_dump())) <= {each.name for each in design.contrasts}
