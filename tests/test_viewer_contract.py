"""What the runner may assume of any Viewer, judged by the platform's own record."""

import pytest

from tests.website import heard, needs_browser
from tiktok_mobile import Study
from tiktok_mobile.errors import NeedsPerson
from tiktok_mobile.records import COUNTED, Target

CLIENTS = ["app", pytest.param("web", marks=needs_browser)]


class Visit:
    """Drives a viewer as the runner does: each sighting is recorded before the next."""

    def __init__(self, account, viewer, inbox):
        self.account, self.viewer, self.inbox = account, viewer, inbox
        self.seen = []

    def see(self, sighting):
        self.inbox.record(sighting, "other")
        self.seen.append(sighting)
        return sighting

    def watch(self, duration_ms=1000):
        self.account.clock.sleep_until(self.seen[-1].since_ms + duration_ms)
        return self.see(self.viewer.advance())

    def next_video(self):
        while self.watch().kind != "video":
            pass
        return self.seen[-1].served.item.video

    def park(self):
        self.account.clock.sleep_until(self.account.clock.now_ms() + 1000)
        self.viewer.park()

    def heard(self, *kinds):
        """Since this visit began. The app reports whole seconds."""
        return [it for it in heard(self.account, *kinds) if it.at_ms > self.seen[0].since_ms - 1000]

    def ids(self):
        return [it.served.item.video.id for it in self.seen if it.kind != "live"]

    def played(self):
        live = {it.served.item.video.id for it in self.seen if it.kind == "live"}
        return [it.video_id for it in self.heard("play") if it.video_id not in live]


@pytest.fixture(scope="module", params=CLIENTS)
def account(request, tmp_path_factory):
    with Study.open(tmp_path_factory.mktemp("contract")) as study:
        yield study.new_account("viewer", client=request.param)


@pytest.fixture
def visit(account):
    with account.browsing() as (viewer, inbox):
        account.clock.sleep_until(account.clock.now_ms() + 60_000)
        visit = Visit(account, viewer, inbox)
        visit.see(viewer.open_feed())
        yield visit


def test_sightings_are_what_played_and_for_as_long(visit):
    times = {}
    while len(times) < 10 or not {"ad", "live"} <= {it.kind for it in visit.seen}:
        duration_ms, before = 700 + 13 * len(visit.seen), visit.seen[-1]
        assert visit.watch(duration_ms).since_ms == before.since_ms + duration_ms
        if before.kind in COUNTED:
            times[before.served.item.video.id] = duration_ms
        assert len(visit.seen) < 400
    visit.park()
    assert all(it.kind == it.served.item.kind and it.served.source == "feed" for it in visit.seen)
    assert visit.played() == visit.ids()
    assert times.items() <= {it.video_id: it.duration_ms for it in visit.heard("watch")}.items()
    assert visit.inbox.reconcile("other") == 0


@pytest.mark.parametrize("kind", ["like", "follow"])
def test_a_like_or_follow_lands_once_and_can_be_undone(visit, kind):
    video, account = visit.next_video(), visit.account
    shown = account.store.db.value("SELECT max(id) FROM shown")
    account.store.add_action(shown, kind, account.clock.now_ms())
    assert visit.viewer.act(kind)
    assert not visit.viewer.act(kind)
    visit.park()
    target = Target.of(kind, video)

    def told():
        signals = visit.heard(kind, f"un{kind}")
        return [(it.kind, it.video_id if kind == "like" else it.author_id) for it in signals]

    assert told() == [(kind, target.id)]
    assert account.undo() == [target]
    assert told() == [(kind, target.id), (f"un{kind}", target.id)]
    assert account.undo() == []


def test_not_interested_marks_the_showing_video_and_skips_no_other(visit):
    marked = []
    for _ in range(6):
        marked.append(visit.next_video().id)
        assert visit.viewer.act("not_interested")
    visit.watch()
    visit.park()
    assert [it.video_id for it in visit.heard("not_interested")] == marked
    assert visit.played() == visit.ids()


def test_search_plays_its_results_in_order(visit):
    results = [visit.see(visit.viewer.open_search("cooking & café?"))]
    results += [visit.watch() for _ in range(11)]
    visit.park()
    assert {it.served.source for it in results} == {"search"}
    played = [it.video_id for it in visit.heard("play") if it.source == "search"]
    assert played == [it.served.item.video.id for it in results]
    assert len(set(played)) == 12


def test_nothing_plays_once_it_is_parked(visit):
    visit.next_video()
    visit.park()
    visit.account.clock.sleep_until(visit.account.clock.now_ms() + 3_600_000)
    visit.see(visit.viewer.open_feed())
    visit.next_video()
    visit.park()
    assert visit.played() == visit.ids()
    assert max(it.duration_ms for it in visit.heard("watch")) <= 1000


@pytest.mark.parametrize("client", CLIENTS)
def test_a_challenge_pauses_the_account(tmp_path, client):
    (tmp_path / "tmobile.toml").write_text("[sandbox.faults]\nchallenge = 1")
    with Study.open(tmp_path) as study:
        with pytest.raises(NeedsPerson, match="challenge"):
            study.new_account("stopped", client=client)
        assert study.store.account("stopped").state.startswith("paused: challenge")
