"""Walks the chain from the settings to a signed request, and stops at the first broken link."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Literal

from msgspec import Struct

from tiktok_mobile.errors import TmobileError
from tiktok_mobile.records import Client
from tiktok_mobile.study.app_doctor import Skipped, check_sdk, walk_app
from tiktok_mobile.study.probe import scratch_store
from tiktok_mobile.study.settings import FILE_NAME, Settings, load_settings
from tiktok_mobile.study.study import Study
from tiktok_mobile.study.web_doctor import walk_web


class Link(Struct, frozen=True):
    name: str
    state: Literal["ok", "skipped", "broken"]
    detail: str

    def __str__(self) -> str:
        return f"{self.state:<8}{self.name:<14}{self.detail}"


class Checkup(Struct):
    ok: bool = True
    simulated: bool = False
    links: list[Link] = []


class _Walk:
    def __init__(self, on_link: Callable[[Link], None]) -> None:
        self.checkup, self._on_link = Checkup(), on_link

    def add(self, link: Link) -> None:
        self.checkup.links.append(link)
        self.checkup.ok &= link.state != "broken"
        self._on_link(link)

    def step(self, name: str, link: Callable[[], str]) -> None:
        try:
            self.add(Link(name, "ok", link()))
        except Skipped as skipped:
            self.add(Link(name, "skipped", str(skipped)))
        except TmobileError as error:
            self.add(Link(name, "broken", str(error)))
            raise


def _describe(folder: Path, settings: Settings) -> str:
    if settings.sandboxed:
        return f"a sandbox study: no {FILE_NAME} in {folder} names real devices (`tmobile init` writes one)"
    kind = "a rehearsal" if settings.rehearsal else "a real study"
    lacking = "" if settings.purpose.strip() and settings.accounts else "; set its purpose and account budget"
    return f"{kind} in {folder}{lacking}"


def examine(
    folder: Path,
    client: Client | None = None,
    account: str | None = None,
    on_link: Callable[[Link], None] = lambda _: None,
) -> Checkup:
    """Nothing plays to an account of the study, unless one is named."""
    walk = _Walk(on_link)
    try:
        walk.step("settings", lambda: _describe(folder, load_settings(folder)))
        settings = load_settings(folder)
        walk.checkup.simulated = settings.simulated
        on_web = client == "web" or (client is None and settings.web.real and not settings.android)
        if not on_web:
            walk.step("SDK", lambda: check_sdk(folder, settings))
        with ExitStack() as held:
            if on_web or (settings.sandboxed and not account):
                opened = Study(folder, settings, held.enter_context(scratch_store(settings.simulated)))
            else:
                opened = Study.open(folder, create=account is None)
            study = held.enter_context(opened)
            if on_web:
                walk_web(study, walk.step)
            else:
                walk_app(study, account, walk.step)
    except TmobileError as error:
        if walk.checkup.ok:  # it broke between two links
            walk.add(Link("set-up", "broken", str(error)))
    return walk.checkup
