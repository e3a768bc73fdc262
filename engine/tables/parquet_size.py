"""How large a Parquet file is once decoded, found without decoding it.

Its stated size counts a text in a dictionary once, however many rows use it.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pith.engine.tables.limits import (
    LIMITS,
    MEGABYTE,
    cell_too_long,
    check_decoded_size,
    check_unpacked_size,
)
from pith.engine.tables.source import CHUNK_BYTES

if TYPE_CHECKING:
    from pyarrow.parquet import ColumnChunkMetaData, FileMetaData, ParquetFile

BATCH_BYTES = 32 * MEGABYTE
MEASURED_ROWS = 16_384
DECODED_ROWS = 128  # where only decoding tells the size
VALUE_BYTES = 8
CHARACTER_BYTES = 4  # at most, in UTF-8


def rows_at_once(stream: BinaryIO, metadata: "FileMetaData", file_size: int) -> int:
    """How many rows fit a batch. A file that decodes to more than the limits is refused."""
    stored = sum(_stored_bytes(metadata, position, chunk) for position, chunk in _chunks(metadata))
    check_unpacked_size(stored)
    usual_row = stored // max(metadata.num_rows, 1) + 1
    longest: dict[str, int] = {}
    total = 0
    for name, row, sizes in _cell_sizes(stream, metadata, max(1, BATCH_BYTES // usual_row)):
        longest[name] = max(longest.get(name, 0), int(sizes.max()))
        if longest[name] > CHARACTER_BYTES * LIMITS.cell_characters:
            raise cell_too_long(row + int(sizes.argmax()))
        total += int(sizes.sum())
        check_decoded_size(total, file_size)
    return max(1, BATCH_BYTES // (usual_row + sum(longest.values())))


def _chunks(metadata: "FileMetaData") -> Iterator[tuple[int, "ColumnChunkMetaData"]]:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        yield from enumerate(map(group.column, range(metadata.num_columns)))


def _stored_bytes(metadata: "FileMetaData", position: int, chunk: "ColumnChunkMetaData") -> int:
    """A run of equal values takes a few bytes in the file, and a place for each in memory."""
    if chunk.num_values > metadata.num_rows * LIMITS.cell_characters:
        raise cell_too_long(None)
    width = max(metadata.schema.column(position).length, VALUE_BYTES)
    return int(max(chunk.total_uncompressed_size, chunk.num_values * width))


def _cell_sizes(
    stream: BinaryIO, metadata: "FileMetaData", rows: int
) -> Iterator[tuple[str, int, np.ndarray]]:
    """A column's name, a row, and the bytes of the cells from there on."""
    import pyarrow.parquet as pq

    used = [(position, " ".join(chunk.encodings)) for position, chunk in _chunks(metadata)]
    # Arrow reads neither delta encodings nor extension types as a dictionary.
    indexed = {p for p, how in used if "DICT" in how} - {p for p, how in used if "DELTA" in how}
    file = pq.ParquetFile(
        stream, read_dictionary=list(indexed), buffer_size=CHUNK_BYTES, pre_buffer=False
    )
    must_decode = any("DELTA_BYTE_ARRAY" in how for _, how in used) or any(
        "extension<" in str(kind) for kind in file.schema_arrow.types
    )
    rows = min(rows, DECODED_ROWS if must_decode else MEASURED_ROWS)
    for name in dict.fromkeys(f.name for f in file.schema_arrow if not _is_fixed(f.type)):
        first = 0
        for group in range(metadata.num_row_groups):
            for row, sizes in _sizes_in_group(file, name, group, rows):
                yield name, first + row, sizes
            first += metadata.row_group(group).num_rows


def _is_fixed(kind: pa.DataType) -> bool:
    return bool(pa.types.is_primitive(kind) or pa.types.is_fixed_size_binary(kind))


def _sizes_in_group(
    file: "ParquetFile", name: str, group: int, rows: int
) -> Iterator[tuple[int, np.ndarray]]:
    row, entries = 0, set()
    for batch in file.iter_batches(rows, [group], [name], use_threads=False):
        yield from ((row, _decoded_bytes(column)) for column in batch.columns)
        row += len(batch)
        # A dictionary that grows is Arrow's own: the writer gave up, and the rest is stored whole.
        if batch.num_columns == 1 and pa.types.is_dictionary(batch[0].type):
            entries.add(len(batch[0].dictionary))
            if len(entries - {0}) > 1:
                return


def _decoded_bytes(values: pa.Array) -> np.ndarray:
    """For each value, at least."""
    kind = values.type
    if isinstance(values, pa.ExtensionArray):
        return _decoded_bytes(values.storage)
    if pa.types.is_dictionary(kind):
        sizes = pa.array(_decoded_bytes(values.dictionary))
        return np.asarray(sizes.take(values.indices).fill_null(0))
    if pa.types.is_struct(kind):
        return sum(map(_decoded_bytes, values.flatten()), np.zeros(len(values)))
    if pa.types.is_map(kind):
        return _decoded_bytes(pa.ListArray.from_arrays(values.offsets, values.values))
    if pa.types.is_nested(kind):
        rows = np.repeat(np.arange(len(values)), pc.list_value_length(values).fill_null(0))
        return np.bincount(rows, _decoded_bytes(values.flatten()), len(values))
    if kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return np.asarray(pc.binary_length(values).fill_null(0))
    return np.ones(len(values))
