import os
import re
from xml.etree import ElementTree

import pytest

from tests.report.studies import add_feed, fill, start
from tiktok_mobile import Results
from tiktok_mobile.experiment.design import load_design
from tiktok_mobile.records import Event, Experiment
from tiktok_mobile.report import appendix
from tiktok_mobile.store import Store

MARKUP = (
    '</td><script>document.title="run"</script><img src=x onerror="document.title=1"> $\\x$ & ' + "W" * 90
)
TOPIC = "<b>料理</b> $\\x$\x1b"
FIGURES = {"accounts", "personalisation", "runs", "pooled", "tally", "effects"}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    with Store.open_or_create(tmp_path_factory.mktemp("study"), simulated=True) as store:
        fill(store, topic=TOPIC, caption=MARKUP, runs=2, n=30, title=MARKUP)
        store.add_event(Event("e1-1-baseline", 0, "popup", MARKUP))
        return Results(store).write_report()


def words_of(svg):
    return " ".join(ElementTree.parse(svg).getroot().itertext())


def test_each_figure_is_saved_twice_and_says_that_it_is_simulated(page):
    assert {path.name for path in page.parent.iterdir()} == {
        "report.html",
        *(f"{name}.{kind}" for name in FIGURES for kind in ("svg", "pdf")),
    }
    for name in FIGURES:
        assert "SIMULATED" in words_of(page.with_name(f"{name}.svg"))
        assert page.with_name(f"{name}.pdf").read_bytes().startswith(b"%PDF")
    assert "<b>料理</b> $\\x$" in words_of(page.with_name("runs.svg"))


@pytest.mark.parametrize("width", [360, 1280])
def test_in_chromium_markup_stays_text_and_nothing_is_fetched_or_overflows(chromium, page, width):
    tab, requests = chromium.new_page(viewport={"width": width, "height": 800}), []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto(page.as_uri())
    assert tab.title() == f"SIMULATED: {MARKUP}"
    assert tab.locator(".answer").first.bounding_box()["y"] < 800

    caption = tab.locator("td", has_text=MARKUP).first
    assert not caption.is_visible()
    tab.get_by_text("Run 1, phase 1", exact=True).click()
    tab.locator("summary", has_text="watch-topic (").click()
    assert caption.is_visible()

    tab.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert tab.locator("script, [onerror]").count() == 0
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * len(FIGURES)
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert [url for url in requests if not url.startswith("data:")] == [page.as_uri()]


def test_real_data_is_not_marked_and_the_same_data_give_the_same_bytes(tmp_path):
    with Store.open_or_create(tmp_path, simulated=False) as store:
        fill(store, "clone-check", runs=1, n=10)
        page = Results(store).write_report()
        first = {path: path.read_bytes() for path in page.parent.iterdir()}
        Results(store).write_report()
    assert first == {path: path.read_bytes() for path in page.parent.iterdir()}
    assert not any(b"SIMULATED" in content for content in first.values())


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_the_page_is_whole_while_another_report_has_emptied_its_figures(store):
    fill(store, "aa", runs=1, n=3)
    page = Results(store).write_report()
    whole, figures = page.read_bytes(), list(page.parent.glob("*.svg"))
    for figure in figures:
        figure.unlink()
        figure.symlink_to(os.devnull)
    assert figures and Results(store).write_report().read_bytes() == whole


def test_several_topics_keep_their_own_figures(store):
    keys = [fill(store, "aa", topic=topic, runs=1, n=10) for topic in ("cooking", "fitness")]
    page = Results(store).write_report(keys)
    assert "cooking" in words_of(page.with_name("accounts-1.svg"))
    assert "fitness" in words_of(page.with_name("accounts-2.svg"))
    assert re.search("cooking.*fitness", words_of(page.with_name("effects.svg")), re.DOTALL)


def test_a_run_that_has_only_begun(store):
    key = start(store, load_design("relapse"))
    assert "No data yet" in Results(store).write_report().read_text(encoding="utf-8")
    add_feed(store, key, 1, 1, "watch-topic", ["gap", None], wanted=200, done=False)
    add_feed(store, key, 1, 1, "baseline", [], wanted=200, done=False)
    assert "answers are provisional" in Results(store).write_report().read_text(encoding="utf-8")


def test_an_import_lists_its_videos_up_to_a_limit_and_stays_in_the_study(store, monkeypatch):
    monkeypatch.setattr(appendix, "LISTED_VIDEOS", 2)
    key = store.add_experiment(Experiment(0, "../../my feeds", {}, "", 0, True, "done", 0))
    add_feed(store, key, 1, 1, "control", [None] * 3)
    page = Results(store).write_report()
    text = page.read_text(encoding="utf-8")
    assert page.resolve().parent.parent == store.folder / "reports"
    assert "gives no verdict" in text
    assert "The first 2 of 3." in text
    assert "A caption 1" in text and "A caption 2" not in text
