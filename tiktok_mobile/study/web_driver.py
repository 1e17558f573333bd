"""Wires a browser, its recorder and the site together for an account of the website."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from importlib.metadata import version
from typing import TYPE_CHECKING, NoReturn

from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.clock import Clock, SystemClock
from tiktok_mobile.cloning.client import Member
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.files import open_private
from tiktok_mobile.records import Account, Target
from tiktok_mobile.store.captures import FlowFile, next_capture_file
from tiktok_mobile.study.driver import note_attended, while_signing_in
from tiktok_mobile.web.browser import Engine, Launch, browser_version, check_display, find_browser
from tiktok_mobile.web.codec import WebCodec
from tiktok_mobile.web.profile import load_web_profile
from tiktok_mobile.web.recorder import Recorder
from tiktok_mobile.web.tab import Tab
from tiktok_mobile.web.undo import undo
from tiktok_mobile.web.viewer import WebViewer

if TYPE_CHECKING:
    from tiktok_mobile.study.study import Study

MAX_BROWSERS = 16


class WebSession:
    def __init__(self, member: Member, tab: Tab, password: str | None) -> None:
        """`password` is that of the sandbox's stand-in person. We never have a real one."""
        self._member, self.tab, self._password = member, tab, password
        self.viewer = WebViewer(tab)

    def open_login(self) -> None:
        self.tab.open(
            self.tab.profile.pages.login + (f"?password={self._password}" if self._password else "")
        )

    def sign_in(self, tell: Callable[[str], None]) -> dict[str, str]:
        tab = self.tab
        self.open_login()
        if not self._password:
            self._wait_for_person(tell)
        tab.look(popups="onboarding")
        tab.wait_for("For You", lambda it: it.card)
        self.viewer.park()
        tab.inbox.reconcile("preamble")
        return {"user_id": tab.recorder.user_id} if tab.recorder.user_id else {}

    def _wait_for_person(self, tell: Callable[[str], None]) -> None:
        """The window is the person's until the feed is there, so nothing is clicked before that."""
        tab, name = self.tab, self.tab.inbox.account
        tell(f"Sign up or log in as {name} in the browser's window, solve any challenge, and go to For You.")
        for _ in while_signing_in(name, "signed_in_cookie in a web profile"):
            screen = tab.peek() if tab.signed_in() else None
            if screen and screen.card and screen.found.keys().isdisjoint({"challenge", "logout"}):
                return

    def client(self) -> NoReturn:
        raise StudyError(
            f"{self.tab.inbox.account} is an account of the website, and only the app signs requests. "
            "To clone or fetch, use an account of the app."
        )

    def undo(self, targets: Collection[Target]) -> Iterator[Target]:
        member = self._member
        for target in undo(self.tab, targets, member.store.served(member.record.name)):
            member.pace.sent()
            yield target
            member.pace.wait(0, None)
        self.viewer.park()


class WebDriver:
    def __init__(self, study: "Study") -> None:
        self._study, settings = study, study.settings
        self.needs_person = not settings.simulated
        self.headless = settings.simulated if settings.web.headless is None else settings.web.headless
        self.program = find_browser(settings.web.browser)
        self.profile = load_web_profile(settings.simulated, settings.web.profile)
        self.codec = WebCodec(self.profile)
        self._lock = threading.Lock()
        self._engine: Engine | None = None

    def clock(self, account: Account) -> Clock:
        return SystemClock() if self.needs_person else self._study.sandbox.clock(account)

    def check(
        self, new: int, at_once: int, languages: Collection[str], regions: Collection[str], signs: bool
    ) -> None:
        if at_once > MAX_BROWSERS:
            raise InputError(
                f"A phase has {at_once} web accounts, and at most {MAX_BROWSERS} run at once. Use fewer roles."
            )
        if self.needs_person:
            for region in regions:
                self._study.settings.proxy_for(Account("", region=region))
        if not self.headless or (new and self.needs_person):
            check_display()

    def provide(self, name: str) -> str:
        return f"browser-{name}"

    @contextmanager
    def connect(self, member: Member, inbox: Inbox, *, visible: bool = False) -> Iterator[WebSession]:
        account, store = member.record, self._study.store
        with self._lock:
            self._engine = self._engine or Engine()
        with (
            self._route(account) as (proxy, password),
            closing(FlowFile(open_private(next_capture_file(store.folder, account.name), "xb"))) as flows,
        ):
            launch = Launch(
                self.program,
                store.folder / "browsers" / account.name,
                account.language or "en",
                proxy,
                headless=self.headless and not (visible or (self.needs_person and not account.created_ms)),
                simulated=not self.needs_person,
            )
            recorder = Recorder(self.codec, flows, inbox, store.signals(account.name))
            with closing(Tab(self._engine, launch, self.profile, recorder)) as tab:
                yield WebSession(member, tab, password)

    def attend(self, member: Member, inbox: Inbox, tell: Callable[[str], None]) -> None:
        check_display()
        with self.connect(member, inbox, visible=True) as session:
            session.open_login()
            tell(f"The window is {inbox.account}'s. Keep to its first tab, and close it when you are done.")
            with suppress(KeyboardInterrupt):
                session.tab.wait_until_closed()
        note_attended(inbox)

    @contextmanager
    def _route(self, account: Account) -> Iterator[tuple[str | None, str | None]]:
        """The account's fixed proxy, and the stand-in person's password."""
        if self.needs_person:
            yield self._study.settings.proxy_for(account), None
            return
        with self._study.sandbox.connected("visit", account) as password:
            yield self._study.sandbox.site_proxy(account), password

    def provenance(self) -> dict[str, str]:
        return {
            "browser": f"{browser_version(self.program)}, {'headless' if self.headless else 'visible'}",
            "playwright": version("playwright"),
            "web profile sha256": self.profile.digest(),
        }

    def close(self) -> None:
        if self._engine:
            self._engine.close()
