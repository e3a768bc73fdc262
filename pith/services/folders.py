"""Read a folder of Parquet files, as Spark and Dask write them, as one file."""

import re
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from pith.engine.errors import InputError
from pith.engine.tables import ReadOptions, read_table
from pith.services import datasets


def read(path: Path, options: ReadOptions) -> datasets.Upload:
    """A file, or a folder's files one below the other, in the order of their names."""
    if not path.is_dir():
        return datasets.read(path, path.name, options)
    files = _parquet_files(path)
    if not files:
        raise InputError(f"The folder {path} holds no .parquet file with rows. Choose a file.")
    sink, first = pa.BufferOutputStream(), _as_text(path, files[0])
    with pq.ParquetWriter(sink, first.schema, compression="zstd") as writer:
        writer.write_table(first)
        for file in files[1:]:
            table = _as_text(path, file)
            if sorted(table.column_names) != sorted(first.column_names):
                raise InputError(
                    f"{file} has other columns than {files[0]}. Move it out of the folder."
                )
            same_order = table.column_names == first.column_names
            writer.write_table(table if same_order else table.select(first.column_names))
    return datasets.read(bytes(sink.getvalue()), f"{path.resolve().name}.parquet", options)


def _parquet_files(folder: Path) -> list[Path]:
    """Without hidden and empty ones, and with part.2 before part.10."""
    found = [
        path
        for path in folder.rglob("*.parquet")
        if not any(name.startswith((".", "_")) for name in path.relative_to(folder).parts)
        if path.is_file() and not _is_empty(path)
    ]
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda n: n[0].zfill(20), path.as_posix()))


def _is_empty(path: Path) -> bool:
    try:
        return not pq.read_metadata(path).num_rows
    except (pa.ArrowException, OSError):
        return False  # reading it will say what is wrong


def _as_text(folder: Path, file: Path) -> pa.Table:
    """A file's cells. A subfolder named year=2024 stands for a column with that value."""
    table = read_table(file, file.name, ReadOptions(format="parquet"))
    cells = table.cells.rename_columns(table.names)
    for subfolder in file.relative_to(folder).parent.parts:
        name, equals, value = map(unquote, subfolder.partition("="))
        if equals and name not in table.names:
            cells = cells.append_column(name, pa.repeat(value, len(cells)))
    return cells
