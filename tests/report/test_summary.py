import msgspec
import numpy as np
import pytest
from pytest import approx
from scipy import stats
from statsmodels.stats.multitest import multipletests

from tests.report.studies import CLASSIFIER, START_MS, add_feed, fill, start
from tiktok_mobile import Results
from tiktok_mobile.errors import StudyError
from tiktok_mobile.experiment.design import Design, load_design
from tiktok_mobile.records import Event, Experiment, Label, Signal
from tiktok_mobile.report.evidence import with_other_topics
from tiktok_mobile.report.result import Report
from tiktok_mobile.report.terminal import align
from tiktok_mobile.report.words import percent


def pair(phases=1, runs=3, contrast=None, **keys):
    """A design of one account against one."""
    contrasts = [{"name": "a-b", "phase": 1, "a": ["a"], "b": ["b"]} | (contrast or {})]
    stages = [{"roles": {"a": {}, "b": {}}}] * phases
    return Design(name="pair", runs=runs, phases=stages, contrasts=contrasts, **keys)


def marks(on_topic, n=20):
    return [True] * on_topic + [False] * (n - on_topic)


def by_kind(report):
    return {each.kind: each.count for each in report.deviations}


def test_a_relapse_study_gets_its_planted_answers(store):
    fill(store)
    report = Results(store).report()
    assert [each.verdict for each in report.contrasts] == ["descriptive", "lower", "higher", "inconclusive"]
    assert [each.answer for each in report.answers] == ["Yes", "Not detected", "Yes", "No verdict"]
    assert (report.simulated, report.finished, report.deviations) == (True, True, [])
    assert [row.videos for row in report.feeds] == [200] * 62
    assert msgspec.json.decode(msgspec.json.encode(report), type=Report) == report

    relapse = report.contrasts[2]
    a, b = (
        [row.share for row in report.feeds if (row.phase, row.role) == (3, role)]
        for role in ("ceases-implicit", "gives-implicit")
    )
    expected = stats.ttest_rel(a, b)
    assert relapse.account_level.p == approx(expected.pvalue)
    assert relapse.account_level.interval == approx(tuple(expected.confidence_interval()))
    assert (relapse.permutation.p, relapse.permutation.floor) == (1 / 16, 1 / 16)
    assert [run.effect for run in relapse.runs] == approx(np.subtract(a, b))
    assert f"Cooking made up {np.mean(a):.1%}" in relapse.explanation


def test_topics_in_one_report_share_holms_correction(store):
    for topic in ("cooking", "fitness", "cooking"):
        fill(store, topic=topic, runs=3, n=20, seed=topic)
    fill(store, "aa", topic="betting", runs=1, n=2)
    assert sorted(with_other_topics(store.experiments(), [3])) == [2, 3]
    report = Results(store).report([3, 2, 2])
    assert [part.topic for part in report.parts] == ["fitness", "cooking"]
    tested = [each for part in report.parts for each in part.contrasts if each.account_level]
    expected = multipletests([each.account_level.p for each in tested], method="holm")[1]
    assert [each.p_holm for each in tested] == approx(expected)
    assert len(tested) == 6


def test_gaps_and_unknown_labels_are_counted_and_never_off_topic(store):
    key = start(store, pair(runs=1))
    add_feed(store, key, 1, 1, "a", [True, "gap", None, "ad", False, "live", "gap"])
    report = Results(store).report()
    (row,) = report.feeds
    assert (row.videos, row.on_topic, row.labelled, row.share) == (5, 1, 2, 0.5)
    assert (row.gaps, row.unlabelled, row.ads, row.live) == (2, 1, 1, 1)
    assert by_kind(report) == {"gap": 2, "unlabelled": 1}


def test_an_unfinished_feed_is_shown_and_its_run_left_out(store):
    key = start(store, pair())
    for run in (1, 2, 3):
        add_feed(store, key, run, 1, "a", marks(10 + run))
        add_feed(store, key, run, 1, "b", marks(2, 20 if run < 3 else 2), wanted=20, done=run < 3)
    report = Results(store).report()
    (contrast,) = report.contrasts
    assert [run.run for run in contrast.runs] == [1, 2]
    assert contrast.effect == approx(9.5 / 20)
    assert (report.finished, by_kind(report)) == (False, {"unfinished": 1})
    assert (report.roles[1].finished, report.roles[1].feeds, report.roles[1].share) == (2, 3, 0.1)


def test_an_experiment_without_feeds_has_no_answer_yet(store):
    start(store, load_design("relapse"))
    assert {each.answer for each in Results(store).report().contrasts} == {"No data yet"}


def test_a_missing_experiment_is_named(store):
    with pytest.raises(StudyError, match="no experiment 4"):
        Results(store).report(4)


def test_pooled_phases_add_up_and_need_every_phase_finished(store):
    key = start(store, pair(phases=2, contrast={"pooled": [2]}))
    for run in (1, 2, 3):
        for phase in (1, 2):
            add_feed(store, key, run, phase, "a", marks(6 * phase), done=(run, phase) != (3, 2))
            add_feed(store, key, run, phase, "b", marks(run))
    (contrast,) = Results(store).report().contrasts
    assert (contrast.a.on_topic, contrast.a.labelled, contrast.b.on_topic) == (36, 80, 6)


def test_a_measure_takes_the_place_of_the_topic(store):
    design = pair(measure={"name": "videos by Ann", "creators": ["ann"]})
    key = start(store, design, classifier=None)
    add_feed(store, key, 1, 1, "a", [None] * 4, author_id="ann")
    add_feed(store, key, 1, 1, "b", [True] * 4)
    report = Results(store).report()
    assert (report.topic, [row.on_topic for row in report.feeds]) == ("videos by Ann", [4, 0])


@pytest.mark.parametrize(
    ("contrast", "on_topic", "answer"),
    [
        ({"expect": "higher"}, 18, "Yes"),
        ({"expect": "lower"}, 18, "No"),
        ({"test": "equivalence"}, 18, "No"),
        ({"test": "equivalence"}, 4, "Yes"),
        ({"test": "equivalence", "margin": 0.01}, 4, "Can't tell"),
        ({}, 4, "Not detected"),
    ],
)
def test_the_answer_follows_the_question(store, contrast, on_topic, answer):
    key = start(store, pair(runs=5, contrast=contrast))
    for run in range(1, 6):
        add_feed(store, key, run, 1, "a", marks(on_topic))
        add_feed(store, key, run, 1, "b", marks(4))
    assert Results(store).report().contrasts[0].answer == answer


def test_an_import_has_counts_and_no_shares(store):
    key = store.add_experiment(Experiment(0, "import", {}, "", 0, True, "done", 0))
    add_feed(store, key, 1, 1, "control", [None] * 3)
    report = Results(store).report()
    assert (report.feeds[0].videos, report.feeds[0].on_topic, report.feeds[0].share) == (3, None, None)
    assert (report.contrasts, report.deviations) == ([], [])


def test_another_classifier_changes_the_counts_and_is_a_deviation(store):
    key = start(store, pair(), plan_hash="earlier")
    add_feed(store, key, 1, 1, "a", marks(3, 3))
    first, second, _ = (shown.item.video.id for shown in store.experiment().feeds[0].shown)
    store.add_labels("better", {first: Label(False), second: Label(True)})
    store.set_analysis_classifier(key, "better")
    report = Results(store).report()
    assert (report.feeds[0].on_topic, report.feeds[0].labelled) == (1, 2)
    assert by_kind(report) == {"plan_changed": 1, "classifier_changed": 1, "unlabelled": 1}


def test_actions_events_and_watch_times(store):
    other = start(store, pair())
    elsewhere = add_feed(store, other, 1, 1, "a", marks(1, 1))
    key = start(store, pair())
    feed = add_feed(store, key, 1, 1, "a", marks(3, 5))
    account, video = "e2-1-a", store.experiment().feeds[0].shown[0].item.video
    for shown, state in ((2, "done"), (3, "done"), (4, "failed")):
        store.set_action_state(store.add_action(shown, "not_interested", START_MS), state)
    store.add_signals(account, "dislike", [Signal("not_interested", video.id, "dislike", at_ms=START_MS)])
    for kind, where in (("popup", feed), ("popup", None), ("restart", elsewhere), ("novel_kind", feed)):
        store.add_event(Event(account, START_MS, kind, feed=where))
    report = Results(store).report()
    assert by_kind(report) == {"action_failed": 1, "action_unconfirmed": 2, "novel_kind": 1}
    assert [(each.kind, each.count) for each in report.routine_events] == [("popup", 2)]
    assert [(row.kind, row.clock, row.median_ms, row.worst_ms) for row in report.watch_times] == [
        ("targeted", "ours", 1, 2),
        ("targeted", "reported", 40, 40),
        ("skipped", "ours", 3.5, 4),
        ("skipped", "reported", 40, 40),
    ]


def test_equivalence_of_two_shares_under_the_margin_is_said_to_show_little(store):
    fill(store, "clone-check", {}, n=100)
    contrast = Results(store).report().contrasts[0]
    assert contrast.verdict == "equivalent"
    assert "shows little" in contrast.explanation


def test_a_videos_own_label_counts_and_not_the_one_that_drove_the_action(store):
    add_feed(store, start(store, pair()), 1, 1, "a", [True, None, True])
    corrected, fetched, _ = (shown.item.video.id for shown in store.experiment().feeds[0].shown)
    store.add_labels(CLASSIFIER, {corrected: Label(False), fetched: Label(True)})
    (row,) = Results(store).report().feeds
    assert (row.on_topic, row.labelled, row.unlabelled) == (1, 2, 1)


def test_a_table_passes_no_control_character_to_the_terminal():
    assert [*align([["\x1b[2Ja", "b\u202e"], ["c", "d"]])] == [" [2Ja  b ", "c      d "]


def test_an_exact_half_rounds_alike_however_it_was_summed():
    assert {percent(0.0995), percent(0.09949999999999999), percent(199 / 2000)} == {"10.0%"}
