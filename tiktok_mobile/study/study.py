"""A study: one folder, with its settings, database, captures and accounts."""

import re
import threading
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cached_property, lru_cache
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tiktok_mobile.cloning.clone import Clone
from tiktok_mobile.errors import InputError, StudyError
from tiktok_mobile.experiment.design import Design, Role, load_design
from tiktok_mobile.experiment.lab import Progress, Silent
from tiktok_mobile.files import validate
from tiktok_mobile.records import Account, Client
from tiktok_mobile.store import Store
from tiktok_mobile.study.account import StudyAccount
from tiktok_mobile.study.driver import Driver, to_stderr
from tiktok_mobile.study.results import Results
from tiktok_mobile.study.settings import Settings, load_settings
from tiktok_mobile.topics import Topic, load_topic
from tiktok_mobile.traffic.codec import Codec

if TYPE_CHECKING:
    from tiktok_mobile.sandbox.handle import Sandbox

ACCOUNT_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,47}")


class Study(Results):
    def __init__(self, folder: Path, settings: Settings, store: Store) -> None:
        super().__init__(store)
        self.folder, self.settings = folder, settings
        self.tell: Callable[[str], None] = to_stderr
        """Where requests to a person go."""
        self._lock = threading.RLock()
        self._accounts: dict[str, StudyAccount] = {}
        self._drivers: dict[Client, Driver] = {}
        self._held = ExitStack()
        self._held.enter_context(store)
        self._read_clone = lru_cache(maxsize=4)(lambda source, plays: Clone(self.account(source)))

    @classmethod
    def open(cls, folder: str | PathLike[str] = "study", *, create: bool = True) -> Self:
        """Open a study as its one writer. Without a tmobile.toml that names real devices, it is simulated."""
        path = Path(folder)
        settings = load_settings(path)
        store = (
            Store.open_or_create(path, simulated=settings.simulated) if create else Store(path, write=True)
        )
        return cls(path, settings, store)

    def __exit__(self, *failure: Any) -> None:
        """The store hears of a failure, which takes a new study away again."""
        for account in self._accounts.values():
            self._held.callback(account.release)
        self._held.__exit__(*failure)

    def close(self) -> None:
        self.__exit__(None, None, None)

    def account(self, name: str) -> StudyAccount:
        """By its name, or by a role that only one account had."""
        with self._lock:
            if name not in self._accounts:
                record = self.store.account(name)
                return self._accounts.setdefault(record.name, StudyAccount(self, record))
            return self._accounts[name]

    def accounts(self) -> list[StudyAccount]:
        return [self.account(record.name) for record in self.store.accounts()]

    def new_account(
        self, name: str, *, client: Client = "app", language: str = "", region: str = ""
    ) -> StudyAccount:
        """A fresh account on a clean device. In a real study it waits while a person signs up."""
        if not ACCOUNT_NAME.fullmatch(name):
            raise InputError(
                f"{name!r} can't name an account. Use up to 48 letters, digits, dots and dashes."
            )
        place = validate(
            Role, {"client": client, "language": language, "region": region}, f"the account {name}"
        )
        with self._lock:
            # Its name is also a folder's, and some disks ignore case.
            taken = next((it for it in self.store.accounts() if it.name.lower() == name.lower()), None)
            if taken and (taken.created_ms or not taken.device or taken.client != client):
                raise StudyError(f"The study already has an account {taken.name}. Choose another name.")
            driver = self.driver(client)
            driver.check(0 if taken else 1, 1, [place.language], [place.region], signs=False)
            if not taken:
                self.settings.require_mandate(self.store.accounts(), 1)
                self.store.save_account(Account(name, client, driver.provide(name)))
            account = self.account(taken.name if taken else name)
            account.move(place.language, place.region)
        try:
            account.sign_in()
        finally:
            account.release()
        return account

    def run(
        self,
        design: str | Path | Design,
        *,
        topic: str | Topic | None = None,
        seed: int = 1,
        world: str | None = None,
        catalogue: str | PathLike[str] | None = None,
        classifier: str | None = None,
        again: bool = False,
        yes: bool = False,
        progress: Progress | None = None,
    ) -> int:
        """Run an experiment, or resume the same one, and return its id. A finished one is repeated only `again`.

        A real study shows its plan, and starts only with `yes`.
        """
        from tiktok_mobile.study.experiments import Order, run_experiment

        order = Order(
            design if isinstance(design, Design) else load_design(design),
            load_topic(topic) if isinstance(topic, str) else topic,
            seed,
            world,
            Path(catalogue) if catalogue else None,
            classifier,
            again,
            yes,
        )
        return run_experiment(self, order, progress or Silent())

    # Wiring

    @cached_property
    def codec(self) -> Codec:
        return Codec(self.settings.load_profile())

    @cached_property
    def sandbox(self) -> "Sandbox":
        from tiktok_mobile.sandbox.handle import Sandbox

        self.store.require(simulated=True)
        return self._held.enter_context(closing(Sandbox(self.store, self.settings.sandbox)))

    def driver(self, client: Client) -> Driver:
        with self._lock:
            if client not in self._drivers:
                self.store.require(simulated=self.settings.simulated)
                self._drivers[client] = self._held.enter_context(closing(self._open_driver(client)))
            return self._drivers[client]

    def _open_driver(self, client: Client) -> Driver:
        if client == "web":
            from tiktok_mobile.study.web_driver import WebDriver

            return WebDriver(self)
        from tiktok_mobile.study.app_driver import AppDriver
        from tiktok_mobile.study.devices import open_fleet

        return AppDriver(self.store, self.codec, open_fleet(self))

    def clone_of(self, source: str) -> Clone:
        """A donor's recording is read once for all the accounts that receive it."""
        with self._lock:
            return self._read_clone(source, self.store.count_plays(source))
