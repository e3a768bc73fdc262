"""Look over what Pith depends on. Changes no data and downloads nothing."""

import os
import platform
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from pith import __version__
from pith.engine import hardware
from pith.engine.encoders import files
from pith.engine.encoders.files import CORPUS
from pith.engine.errors import InputError
from pith.engine.progress import Progress
from pith.server.guard import Ways
from pith.storage import backups, database, privacy
from pith.workspace.coding import runs
from pith.workspace.data import connections, datasets
from pith.workspace.home import (
    cache_folder,
    database_path,
    encoder_names,
    home,
    make_home,
    private_contents,
    resolve_name,
    word_vector_names,
)

LITTLE_SPACE = 500 * 10**6


@dataclass(frozen=True)
class Finding:
    subject: str
    text: str
    is_fault: bool = False


class _NoDownload(Progress):
    def stage(self, name: str) -> None:
        raise InputError("The encoder is not on this machine.")


def examine() -> Iterator[Finding]:
    checks: dict[str, Callable[[], Iterator[str]]] = {
        "Versions": _versions,
        "Device": _device,
        "Encoders": _encoders,
        "Data folder": _folder,
        "Database": _database,
        "Runs": _runs,
        "Access": _access,
        "Assistant": _assistant,
    }
    for subject, check in checks.items():
        try:
            for text in check():
                yield Finding(subject, text)
        except (InputError, OSError, sqlite3.Error) as error:
            yield Finding(subject, str(error), is_fault=True)


def _versions() -> Iterator[str]:
    yield (
        f"Pith {__version__}, Python {platform.python_version()}, torch {version('torch')}, "
        f"Streamlit {version('streamlit')}, SQLite {sqlite3.sqlite_version}"
    )
    database.require_sqlite()


def _device() -> Iterator[str]:
    gpus = len(hardware.visible_gpus())
    precision = hardware.best_precision("cuda" if gpus else "cpu")
    yield f"CPU cores: {hardware.usable_cores()}, CUDA devices: {gpus}, embedding in {precision}"
    yield from filter(None, [hardware.unused_gpu()])


def _encoders() -> Iterator[str]:
    for name in encoder_names():
        if name == CORPUS:
            yield f"{name}: needs no files"
        else:
            yield f"{name}: {_folder_of(name) or 'not on this machine'}"
    yield from (f"{name}: word vectors" for name in word_vector_names())


def _folder() -> Iterator[str]:
    existing = next(folder for folder in (home(), *home().parents) if folder.exists())
    free, cached = shutil.disk_usage(existing).free, cache_folder().rglob("*")
    yield f"{home()}: {free / 1e9:,.1f} GB free, {_megabytes(*cached)} of cache"
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Pith cannot write to {existing}. Set PITH_HOME to another folder.")
    if free < LITTLE_SPACE:
        raise InputError("The disk is almost full. Free some space; the cache can be deleted.")
    if home().exists() and privacy.is_open_to_others(make_home()):
        if exposed := next(filter(privacy.is_open_to_others, private_contents()), None):
            raise InputError(
                f"Other accounts can read {exposed}, and Pith cannot change that. Set PITH_HOME "
                "to a folder of your own, on a disk that has permissions."
            )
        yield "Other accounts can list it, but not read what Pith keeps there."


def _database() -> Iterator[str]:
    path = database_path()
    if not path.is_file():
        yield "none yet"
        return
    for copy in backups.automatic_copies(path):
        yield f"{copy.name}, {_megabytes(copy)}: an automatic copy, which you may delete"
    if path.stat().st_size and (found := backups.problems(path)):
        raise InputError(f"Damaged ({found[0]}). Restore a backup with `pith restore`.")
    database.require_contents(path)
    if database.is_from_newer_release(path):
        raise InputError("It was written by a newer Pith. Upgrade Pith to open it.")
    yield f"{path.name}, {_megabytes(path)}, schema {database.revision(path)}: passes its checks"
    if not _is_ready():
        yield "It will be backed up and upgraded when Pith next opens it."


def _runs() -> Iterator[str]:
    if not _is_ready():
        return
    listed = runs.listed()
    yield f"runs: {len(listed)}, files: {len(datasets.listed())}"
    digests = {}
    for name in {run.info.encoder for run in listed if run.info.fingerprint}:
        if folder := _folder_of(name):
            digests[name] = files.fingerprint(folder), files.settings_digest(folder)
    known = [run for run in listed if run.info.encoder in digests]
    changed = [run for run in known if not run.info.has_encoder(*digests[run.info.encoder])]
    if changed:
        raise InputError(
            f"The encoder of run {', '.join(str(run.id) for run in changed)} now has other "
            "weights or settings. Stored codes hold, but to code new texts, restore the encoder."
        )


def _access() -> Iterator[str]:
    ways = Ways.current()
    named = [name for name, way in (("a password", ways.password), ("OIDC", ways.provider)) if way]
    yield f"sign-in with {' or '.join(named)}" if named else "by the owner's link, on this machine"


def _assistant() -> Iterator[str]:
    found = connections.current(is_shared=bool(Ways.current()))
    yield f"{found.name or 'no model'} at {found.host}; not tried here" if found else "none is set"
    if connections.given(connections.KEY) and not connections.given(connections.URL):
        yield f"{connections.KEY} is not used: it goes only to the address in {connections.URL}"


def _is_ready() -> bool:
    """Whether the database can be opened without changing it."""
    path = database_path()
    try:
        is_there = path.is_file() and not database.is_empty(path)
        return is_there and database.revision(path) == database.SCHEMA
    except sqlite3.DatabaseError:
        return False


def _folder_of(name: str) -> Path | None:
    try:
        return files.locate_encoder(resolve_name(name), _NoDownload())
    except InputError:
        return None


def _megabytes(*paths: Path) -> str:
    return f"{sum(path.stat().st_size for path in paths if path.is_file()) / 1e6:,.1f} MB"
