"""Write files whole or not at all, and clear away what a killed writer left.

Work in progress lies in a hidden folder beside its target, under a lock that dies with its process.
That tells an abandoned folder from one in use, whatever its age.
"""

import errno
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO
from uuid import uuid4

from filelock import FileLock

from pith.engine.errors import InputError, is_disk_full

UNFINISHED = ".pith-unfinished-"
_DRAFTS, _LOCK, _TURN = "drafts", "lock", ".pith-turn"


@contextmanager
def scratch(parent: Path) -> Iterator[Path]:
    """An empty folder on `parent`'s disk, which goes when the block ends or its process dies."""
    sweep(parent)
    folder = parent / f"{UNFINISHED}{uuid4().hex}"
    folder.mkdir()
    try:
        with FileLock(folder / _LOCK, thread_local=False):
            (folder / _DRAFTS).mkdir()  # only now, since `sweep` takes it to mean "was locked"
            yield folder / _DRAFTS
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def sweep(parent: Path) -> None:
    """Remove the scratch folders of processes that have died."""
    for drafts in parent.glob(f"{UNFINISHED}*/{_DRAFTS}"):
        with suppress(OSError):  # it is in use, or another account's
            FileLock(drafts.with_name(_LOCK), blocking=False).acquire().lock.release()
            for folder in (drafts, drafts.parent):  # which asking for the lock may have made anew
                shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def writing(target: Path, *, private: bool = False) -> Iterator[IO[bytes]]:
    """A file that takes `target`'s place once the block has ended well."""
    with _naming(target):
        if target.exists() and not target.is_file():  # such as /dev/stdout, which has no past
            with target.open("wb") as sink:
                yield sink
            return
        real = target.resolve()
        with scratch(real.parent) as folder:
            with _drafting(folder / real.name, real, private) as sink:
                yield sink
            put(folder / real.name, real)


def put(draft: Path, target: Path) -> Path:
    """Move a finished file into place. It reaches the disk first, in case the power fails."""
    with _naming(target):
        _flush(draft)
        return draft.replace(target)


class FileSet:
    """Files that belong together: all replace the earlier ones of their names, or none does."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names: list[str] = []
        self._held = ExitStack()

    def __enter__(self) -> "FileSet":
        with _naming(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            self._drafts = self._held.enter_context(scratch(self._folder))
        return self

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        target = self._folder / name
        with _naming(target):
            with _drafting(self._drafts / name, target, private=False) as sink:
                yield sink
            _flush(self._drafts / name)
        self._names.append(name)

    def __exit__(self, fault: type[BaseException] | None, *_: object) -> None:
        with self._held:
            if not fault:
                with _turn(self._folder):
                    _swap(self._names, self._drafts, self._folder)


def add(draft: Path, targets: Iterable[Path]) -> Path | None:
    """Move a finished file to the first of `targets` that is free, if one is. Replaces nothing."""
    for target in targets:
        with _naming(target), _turn(target.parent):
            if not target.exists():
                return put(draft, target)
    return None


@contextmanager
def _drafting(draft: Path, target: Path, private: bool) -> Iterator[IO[bytes]]:
    if target.is_dir():
        raise IsADirectoryError(errno.EISDIR, "a folder has that name")
    # A rename would not ask for permission. This asks in one call, since another writer may be
    # swapping the file at this moment.
    with suppress(FileNotFoundError):
        os.close(os.open(target, os.O_WRONLY | getattr(os, "O_NONBLOCK", 0)))
    draft.touch(0o600 if private else 0o666)
    if target.exists() and not private:
        with suppress(OSError):  # not every disk knows permissions
            shutil.copymode(target, draft)
    with draft.open("wb") as sink:
        yield sink


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def _swap(names: Sequence[str], drafts: Path, folder: Path) -> None:
    """All the old files leave before a new one comes. If one cannot, everything moves back."""
    leaving = [(name, folder / name, drafts / f"earlier-{name}") for name in reversed(names)]
    moves = [move for move in leaving if move[1].exists()]
    moves += [(name, drafts / name, folder / name) for name in names]
    with ExitStack() as undo:
        for name, source, destination in moves:
            with _naming(folder / name):
                source.replace(destination)
            undo.callback(destination.replace, source)
        undo.pop_all()


@contextmanager
def _turn(folder: Path) -> Iterator[None]:
    """One writer at a time renames files in a folder."""
    with FileLock(folder / _TURN):
        try:
            yield
        finally:
            with suppress(OSError):  # on Windows, releasing the lock removes its file
                (folder / _TURN).unlink()


@contextmanager
def _naming(target: Path) -> Iterator[None]:
    """The system would name the draft, which the user has never heard of."""
    try:
        yield
    except OSError as error:
        if is_disk_full(error):
            why = "the disk is full. Free some space and try again"
        elif isinstance(error, PermissionError):
            why = (
                "it is open in another program, such as Excel, or you may not write there. "
                "Close it, or choose another place"
            )
        else:
            why = f"{error.strerror or error}. Check the path"
        raise InputError(f"{target} could not be written: {why}.") from error
