"""Back the database up and restore it, while the app runs or not."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from pith.engine.errors import InputError
from pith.storage import backups as stored
from pith.storage import database, files
from pith.workspace.home import database_path, home, make_home


def back_up(target: Path) -> Path:
    """Write a checked copy to a file, or under a dated name to a folder. Nothing is overwritten."""
    if not database_path().is_file():
        raise InputError(f"There is no database in {home()} yet. Is PITH_HOME set as for the app?")
    make_home()
    folder, names = (target, _dated(target)) if target.is_dir() else (target.parent, iter([target]))
    taken = InputError(f"{target} already exists. Choose another name.")
    if target.is_file():
        raise taken
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Make it, or choose another.")
    with _explained("The backup could not be written"):
        database.require_contents(database_path())
        with database.snapshot(database_path(), folder) as draft:
            if found := stored.problems(draft):
                raise InputError(
                    f"The database is damaged ({found[0]}). Restore an earlier backup."
                )
            if written := files.add(draft, names):
                return written
    raise taken


def _dated(folder: Path) -> Iterator[Path]:
    """Backups of the same second are numbered."""
    stem = time.strftime("pith-%Y%m%d-%H%M%S")
    yield folder / f"{stem}.db"
    yield from (folder / f"{stem}-{number}.db" for number in count(2))


def restore(backup: Path) -> Path | None:
    """Returns where the former contents are kept, if there were any."""
    make_home()
    if backup.resolve() == database_path().resolve():
        raise InputError("That is the database itself. Give a file that `pith backup` wrote.")
    with _explained("The backup could not be restored"):
        return stored.restore(database_path(), backup)


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise InputError(f"{failure} ({error}). {database.remedy(error)}") from error
