"""The cells of a table, of which only one block at a time is in memory."""

import contextlib
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import IO

import numpy as np
import pyarrow as pa

from pith.engine.errors import InputError

BLOCK_BYTES = 8 * 2**20

Place = tuple[int, int]  # where a block's column starts in the file, and its size


class Spool:
    """Rows of text. Each full block goes to a temporary file that has no name and no life beyond
    this object, so a small table never touches the disk.

    A row that is narrower than `width` reads as if it ended in empty cells.
    """

    def __init__(self, width: int = 0) -> None:
        self.width, self.rows, self.nbytes = width, 0, 0
        self._written: list[tuple[int, list[Place]]] = []  # each block's rows and columns
        self._waiting: list[list[pa.Array]] = []
        self._waiting_rows = self._waiting_bytes = 0
        self._file: IO[bytes] | None = None
        self._seeking = threading.Lock()

    def append(self, columns: Sequence[pa.Array]) -> None:
        rows, size = len(columns[0]), sum(column.nbytes for column in columns)
        self.width = max(self.width, len(columns))
        while len(self._waiting) < len(columns):
            self._waiting.append([_empty(self._waiting_rows)])
        for position, chunks in enumerate(self._waiting):
            chunks.append(columns[position] if position < len(columns) else _empty(rows))
        self.rows, self._waiting_rows = self.rows + rows, self._waiting_rows + rows
        self.nbytes, self._waiting_bytes = self.nbytes + size, self._waiting_bytes + size
        if self._waiting_bytes >= BLOCK_BYTES:
            self._written.append((self._waiting_rows, list(map(self._write, self._waiting))))
            self._waiting, self._waiting_rows, self._waiting_bytes = [], 0, 0

    def pieces(self, position: int) -> Iterator[pa.Array]:
        """A column, a block at a time."""
        for rows, places in self._written:
            yield self._read(places[position]) if position < len(places) else _empty(rows)
        if position < len(self._waiting):
            yield pa.concat_arrays(self._waiting[position])
        elif self._waiting_rows:
            yield _empty(self._waiting_rows)

    def blocks(self) -> Iterator[list[pa.Array]]:
        return map(list, zip(*map(self.pieces, range(self.width)), strict=True))

    def batches(self, rows: int, positions: Iterable[int] | None = None) -> Iterator[pa.Table]:
        """Tables of so many rows, but for the last, whose columns are named by position."""
        wanted = list(range(self.width) if positions is None else positions)
        names = list(map(str, wanted))
        left = pa.table([_empty(0)] * len(names), names)
        for columns in zip(*map(self.pieces, wanted), strict=True):
            left = pa.concat_tables([left, pa.table(list(columns), names)])
            while len(left) >= rows:
                yield left.slice(0, rows)
                left = left.slice(rows)
        if len(left):
            yield left

    def column(self, position: int) -> pa.ChunkedArray:
        """A column, whole in memory."""
        return pa.chunked_array(self.pieces(position), pa.string())

    def where(self, position: int, test: Callable[[pa.Array], pa.Array]) -> np.ndarray:
        """For each row, whether its cell in this column passes."""
        passed = (test(piece).to_numpy(zero_copy_only=False) for piece in self.pieces(position))
        return np.concatenate([np.zeros(0, bool), *passed])

    def take(self, position: int, rows: np.ndarray) -> list[str]:
        """A column's cells in these rows, which are in order."""
        cells, start = [], 0
        for piece in self.pieces(position):
            first, last = np.searchsorted(rows, [start, start + len(piece)])
            cells += piece.take(rows[first:last] - start).to_pylist()
            start += len(piece)
        return cells

    def filter(self, keep: np.ndarray) -> "Spool":
        kept, start = Spool(self.width), 0
        for columns in self.blocks():
            mask = pa.array(keep[start : start + len(columns[0])])
            kept.append([column.filter(mask) for column in columns])
            start += len(mask)
        return kept

    def _write(self, chunks: list[pa.Array]) -> Place:
        block, sink = pa.table([pa.concat_arrays(chunks)], ["cells"]), pa.BufferOutputStream()
        packed = pa.ipc.IpcWriteOptions(compression="zstd", use_threads=False)
        with pa.ipc.new_stream(sink, block.schema, options=packed) as writer:
            writer.write_table(block)
        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(prefix="pith-")  # noqa: SIM115
                weakref.finalize(self, _close, self._file)
            with self._seeking:
                place = self._file.seek(0, 2), self._file.write(sink.getvalue())
                self._file.flush()
        except OSError as error:
            raise InputError(
                f"A file this large is unpacked in the temporary folder, which failed "
                f"({error.strerror or error}). Free some space, or set TMPDIR to another folder."
            ) from error
        return place

    def _read(self, place: Place) -> pa.Array:
        assert self._file
        with self._seeking:
            self._file.seek(place[0])
            data = self._file.read(place[1])
        return pa.ipc.open_stream(data).read_next_batch().column(0)


def _empty(rows: int) -> pa.Array:
    return pa.repeat("", rows)


def _close(file: IO[bytes]) -> None:
    with contextlib.suppress(OSError):  # after a full disk, closing tries the write again
        file.close()
