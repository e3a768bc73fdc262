"""Reading Parquet."""

import json
from collections.abc import Iterator
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from pith.engine.errors import InputError
from pith.engine.tables.limits import check_cell_lengths, check_shape
from pith.engine.tables.parquet_size import rows_at_once
from pith.engine.tables.source import CHUNK_BYTES, Source
from pith.engine.tables.spool import Spool
from pith.engine.tables.table import ReadOptions, Table

BATCH_ROWS = 1_024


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
