"""Reading Parquet.

A file states the size of a text in a dictionary once, however many rows use it, so a tiny file can
decode to any size. Like a workbook, it is therefore read in a process of its own.
"""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from pith.engine.errors import InputError
from pith.engine.tables.limits import (
    MEGABYTE,
    check_cell_lengths,
    check_decoded_size,
    check_shape,
    check_unpacked_size,
    confined,
    memory_to_read,
)
from pith.engine.tables.table import CHUNK_BYTES, ReadOptions, Source, Spool, Table

BATCH_ROWS = 1_024
BATCH_BYTES = 32 * MEGABYTE


def read_parquet(source: Source, options: ReadOptions) -> Table:
    empty = "The file is empty: it has no rows. Export it again with its data."
    return table_from_batches(partial(text_batches, source), source.size, options, if_empty=empty)


def table_from_batches(
    read: Callable[[], Iterator[pa.RecordBatch]], size: int, options: ReadOptions, *, if_empty: str
) -> Table:
    """`size` is that of the files which `read` decodes."""
    with closing(confined(memory_to_read(size, size), read)) as batches:
        names, cells = gather_batches(batches, size)
    if not cells.rows:
        raise InputError(if_empty)
    resolved = ReadOptions("parquet", skip_rows=0, header_rows=1, date_order=options.date_order)
    return Table(names, cells, resolved)


def gather_batches(batches: Iterable[pa.RecordBatch], size: int) -> tuple[list[str], Spool]:
    names, cells = [], Spool()
    for batch in batches:
        names = batch.schema.names
        check_shape(cells.rows + len(batch), len(names))
        for column in batch.columns:
            check_cell_lengths(column, cells.rows)
        cells.append(batch.columns)
        check_decoded_size(cells.nbytes, size)
    return names, cells


def text_batches(source: Source) -> Iterator[pa.RecordBatch]:
    import pyarrow.parquet as pq

    with source.open() as stream:
        try:
            # By default it would hold a whole row group, which may be the whole file.
            file = pq.ParquetFile(stream, buffer_size=CHUNK_BYTES, pre_buffer=False)
            rows, groups = file.metadata.num_rows, range(file.num_row_groups)
            check_shape(rows, file.metadata.num_columns)
            stated = sum(file.metadata.row_group(group).total_byte_size for group in groups)
            check_unpacked_size(stated)
            at_once = min(BATCH_ROWS, 1 + rows * BATCH_BYTES // max(stated, 1))
            for batch in file.iter_batches(at_once, use_threads=False) if file.schema.names else ():
                table = pa.table(batch)
                while any(map(pa.types.is_struct, table.schema.types)):
                    table = table.flatten()
                columns = [as_text(column.combine_chunks()) for column in table.columns]
                yield pa.record_batch(columns, table.column_names)
        except MemoryError:  # Arrow's own is an ArrowException too
            raise
        except (pa.ArrowException, OSError, UnicodeError) as error:
            raise InputError(
                f"{source.name} is damaged, incomplete or not a Parquet file. Export it again."
            ) from error


def as_text(values: pa.Array) -> pa.Array:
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
