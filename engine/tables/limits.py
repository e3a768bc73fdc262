"""The largest input that Pith reads. Each limit lies well above real use."""

import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import psutil
import pyarrow as pa
import pyarrow.compute as pc

from pith.engine.errors import InputError

MEGABYTE = 2**20
EMPTY_CELL_BYTES = 32  # in calamine
WATCH_SECONDS = 0.02
_OUT_OF_MEMORY = 70  # an exit code; Python's own is 1


@dataclass(frozen=True)
class Limits:
    file_bytes: int = 2048 * MEGABYTE
    unpacked_bytes: int = 2048 * MEGABYTE
    rows: int = 5_000_000
    columns: int = 5_000
    cells: int = 200_000_000
    sheet_cells: int = 50_000_000  # lower, because a sheet is held whole while it is read
    cell_characters: int = 1_000_000
    line_characters: int = 20_000_000
    repeated_bytes: int = 500 * MEGABYTE  # what repeats may add to what a file really stores


LIMITS = Limits()


def check_file_size(size: int) -> None:
    if size > LIMITS.file_bytes:
        raise InputError(
            f"The file has {size // MEGABYTE:,} MB; the limit is "
            f"{LIMITS.file_bytes // MEGABYTE:,} MB. Split it, or remove columns you do not need."
        )


def check_unpacked_size(size: int) -> None:
    if size > LIMITS.unpacked_bytes:
        raise InputError(
            f"The file unpacks to more than the limit of {LIMITS.unpacked_bytes // MEGABYTE:,} MB. "
            "Split it, or remove sheets and columns you do not need."
        )


def check_decoded_size(decoded: int, size: int) -> None:
    check_unpacked_size(decoded)
    if decoded > (most := LIMITS.repeated_bytes + 100 * size):
        raise _too_large(most)


def _too_large(most: int) -> InputError:
    return InputError(
        f"The file is too large: its cells unpack to more than the limit of "
        f"{most // MEGABYTE:,} MB for a file of its size. Delete cells that repeat one text "
        "many times and stray cells far from the table, or save it as CSV."
    )


def check_shape(rows: int, columns: int) -> None:
    if rows > LIMITS.rows:
        raise InputError(
            f"The file has more than the limit of {LIMITS.rows:,} rows. Split it into parts."
        )
    if columns > LIMITS.columns:
        raise InputError(
            f"The file has {columns:,} columns; the limit is {LIMITS.columns:,}. "
            "Remove columns you do not need, or check the separator."
        )
    if rows * columns > LIMITS.cells:
        raise InputError(
            f"The file has more than the limit of {LIMITS.cells:,} cells. "
            "Remove columns you do not need, or split it into parts."
        )


def check_cell_lengths(cells: pa.Array, rows_before: int) -> None:
    if cells.nbytes <= LIMITS.cell_characters:
        return
    row = pc.index(pc.greater(pc.utf8_length(cells), LIMITS.cell_characters), True).as_py()
    if row >= 0:
        raise cell_too_long(rows_before + row)


def cell_too_long(row: int | None) -> InputError:
    """`row` counts from 0."""
    return InputError(
        f"{'The file' if row is None else f'Row {row + 1:,}'} has a cell longer than the limit of "
        f"{LIMITS.cell_characters:,} characters. Shorten it, or split it into several rows."
    )


def line_too_long(number: int) -> InputError:
    return InputError(
        f"Line {number:,} is longer than the limit of {LIMITS.line_characters:,} characters. "
        "Save the file with one row on each line, as CSV or JSON Lines."
    )


def check_sheet_shape(rows: int, columns: int) -> None:
    if rows * columns > LIMITS.sheet_cells:
        raise sheet_too_large()
    check_shape(rows, columns)


def memory_to_read(size: int, unpacked: int, spanned_cells: int = 0) -> int:
    """The bytes that reading a packed file may take: room for what it really stores, and for gaps.

    Padding packs far more tightly than cells do, and so earns little.
    """
    stored = 20 * size + 4 * min(unpacked, 50 * size)
    gaps = EMPTY_CELL_BYTES * min(spanned_cells, LIMITS.sheet_cells)
    return LIMITS.repeated_bytes + stored + gaps


def sheet_too_large() -> InputError:
    return InputError(
        f"A sheet spans more than the limit of {LIMITS.sheet_cells:,} cells. "
        "Delete stray cells far from the table, or save it as CSV."
    )


def confined(memory: int, items: Callable[[], Iterable[Any]]) -> Generator[Any, None, None]:
    """What `items` yields and raises, or a refusal once it takes more than `memory` bytes.

    It runs in a process of its own: native code that runs out of memory aborts its process, and
    cannot be stopped from within it.
    """
    program = f"from {__name__} import _serve; _serve({memory}, {os.getpid()})"
    with subprocess.Popen(
        [sys.executable, "-P", "-c", program],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
    ) as child:
        assert child.stdin and child.stdout
        try:
            with child.stdin:
                pickle.dump(items, child.stdin)
            while not isinstance(reply := pickle.load(child.stdout), Exception):
                yield reply
        except (EOFError, pickle.UnpicklingError, BrokenPipeError) as error:
            if child.wait() == 1:
                raise RuntimeError(f"Python could not run {program!r}.") from error
            reply = MemoryError()  # also where the system refused it, and the child aborted
        finally:
            child.kill()
    if isinstance(reply, MemoryError):
        raise _too_large(memory)
    if not isinstance(reply, StopIteration):
        raise reply


def _serve(memory: int, parent_id: int) -> None:
    most = psutil.Process().memory_info().rss + memory
    threading.Thread(target=_watch, args=(most, parent_id), daemon=True).start()
    with os.fdopen(sys.stdout.fileno(), "wb") as replies:  # buffered, whatever the environment
        try:
            for item in chain(pickle.load(sys.stdin.buffer)(), [StopIteration()]):
                pickle.dump(item, replies)
        except Exception as error:
            pickle.dump(error, replies)


def _watch(most: int, parent_id: int) -> None:
    """Only Linux would enforce a resource limit, and it counts memory that is never used."""
    with suppress(psutil.NoSuchProcess):
        reader, parent = psutil.Process(), psutil.Process(parent_id)
        while reader.memory_info().rss <= most and parent.is_running():
            time.sleep(WATCH_SECONDS)
    os._exit(_OUT_OF_MEMORY)
