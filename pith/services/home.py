"""The data folder, and what is in it."""

import os
import sys
import threading
from pathlib import Path

from platformdirs import user_data_path

from pith.storage import backups, datasets
from pith.storage.database import Database

_opened: dict[Path, Database] = {}
_opening = threading.Lock()


def home() -> Path:
    chosen = os.environ.get("PITH_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_data_path("pith", False)


def make_home() -> Path:
    home().mkdir(0o700, parents=True, exist_ok=True)
    return home()


def database_path() -> Path:
    return home() / "pith.db"


def cache_folder() -> Path:
    return home() / "cache"


def embeddings_folder() -> Path:
    return cache_folder() / "embeddings"


def database() -> Database:
    """A new object after a deletion or a restore, so that nothing cached under the old is found."""
    path = database_path()
    with _opening:
        if path in _opened and not _opened[path].is_current():
            del _opened[path]
            _empty_caches()
        if path not in _opened:
            _opened[path] = Database(path)
        return _opened[path]


def sweep() -> None:
    """Remove what killed processes left in the data folder and in the database."""
    backups.remove_drafts(database_path())
    datasets.sweep(database())


def _empty_caches() -> None:
    """Deleted texts should not linger in memory, whichever service or page has cached them."""
    for name, module in list(sys.modules.items()):
        if name.startswith(("pith.services.", "pith.pages.")):
            for member in list(vars(module).values()):
                if callable(member) and hasattr(member, "cache_clear"):
                    member.cache_clear()
