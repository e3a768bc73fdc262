"""The one way in for every file."""

from dataclasses import replace
from pathlib import Path

from pith.engine.errors import InputError
from pith.engine.tables.formats import binary_format, named_format
from pith.engine.tables.limits import check_file_size
from pith.engine.tables.parquet import read_parquet
from pith.engine.tables.source import Source
from pith.engine.tables.table import ReadOptions, Table
from pith.engine.tables.text_files import read_text_file
from pith.engine.tables.workbook import read_workbook

_DETECT_ALL = ReadOptions()
_WORKBOOKS = ("xlsx", "xls", "ods")


def read_table(source: Path | bytes, filename: str, options: ReadOptions = _DETECT_ALL) -> Table:
    """Read a file, detecting whatever the options leave open. Any fault is an InputError."""
    try:
        return _read(_opened(source, filename), options)
    except FileNotFoundError as error:
        raise InputError(f"There is no file {source!s}. Check the name and the folder.") from error
    except OSError as error:
        raise InputError(
            f"{filename} cannot be opened ({error.strerror or error}). "
            "Close other programs that use it, and check that you may read it."
        ) from error


def _opened(content: Path | bytes, filename: str) -> Source:
    if isinstance(content, Path):
        if content.is_dir():
            raise InputError(f"{content} is a folder. Choose a file inside it.")
        if content.exists() and not content.is_file():
            raise InputError(f"{content} is a pipe or a device. Save its content to a file first.")
    source = Source(content, filename)
    if not source.size:
        raise InputError(f"{filename} is empty. Export it again with its data.")
    check_file_size(source.size)
    return source


def _read(source: Source, options: ReadOptions) -> Table:
    wanted = named_format(options.format) if options.format else None
    found = binary_format(source)
    if wanted and wanted != found and (found or wanted in (*_WORKBOOKS, "parquet")):
        raise InputError(
            f"{source.name} is {found or 'plain text'}, not {wanted}. "
            "Leave the file format to be detected."
        )
    options = replace(options, format=found or wanted)
    if found == "parquet":
        return read_parquet(source, options)
    if found in _WORKBOOKS:
        return read_workbook(source, options)
    return read_text_file(source, options)
