"""Reading Parquet, once it is known to decode to a size within the limits."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pith.engine.errors import InputError
from pith.engine.tables.limits import (
    LIMITS,
    MEGABYTE,
    cell_too_long,
    check_cell_lengths,
    check_decoded_size,
    check_shape,
    check_unpacked_size,
)
from pith.engine.tables.table import CHUNK_BYTES, ReadOptions, Source, Spool, Table

BATCH_ROWS = 1_024
if TYPE_CHECKING:
    from pyarrow.parquet import ColumnChunkMetaData, FileMetaData, ParquetFile

BATCH_BYTES = 32 * MEGABYTE
MEASURED_ROWS = 16_384
DECODED_ROWS = 128  # where only decoding tells the size
VALUE_BYTES = 8
CHARACTER_BYTES = 4  # at most, in UTF-8


def read_parquet(source: Source, options: ReadOptions) -> Table:
    try:
        with source.open() as stream:
            names, cells = _read(stream, source.size)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise InputError(
            f"{source.name} is damaged, incomplete or not a Parquet file. Export it again."
        ) from error
    if not cells.rows:
        raise InputError("The file is empty: it has no rows. Export it again with its data.")
    resolved = ReadOptions("parquet", skip_rows=0, header_rows=1, date_order=options.date_order)
    return Table(names, cells, resolved)


def _read(stream: BinaryIO, size: int) -> tuple[list[str], Spool]:
    import pyarrow.parquet as pq

    # By default it would hold a whole row group, which may be the whole file.
    file = pq.ParquetFile(stream, buffer_size=CHUNK_BYTES, pre_buffer=False)
    metadata = file.metadata
    check_shape(metadata.num_rows, metadata.num_columns)
    rows = min(BATCH_ROWS, rows_at_once(stream, metadata, size))
    names = [name for name, _ in _leaves(file.schema_arrow.empty_table())]
    cells = Spool(len(names))
    for batch in file.iter_batches(rows) if names else ():
        columns = [_as_text(values.combine_chunks()) for _, values in _leaves(pa.table(batch))]
        for column in columns:
            check_cell_lengths(column, cells.rows)
        cells.append(columns)
    return names, cells


def _leaves(table: pa.Table) -> Iterator[tuple[str, pa.ChunkedArray]]:
    while any(pa.types.is_struct(field.type) for field in table.schema):
        table = table.flatten()
    return zip(table.column_names, table.columns, strict=True)


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if pa.types.is_floating(values.type):
        return _floats_as_text(values)
    if isinstance(values, pa.ExtensionArray):  # such as UUIDs, which a cast would take for text
        return _objects_as_text(values)
    try:
        text = values.cast(pa.string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return _objects_as_text(values)
    if pa.types.is_timestamp(values.type):
        text = pc.replace_substring_regex(text, r"\.0+(Z|[+-]\d+)?$", r"\1")
    return text.fill_null("")


def _floats_as_text(values: pa.Array) -> pa.Array:
    """pandas stores whole numbers as floats once one is missing; 1.2e+10 would spoil an id."""
    text = values.cast(pa.string())
    wide = values.cast(pa.float64())
    whole = pc.and_(pc.equal(pc.floor(wide), wide), pc.less(pc.abs(wide), 2.0**63))
    digits = pc.if_else(whole, wide, 0.0).cast(pa.int64(), safe=False).cast(pa.string())
    return pc.if_else(pc.is_nan(wide), "", pc.if_else(whole, digits, text)).fill_null("")


def _objects_as_text(values: pa.Array) -> pa.Array:
    return pa.array([_object_as_text(value) for value in values.to_pylist()], pa.string())


def _object_as_text(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bytes):
        return value.decode("utf-8", "backslashreplace")
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=_object_as_text)
    return str(value)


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
