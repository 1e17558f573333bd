from itertools import cycle

import pytest

from tiktok_mobile.android.app import App
from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.clock import SystemClock
from tiktok_mobile.errors import DeviceError
from tiktok_mobile.records import Account
from tiktok_mobile.sandbox.widgets import Widget
from tiktok_mobile.study.probe import scratch_store
from tiktok_mobile.study.settings import load_settings


def test_two_popups_that_bring_each_other_back_end_in_an_error(rehearsal, monkeypatch):
    rehearsal.impatient()
    handset, buttons = rehearsal.lend(), cycle(["Skip", "Not now"])
    handset.start_app("feed")
    monkeypatch.setattr(handset.app, "widgets", lambda: [Widget(next(buttons))])
    monkeypatch.setattr(handset.app, "tap", lambda y: None)
    with rehearsal.pool().open("PHONE") as system, scratch_store(True) as store:
        store.save_account(Account("ana"))
        profile = load_settings(rehearsal.folder).load_profile()
        app = App(system.phone, profile.packages[0], profile, "en", Inbox(store, "ana", SystemClock()))
        with pytest.raises(DeviceError, match="doesn't show a video"):
            app.wait_for("a video", app.selectors.player)
        assert {event.detail for event in store.events()} == {"Skip", "Not now"}
