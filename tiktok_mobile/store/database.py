"""The SQLite file: its format version, its one writer and its transactions."""

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec

from tiktok_mobile.errors import StudyError
from tiktok_mobile.records import Item

FORMAT = 1
FILE_NAME = "study.db"
LOCK_NAME = "writer.lock"

decode_item = msgspec.json.Decoder(Item).decode


def to_json(record: object) -> str:
    return msgspec.json.encode(record).decode()


def create_database(folder: Path, simulated: bool) -> bool:
    """Make an empty study unless `folder` has one, and say whether it did."""
    folder.mkdir(parents=True, exist_ok=True)
    with _translating(folder), closing(_lock_out_writers(folder)):
        (folder / FILE_NAME).touch(mode=0o600)
        with closing(sqlite3.connect(folder / FILE_NAME, timeout=30)) as connection:
            if connection.execute("PRAGMA user_version").fetchone() != (0,):
                return False
            schema = Path(__file__).with_name("schema.sql").read_text(encoding="utf-8")
            connection.executescript(
                f"PRAGMA journal_mode = WAL; BEGIN; {schema} PRAGMA user_version = {FORMAT};"
                f"INSERT INTO meta VALUES ('simulated', '{simulated:d}'); COMMIT;"
            )
    return True


def _lock_out_writers(folder: Path) -> sqlite3.Connection:
    """An open exclusive transaction is a lock that works everywhere and ends with its process."""
    lock = sqlite3.connect(folder / LOCK_NAME, timeout=0, check_same_thread=False)
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        lock.close()
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        raise StudyError(
            f"Another command is writing to {folder}. Wait for it or stop it; `tmobile report` works meanwhile."
        ) from None
    return lock


@contextmanager
def _translating(folder: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
        raise  # our mistake, not the user's
    except sqlite3.DatabaseError as error:
        fix = "Check the free space and the folder's permissions, then repeat the command."
        if getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
            fix = "Restore it from a backup."
        raise StudyError(f"Can't use {folder / FILE_NAME}: {error}. {fix}") from None


class Database:
    """Safe to share between threads. Outside `transaction`, each statement commits by itself."""

    def __init__(self, folder: Path, *, write: bool = False) -> None:
        self.folder = folder
        self._lock = threading.RLock()
        if not (folder / FILE_NAME).is_file():
            raise self._missing()
        with _translating(folder):
            self._writer = _lock_out_writers(folder) if write else None
            self._connection = sqlite3.connect(
                folder / FILE_NAME, isolation_level=None, check_same_thread=False, timeout=30
            )
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def _missing(self) -> StudyError:
        return StudyError(
            f"{self.folder} holds no study. Run an experiment or an import first, or name one with --study."
        )

    def _prepare(self) -> None:
        if not (version := self.value("PRAGMA user_version")):
            raise self._missing()
        if version != FORMAT:
            raise StudyError(
                f"{self.folder} has study format {version}, and this release reads {FORMAT}. Upgrade tiktok-mobile."
            )
        self.simulated: bool = self.value("SELECT value FROM meta WHERE key = 'simulated'") == "1"
        # A real account can't be rewound, so its record has to outlast a power cut too.
        self.execute(f"PRAGMA synchronous = {'NORMAL' if self.simulated else 'FULL'}")
        self.execute("PRAGMA foreign_keys = ON")
        self.execute(f"PRAGMA query_only = {int(self._writer is None)}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing for a writer, one snapshot for a reader. It may nest."""
        with self._lock, _translating(self.folder):
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN")
            with self._connection:
                yield

    def execute(self, sql: str, *values: object) -> int:
        """Run one statement, and return the id of the row that it inserted."""
        with self._lock, _translating(self.folder):
            return self._connection.execute(sql, values).lastrowid or 0

    def execute_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self._connection.executemany(sql, rows)

    def rows(self, sql: str, *values: object) -> list[Any]:
        with self._lock, _translating(self.folder):
            return self._connection.execute(sql, values).fetchall()

    def stream(self, sql: str, *values: object) -> Iterator[Any]:
        """Like `rows`, in constant memory."""
        with self._lock, _translating(self.folder):
            cursor = self._connection.execute(sql, values)
        while True:
            with self._lock, _translating(self.folder):
                batch = cursor.fetchmany(1000)
            if not batch:
                return
            yield from batch

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def remove(self) -> None:
        """Close it, and delete its files. The lock is held until the study has gone."""
        self._connection.close()
        (self.folder / FILE_NAME).unlink()
        self.close()
        (self.folder / LOCK_NAME).unlink(missing_ok=True)

    def close(self) -> None:
        with self._lock:
            self._connection.close()
            if self._writer:
                self._writer.close()
