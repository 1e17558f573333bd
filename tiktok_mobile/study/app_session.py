"""An account's running phone: signing in on it, and having its app sign."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress

from tiktok_mobile.android.app import App
from tiktok_mobile.android.fleet import Ready
from tiktok_mobile.android.sdk import tail
from tiktok_mobile.android.viewer import AppViewer
from tiktok_mobile.capture.diagnosis import require_connections, require_feed, require_trust
from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.capture.proxy import Listener
from tiktok_mobile.cloning.client import Member, SignedClient
from tiktok_mobile.cloning.recording import learn_identity
from tiktok_mobile.cloning.undo import undo
from tiktok_mobile.errors import DeviceError, NeedsPerson
from tiktok_mobile.records import Target
from tiktok_mobile.study.driver import note_attended, while_signing_in

FIRST_TRAFFIC_PATIENCE = 6
"""Times the profile's patience. A first launch may send nothing until a person accepts its terms."""


class AppSession:
    def __init__(self, member: Member, inbox: Inbox, ready: Ready, listener: Listener) -> None:
        self._member, self.inbox, self.ready, self.listener = member, inbox, ready, listener
        spawn = self._spawn if ready.launcher and ready.launcher.paths else None
        self.app = App(ready.phone, ready.package, member.codec.profile, member.record.language, inbox, spawn)
        inbox.check_capture = listener.check
        self.viewer = AppViewer(self.app, self.sync)

    def _spawn(self, link: str | None) -> None:
        assert self.ready.launcher
        self.ready.launcher.launch()
        if link:  # Frida starts an Android app only at its launcher activity
            self.app.start(link)

    def sync(self) -> None:
        self.listener.counts()
        if self.ready.launcher:
            self.ready.launcher.check()

    def require_running(self) -> int:
        """The app's process id."""
        phone = self.app.phone
        if (pid := phone.pid(self.app.package)) is None:
            crash = phone.run("logcat", "-d", "-b", "crash", "-t", "40")[1]
            raise DeviceError(
                f"The app has stopped on {phone.serial}. Some builds crash on emulators, above all where ARM code is "
                f"translated: try a phone, an arm64 machine or another build.{tail(crash)}"
            )
        return pid

    def sign_in(self, tell: Callable[[str], None]) -> dict[str, str]:
        self.app.restart()
        serial, start, told = self.app.phone.serial, time.monotonic(), False
        for _ in while_signing_in(self.inbox.account, "identity.signed_in_cookie in the app profile"):
            self.sync()
            # The screen is the person's until the traffic shows a session, so nothing is tapped before that.
            if self.inbox.signed_in and self._onboarded():
                break
            waited = time.monotonic() - start
            if waited > 1 and not told:
                tell(f"Sign up or log in as {self.inbox.account} on {serial}, and solve any challenge.")
                told = True
            if waited > FIRST_TRAFFIC_PATIENCE * self.app.profile.gestures.patience_seconds:
                self._require_traffic()
        self.park()
        require_feed(self.listener.counts(), self.inbox)
        return learn_identity(self._member.codec, self._member.recording()).lasting()

    def _onboarded(self) -> bool:
        """False while the screen shows a challenge or a login page, which the person signing in will pass."""
        try:
            self.app.wait_for("the feed", self.app.selectors.player, popups="onboarding")
        except NeedsPerson as trouble:
            self.inbox.check()  # a refusal in the traffic pauses it all the same
            if trouble.reason.startswith("ban"):
                raise
            return False
        return True

    def _require_traffic(self) -> None:
        """So that nobody waits half an hour at a device whose traffic can't arrive."""
        if not (counts := self.listener.counts()).get("kept"):
            self.require_running()
            require_connections(counts)
            require_trust(counts)
            require_feed(counts, self.inbox)

    def attend(self, tell: Callable[[str], None]) -> None:
        self.app.restart(self.app.profile.park_link or None)
        tell(
            f"The app of {self.inbox.account} is yours on {self.app.phone.serial}. Stay off the feed, since whatever "
            "plays is part of the account's history. Press Ctrl-C when you are done."
        )
        with suppress(KeyboardInterrupt):
            while self.app.phone.pid(self.app.package):
                self.sync()
                time.sleep(1)
        self.app.stop()
        self.sync()
        note_attended(self.inbox)

    def park(self) -> None:
        self.viewer.park()
        self.inbox.reconcile("preamble")

    @contextmanager
    def client(self) -> Iterator[SignedClient]:
        # A fresh start gives the requests a live session to belong to.
        self.app.restart(self.app.profile.park_link or None)
        self.park()
        self.inbox.check()
        member = self._member
        with (
            closing(self.ready.open_signer(self.require_running())) as signer,
            closing(
                SignedClient(member.record.name, member.codec, signer, self.listener, member.pace)
            ) as client,
        ):
            yield client

    def undo(self, targets: Collection[Target]) -> Iterator[Target]:
        return undo(self._member, targets)
