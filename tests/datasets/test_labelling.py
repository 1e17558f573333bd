import csv
from contextlib import closing

import pytest
from openpyxl import Workbook

from tests.topics.endpoint import endpoint, says
from tiktok_mobile.analysis.agreement import strata
from tiktok_mobile.datasets import relabelling
from tiktok_mobile.datasets.labelling import draw_sheets, rater_names, score_sheets, shown_videos, topic_of
from tiktok_mobile.errors import InputError
from tiktok_mobile.records import Video
from tiktok_mobile.store import Store
from tiktok_mobile.tables import read_rows
from tiktok_mobile.topics import ClassifierSettings, open_classifier


@pytest.fixture
def store(relapse_copy):
    with Store(relapse_copy, write=True) as store:
        yield store


@pytest.fixture
def experiment(store):
    return store.experiment()


@pytest.fixture
def sheets(experiment, tmp_path):
    return draw_sheets(experiment, tmp_path / "sheets", ["ana", "ben", "cy"], 20, seed=1)


def ids(sheet):
    return [row.cells["id"] for row in read_rows(sheet)]


def fill(sheet, answer, encoding="utf-8", delimiter=","):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    rows = [header, *([key, topic, answer(key.lstrip("'")), *rest] for key, topic, _, *rest in rows)]
    with sheet.open("w", encoding=encoding, errors="replace", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return rows


def chat(experiment, url):
    return closing(open_classifier(topic_of(experiment), ClassifierSettings(backend="openai", url=url)))


def test_raters_get_one_blind_balanced_sample_in_different_orders(experiment, sheets, tmp_path):
    first, second, _ = map(ids, sheets)
    assert first != second
    assert sorted(first) == sorted(second)
    assert [len(set(first) & set(group)) for group in strata(experiment.feeds)] == [10, 10]
    columns = {column for row in read_rows(sheets[0]) for column in row.cells}
    assert columns <= {"id", "topic", "description", "hashtags", "suggested_words", "nickname", "signature"}
    assert ids(*draw_sheets(experiment, tmp_path, ["ana"], 20, seed=1)) == first
    assert sorted(ids(*draw_sheets(experiment, tmp_path, ["all"], 10**6, seed=1))) == sorted(
        shown_videos(experiment)
    )


def test_a_sheet_is_never_overwritten(experiment, sheets):
    with pytest.raises(InputError, match="may hold answers"):
        draw_sheets(experiment, sheets[0].parent, ["dee", "ana"], 20, seed=2)
    assert not sheets[0].with_stem("dee").exists()


@pytest.mark.parametrize("raters", ["0", "999", "", "../ana", "ana, Ana"])
def test_raters_must_make_distinct_file_names(raters):
    with pytest.raises(InputError, match="--raters"):
        rater_names(raters)


def test_sheets_are_scored_however_they_were_saved(store, experiment, sheets):
    taken = set(strata(experiment.feeds)[0])
    missed = next(key for key in ids(sheets[0]) if key not in taken)
    on_topic = taken | {missed}
    fill(sheets[0], lambda key: " Yes" if key in on_topic else "n", "cp1252", ";")
    fill(sheets[1], lambda key: int(key in taken), delimiter="\t")
    book = Workbook()
    for row in fill(sheets[2], lambda key: key in on_topic):
        book.active.append(row)
    book.save(sheets[2].with_suffix(".xlsx"))
    fill(sheets[2], lambda _: "")
    sheets[2].with_name("~$cy.xlsx").write_text("lock")

    score = score_sheets(store, experiment, [sheets[0].parent])
    assert score.raters == {"ana": 20, "ben": 20, "cy": 20}
    assert score.counts == {"tp": 10, "fn": 1, "fp": 0, "tn": 9}
    assert score.kappa == pytest.approx(1 - (1 / 60) / (32 / 60 * 28 / 60))
    assert score.feeds.recall != score.sample.recall
    assert store.ratings("fitness")[missed] == {"ana": True, "ben": False, "cy": True}

    assert score_sheets(store, experiment, sheets[:2]).ties == 1
    assert store.ratings("fitness")[missed] == {"ana": True, "ben": False}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("{id},fitness,maybe", "line 2: .*Write yes or no"),
        ("7.4E+18,fitness,yes", "rounded"),
        ("12,fitness,yes", "showed no video"),
        ("{id},cooking,yes", "not fitness"),
        ("{id},fitness,yes\n{id},fitness,no", "both yes and no"),
        ("{id},fitness,", "No sheet holds an answer"),
    ],
)
def test_a_faulty_sheet_stores_nothing(store, experiment, sheets, rows, message):
    sheets[0].write_text("id,topic,on_topic\n" + rows.format(id=ids(sheets[0])[0]))
    with pytest.raises(InputError, match=message):
        score_sheets(store, experiment, sheets)
    assert not store.ratings("fitness")


def test_relabelling_keeps_the_labels_that_drove_actions_and_asks_once(store, experiment):
    before, whole = store.labels(experiment.classifier), store.experiment()
    del experiment.feeds[2:]  # fewer questions
    with endpoint(lambda _: says("No")) as (url, requests), chat(experiment, url) as classifier:
        result, again = (relabelling.relabel(store, experiment, classifier) for _ in range(2))
    assert result == again
    assert len(requests) == result.videos
    assert result.changed == sum(before[key].on_topic for key in shown_videos(experiment)) > 0
    assert store.analysis_classifier(experiment) == classifier.key
    assert (store.experiment(), store.labels(experiment.classifier)) == (whole, before)


def test_a_files_answers_are_kept_by_content_and_unknown_ones_are_asked_again(store, experiment):
    videos = [Video("1", "Yes"), Video("1", "No"), Video("2", "Hmm")]
    with (
        endpoint(lambda text: says(text.split('"')[1])) as (url, requests),
        chat(experiment, url) as classifier,
    ):
        for _ in range(2):
            assert [it.on_topic for it in relabelling.classify(classifier, videos, store)] == [
                True,
                False,
                None,
            ]
    assert len(requests) == 4
