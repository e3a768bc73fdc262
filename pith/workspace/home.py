"""The data folder, and what is in it: the database, the caches and the analyst's encoders."""

import os
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from platformdirs import user_data_path

from pith.engine.encoders.files import CORPUS, ENGLISH, MULTILINGUAL
from pith.engine.errors import InputError
from pith.storage import backups, datasets, privacy
from pith.storage.database import Database

P = ParamSpec("P")
Result = TypeVar("Result")

_opened: dict[Path, Database] = {}
_opening = threading.Lock()


def home() -> Path:
    chosen = os.environ.get("PITH_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_data_path("pith", False)


def make_home() -> Path:
    """The folder, made private. So is what Pith keeps in it, in case the folder is another's."""
    try:
        home().mkdir(0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"The data folder {home()} could not be made ({error.strerror}). Check its place's "
            "permissions and free space, or set PITH_HOME to another folder."
        ) from error
    with suppress(OSError):  # Pith works without a cache
        cache_folder().mkdir(0o700, exist_ok=True)
    for path in (home(), *private_contents()):
        privacy.restrict(path)
    return home()


def private_contents() -> list[Path]:
    path = Path(os.path.realpath(database_path()))  # SQLite keeps its log beside a link's target
    logs, copies = path.parent.glob(f"{path.name}-*"), home().glob("pith.before-*")
    return [path, *logs, *copies, cache_folder(), token_path(), assistant_path()]


def database_path() -> Path:
    return home() / "pith.db"


def token_path() -> Path:
    return home() / "token"


def assistant_path() -> Path:
    return home() / "assistant.json"


def cache_folder() -> Path:
    return home() / "cache"


def embeddings_folder() -> Path:
    make_home()  # the engine would make any missing folder with the usual rights
    return cache_folder() / "embeddings"


def graphs_folder() -> Path:
    make_home()
    return cache_folder() / "graphs"


def database() -> Database:
    """A new object, with empty caches, after a deletion or a restore."""
    path = database_path()
    with _opening:
        if path in _opened and not _opened[path].is_current():
            _opened.pop(path).caches.clear()  # deleted texts must not linger in memory
        if path not in _opened:
            make_home()
            _opened[path] = Database(path)
        return _opened[path]


def sweep() -> None:
    """Remove what killed processes left in the data folder and in the database."""
    backups.remove_drafts(database_path())
    datasets.sweep(database())


def cached(most: int) -> Callable[[Callable[P, Result]], Callable[P, Result]]:
    """Keep the latest results with the database that the first argument is, or has as its `db`."""

    def decorate(function: Callable[P, Result]) -> Callable[P, Result]:
        @wraps(function)
        def look_up(*args: Any, **named: Any) -> Any:
            caches = getattr(args[0], "db", args[0]).caches
            cache = caches.get(function) or caches.setdefault(function, lru_cache(most)(function))
            return cache(*args, **named)

        return look_up

    return decorate


def encoders_folder() -> Path:
    return home() / "encoders"


def encoder_names() -> list[str]:
    added = sorted(path.parent.name for path in encoders_folder().glob("*/config.json"))
    return list(dict.fromkeys([ENGLISH, MULTILINGUAL, *added, CORPUS]))


def word_vector_names() -> list[str]:
    return sorted(
        path.name for path in encoders_folder().glob("*") if path.suffix in (".txt", ".vec")
    )


def require_offered(encoder: str | None, word_vectors: str | None) -> None:
    """From a browser, only these names pass: any other could be a path on the server."""
    if encoder not in (None, *encoder_names()) or word_vectors not in (None, *word_vector_names()):
        raise InputError(
            "That encoder or word-vector file is not on offer. Choose one from the list; to add "
            "your own, put it in the data folder's `encoders`."
        )


def resolve_name(name: str) -> str:
    """The path of what the data folder holds under this name; otherwise the name as it is."""
    path = encoders_folder() / name
    return str(path) if Path(name).name == name != ".." and path.exists() else name


def pinned_name(name: str | None) -> str | None:
    """A name that still means the same from another working directory."""
    if name and name != CORPUS and (path := Path(name).expanduser()).exists():
        return str(path.resolve())
    return name
