"""Keep and describe the analyst's files, and delete one with every trace of its texts."""

import hashlib
import threading
import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from pith.engine.coding.predictions import Predictions
from pith.engine.encoders.cache import keep_only
from pith.engine.errors import InputError
from pith.engine.tables import Column, ReadOptions, Table, find_column
from pith.engine.tables.columns import profile
from pith.engine.tables.guessing import close_call
from pith.engine.tables.table import Spool, Variable
from pith.engine.text.boilerplate import Boilerplate
from pith.engine.text.omissions import Omissions
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.text.quoting import quotations
from pith.storage import backups, codings, tables
from pith.storage import datasets as stored
from pith.storage.database import Database
from pith.workspace.data.uploads import UNKNOWN
from pith.workspace.data.uploads import Upload as Upload
from pith.workspace.data.uploads import default_date_column as default_date_column
from pith.workspace.data.uploads import matching_column as matching_column
from pith.workspace.data.uploads import read as read
from pith.workspace.data.uploads import read_path as read_path
from pith.workspace.home import cached, database, embeddings_folder, sweep

CHUNK_ROWS = 10_000  # of cells and of codes alike, so that an export can pair their chunks
SAMPLE = Path(__file__).parents[2] / "sample" / "comments.csv"
SAMPLE_NAME = "Sample - grocery comments (synthetic).csv"

WORKER_SECONDS = 1.0  # by which a deleted job's process has been stopped


@dataclass
class _Pending(Sequence[Column]):
    """A stored file's columns, of which some are profiled only once one of those is asked for."""

    dataset_id: int
    stored: list[Column]

    def __len__(self) -> int:
        return len(self.stored)

    def __getitem__(self, position: Any) -> Any:
        if isinstance(position, slice) or self.stored[position].kind == UNKNOWN:
            self.stored = _profile_stored(self.dataset_id, {})
        return self.stored[position]


@dataclass(frozen=True)
class Dataset:
    id: int
    name: str
    rows: int
    columns: Sequence[Column]
    options: ReadOptions
    sheets: list[str]
    notes: list[str]
    text_column: int | None
    synthetic: bool
    created: datetime

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.headings]

    @property
    def headings(self) -> Sequence[Column]:
        """The columns, for their names and labels: none is profiled for this."""
        return self.columns.stored if isinstance(self.columns, _Pending) else self.columns

    def find(self, spec: str) -> int:
        return find_column(self.names, spec, [column.variable for column in self.headings])

    def of_kind(self, *kinds: str) -> list[Column]:
        return [column for column in self.columns if column.kind in kinds]


def stage(upload: Upload, *, synthetic: bool = False) -> tuple[int, bool]:
    """The id of a stored copy, and whether that copy is new and still to be published."""
    sweep()
    digest = upload.digest()
    while known := stored.with_digest(database(), digest):
        if _has_cells(known, upload.table):
            if upload.kinds:
                set_kinds(known.id, upload.kinds)
            return known.id, False
        digest = hashlib.sha256(digest.encode()).hexdigest()
    table = upload.table
    close = upload.known_text_column is None and close_call(upload.likeliest_texts)
    row = tables.Dataset(
        name=upload.name,
        digest=digest,
        options=asdict(table.options),
        columns=upload.described(),
        sheets=table.sheets,
        notes=[*table.notes, close] if close else table.notes,
        rows=table.spool.rows,
        text_column=upload.text_column,
        synthetic=synthetic,
    )
    chunks = {stored.FILE: upload.pieces(), stored.CELLS: _parquet_chunks(table)}
    return stored.stage(database(), row, chunks).id, True


def _has_cells(known: tables.Dataset, table: Table) -> bool:
    """An earlier release may have read the same bytes otherwise, and its codes go by its rows."""
    if known.rows != table.spool.rows:
        return False
    pairs = zip(batches(known.id), table.spool.batches(CHUNK_ROWS), strict=True)
    return all(kept.equals(read) for kept, read in pairs)


def add(upload: Upload, *, synthetic: bool = False) -> Dataset:
    """Keep a file. The same file, read the same way, is kept once."""
    require_text_column(upload.text_column)
    dataset_id, _ = stage(upload, synthetic=synthetic)
    return get(stored.publish_once(database(), dataset_id))


def add_sample() -> Dataset:
    return add(read(SAMPLE, SAMPLE_NAME), synthetic=True)


def read_again(dataset: Dataset, options: ReadOptions) -> Dataset:
    """A new dataset from the same bytes. It replaces the old one, unless a run has coded that."""
    again = add(read(original(dataset.id), dataset.name, options), synthetic=dataset.synthetic)
    if again.id != dataset.id and not stored.is_used(database(), dataset.id):
        _delete(dataset.id, quoted=())  # its texts are still here
    return again


def set_kinds(dataset_id: int, kinds: Mapping[int, str]) -> None:
    """Overrule what some columns were taken for, also in the runs that have coded the file."""
    _profile_stored(dataset_id, kinds)


def _profile_stored(dataset_id: int, kinds: Mapping[int, str]) -> list[Column]:
    """Those with `kinds`, or without any those that are still unknown. Returns all."""
    row = stored.get(database(), dataset_id)
    columns = [Column(**column) for column in row.columns]
    if due := [c for c in columns if c.position in kinds or (c.kind == UNKNOWN and not kinds)]:
        names = [c.name for c in columns]
        variables = [Variable(c.variable, c.codes, bool(c.is_ordered)) for c in columns]
        table = Table(names, spooled(dataset_id), ReadOptions(**row.options), variables=variables)
        found = [profile(table, c.position, c.label, kinds.get(c.position)) for c in due]
        changed = {column.position: asdict(column) for column in found}
        described = stored.update_columns(database(), dataset_id, changed, in_use=bool(kinds))
        return [Column(**column) for column in described]
    return columns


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
    """Its codings and jobs go with it. Its runs stay, with their words and topic names."""
    db = database()
    examples = stored.examples(db) | backups.examples_in_copies(db.path)
    _delete(dataset_id, quotations(examples, _distinct_cells(dataset_id)))


def _delete(dataset_id: int, quoted: Collection[str]) -> None:
    row, is_busy = stored.get(database(), dataset_id), stored.has_active_job(database(), dataset_id)
    # The file itself goes last, so that if Pith is stopped now, it is there to delete again.
    _forget_embeddings(dataset_id)
    backups.remove_from_copies(database().path, row.digest, quoted)
    stored.remove_quotations(database(), row.digest, quoted)
    stored.erase(database(), row)
    sweep()
    if is_busy:
        time.sleep(WORKER_SECONDS)
        _forget_embeddings(dataset_id)
    if not database().empty_log():
        threading.Thread(target=_empty_log_when_free, daemon=True).start()


def batches(dataset_id: int) -> Iterator[pa.Table]:
    """The cells, CHUNK_ROWS at a time."""
    for data in stored.chunks(database(), dataset_id, stored.CELLS):
        yield pq.ParquetFile(pa.BufferReader(data), pre_buffer=False).read()


def original(dataset_id: int) -> bytes:
    """The file as it was uploaded."""
    return b"".join(stored.chunks(database(), dataset_id, stored.FILE))


def column_cells(dataset_id: int, position: int) -> pa.ChunkedArray:
    """One column, without holding the others."""
    return pa.chunked_array([batch[position].combine_chunks() for batch in batches(dataset_id)])


def spooled(dataset_id: int) -> Spool:
    """The cells for long work, which must neither hold them all nor keep a transaction open."""
    spool = Spool()
    for batch in batches(dataset_id):
        spool.append([column.combine_chunks() for column in batch.columns])
    return spool


def cells(dataset_id: int) -> pa.Table:
    return _cells(database(), dataset_id)


@cached(4)
def _cells(_: Database, dataset_id: int) -> pa.Table:
    return pa.concat_tables(batches(dataset_id))


def _parquet_chunks(table: Table) -> Iterator[bytes]:
    for batch in table.spool.batches(CHUNK_ROWS):
        sink = pa.BufferOutputStream()
        pq.write_table(batch, sink, compression="zstd")
        yield bytes(sink.getvalue())


def _described(row: tables.Dataset) -> Dataset:
    columns = [Column(**column) for column in row.columns]
    is_whole = all(column.kind != UNKNOWN for column in columns)
    return Dataset(
        id=row.id,
        name=row.name,
        rows=row.rows,
        columns=columns if is_whole else _Pending(row.id, columns),
        options=ReadOptions(**row.options),
        sheets=row.sheets,
        notes=row.notes,
        text_column=row.text_column,
        synthetic=row.synthetic,
        created=datetime.fromtimestamp(row.created),
    )


def detect_preprocessing(
    cells: pa.ChunkedArray, language: str | None = None, *, keep_boilerplate: bool = False
) -> Preprocessing:
    distinct = sorted(cells.unique().to_pylist())
    return Preprocessing.detect(distinct, language, keep_boilerplate=keep_boilerplate)


def stored_preprocessing(
    dataset: Dataset, column: int, language: str | None = None
) -> Preprocessing:
    return _preprocessing(database(), dataset.id, column, language)


def stored_boilerplate(dataset: Dataset, column: int) -> list[Boilerplate]:
    return _boilerplate(database(), dataset.id, column)


def stored_omissions(dataset: Dataset, column: int) -> Omissions:
    """What the defaults would leave out."""
    return _omissions(database(), dataset.id, column)


def omissions(cells: pa.ChunkedArray, preprocessing: Preprocessing) -> Omissions:
    counted = pc.value_counts(cells)
    texts, rows = (counted.field(name).to_pylist() for name in ("values", "counts"))
    return Omissions.of(zip(texts, rows, strict=True), preprocessing)


@cached(32)
def _preprocessing(
    _: Database, dataset_id: int, column: int, language: str | None
) -> Preprocessing:
    return detect_preprocessing(cells(dataset_id).column(column), language)


@cached(32)
def _boilerplate(db: Database, dataset_id: int, column: int) -> list[Boilerplate]:
    usual = _preprocessing(db, dataset_id, column, None)
    return usual.offers(cells(dataset_id).column(column).to_pylist())


@cached(32)
def _omissions(db: Database, dataset_id: int, column: int) -> Omissions:
    return omissions(cells(dataset_id).column(column), _preprocessing(db, dataset_id, column, None))


def _distinct_cells(dataset_id: int) -> Iterator[str]:
    for batch in batches(dataset_id):
        for column in batch.columns:
            yield from column.unique().to_pylist()


def _forget_embeddings(dataset_id: int) -> None:
    """What the cache has of a file cannot be listed: its words, its phrases, and its texts however
    they were once cleaned. So only the texts that the other files' runs have coded stay.
    """
    if not embeddings_folder().exists():
        return
    kept = [np.zeros(0, np.int64)]
    for coding, _ in codings.published(database()):
        if coding.dataset_id != dataset_id:
            with suppress(InputError):  # it is being deleted too
                chunks = codings.chunks(database(), coding.id, codings.CODES)
                kept += [Predictions.from_parquet(chunk).hashes.copy() for chunk in chunks]
    keep_only(embeddings_folder(), np.concatenate(kept))


def _empty_log_when_free() -> None:
    """An export that began before the deletion holds the log until it ends."""
    db = database()
    while db.path.exists() and not db.empty_log():
        time.sleep(5)
