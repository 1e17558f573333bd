"""Walks the browser's chain in a scratch profile: as a guest of the real site, so no account's history is touched."""

from collections.abc import Callable
from contextlib import ExitStack

from tiktok_mobile.android.fleet import Step
from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.clock import polls
from tiktok_mobile.errors import DeviceError
from tiktok_mobile.records import Account
from tiktok_mobile.study.study import Study

MEND = "If the site has changed, mend {} in a web profile."
BUTTONS = frozenset({"like", "follow", "menu", "park"})
CARDS_TRIED = 4
"""A live card or a photo post has no player, so the first card may not tell."""


def walk_web(study: Study, step: Step) -> None:
    """`study` has a scratch store."""
    with ExitStack() as held:
        chain = _Chain(study, held)
        for link in (chain.browser, chain.window, chain.site, chain.feed, chain.scrolling, chain.selectors):
            step(link.__name__, link)


class _Chain:
    def __init__(self, study: Study, held: ExitStack) -> None:
        self._study, self._held = study, held
        study.store.save_account(Account("doctor", "web", "browser-doctor", created_ms=1))

    def browser(self) -> str:
        from tiktok_mobile.study.web_driver import WebDriver  # it needs Playwright, which may be missing

        self._driver = WebDriver(self._study)
        self._held.callback(self._driver.close)
        return self._driver.provenance()["browser"]

    def window(self) -> str:
        self._driver.check(0, 1, (), (), signs=False)
        account = self._study.account("doctor")
        inbox = Inbox(self._study.store, account.name, self._driver.clock(account.record))
        self._session = self._held.enter_context(self._driver.connect(account, inbox))
        self._tab = self._session.tab
        return "it starts, and Playwright drives it"

    def site(self) -> str:
        tab = self._tab
        if self._study.simulated:  # the sandbox has no feed for guests
            self._session.open_login()
        else:
            tab.open(tab.profile.pages.feed)
        tab.inbox.check()
        return f"{tab.profile.site} answers" + (f", from {tab.inbox.region}" if tab.inbox.region else "")

    def _wait(self, met: Callable[[], object], lacking: str, key: str) -> None:
        if not any(met() for _ in polls(self._tab.profile.gestures.patience_seconds)):
            if "challenge" in self._tab.peek().found:
                raise DeviceError("The site asks this browser to pass a challenge. Try again later.")
            raise DeviceError(f"{lacking}. {MEND.format(key)}")

    def _served(self) -> set[str]:
        return {item.video.id for item in self._study.store.served("doctor")}

    def feed(self) -> str:
        inbox = self._tab.inbox
        self._wait(
            lambda: inbox.pages > 1 and self._served(), "No feed response can be read", "endpoints.feed"
        )
        return f"{len(self._served())} items decoded"

    def scrolling(self) -> str:
        self._wait(lambda: self._tab.peek().card, "No card is on the page", "selectors.card")
        self._advance()
        return f"{self._tab.profile.gestures.next_key} moves the feed on"

    def _advance(self) -> None:
        tab = self._tab
        if banner := (screen := tab.peek()).found.get("dismiss"):
            tab.click(banner)
        tab.press(tab.profile.gestures.next_key)
        self._wait(
            lambda: tab.peek(screen.card).moved, "The feed doesn't move", "gestures.next_key or [card]"
        )
        tab.inbox.clock.pause(2 * tab.profile.gestures.settle_ms)

    def selectors(self) -> str:
        missing = {"card.player", *(f"selectors.{name}" for name in BUTTONS)}
        for _ in range(CARDS_TRIED):
            screen = self._tab.peek()
            missing -= {f"selectors.{name}" for name in screen.found}
            if screen.card and screen.card.id in self._served():
                missing.discard("card.player")
            if not missing:
                return "the card names a served video, and has its buttons"
            self._advance()
        raise DeviceError(f"Parts of the page can't be found. {MEND.format(', '.join(sorted(missing)))}")
