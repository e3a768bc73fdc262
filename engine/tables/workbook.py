"""Reading xlsx, xls and ods workbooks.

calamine writes out every repeated cell, every use of a shared text and every gap before it returns,
so a tiny file can ask for any amount of memory. It therefore runs in a process of its own.
"""

from contextlib import closing
from dataclasses import replace
from functools import partial
from zipfile import ZipFile

from pith.engine.tables.confined import confined
from pith.engine.tables.grid import table_from_rows
from pith.engine.tables.limits import check_unpacked_size, workbook_memory, workbook_too_large
from pith.engine.tables.sheets import DAMAGE, read_sheet, unreadable
from pith.engine.tables.source import Source
from pith.engine.tables.table import ReadOptions, Table
from pith.engine.tables.xlsx import spanned_cells


def read_workbook(source: Source, options: ReadOptions) -> Table:
    is_zipped = options.format != "xls"
    memory = _memory_for_zipped(source) if is_zipped else workbook_memory(source.size, source.size)
    reading = partial(read_sheet, source, options.sheet, is_zipped=is_zipped)
    try:
        with closing(confined(memory, reading)) as rows:
            name, names, notes = next(rows)
            options = replace(options, sheet=name, encoding=None, separator=None)
            return replace(table_from_rows(rows, options, notes), sheets=names)
    except MemoryError as error:
        raise workbook_too_large(memory) from error


def _memory_for_zipped(source: Source) -> int:
    with source.open() as stream, ZipFile(stream) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        check_unpacked_size(unpacked)
        try:
            return workbook_memory(source.size, unpacked, spanned_cells(archive))
        except DAMAGE as error:
            raise unreadable(source) from error
