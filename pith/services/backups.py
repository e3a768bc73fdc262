"""Back the database up and restore it, while the app runs or not."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pith.engine.errors import InputError
from pith.services.home import database_path, home, make_home
from pith.storage import backups as stored
from pith.storage import database


def back_up(target: Path) -> Path:
    """Write a checked copy to a file, or under a dated name to a folder. Nothing is overwritten."""
    if not database_path().is_file():
        raise InputError(f"There is no database in {home()} yet. Is PITH_HOME set as for the app?")
    if target.is_dir():
        target /= time.strftime("pith-%Y%m%d-%H%M%S.db")
    if target.exists():
        raise InputError(f"{target} already exists. Choose another name.")
    if not target.parent.is_dir():
        raise InputError(f"There is no folder {target.parent}. Make it, or choose another.")
    with _explained("The backup could not be written"):
        database.copy(database_path(), target)
        if found := stored.problems(target):
            target.unlink()
            raise InputError(f"The database is damaged ({found[0]}). Restore an earlier backup.")
    return target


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
