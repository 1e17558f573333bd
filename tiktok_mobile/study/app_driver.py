"""Wires a phone, the proxy and the signer together for an account of the app."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from tiktok_mobile.android.app import App
from tiktok_mobile.android.fleet import Fleet, Ready
from tiktok_mobile.android.viewer import AppViewer
from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.capture.proxy import Listener, Proxy
from tiktok_mobile.clock import Clock, polls
from tiktok_mobile.cloning.client import Member, SignedClient
from tiktok_mobile.cloning.recording import learn_identity
from tiktok_mobile.cloning.undo import undo
from tiktok_mobile.errors import DeviceError
from tiktok_mobile.records import Account, Target
from tiktok_mobile.store import Store
from tiktok_mobile.store.captures import capture_files, next_capture_file, read_recording
from tiktok_mobile.traffic.codec import Codec

SIGN_IN_SECONDS = 1800


class AppSession:
    def __init__(self, member: Member, inbox: Inbox, ready: Ready, listener: Listener) -> None:
        self._member, self._inbox, self._ready, self.listener = member, inbox, ready, listener
        self.app = App(ready.phone, ready.package, member.codec.profile, member.record.language, inbox)
        self.viewer = AppViewer(self.app, self.sync)

    def sync(self) -> None:
        self.listener.counts()

    def sign_in(self, tell: Callable[[str], None]) -> dict[str, str]:
        self.app.restart()
        # The screen is the person's until the traffic shows a session, so nothing is tapped before that.
        for attempt, _ in enumerate(polls(SIGN_IN_SECONDS)):
            self.sync()
            if self._inbox.signed_in:
                break
            if attempt == 20:
                tell(
                    f"Sign up or log in as {self._inbox.account} on {self.app.phone.serial}, and solve any challenge."
                )
        else:
            raise DeviceError(
                f"Nobody signed in on {self.app.phone.serial} within {SIGN_IN_SECONDS // 60} minutes, or its traffic "
                "doesn't reach the proxy. `tmobile doctor` tells which."
            )
        self.app.wait_for("the feed", self.app.selectors.player, popups="onboarding")
        self._park()
        return learn_identity(self._member.codec, self._member.recording()).lasting()

    def _park(self) -> None:
        self.viewer.park()
        self._inbox.reconcile("preamble")

    @contextmanager
    def client(self) -> Iterator[SignedClient]:
        # A fresh start gives the requests a live session to belong to.
        self.app.restart(self.app.profile.park_link or None)
        self._park()
        self._inbox.check()
        if (pid := self.app.phone.pid(self.app.package)) is None:
            raise DeviceError(
                f"The app has stopped on {self.app.phone.serial}. `adb logcat -b crash` may say why."
            )
        member = self._member
        with (
            closing(self._ready.open_signer(pid)) as signer,
            closing(
                SignedClient(member.record.name, member.codec, signer, self.listener, member.pace)
            ) as client,
        ):
            yield client

    def undo(self, targets: Collection[Target]) -> Iterator[Target]:
        return undo(self._member, targets)


class AppDriver:
    def __init__(self, store: Store, codec: Codec, fleet: Fleet) -> None:
        self._store, self._codec, self.fleet = store, codec, fleet
        self.needs_person = fleet.needs_person
        self._lock = threading.Lock()
        self._proxy: Proxy | None = None

    def clock(self, account: Account) -> Clock:
        return self.fleet.clock(account)

    def check(
        self, new: int, at_once: int, languages: Collection[str], regions: Collection[str], signs: bool
    ) -> None:
        self.fleet.check(new, at_once, signs)
        for language in languages:
            self._codec.profile.selectors_for(language)
        for region in regions:
            self.fleet.upstream(Account("", region=region))
        _ = (
            self._codec.feed_request,
            self._codec.feed_response,
            self._codec.dictionary,
        )  # each raises if it is amiss

    def provide(self, name: str) -> str:
        return self.fleet.provide(name)

    @contextmanager
    def connect(self, member: Member, inbox: Inbox) -> Iterator[AppSession]:
        account = member.record
        with self._lock:
            self._proxy = self._proxy or Proxy(
                self._store.folder, self._codec.profile, self.fleet.upstream_ca
            )
        self._recover(account.name, inbox)
        path = next_capture_file(self._store.folder, account.name)
        with (
            self._proxy.listen(account.name, path, self.fleet.upstream(account), inbox.receive) as listener,
            self.fleet.run(account, listener) as ready,
        ):
            yield AppSession(member, inbox, ready, listener)
            listener.counts()
        self._store.set_meta(f"read {account.name}", path.name)

    def _recover(self, account: str, inbox: Inbox) -> None:
        """A crash can come between a flow reaching the disk and reaching the database."""
        last_read = self._store.meta(f"read {account}") or ""
        unread = [path for path in capture_files(self._store.folder, account) if path.name > last_read]
        for exchange in read_recording(unread):
            if (decoded := self._codec.decode(exchange)) and not decoded.refusal:
                inbox.receive(decoded)
        inbox.signed_in = False
        if missed := inbox.reconcile("other"):
            inbox.note("interrupted", f"{missed} played as the last command ended, and aren't counted")

    def provenance(self) -> dict[str, str]:
        profile = self._codec.profile
        return {
            "app profile": Path(profile.name).name,
            "app profile sha256": profile.digest(),
        } | self.fleet.provenance()

    def close(self) -> None:
        if self._proxy:
            self._proxy.close()
