"""Read, keep, list and delete the analyst's files."""

import hashlib
import io
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from pith.engine.errors import InputError
from pith.engine.tables import (
    Column,
    ReadOptions,
    Table,
    guess_text_column,
    profile_columns,
    read_table,
)
from pith.engine.tables.spool import Spool
from pith.services.home import database, sweep
from pith.storage import datasets as stored
from pith.storage import tables
from pith.storage.database import Database

CHUNK_ROWS = 10_000  # of cells and of codes alike, so that an export can pair their chunks
CHUNK_BYTES = 4 * 2**20
SAMPLE = Path(__file__).parent.parent / "sample" / "comments.csv"
SAMPLE_NAME = "Sample - grocery comments (synthetic).csv"


@dataclass(frozen=True)
class Upload:
    """A file that has been read, but not stored."""

    name: str
    source: Path | bytes | None  # None for a folder, which is kept as one Parquet file
    table: Table

    @cached_property
    def columns(self) -> list[Column]:
        return profile_columns(self.table)

    @cached_property
    def text_column(self) -> int | None:
        return guess_text_column(self.table, self.columns)

    def pieces(self) -> Iterator[bytes]:
        if self.source is None:
            yield from _as_one_file(self.table)
        elif isinstance(self.source, bytes):
            for start in range(0, len(self.source), CHUNK_BYTES):
                yield self.source[start : start + CHUNK_BYTES]
        else:
            with self.source.open("rb") as file:
                yield from iter(lambda: file.read(CHUNK_BYTES), b"")

    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps([self.name, asdict(self.table.options)]).encode())
        for piece in self.pieces():
            digest.update(piece)
        return digest.hexdigest()


@dataclass(frozen=True)
class Dataset:
    id: int
    name: str
    rows: int
    columns: list[Column]
    options: ReadOptions
    sheets: list[str]
    notes: list[str]
    text_column: int | None
    synthetic: bool
    created: datetime

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def of_kind(self, *kinds: str) -> list[Column]:
        return [column for column in self.columns if column.kind in kinds]


def read(source: Path | bytes, name: str, options: ReadOptions | None = None) -> Upload:
    return Upload(name, source, read_table(source, name, options or ReadOptions()))


def stage(upload: Upload, *, synthetic: bool = False) -> tuple[int, bool]:
    """The id of a stored copy, and whether that copy is new and still to be published."""
    sweep()
    digest = upload.digest()
    if known := stored.with_digest(database(), digest):
        return known.id, False
    table = upload.table
    row = tables.Dataset(
        name=upload.name,
        digest=digest,
        options=asdict(table.options),
        columns=[asdict(column) for column in upload.columns],
        sheets=table.sheets,
        notes=table.notes,
        rows=table.spool.rows,
        text_column=upload.text_column,
        synthetic=synthetic,
    )
    chunks = {stored.FILE: upload.pieces(), stored.CELLS: _parquet_chunks(table)}
    return stored.stage(database(), row, chunks).id, True


def add(upload: Upload, *, synthetic: bool = False) -> Dataset:
    """Keep a file. The same file, read the same way, is kept once."""
    require_text_column(upload.text_column)
    dataset_id, _ = stage(upload, synthetic=synthetic)
    return get(stored.publish_once(database(), dataset_id))


def add_sample() -> Dataset:
    return add(read(SAMPLE, SAMPLE_NAME), synthetic=True)


def read_again(dataset: Dataset, options: ReadOptions) -> Dataset:
    """A new dataset from the same bytes. It replaces the old one, unless a run has coded that."""
    data = b"".join(stored.chunks(database(), dataset.id, stored.FILE))
    again = add(read(data, dataset.name, options), synthetic=dataset.synthetic)
    if again.id != dataset.id and not stored.is_used(database(), dataset.id):
        delete(dataset.id)
    return again


def require_text_column(guess: int | None) -> int:
    if guess is None:
        raise InputError(
            "No column of this file holds words, so there is nothing to find topics in. "
            "Choose a file with a column of answers, comments or other short texts."
        )
    return guess


def get(dataset_id: int) -> Dataset:
    return _described(stored.get(database(), dataset_id))


def listed() -> list[Dataset]:
    return [_described(row) for row in stored.newest_first(database())]


def delete(dataset_id: int) -> None:
    from pith.services import erasing  # which reads the texts through this module

    erasing.delete_file(dataset_id)


def batches(dataset_id: int) -> Iterator[pa.Table]:
    """The cells, CHUNK_ROWS at a time."""
    for data in stored.chunks(database(), dataset_id, stored.CELLS):
        yield pq.ParquetFile(pa.BufferReader(data)).read()


def spooled(dataset_id: int) -> Spool:
    """The cells for long work, which must neither hold them all nor keep a transaction open."""
    spool = Spool()
    for batch in batches(dataset_id):
        spool.append([column.combine_chunks() for column in batch.columns])
    return spool


def cells(dataset_id: int) -> pa.Table:
    return _cells(database(), dataset_id)


@lru_cache(maxsize=4)
def _cells(_: Database, dataset_id: int) -> pa.Table:
    return pa.concat_tables(batches(dataset_id))


def _parquet_chunks(table: Table) -> Iterator[bytes]:
    for batch in table.spool.batches(CHUNK_ROWS):
        sink = pa.BufferOutputStream()
        pq.write_table(batch, sink, compression="zstd")
        yield bytes(sink.getvalue())


def _as_one_file(table: Table) -> Iterator[bytes]:
    """The bytes of a Parquet file, handed on as they are written."""
    sink, schema = io.BytesIO(), pa.schema([(name, pa.string()) for name in table.names])
    with pq.ParquetWriter(sink, schema, compression="zstd") as writer:
        for columns in table.spool.blocks():
            writer.write_table(pa.table(columns, schema=schema))
            yield sink.getvalue()
            sink.truncate(sink.seek(0))
    yield sink.getvalue()


def _described(row: tables.Dataset) -> Dataset:
    return Dataset(
        id=row.id,
        name=row.name,
        rows=row.rows,
        columns=[Column(**column) for column in row.columns],
        options=ReadOptions(**row.options),
        sheets=row.sheets,
        notes=row.notes,
        text_column=row.text_column,
        synthetic=row.synthetic,
        created=datetime.fromtimestamp(row.created),
    )
