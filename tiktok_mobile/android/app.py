"""The app on one device: starting it, reading its screen and touching it."""

from collections.abc import Callable

from tiktok_mobile.android.adb import Phone
from tiktok_mobile.android.screen import Node, Screen, centre
from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.clock import polls
from tiktok_mobile.errors import DeviceError, NeedsPerson
from tiktok_mobile.profile import Profile, Selector


class App:
    def __init__(
        self,
        phone: Phone,
        package: str,
        profile: Profile,
        language: str,
        inbox: Inbox,
        spawn: Callable[[str | None], None] | None = None,
    ) -> None:
        """`spawn` starts the app at a link, in place of the launcher, for one that needs a script from its start."""
        self.phone, self.package, self.profile, self.inbox = phone, package, profile, inbox
        self.selectors = profile.selectors_for(language)
        self._spawn = spawn or self.start

    def start(self, link: str | None) -> None:
        if link:
            self.phone.shell(
                "am", "start", "-W", "-a", "android.intent.action.VIEW", "-d", link, self.package
            )
        else:
            self.phone.shell("monkey", "-p", self.package, "-c", "android.intent.category.LAUNCHER", "1")

    def stop(self) -> None:
        self.phone.shell("am", "force-stop", self.package)

    def restart(self, link: str | None = None) -> None:
        """Without a link it opens on the feed, which plays at once."""
        self.stop()
        self._spawn(link)

    def dump(self) -> Screen:
        return Screen(self.phone.ui("dump", lambda ui: ui.dump_hierarchy()), self.selectors)

    def tap(self, node: Node) -> None:
        self.phone.ui("tap", lambda ui: ui.click(*centre(node)))

    def back(self) -> None:
        self.phone.ui("back", lambda ui: ui.press("back"))

    def wait_for(
        self, what: str, wanted: Selector, without: Selector = (), popups: str = "popup"
    ) -> tuple[Screen, Node]:
        """Dismiss pop-ups until the screen has what is wanted. Whatever needs a person is left for one.

        `popups` is the kind of event that they are recorded as.
        """
        for _ in polls(self.profile.gestures.patience_seconds):
            screen = self._past_popups(popups)
            if screen and (node := screen.find(wanted)) and not screen.find(without):
                return screen, node
            self.inbox.check()
            if self.phone.pid(self.package) is None:
                raise DeviceError(
                    f"The app has stopped on {self.phone.serial}. `adb logcat -b crash` may say why."
                )
        raise DeviceError(
            f"The app on {self.phone.serial} doesn't show {what}. Look at its screen: if that has changed, "
            "mend the selectors in the app profile. `tmobile doctor` tests them."
        )

    def _past_popups(self, kind: str) -> Screen | None:
        """None if one that was dismissed is still fading, or has come back."""
        dismissed: list[Node] = []
        while popup := self._popup(screen := self.dump()):
            if popup in dismissed:
                return None
            self.inbox.note(kind, popup.get("text") or popup.get("content-desc", ""))
            self.tap(popup)
            dismissed.append(popup)
        return screen

    def _popup(self, screen: Screen) -> Node | None:
        # A challenge has a Close button too, and must not be taken for a pop-up.
        for trouble in ("challenge", "ban", "logout"):
            if screen.find(getattr(self.selectors, trouble)):
                raise NeedsPerson(self.inbox.account, f"{trouble} (on the screen)")
        return screen.find(self.selectors.dismiss)

    def press(self, what: str, selector: Selector) -> None:
        self.tap(self.wait_for(what, selector)[1])
