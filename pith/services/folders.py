"""Read a folder of Parquet files, as Spark and Dask write them, as one file."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from pith.engine.errors import InputError
from pith.engine.tables import ReadOptions, Table, read_table
from pith.engine.tables.limits import check_shape, check_unpacked_size
from pith.engine.tables.spool import Spool
from pith.services import datasets


def read(path: Path, options: ReadOptions) -> datasets.Upload:
    """A file, or a folder's files one below the other, in the order of their names."""
    if not path.is_dir():
        return datasets.read(path, path.name, options)
    files = _parquet_files(path)
    if not files:
        raise InputError(f"The folder {path} holds no .parquet file with rows. Choose a file.")
    names: list[str] = []
    cells = Spool()
    for file in files:
        table = read_table(file, file.name, replace(options, format=options.format or "parquet"))
        added = _partitions(file.relative_to(path), table.names)
        own = [*table.names, *added]
        names = names or own
        if sorted(own) != sorted(names):
            raise InputError(
                f"{file} has other columns than {files[0]}. Move it out of the folder."
            )
        order = list(map(_numbered(own).index, _numbered(names))) if own != names else None
        for columns in table.spool.blocks():
            columns.extend([pa.repeat(value, len(columns[0])) for value in added.values()])
            cells.append([columns[position] for position in order] if order else columns)
            check_shape(cells.rows, cells.width)
            check_unpacked_size(cells.nbytes)
    return datasets.Upload(
        f"{path.resolve().name}.parquet", None, Table(names, cells, table.options)
    )


def _numbered(names: list[str]) -> list[tuple[str, int]]:
    """Tells apart the columns that share a name."""
    return [(name, names[:position].count(name)) for position, name in enumerate(names)]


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


def _partitions(file: Path, taken: list[str]) -> dict[str, str]:
    """A subfolder named year=2024 stands for a column with that value."""
    pairs = (map(unquote, subfolder.partition("=")) for subfolder in file.parent.parts)
    return {name: value for name, equals, value in pairs if equals and name not in taken}
