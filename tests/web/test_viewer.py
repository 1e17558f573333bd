"""What is particular to the website. tests/test_viewer_contract.py has the rest."""

import stat

import pytest

from tests.website import heard, needs_browser
from tiktok_mobile import Study
from tiktok_mobile.errors import CaptureError, DeviceError, NeedsPerson, StudyError
from tiktok_mobile.records import Target

pytestmark = needs_browser


@pytest.fixture(scope="module")
def account(tmp_path_factory):
    with Study.open(tmp_path_factory.mktemp("web")) as study:
        yield study.new_account("berlin", client="web", language="de", region="DE")


@pytest.fixture
def session(account):
    account.resume()
    with account.session() as (session, inbox):
        inbox.record(session.viewer.open_feed(), "other")
        yield session


def script(session, code):
    return session.tab.run(session.tab.page.evaluate(code))


def next_video(session):
    while True:
        sighting = session.viewer.advance()
        session.tab.inbox.record(sighting, "other")
        if sighting.kind == "video":
            return sighting.served.item.video


def test_the_proxy_and_the_language_reach_the_platform(account, session):
    next_video(session)
    assert session.tab.inbox.region == "DE"
    assert script(session, "navigator.language") == "de"
    assert script(session, "navigator.webdriver")  # it doesn't hide what it is
    assert script(session, "localStorage.cookies") == "Decline"


def test_tokens_stay_private_and_the_flows_can_be_read_again(account, session):
    folder = account.store.folder
    assert stat.S_IMODE((folder / "browsers").stat().st_mode) == 0o700
    session.viewer.park()
    for path in (folder / "captures" / "berlin").iterdir():
        assert stat.S_IMODE(path.stat().st_mode) == 0o600
        assert b"sessionid" not in path.read_bytes()
    codec = account._study.driver("web").codec
    pages = filter(None, (codec.decode(exchange).page for exchange in account.recording()))
    assert [item for page in pages for item in page.items] == list(account.store.served("berlin"))
    assert account.record.identity["user_id"].isdigit()


def test_a_dialog_that_swallows_the_key_costs_no_video(account, session):
    next_video(session)
    position = int(session.tab.peek().card.position)
    script(session, "void dialog('Get the app')")
    session.viewer.advance()
    assert int(session.tab.peek().card.position) == position + 1
    assert [it.kind for it in account.store.events()[-2:]] == ["popup", "stall"]


def test_a_card_that_no_response_holds_is_a_gap_and_is_left_alone(session):
    next_video(session)
    script(
        session,
        "later(() => reel.waiting.unshift({id: '1', desc: '', author: {uniqueId: 'x'}, sandbox: {}}))",
    )
    sighting = session.viewer.advance()
    assert (sighting.served, sighting.kind) == (None, "video")
    assert not session.viewer.act("like")


def test_it_never_acts_on_a_video_that_the_page_moved_on_to(account, session):
    next_video(session)
    script(session, "timed(advance), jobs")
    before = heard(account, "like", "follow", "not_interested")
    assert not any(map(session.viewer.act, ("like", "follow", "not_interested")))
    assert heard(account, "like", "follow", "not_interested") == before


def test_a_follow_that_a_person_made_is_not_lost_to_the_toggle(account, session):
    video = next_video(session)
    script(session, f"void followed.add('{video.author_id}')")
    assert session.viewer.act("follow")
    assert [it.kind for it in heard(account, "follow", "unfollow")[-2:]] == ["unfollow", "follow"]
    assert session.tab.recorder.stands(Target("follow", video.author_id))


def test_a_challenge_is_left_open_for_a_person(session):
    script(session, "dialog('Verify').id = 'captcha-verify-container'")
    with pytest.raises(NeedsPerson, match="challenge"):
        session.viewer.advance()
    assert script(session, "Boolean(document.querySelector('#captcha-verify-container'))")


def test_only_the_app_fetches(account):
    with pytest.raises(StudyError, match="only the app signs"):
        account.fetch_feed(5)


def test_a_page_that_cannot_be_recorded_is_not_shown(account, session, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr(account.store, "add_page", full)
    with pytest.raises(CaptureError, match="No space left"):
        session.viewer.open_feed()
    with pytest.raises(CaptureError):
        account.release()


def test_a_guests_feed_never_passes_for_the_accounts_and_a_closed_browser_is_a_device_error(session):
    context = session.tab.page.context
    session.tab.run(context.clear_cookies())
    with pytest.raises(NeedsPerson, match="logout"):
        session.viewer.open_feed()
    session.tab.run(context.close())
    with pytest.raises(DeviceError, match="The browser of berlin failed"):
        session.viewer.advance()
