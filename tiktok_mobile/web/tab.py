"""The site in one account's browser: opening it, reading it and touching it."""

import math
from collections.abc import Callable, Coroutine
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from playwright.async_api import Error

from tiktok_mobile.clock import polls
from tiktok_mobile.errors import DeviceError, NeedsPerson
from tiktok_mobile.records import Signal, Target
from tiktok_mobile.web.browser import Engine, Launch, Result
from tiktok_mobile.web.profile import WebProfile
from tiktok_mobile.web.recorder import Recorder
from tiktok_mobile.web.tap import Tap

Point = tuple[float, float]

LOOK = Path(__file__).with_name("look.js").read_text()
PRESSED = {"like": "liked", "follow": "followed"}
"""The selector of a button that is already on."""


class Card(msgspec.Struct, frozen=True):
    """What the page says of the item in the middle of the window. Any part may be empty."""

    position: str
    id: str
    handle: str
    caption: str
    """Its start, without spaces."""


class Screen(msgspec.Struct, frozen=True):
    card: Card | None = None
    found: dict[str, Point] = {}
    """Where each of the profile's selectors that is visible stands."""
    moved: bool = False
    """The card is another than the one that it was compared with."""


class Tab:
    def __init__(self, engine: Engine, launch: Launch, profile: WebProfile, recorder: Recorder) -> None:
        self._engine, self._language = engine, launch.language
        self.profile, self.recorder, self.inbox = profile, recorder, recorder.inbox
        self._name = f"The browser of {self.inbox.account}"
        self._parts = profile.model_dump(include={"card", "selectors"})
        engine.run(self._start(launch), self._name)

    async def _start(self, launch: Launch) -> None:
        self._context = await self._engine.launch(launch)
        try:
            self.page = self._context.pages[0]
            session = await self._context.new_cdp_session(self.page)
            self._tap = Tap(session, self.inbox.clock, self.recorder.record)
            await self._tap.start(self.profile)
        except BaseException:
            await self._context.close()
            raise

    def run(self, work: Coroutine[Any, Any, Result]) -> Result:
        try:
            return self._engine.run(work, self._name)
        finally:
            self._tap.check()

    def sync(self) -> None:
        self.run(self._tap.drain())

    def close(self) -> None:
        with suppress(DeviceError):  # it has gone already
            self._engine.run(self._context.close())
        self.sync()

    def wait_until_closed(self) -> None:
        for _ in polls(math.inf):
            if self.page.is_closed():
                return

    def signed_in(self) -> bool:
        cookies = self.run(self._context.cookies(self.profile.site))
        return any(cookie["name"] == self.profile.signed_in_cookie for cookie in cookies)

    def open(self, page: str, **values: str) -> None:
        address = self.profile.address(page, language=self._language, **values)
        patience_ms = self.profile.gestures.patience_seconds * 1000
        try:
            self.run(self.page.goto(address, wait_until="domcontentloaded", timeout=patience_ms))
        except DeviceError:
            self.inbox.check()  # the page may be a refusal
            raise

    def press(self, key: str) -> None:
        self.run(self.page.keyboard.press(key))

    def click(self, point: Point) -> None:
        self.run(self.page.mouse.click(*point))

    def peek(self, before: Card | None = None, seconds: float = 0) -> Screen:
        """The screen, as soon as it has moved on from `before` or something blocks it, or after that long."""
        return self.run(self._read(msgspec.json.encode([self._parts, before, seconds * 1000]).decode()))

    async def _read(self, question: str) -> Screen:
        try:
            return msgspec.json.decode(await self.page.evaluate(LOOK, question), type=Screen)
        except Error as error:
            if "context was destroyed" not in error.message:
                raise
            return Screen()  # it is between two pages

    def look(self, before: Card | None = None, seconds: float = 0, popups: str = "popup") -> Screen:
        """As `peek`, with banners dismissed and recorded as `popups`. Whatever needs a person is left for one."""
        settle_ms = self.profile.gestures.settle_ms
        for attempt, _ in enumerate(polls(self.profile.gestures.patience_seconds)):
            screen = self.peek(before, seconds)
            self.inbox.check()
            # A challenge has a close button too, and must not be taken for a banner.
            for trouble in ("challenge", "logout"):
                if trouble in screen.found:
                    raise NeedsPerson(self.inbox.account, f"{trouble} (on the page)")
            if "dismiss" not in screen.found:
                return screen
            if not attempt:
                self.inbox.note(popups, "a banner or dialog of the site")
            self.click(screen.found["dismiss"])
            self.inbox.clock.pause(settle_ms)
            seconds = min(seconds, settle_ms / 1000)  # it has probably swallowed the key
        raise self._lacks("an end to its banners")

    def until(
        self, met: Callable[[Screen], object], seconds: float, before: Card | None = None
    ) -> Screen | None:
        return next(filter(met, (self.look(before) for _ in polls(seconds))), None)

    def wait_for(self, what: str, met: Callable[[Screen], object]) -> Screen:
        if screen := self.until(met, self.profile.gestures.patience_seconds):
            return screen
        raise self._lacks(what)

    def _lacks(self, what: str) -> DeviceError:
        return DeviceError(
            f"{self._name} doesn't show {what}. Look with `tmobile account open {self.inbox.account}`: if the "
            "site has changed, mend the selectors in a web profile. `tmobile doctor --client web` tests them."
        )

    def switch(self, target: Target, card: Card | None, *, on: bool) -> bool:
        """Turn a like or a follow on or off, and say whether that was confirmed."""
        # One button does both, and may not show which way it stands. If it went the wrong way, press again.
        for _ in range(2):
            screen, last = self.look(card), self.recorder.latest.get(target)
            button = screen.found.get(PRESSED[target.kind]) or screen.found.get(target.kind)
            if screen.moved or not button:
                break
            self.click(button)
            if not self._takes_effect(target, last, on=on):
                break
            if self.recorder.latest.get(target) is last or self.recorder.stands(target) == on:
                return True
        return False

    def _takes_effect(self, target: Target, last: Signal | None, *, on: bool) -> bool:
        """The page shows either way at once, but holds back the request that takes a like off."""

        def answered(screen: Screen) -> bool:
            return self.recorder.latest.get(target) is not last or (
                on and PRESSED[target.kind] in screen.found
            )

        gestures = self.profile.gestures
        return bool(self.until(answered, gestures.answer_seconds if on else gestures.patience_seconds))
