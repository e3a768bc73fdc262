"""Check a database, put a backup in its place, and look after the copies that Pith makes."""

import shutil
import sqlite3
import time
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from pathlib import Path

from sqlalchemy import Connection

from pith.engine.errors import InputError
from pith.storage import database, jobs, quotations
from pith.storage.database import WAIT_SECONDS, Database
from pith.storage.tables import Base, Run

INTERRUPTED = "This job had not ended when the backup was made. Retry to run it."


def problems(path: Path) -> list[str]:
    """What SQLite's own checks find. They read every page."""
    try:
        with closing(sqlite3.connect(path, WAIT_SECONDS)) as connection:
            found = [line for (line,) in connection.execute("PRAGMA integrity_check(5)")]
            orphans = {table for table, *_ in connection.execute("PRAGMA foreign_key_check")}
    except sqlite3.DatabaseError as error:
        if not database.is_damage(error):
            raise
        return [str(error)]
    found += [f"rows of {table} refer to rows that are gone" for table in sorted(orphans)]
    return [" ".join(line.split()) for line in found if line != "ok"]


def automatic_copies(path: Path) -> list[Path]:
    """Those made before an upgrade or a restore."""
    return sorted(path.parent.glob(f"{path.stem}.before-*.db"))


def examples_in_copies(path: Path) -> set[str]:
    found = set[str]()
    _in_copies(path, lambda execute: found.update(quotations.examples(execute)))
    return found


def remove_from_copies(path: Path, digest: str, quoted: Collection[str]) -> None:
    """A deleted dataset must not live on in a copy that nobody asked for, nor a half-saved one."""
    statement = "DELETE FROM datasets WHERE digest = ? OR NOT published"
    _in_copies(path, lambda execute: quotations.remove(execute, digest, quoted))
    _in_copies(path, lambda execute: execute(statement, (digest,)))


def remove_run_from_copies(path: Path, run: Run) -> None:
    """The id alone would not do: a restore from another machine brings its own ids."""
    statement = "DELETE FROM runs WHERE id = ? AND created = ?"
    _in_copies(path, lambda execute: execute(statement, (run.id, run.created)))


def _in_copies(path: Path, work: Callable[[quotations.Execute], object]) -> None:
    for copy in automatic_copies(path):
        if not copy.stat().st_size:  # opening it would delete the log that was set aside with it
            continue
        # A damaged database that a restore moved aside may hold anything.
        with (
            suppress(sqlite3.DatabaseError, ValueError),
            closing(sqlite3.connect(copy)) as connection,
        ):
            connection.execute("PRAGMA foreign_keys = ON")
            connection.execute("PRAGMA secure_delete = ON")
            with connection:
                work(connection.execute)


def remove_drafts(path: Path) -> None:
    """The copies that a killed restore or upgrade of Pith 0.1 left, which no lock marks."""
    for folder in path.parent.glob("restoring-????????/"):
        if all(file.name.startswith(f"{path.stem}.") for file in folder.glob("*")):
            shutil.rmtree(folder, ignore_errors=True)
    for draft in path.parent.glob(f"{path.stem}.before-*.partial"):
        draft.unlink(missing_ok=True)


def restore(path: Path, backup: Path) -> Path | None:
    """Make the database hold what the backup holds. Returns where its old contents are kept."""
    _check(backup)
    with database.snapshot(backup, path.parent) as prepared:
        database.upgrade(prepared)
        kept = _new_copy_name(path) if path.exists() else None
        if kept and _is_unusable(path):
            _set_aside(path, kept)
        _refill(Database(path), prepared, kept)
    return kept


def _check(backup: Path) -> None:
    if not backup.is_file():
        raise InputError(f"There is no file {backup}. Give one that `pith backup` wrote.")
    if problems(backup) or database.revision(backup) is None:
        raise InputError(
            f"{backup} is damaged or not a backup of Pith, so nothing was restored. Try another."
        )
    if database.is_from_newer_release(backup):
        raise InputError(f"{backup} was written by a newer Pith. Upgrade Pith to restore it.")


def _is_unusable(path: Path) -> bool:
    if not path.stat().st_size or problems(path):
        return True
    return database.is_empty(path) or database.is_from_newer_release(path)


def _new_copy_name(path: Path) -> Path:
    name = path.with_suffix(f".before-restore-{time.strftime('%Y%m%d-%H%M%S')}.db")
    if name.exists():
        time.sleep(1)
        return _new_copy_name(path)
    return name


def _set_aside(path: Path, kept: Path) -> None:
    """For a database that cannot be written to. Its log holds its latest changes."""
    for ending in ("", "-wal", "-shm"):
        with suppress(FileNotFoundError):
            Path(f"{path}{ending}").rename(f"{kept}{ending}")


def _refill(db: Database, prepared: Path, kept: Path | None) -> None:
    """Replace every row in one transaction, so that a running app sees the old or the new."""
    with db.write() as session:
        if kept and not kept.exists():
            database.copy(db.path, kept)  # under the write lock, so it lacks no edit
        connection = session.connection()
        connection.exec_driver_sql("ATTACH ? AS backup", (str(prepared),))
        _keep_counting(connection)
        for table in reversed(Base.metadata.sorted_tables):
            connection.execute(table.delete())
        for table in Base.metadata.sorted_tables:
            columns = ", ".join(f'"{column.name}"' for column in table.columns)
            connection.exec_driver_sql(
                f"INSERT INTO main.{table} ({columns}) SELECT {columns} FROM backup.{table}"
            )
        connection.exec_driver_sql(
            "UPDATE main.jobs SET status = ?, error = ?, finished = ? WHERE status IN (?, ?)",
            (jobs.FAILED, INTERRUPTED, time.time(), *jobs.ACTIVE),
        )
        database.outdate_caches(session)
    db.close()


def _keep_counting(connection: Connection) -> None:
    """No id, revision or topic number that has been handed out is ever handed out again."""
    for statement in (
        """UPDATE backup.codebooks AS old
           SET revision = max(old.revision, live.revision) + 1,
               next_topic_id = max(old.next_topic_id, live.next_topic_id)
           FROM main.codebooks AS live WHERE live.id = old.id""",
        """UPDATE backup.jobs AS old SET attempt = max(old.attempt, live.attempt)
           FROM main.jobs AS live WHERE live.id = old.id""",
        """UPDATE main.sqlite_sequence AS live SET seq = max(live.seq, old.seq)
           FROM backup.sqlite_sequence AS old WHERE old.name = live.name""",
        """INSERT INTO main.sqlite_sequence SELECT name, seq FROM backup.sqlite_sequence
           WHERE name NOT IN (SELECT name FROM main.sqlite_sequence)""",
    ):
        connection.exec_driver_sql(statement)
