"""Wires a phone, the proxy and the signer together for an account of the app."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from tiktok_mobile.android.fleet import Fleet, Step, unwatched
from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.capture.proxy import Proxy
from tiktok_mobile.clock import Clock
from tiktok_mobile.cloning.client import Member
from tiktok_mobile.files import sha256, shipped
from tiktok_mobile.records import Account
from tiktok_mobile.store import Store
from tiktok_mobile.store.captures import capture_files, next_capture_file, read_recording
from tiktok_mobile.study.app_session import AppSession
from tiktok_mobile.traffic.codec import Codec


def require_app_files(codec: Codec) -> None:
    """Load the schema and the dictionary now, since each raises if it is amiss."""
    _ = codec.feed_request, codec.feed_response, codec.dictionary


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
        require_app_files(self._codec)

    def provide(self, name: str) -> str:
        return self.fleet.provide(name)

    @contextmanager
    def connect(self, member: Member, inbox: Inbox, step: Step = unwatched) -> Iterator[AppSession]:
        account = member.record
        with self._lock:
            self._proxy = self._proxy or Proxy(
                self._store.folder, self._codec.profile, self.fleet.upstream_ca
            )
        self._recover(account.name, inbox)
        path = next_capture_file(self._store.folder, account.name)
        with (
            self._proxy.listen(account.name, path, self.fleet.upstream(account), inbox.receive) as listener,
            self.fleet.run(account, listener, step) as ready,
        ):
            yield AppSession(member, inbox, ready, listener)
            listener.counts()
        self._store.set_meta(f"read {account.name}", path.name)

    def attend(self, member: Member, inbox: Inbox, tell: Callable[[str], None]) -> None:
        if self._store.simulated:
            tell("A sandbox phone has no screen to show, and nothing to settle. Resume the account.")
            return
        with self.connect(member, inbox) as session:
            session.attend(tell)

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
        files = {
            "signing script": profile.signing.adapter or shipped("frida_scripts") / "sign.js",
            "dictionary": profile.dictionary and profile.dictionary.path,
        }
        hashes = {f"{name} sha256": sha256(path) for name, path in files.items() if path and path.is_file()}
        named = {"app profile": Path(profile.name).name, "app profile sha256": profile.digest()}
        return named | hashes | self.fleet.provenance()

    def close(self) -> None:
        if self._proxy:
            self._proxy.close()
