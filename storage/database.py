"""Open pith.db, bring its schema up to date, and own commit and rollback."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import Session
from sqlalchemy.pool import NullPool

from pith.engine.errors import InputError

SCHEMA = "0001"  # the newest revision in migrations/versions
MIGRATIONS = Path(__file__).parent / "migrations"
WAIT_SECONDS = 60
LOG_WAIT_SECONDS = 1  # writers wait while the log is being emptied
LOG_BYTES = 64 * 2**20  # what a large write may leave of the write-ahead log
RESERVE_BYTES = 2**20  # given up when the disk is full, so that a job can still say so
SPARE_BYTES = 16 * 2**20
STREAM = {"yield_per": 1}  # for chunks: hold one at a time

_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_FAULTS = {
    sqlite3.SQLITE_FULL: "The disk is full, so this was not saved. Free some space and try again.",
    sqlite3.SQLITE_IOERR: "The disk is full or failing, so this was not done. Free some space and "
    "try again.",
    sqlite3.SQLITE_BUSY: f"Another program has held the database for {WAIT_SECONDS} s, so this was "
    "not done. Close that program and try again.",
    sqlite3.SQLITE_READONLY: "The database is read-only. Check the data folder's permissions.",
    **dict.fromkeys(_DAMAGED, "The database is damaged. Restore a backup with `pith restore`."),
}


class Database:
    """The file as it was when opened. Caches use this object as their key; see `is_current`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            upgrade(path)
            self._watcher = sqlite3.connect(path, WAIT_SECONDS, check_same_thread=False)
            self._watcher.execute("PRAGMA journal_mode = WAL").fetchall()  # a backup is not in it
            self._watching = threading.Lock()
            self._opened_as = self._identity()
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"The database {path} could not be opened ({error}). {remedy(error)}"
            ) from error
        self._reserve = Path(f"{path}.reserve")
        with suppress(OSError):
            if not self._reserve.exists() or self._reserve.stat().st_size < RESERVE_BYTES:
                self._reserve.write_bytes(os.urandom(RESERVE_BYTES))  # which cannot be compressed
        url = URL.create("sqlite", database=str(path))
        self._engine = create_engine(url, connect_args={"timeout": WAIT_SECONDS}, max_overflow=-1)
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "begin", _begin)

    def is_current(self) -> bool:
        """False once any process has deleted or restored something that may be cached."""
        try:
            return self._identity() == self._opened_as
        except (OSError, sqlite3.Error):
            return False

    def _identity(self) -> tuple[int, int]:
        with self._watching:
            (generation,) = self._watcher.execute("PRAGMA user_version").fetchall()[0]
        return self.path.stat().st_ino, generation

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent view. Rows stay readable after the block."""
        with _in_plain_words(), Session(self._engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that holds the write lock from its start, so no update is lost."""
        engine = self._engine.execution_options(begin="BEGIN IMMEDIATE")
        with _in_plain_words():
            try:
                with Session(engine, expire_on_commit=False) as session, session.begin():
                    yield session
            except DBAPIError as error:
                if _code(error.orig) == sqlite3.SQLITE_FULL:
                    self._reserve.unlink(missing_ok=True)
                raise

    def require_room(self, size: int) -> None:
        """Refuse a large write while there is still room to take back what came before it."""
        if shutil.disk_usage(self.path.parent).free < 3 * size + SPARE_BYTES:
            raise InputError(_FAULTS[sqlite3.SQLITE_FULL])

    def empty_log(self) -> bool:
        """Drop the write-ahead log, which still holds deleted pages. False if it is in use."""
        try:
            with closing(sqlite3.connect(self.path, LOG_WAIT_SECONDS)) as connection:
                return not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        except sqlite3.OperationalError:
            return False

    def close(self) -> None:
        self._engine.dispose()
        self._watcher.close()


def outdate_caches(session: Session) -> None:
    """Once this transaction commits, no open `Database` is current, in any process."""
    connection = session.connection()
    generation = connection.exec_driver_sql("PRAGMA user_version").scalar_one()
    connection.exec_driver_sql(f"PRAGMA user_version = {generation + 1}")


def is_damage(error: Exception) -> bool:
    return _code(error) in _DAMAGED


def remedy(error: Exception) -> str:
    if is_damage(error):
        return "Restore a backup with `pith restore`."
    return "Check the folder's permissions and free space."


@contextmanager
def _in_plain_words() -> Iterator[None]:
    try:
        yield
    except DBAPIError as error:
        if _code(error.orig) not in _FAULTS:
            raise
        raise InputError(_FAULTS[_code(error.orig)]) from error


def _code(error: BaseException | None) -> int:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF  # without the extended part


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # `_begin` starts transactions, not the driver
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")
    connection.execute("PRAGMA synchronous = FULL")  # some builds would lose edits to a power cut
    connection.execute(f"PRAGMA journal_size_limit = {LOG_BYTES}")


def _begin(connection: Connection) -> None:
    connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))


def revision(path: Path) -> str | None:
    with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as connection:
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        if "alembic_version" not in tables:
            return None
        row = connection.execute("SELECT version_num FROM alembic_version").fetchone()
    return str(row[0]) if row else None


def copy(path: Path, target: Path) -> None:
    """Write a database as it is at one moment to a single file, whole or not at all."""
    unfinished = target.with_name(f"{target.name}.partial")
    try:
        unfinished.unlink(missing_ok=True)
        unfinished.touch(0o600)
        with closing(sqlite3.connect(path, WAIT_SECONDS)) as connection:
            connection.execute("VACUUM INTO ?", (str(unfinished),))
        with unfinished.open("r+b") as file:
            os.fsync(file.fileno())
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)


def is_from_newer_release(path: Path) -> bool:
    """Revisions are numbered in order, with four digits."""
    return (revision(path) or "") > SCHEMA


def upgrade(path: Path) -> None:
    if is_from_newer_release(path):
        raise InputError(
            f"The database {path} was written by a newer Pith and has not been touched. "
            "Upgrade Pith to open it."
        )
    if revision(path) != SCHEMA:
        with FileLock(f"{path}.lock"):
            _migrate(path)


def _migrate(path: Path) -> None:
    """Upgrade in one transaction, with foreign keys off: a table rebuild would cascade."""
    from alembic import command
    from alembic.config import Config

    found = revision(path)
    if found == SCHEMA:  # another process was first
        return
    if found:
        copy(path, path.with_suffix(f".before-{SCHEMA}.db"))
    with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, poolclass=NullPool, connect_args={"isolation_level": None})
    event.listen(engine, "begin", _begin)
    with _in_plain_words(), engine.execution_options(begin="BEGIN IMMEDIATE").begin() as migration:
        config.attributes["connection"] = migration
        command.upgrade(config, "head")
