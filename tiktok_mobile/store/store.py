"""A study's records, in and out. Each kind has a module of its own, and a Store joins them."""

from contextlib import suppress
from pathlib import Path
from typing import Self

from tiktok_mobile.errors import StudyError
from tiktok_mobile.store.accounts import Accounts
from tiktok_mobile.store.database import FILE_NAME, Database, create_database
from tiktok_mobile.store.experiments import Experiments
from tiktok_mobile.store.labels import Labels
from tiktok_mobile.store.viewings import Viewings


class Store(Accounts, Experiments, Viewings, Labels):
    """One writer at a time, and any number of readers beside it."""

    def __init__(self, folder: Path, *, write: bool = False) -> None:
        self.db = Database(folder, write=write)
        self.folder, self.simulated = folder, self.db.simulated
        self._made_database = self._made_folder = False

    @classmethod
    def open_or_create(cls, folder: Path, *, simulated: bool) -> Self:
        """Become the writer of the study in `folder`. If there is none, make one of this kind."""
        made_folder, made_database = not folder.exists(), create_database(folder, simulated)
        store = cls(folder, write=True)
        store._made_database, store._made_folder = made_database, made_folder
        return store

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / FILE_NAME).is_file()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        """A failure takes away a new study that has no account: it would bind its folder to one kind of data."""
        try:
            if failure and self._made_database and not self.accounts():
                self._remove()
        finally:
            self.close()

    def _remove(self) -> None:
        self.db.remove()
        for folder in (*self.folder.iterdir(), self.folder) if self._made_folder else ():
            with suppress(OSError):  # it isn't an empty folder
                folder.rmdir()

    def close(self) -> None:
        self.db.close()

    def require(self, *, simulated: bool) -> None:
        """Raise unless the study holds this kind of data."""
        if simulated != self.simulated:
            held, new = ("simulated", "real") if self.simulated else ("real", "simulated")
            raise StudyError(
                f"{self.folder} holds {held} data, and this would add {new} data. The two never share a study: "
                "choose another folder with --study."
            )

    def meta(self, key: str) -> str | None:
        value: str | None = self.db.value("SELECT value FROM meta WHERE key = ?", key)
        return value

    def set_meta(self, key: str, value: str) -> None:
        self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)
