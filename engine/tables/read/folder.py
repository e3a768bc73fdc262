"""Reading a folder of Parquet files as one table."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from pith.engine.errors import InputError
from pith.engine.tables.read import named_format
from pith.engine.tables.read.parquet import table_from_batches, text_batches
from pith.engine.tables.table import ReadOptions, Source, Table


def read_folder(folder: Path, options: ReadOptions) -> Table:
    """Its files one below the other, with part.2 before part.10.

    Arrow finds the files, but does not join them: it would read 007 as 7 in a subfolder's name or
    below a file of numbers, drop the columns that the first file lacks, and refuse repeated names.
    """
    import pyarrow.dataset as ds

    if (wanted := named_format(options.format or "parquet")) != "parquet":
        raise InputError(f"{folder} is parquet, not {wanted}. Leave the format to be detected.")
    empty = f"The folder {folder} holds no .parquet file with rows. Choose a file."
    try:
        found = ds.dataset(root := folder.resolve(), schema=pa.schema([])).files
        found.sort(key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path))
        paths = [Path(path) for path in found if path.endswith(".parquet")]
        # A linked subfolder, such as latest -> 2024, would bring its rows a second time.
        files = [path.relative_to(root) for path in paths if path.parent == path.parent.resolve()]
        size = sum((root / file).stat().st_size for file in files)
        return table_from_batches(partial(_batches, root, files), size, options, if_empty=empty)
    except OSError as error:
        raise InputError(f"{folder} cannot be read ({error}). Check its files.") from error


def _batches(folder: Path, files: list[Path]) -> Iterator[pa.RecordBatch]:
    first = None
    names: list[str] = []
    for file in files:
        # A subfolder named year=2024 stands for a column with that value.
        partitions = [tuple(map(unquote, part.partition("="))) for part in file.parent.parts]
        for batch in text_batches(Source(folder / file, str(file))):
            for name, equals, value in partitions:
                if equals and name not in batch.schema.names:
                    batch = batch.append_column(name, pa.repeat(value, len(batch)))
            first, names = first or file, names or batch.schema.names
            if sorted(batch.schema.names) != sorted(names):
                raise InputError(f"{file} has other columns than {first}. Move it out of {folder}.")
            places = {name: batch.schema.get_all_field_indices(name) for name in names}
            yield batch.select([places[name].pop(0) for name in names])
