"""Reading text files: CSV in any dialect, or one text a line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, filterfalse, islice

from pith.engine.tables.dialect import find_separator, learn_dialect, named_separator
from pith.engine.tables.encoding import choose_decoding, read_blocks
from pith.engine.tables.formats import not_a_table
from pith.engine.tables.grid import table_from_rows
from pith.engine.tables.header import MAX_TITLE_ROWS
from pith.engine.tables.json_lines import looks_like_json, read_json
from pith.engine.tables.limits import LIMITS, check_shape
from pith.engine.tables.records import Records
from pith.engine.tables.repair import NO_SEPARATOR, Dialect
from pith.engine.tables.source import Source
from pith.engine.tables.table import MAX_HEADER_ROWS, ONE_COLUMN, ReadOptions, Table

SAMPLE_LINES = 2_000
SAMPLE_CHARACTERS = 1_000_000
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".xls", ".xlsx")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*+\s*', re.IGNORECASE)
_FENCE = re.compile(r"```\w*\s*")
_DOS_END = ("\x1a",)
_MARKUP = re.compile(r"\s*<(!doctype html|html|\?xml|table[ >])", re.IGNORECASE)


def read_text_file(source: Source, options: ReadOptions) -> Table:
    notes: list[str] = []
    decoding = choose_decoding(source, options.encoding, notes)
    _refuse_too_many_rows(source, decoding.encoding)
    options = replace(options, encoding=decoding.encoding, sheet=None)
    with closing(read_blocks(source, decoding)) as blocks:
        lines, first_line = _unwrapped(chain.from_iterable(blocks))
        sample = _sample(lines)
        if options.format is None and _MARKUP.match("".join(sample[:3])):
            raise not_a_table(source, "a web page or XML document")
        if options.format == "jsonl" or (
            options.format is None and looks_like_json(sample, source.suffix)
        ):
            return read_json(chain(sample, lines), options, notes)
        if sample and (stated := _SEPARATOR_LINE.fullmatch(sample[0])):
            options = replace(options, separator=options.separator or stated[1])
            sample, first_line = sample[1:], first_line + 1
        options = _with_format(options, sample, source.suffix)
        if options.format == "lines":
            texts = (line.rstrip("\r\n") for line in chain(sample, lines))
            return table_from_rows(([text] if text else [] for text in texts), options, notes)
        records = Records(chain(sample, lines), learn_dialect(sample, options), first_line)
        table = table_from_rows(records, options, notes)
        return replace(table, notes=table.notes + records.notes())


def _refuse_too_many_rows(source: Source, encoding: str) -> None:
    """Counting line ends outside quotes takes a fraction of the time that reading does."""
    if source.size <= LIMITS.rows or encoding.startswith(("utf-16", "utf-32")):
        return
    rows, is_quoted = -MAX_TITLE_ROWS - MAX_HEADER_ROWS, False
    for chunk in source.chunks():
        parts = chunk.split(b'"')
        unquoted = b"".join(parts[is_quoted::2])
        rows += unquoted.count(b"\n") or unquoted.count(b"\r")
        is_quoted ^= len(parts) % 2 == 0
        check_shape(rows, 1)


def _unwrapped(lines: Iterator[str]) -> tuple[Iterator[str], int]:
    """The lines without what programs put around them, and the number of the first."""
    start = list(islice(lines, 2))
    # Scripts on Windows often end lines in CR CR LF, which is no empty row.
    if start[1:] == ["\r\n"] and start[0].endswith("\r"):
        return _single_spaced(chain(start, lines)), 1
    if start and _FENCE.fullmatch(start[0]):  # copied from a chat or a README
        return (line for line in chain(start, lines) if not _FENCE.fullmatch(line)), 2
    return filterfalse(_DOS_END.__contains__, chain(start, lines)), 1


def _sample(lines: Iterator[str]) -> list[str]:
    sample, size = [], 0
    for line in lines:
        sample.append(line)
        size += len(line)
        if len(sample) >= SAMPLE_LINES or size >= SAMPLE_CHARACTERS:
            break
    return sample


def _with_format(options: ReadOptions, sample: Sequence[str], suffix: str) -> ReadOptions:
    """Settle the separator, and whether the lines are CSV at all."""
    if options.format != "lines":
        expect_table = options.format == "csv" or suffix in _TABLE_SUFFIXES
        if options.separator:
            separator = named_separator(options.separator)
        else:
            separator = find_separator(sample[options.skip_rows or 0 :], expect_table=expect_table)
        if expect_table or separator != ONE_COLUMN or _has_quoted_cells(sample):
            return replace(options, format="csv", separator=separator)
    return replace(options, format="lines", separator=ONE_COLUMN)


def _single_spaced(lines: Iterable[str]) -> Iterator[str]:
    after_return = True
    for line in lines:
        if not (after_return and line == "\r\n"):
            yield line
        after_return = line.endswith("\r")


def _has_quoted_cells(lines: Sequence[str]) -> bool:
    """A column copied from a spreadsheet, whose quotes are not part of the texts."""
    records = Records(lines, Dialect(NO_SEPARATOR))
    cells = [row[0] for row in records if row]
    # The sample may end inside a cell.
    if any(line < SAMPLE_LINES - 10 for line in records.stray_quotes):
        return False
    doubled = any(line.startswith('"') and '""' in line[1:] for line in lines)
    return doubled or any(0 < cell.count("\n") < 10 for cell in cells)
