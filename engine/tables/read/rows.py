"""From rows of cells, out of any reader, to a table."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice, repeat, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pith.engine.errors import InputError
from pith.engine.tables.columns import ID_WORDS, name_words
from pith.engine.tables.header import column_names, find_layout
from pith.engine.tables.limits import LIMITS, cell_too_long, check_cell_lengths, check_shape
from pith.engine.tables.table import ReadOptions, Spool, Table, count
from pith.engine.tables.values import Row, filled, is_blank, is_filled, value_kind

SAMPLE_ROWS = 200
BATCH_CELLS = 100_000
BATCH_CHARACTERS = 16_000_000


def table_from_rows(source: Iterable[Row], options: ReadOptions, notes: list[str]) -> Table:
    """A row without cells is a blank line; one with an empty cell was written on purpose."""
    rows = iter(source)
    sample = list(islice(rows, min(SAMPLE_ROWS + (options.skip_rows or 0), LIMITS.rows)))
    check_shape(0, max(map(len, sample), default=0))
    layout = find_layout(sample, options, notes)
    body = chain(sample[layout.skip_rows :], rows)
    header = list(islice((row for row in body if not is_blank(row)), layout.header_rows))
    if any(len(cell) > LIMITS.cell_characters for cell in chain(*header)):
        raise cell_too_long(None)
    names = column_names(header) if header else []
    if len(header) == 1 and _lacks_name_of_row_numbers(header[0], sample[layout.skip_rows + 1 :]):
        names = ["", *names]
    cells = gather_rows(_without_last_blank_lines(body), len(names))
    names += [""] * (cells.width - len(names))
    while names and not names[-1].strip() and not cells.where(len(names) - 1, is_filled).any():
        del names[-1]
    cells.width = len(names)
    if cells.width > 1:
        cells = _without_empty_rows(cells, notes)
        cells = _without_repeated_header(cells, header, notes)
    if not cells.rows or not cells.width:
        raise _no_rows(options, layout.header_rows)
    if not header:
        names = [f"Column {position + 1}" for position in range(cells.width)]
    resolved = replace(options, skip_rows=layout.skip_rows, header_rows=layout.header_rows)
    return Table(names, cells, resolved, notes=notes)


def gather_rows(rows: Iterator[Row], width: int = 0) -> Spool:
    """Short rows are padded. Batches keep only a few rows as Python objects at a time."""
    cells = Spool(width)
    while batch := _batch(rows, max(1, BATCH_CELLS // max(cells.width, 50))):
        check_shape(cells.rows + len(batch), max(1, cells.width, max(map(len, batch))))
        columns = [pa.array(column, pa.string()) for column in zip_longest(*batch, fillvalue="")]
        for column in columns:
            check_cell_lengths(column, cells.rows)
        cells.append(columns or [pa.repeat("", len(batch))])
    return cells


def _batch(rows: Iterator[Row], most: int) -> list[Row]:
    batch, size = [], 0
    for row in islice(rows, most):
        batch.append(row)
        # An empty cell takes room too.
        if (size := size + len(",".join(row))) > BATCH_CHARACTERS:
            break
    return batch


def _lacks_name_of_row_numbers(header: Row, rows: list[Row]) -> bool:
    """R's write.table numbers the rows, and leaves that column out of the header."""
    if len(rows) < 2 or ID_WORDS & set(name_words(header[0])):
        return False
    return all(
        len(row) == len(header) + 1 and row[0] == str(number) and row[-1]
        for number, row in enumerate(rows, start=1)
    )


def _without_last_blank_lines(rows: Iterable[Row]) -> Iterator[Row]:
    waiting = 0
    for row in rows:
        if len(row) != 1 and not any(row):
            waiting += 1
            if waiting > LIMITS.rows:
                check_shape(waiting, 1)
            continue
        while waiting:
            yield []
            waiting -= 1
        yield row


def _without_empty_rows(cells: Spool, notes: list[str]) -> Spool:
    """With one column an empty row is a blank answer; with several it is only spacing."""
    keep = np.zeros(cells.rows, dtype=bool)
    for position in range(cells.width):
        keep |= cells.where(position, is_filled)
        if keep.all():
            return cells
    notes.append(f"Left out {count(int((~keep).sum()), 'row')} with no cell filled.")
    return cells.filter(keep)


def _without_repeated_header(cells: Spool, header: list[Row], notes: list[str]) -> Spool:
    """Exports that were joined end to end have the whole header again at each seam."""
    if not header or len(filled(header[0])) < 2 or all(map(value_kind, filled(header[0]))):
        return cells
    seams = np.ones(cells.rows, dtype=bool)
    for offset, row in enumerate(header):
        for position, name in zip(range(cells.width), chain(row, repeat("")), strict=False):
            seams &= np.roll(cells.where(position, partial(pc.equal, name)), -offset)
            if not seams.any():
                return cells
    repeated = np.any([np.roll(seams, offset) for offset in range(len(header))], axis=0)
    notes.append(f"Left out {count(int(repeated.sum()), 'row')} repeating the header.")
    return cells.filter(~repeated)


def _no_rows(options: ReadOptions, header_rows: int) -> InputError:
    if options.skip_rows:
        return InputError(
            f"No rows are left after skipping {options.skip_rows:,}. Skip fewer rows."
        )
    if header_rows:
        return InputError(
            "The file has a header but no rows below it. Export it again with its data, "
            "or set the header rows to 0 if it has no header."
        )
    return InputError("The file is empty: it has no filled cell. Export it again with its data.")
