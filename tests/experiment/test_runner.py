"""Whole experiments over the wire, judged by the sandbox platform's own record."""

import json
import threading

import pytest

from tiktok_mobile import Design, NeedsPerson, Study, load_design
from tiktok_mobile.clock import polls
from tiktok_mobile.errors import DeviceError, InputError, StudyError
from tiktok_mobile.experiment import casting
from tiktok_mobile.experiment.policy import length_ms
from tiktok_mobile.experiment.scrolling import MAX_GAPS_IN_A_ROW
from tiktok_mobile.records import COUNTED
from tiktok_mobile.sandbox.accounts import Disk
from tiktok_mobile.store import Store


def design(roles, n=12, **more):
    policies = {"engage": [{"random": 0.5, "watch": 2, "then": ["like", "follow"]}]}
    return Design.model_validate(
        {"name": "t", "runs": 1, "n": n, "policies": policies, "phases": [{"roles": roles}]} | more
    )


def history(store, account):
    return Disk(store.folder / "sandbox").history(store.account(account).device)


def configure(folder, text):
    (folder / "tmobile.toml").write_text(text)


@pytest.fixture(scope="module")
def relapse(relapse_folder):
    with Store(relapse_folder) as store:
        yield store, store.experiment()


def test_the_relapse_design_has_its_shape(relapse):
    store, experiment = relapse
    assert (experiment.state, len(experiment.feeds), len(store.accounts())) == ("done", 2 + 2 * 12, 2 + 2 * 6)
    assert len({(feed.run, feed.role, feed.account) for feed in experiment.feeds}) == 14
    assert all(sum(it.counted for it in feed.shown) == 30 for feed in experiment.feeds)
    assert {it.item.kind for feed in experiment.feeds for it in feed.shown} == {
        "video",
        "photo",
        "ad",
        "live",
    }
    assert {event.kind for event in store.events()} == {"onboarding", "popup"}
    assert store.count_shown(experiment.feeds[0].id, "search") == 25


def test_what_we_stored_is_what_the_platform_saw(relapse):
    store, experiment = relapse
    for feed in experiment.feeds:
        watched = [
            (it.video_id, it.duration_ms)
            for it in history(store, feed.account)
            if (it.kind, it.channel) == ("watch", "stats")
        ]
        ours = [(it.item.video.id, it.intended_ms) for it in feed.shown]
        assert any(watched[at : at + len(ours)] == ours for at in range(len(watched)))
        assert all(it.intended_ms == it.actual_ms == it.confirmed_ms for it in feed.shown)


def test_each_role_follows_its_policy(relapse):
    _, experiment = relapse
    marks = 0
    for feed in experiment.feeds:
        watches = (
            feed.role == "watch-topic"
            or "explicit" in feed.role
            or (feed.role, feed.phase) == ("ceases-implicit", 3)
        )
        rejects = feed.role == "gives-explicit" or (feed.role, feed.phase) == ("ceases-explicit", 2)
        for it in feed.shown:
            assert (it.on_topic is not None) == (it.item.kind in COUNTED)
            assert it.intended_ms == (length_ms(it.item.video) if watches and it.on_topic else 1000)
            expected = [("not_interested", True, True)] if rejects and it.on_topic else []
            assert [(act.kind, act.done, act.confirmed) for act in it.actions] == expected
            marks += len(expected)
    assert marks


def test_the_same_seed_gives_the_same_videos_with_or_without_frida(relapse, tmp_path):
    configure(tmp_path, '[sandbox]\nsigner = "direct"')
    with Study.open(tmp_path) as study:
        key = study.run(load_design("relapse", runs=2, n=30), topic="fitness", classifier="keywords")
        again = study.store.experiment(key)
        assert study.run(load_design("relapse", runs=2, n=30), topic="fitness", classifier="keywords") == key

    def videos(experiment):
        return [(feed.account, feed.role, [it.item for it in feed.shown]) for feed in experiment.feeds]

    assert videos(again) == videos(relapse[1])


def test_roles_fall_at_random():
    relapse, names = load_design("relapse", runs=1), {"app": list("abcdefgh")}
    casts = [casting.draw(relapse, names, seed) for seed in range(80)]
    assert all(sorted(cast.values()) == names["app"] for cast in casts)
    assert {cast[1, "watch-topic"] for cast in casts} == set(names["app"])


def test_likes_follows_places_waits_and_undo(tmp_path):
    phases = [
        {"roles": {"a": {"policy": "engage", "language": "de", "region": "DE"}}},
        {"roles": {"a": {"region": "CA"}}, "wait_hours": 24},
    ]
    with Study.open(tmp_path) as study:
        first, second = study.store.experiment(study.run(design({}, phases=phases))).feeds
        regions = study.store.db.rows("SELECT DISTINCT feed, region FROM pages WHERE feed ORDER BY 1")
        undone = study.account("a").undo()
        assert study.account("a").undo() == []
        told = [it.kind for it in history(study.store, "a")]
    actions = [act for it in first.shown for act in it.actions]
    assert regions == [(first.id, "DE"), (second.id, "CA")]
    assert second.shown[0].at_ms - first.shown[-1].at_ms > 24 * 3_600_000
    assert all(act.confirmed for act in actions) and len(undone) == len(actions)
    assert (
        told.count("like") == told.count("unlike") > 0 and told.count("follow") == told.count("unfollow") > 0
    )
    assert all(it.confirmed_ms == it.intended_ms for it in first.shown)


def test_a_creator_is_followed_once(tmp_path):
    videos = [{"id": str(n), "description": f"video {n}", "author_id": str(n % 3 + 1)} for n in range(1, 200)]
    (tmp_path / "videos.jsonl").write_text("\n".join(map(json.dumps, videos)))
    follows = design({"a": {"policy": "all"}}, policies={"all": [{"then": ["follow"]}]})
    with Study.open(tmp_path / "study") as study:
        (feed,) = study.store.experiment(study.run(follows, catalogue=tmp_path / "videos.jsonl")).feeds
    assert [(act.done, act.confirmed) for it in feed.shown for act in it.actions] == [(True, True)] * 3


def test_a_ban_pauses_one_account_and_the_rest_stay_whole(tmp_path):
    four = design({name: {} for name in "abcd"}, n=40)
    configure(tmp_path, "[sandbox.faults]\nban = 0.008")
    with Study.open(tmp_path) as study:
        with pytest.raises(NeedsPerson, match="tmobile account resume"):
            study.run(four)
        banned = {it.name for it in study.accounts() if it.record.paused}
        assert 0 < len(banned) < 4
        assert {feed.account for feed in study.store.experiment().feeds if feed.state != "done"} == banned
        told = {name: history(study.store, name) for name in banned}
        with pytest.raises(NeedsPerson, match="ban"):
            study.run(four)
        for name in banned:
            study.account(name).retire()
        assert study.store.experiment(study.run(four)).state == "done"
        assert told == {name: history(study.store, name) for name in banned}


def test_an_experiment_that_a_paused_account_holds_up_leaves_no_thread(tmp_path):
    configure(tmp_path, "[sandbox.faults]\nban = 0.05")
    with Study.open(tmp_path) as study:
        for _ in range(2):
            with pytest.raises(NeedsPerson):
                study.run(design({"a": {}}, n=200), topic="fitness", classifier="keywords")
        assert study.store.experiments()
    assert any("labeller" not in [it.name for it in threading.enumerate()] for _ in polls(5))


def test_an_account_that_is_retired_as_it_signs_up_is_replaced_and_the_rest_keep_their_seats(tmp_path):
    regions = {"a": "DE", "b": "", "c": "FR", "d": ""}
    four = design({role: {"region": region} for role, region in regions.items()}, n=1)
    configure(tmp_path, "[sandbox.faults]\nchallenge = 1")
    with Study.open(tmp_path) as study:
        with pytest.raises(NeedsPerson):
            study.run(four)
        study.account("e1-01").retire()
        before = {it.name: it.region for it in study.store.accounts()}
    configure(tmp_path, "")
    with Study.open(tmp_path) as study:
        for account in study.accounts():
            if not account.record.retired:
                account.resume()
        feeds = study.experiment(study.run(four)).feeds
    assert {feed.account for feed in feeds} == {"e2-01", "e1-02", "e1-03", "e1-04"}
    assert all(before.get(it.account, before["e1-01"]) == regions[it.role] for it in feeds)
    assert {feed.state for feed in feeds} == {"done"}


def test_a_second_try_at_signing_up_takes_the_place_that_it_is_given(tmp_path):
    configure(tmp_path, "[sandbox.faults]\nchallenge = 1")
    with Study.open(tmp_path) as study:
        for region in ("", "DE"):
            with pytest.raises(NeedsPerson):
                study.new_account("ana", region=region)
            assert study.store.account("ana").region == region
        with pytest.raises(StudyError, match="already has an account ana"):
            study.new_account("ana", client="web")


def test_a_screen_that_is_never_recognised_stops_the_account_before_gaps_fill_its_feed(tmp_path):
    (tmp_path / "app.toml").write_text('extends = "sandbox"\nselectors.en.creator = [{ id = "moved" }]')
    configure(tmp_path, 'profile = "app.toml"')
    with Study.open(tmp_path) as study:
        with pytest.raises(DeviceError, match="keeps showing what no captured feed holds"):
            study.run(design({"a": {}}, n=60))
        assert study.store.count_shown(study.store.feeds(1)[0].id, "feed") <= MAX_GAPS_IN_A_ROW


def test_what_cant_work_is_refused_before_any_account_is_made(tmp_path):
    with Study.open(tmp_path) as study:
        for options, message in [
            ({"design": "relapse"}, "needs a topic"),
            ({"design": "relapse", "topic": "knitting"}, "--keywords"),
            ({"design": design({"a": {}}), "world": "moon"}, "paper"),
            ({"design": design({"a": {"language": "ja"}})}, r"\[selectors\.ja\]"),
            ({"design": design({f"r{n}": {} for n in range(17)})}, "at most 16"),
        ]:
            with pytest.raises(InputError, match=message):
                study.run(**options)
        assert study.accounts() == []
