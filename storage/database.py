"""Open pith.db, bring its schema up to date, and own commit and rollback."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import OperationalError
from sqlalchemy.orm import Session
from sqlalchemy.pool import NullPool

from pith.engine.errors import InputError

SCHEMA = "0001"  # the newest revision in migrations/versions
WAIT_SECONDS = 60
STREAM = {"yield_per": 1}  # for chunks: hold one at a time


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if _revision(path) != SCHEMA:
                with FileLock(f"{path}.lock"):
                    _migrate(path)
        except (OSError, sqlite3.Error) as error:
            raise InputError(
                f"The database {path} could not be opened ({error}). Check the folder's "
                "permissions and free space, or set PITH_HOME to another folder."
            ) from error
        url = URL.create("sqlite", database=str(path))
        self._engine = create_engine(url, connect_args={"timeout": WAIT_SECONDS}, max_overflow=-1)
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "begin", _begin)

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent view. Rows stay readable after the block."""
        with Session(self._engine, expire_on_commit=False) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that holds the write lock from its start, so no update is lost."""
        engine = self._engine.execution_options(begin="BEGIN IMMEDIATE")
        try:
            with Session(engine, expire_on_commit=False) as session, session.begin():
                yield session
        except OperationalError as error:
            if getattr(error.orig, "sqlite_errorcode", None) != sqlite3.SQLITE_FULL:
                raise
            raise InputError(
                "The disk is full, so this was not saved. Free some space and try again."
            ) from error


def _configure(connection: sqlite3.Connection, _: Any) -> None:
    connection.isolation_level = None  # `_begin` starts transactions, not the driver
    connection.execute("PRAGMA foreign_keys = ON")
    connection.execute("PRAGMA secure_delete = ON")


def _begin(connection: Connection) -> None:
    connection.exec_driver_sql(connection.get_execution_options().get("begin", "BEGIN"))


def _revision(path: Path) -> str | None:
    with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as connection:
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        if "alembic_version" not in tables:
            return None
        row = connection.execute("SELECT version_num FROM alembic_version").fetchone()
    return str(row[0]) if row else None


def _migrate(path: Path) -> None:
    """Upgrade in one transaction, with foreign keys off: a table rebuild would cascade."""
    from alembic import command
    from alembic.config import Config
    from alembic.script import ScriptDirectory

    found = _revision(path)
    if found == SCHEMA:  # another process was first
        return
    config = Config()
    folder = Path(__file__).parent / "migrations"
    config.set_main_option("script_location", str(folder).replace("%", "%%"))
    known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
    if found and found not in known:
        raise InputError(
            f"The database {path} was written by a newer Pith and has not been touched. "
            "Upgrade Pith to open it."
        )
    with closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
        if found:
            with closing(sqlite3.connect(path.with_suffix(f".before-{SCHEMA}.db"))) as backup:
                connection.backup(backup)
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, poolclass=NullPool, connect_args={"isolation_level": None})
    event.listen(engine, "begin", _begin)
    with engine.execution_options(begin="BEGIN IMMEDIATE").begin() as migration:
        config.attributes["connection"] = migration
        command.upgrade(config, "head")
