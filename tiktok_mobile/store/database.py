"""The SQLite file: its format version, its one writer and its transactions."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tiktok_mobile.errors import StudyError
from tiktok_mobile.files import open_private

FORMAT = 1
FILE_NAME = "study.db"


class Database:
    """Safe to share between threads. Outside `transaction`, each statement commits by itself."""

    def __init__(self, folder: Path, *, write: bool = False, if_new: bool | None = None) -> None:
        """Open the study in `folder`. A writer creates it if told whether a new one is simulated."""
        self.folder = folder
        self._path = folder / FILE_NAME
        self._lock = threading.RLock()
        self._writer: sqlite3.Connection | None = None
        may_create = write and if_new is not None
        if may_create:
            folder.mkdir(parents=True, exist_ok=True)
            open_private(self._path, "ab").close()
        elif not self._path.is_file():
            raise self._missing()
        if write:
            self._become_writer()
        self._connection = sqlite3.connect(
            self._path, isolation_level=None, check_same_thread=False, timeout=30
        )
        try:
            self._prepare(if_new, may_create)
        except BaseException:
            self.close()
            raise

    def _missing(self) -> StudyError:
        return StudyError(
            f"{self.folder} holds no study. Run an experiment or an import first, or name one with --study."
        )

    def _become_writer(self) -> None:
        # An open exclusive transaction is a lock that works everywhere and ends with its process.
        self._writer = sqlite3.connect(self.folder / "writer.lock", timeout=0, check_same_thread=False)
        try:
            self._writer.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            self._writer.close()
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise self._translated(error) from None
            raise StudyError(
                f"Another command is writing to {self.folder}. Wait for it or stop it; "
                "`tmobile report` works meanwhile."
            ) from None

    def _prepare(self, simulated: bool | None, may_create: bool) -> None:
        version = self.value("PRAGMA user_version")
        if version == 0 and may_create:
            schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
            with self._guard():
                self._connection.executescript(
                    f"PRAGMA journal_mode = WAL; BEGIN; {schema} PRAGMA user_version = {FORMAT};"
                    f"INSERT INTO meta VALUES ('simulated', '{int(bool(simulated))}'); COMMIT;"
                )
        elif version == 0:
            raise self._missing()
        elif version != FORMAT:
            raise StudyError(
                f"{self.folder} has study format {version}, and this release reads {FORMAT}. Upgrade tiktok-mobile."
            )
        self.simulated: bool = self.value("SELECT value FROM meta WHERE key = 'simulated'") == "1"
        # A real account can't be rewound, so its record has to outlast a power cut too.
        self.execute(f"PRAGMA synchronous = {'NORMAL' if self.simulated else 'FULL'}")
        self.execute("PRAGMA foreign_keys = ON")
        self.execute(f"PRAGMA query_only = {int(self._writer is None)}")

    def require(self, *, simulated: bool) -> None:
        if simulated != self.simulated:
            held, new = ("simulated", "real") if self.simulated else ("real", "simulated")
            raise StudyError(
                f"{self.folder} holds {held} data, and this would add {new} data. The two never share a study: "
                "choose another folder with --study."
            )

    def _translated(self, error: sqlite3.Error) -> StudyError:
        fix = "Check the free space and the folder's permissions, then repeat the command."
        if getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            fix = "Restore it from a backup."
        return StudyError(f"Can't use {self._path}: {error}. {fix}")

    @contextmanager
    def _guard(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
                raise  # our mistake, not the user's
            except sqlite3.DatabaseError as error:
                raise self._translated(error) from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing for a writer, one snapshot for a reader. It may nest."""
        with self._guard():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN")
            with self._connection:
                yield

    def execute(self, sql: str, *values: object) -> int:
        """Run one statement, and return the id of the row that it inserted."""
        with self._guard():
            return self._connection.execute(sql, values).lastrowid or 0

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self._guard():
            return self._connection.execute(sql, values).fetchall()

    def stream(self, sql: str, *values: object) -> Iterator[Any]:
        """Like `rows`, in constant memory."""
        with self._guard():
            cursor = self._connection.execute(sql, values)
        while True:
            with self._guard():
                batch = cursor.fetchmany(1000)
            if not batch:
                return
            yield from batch

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def close(self) -> None:
        with self._lock:
            self._connection.close()
            if self._writer:
                self._writer.close()
