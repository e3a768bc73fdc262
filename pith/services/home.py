"""The data folder, and what is in it."""

import os
from functools import cache
from pathlib import Path

from platformdirs import user_data_path

from pith.storage.database import Database


def home() -> Path:
    chosen = os.environ.get("PITH_HOME")
    return Path(chosen).expanduser().absolute() if chosen else user_data_path("pith", False)


def cache_folder() -> Path:
    return home() / "cache"


def embeddings_folder() -> Path:
    return cache_folder() / "embeddings"


def database() -> Database:
    return _open(home() / "pith.db")


_open = cache(Database)
