"""Reading a text file: its bytes as lines, and those as CSV, JSON or one text a line."""

import codecs
import io
import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, filterfalse, islice

from pith.engine.errors import InputError
from pith.engine.tables.header import MAX_TITLE_ROWS
from pith.engine.tables.limits import LIMITS, MEGABYTE, check_shape, line_too_long
from pith.engine.tables.read.delimited import (
    NO_SEPARATOR,
    Dialect,
    Records,
    find_separator,
    learn_dialect,
    named_separator,
)
from pith.engine.tables.read.json_lines import looks_like_json, read_json
from pith.engine.tables.read.rows import table_from_rows
from pith.engine.tables.table import (
    MAX_HEADER_ROWS,
    ONE_COLUMN,
    ReadOptions,
    Source,
    Table,
    excerpt,
    not_a_table,
)

SAMPLE_LINES = 2_000
SAMPLE_CHARACTERS = 1_000_000
_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".xls", ".xlsx")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*+\s*', re.IGNORECASE)
_FENCE = re.compile(r"```\w*\s*")
_DOS_END = ("\x1a",)
_MARKUP = re.compile(r"\s*<(!doctype html|html|\?xml|table[ >])", re.IGNORECASE)
SAMPLE_BYTES = 65_536
DETECTED_BYTES = 64 * MEGABYTE  # the detector needs them in memory at once
# What spreadsheets write. Given more, such as cp850, chardet takes £ and curly quotes for letters.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"),
    *("mac-roman", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "gb18030", "cp949", "big5", "euc-jp", "cp866", "koi8-r", "iso8859-2"),
)
_CONTROLS = re.compile(r"\x00+|[\x01-\x08\x0e-\x1a\x1c-\x1e]")  # a run of NULs may pad a cell
_AROUND_ACCENT = re.compile(r".{0,20}[^\x00-\x7f].*")


def read_text_file(source: Source, options: ReadOptions) -> Table:
    notes: list[str] = []
    encoding = choose_encoding(source, options.encoding, notes)
    _refuse_too_many_rows(source, encoding)
    options = replace(options, encoding=encoding, sheet=None)
    with closing(read_blocks(source, encoding)) as blocks:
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


def detect_encoding(sample: bytes) -> str:
    import chardet

    found = chardet.detect(
        sample, max_bytes=DETECTED_BYTES, include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    # chardet also names none for a text that starts like a binary format, as "BMW" does.
    return "utf-8" if found in (None, "ascii", "utf-8-sig") else _codec_name(found)


def choose_encoding(source: Source, given: str | None, notes: list[str]) -> str:
    encoding = _codec_name(given) if given else detect_encoding(source.head(DETECTED_BYTES))
    # Any bytes decode in some code page; text is told by having few control characters.
    text = source.head(SAMPLE_BYTES).decode(encoding, "replace")
    if len(_CONTROLS.findall(text)) > max(8, len(text) / 20) or set(text) == {"\x00"}:
        if given:
            raise InputError(f"{source.name} is not text in {given}. Choose another encoding.")
        raise not_a_table(source, "a binary file")
    if not given and encoding not in ("utf-8", "utf-16", "utf-32"):
        _note_guess(source, encoding, notes)
    return encoding


def read_blocks(source: Source, encoding: str) -> Generator[list[str], None, None]:
    """The lines with their ends, which may be of any kind, many at a time for speed."""
    number = 0
    with io.TextIOWrapper(source.open(), encoding, newline="") as stream:
        try:
            while text := stream.read(SAMPLE_BYTES) + stream.readline(LIMITS.line_characters + 1):
                lines = io.StringIO(text, newline="").readlines()
                number += len(lines)
                if len(lines[-1]) > LIMITS.line_characters:
                    raise line_too_long(number)
                if "\ufeff" in text:  # files joined end to end have a mark at each seam
                    lines = [line.removeprefix("\ufeff") for line in lines]
                yield lines
        except UnicodeError as error:
            raise InputError(
                f"Line {_first_bad_line(source, encoding):,} of {source.name} is not "
                f"valid {encoding}. Choose another encoding, or save it again as UTF-8."
            ) from error


def _note_guess(source: Source, encoding: str, notes: list[str]) -> None:
    lines = chain.from_iterable(read_blocks(source, encoding))
    for number, line in enumerate(lines, start=1):
        if not line.isascii() and (shown := _AROUND_ACCENT.search(line)):
            notes.append(
                f"The file's encoding is a guess. It was read as {encoding}, so that line "
                f"{number:,} has {excerpt(shown[0])}. If that looks wrong, choose another encoding."
            )
            return


def _first_bad_line(source: Source, encoding: str) -> int:
    number = 1
    with io.TextIOWrapper(source.open(), encoding, errors="replace") as stream:
        try:
            while (part := stream.read(SAMPLE_BYTES)) and "\ufffd" not in part:
                number += part.count("\n")
        except UnicodeError:  # UTF-16 without its mark fails whatever the error handling
            return number
    return number + part.partition("\ufffd")[0].count("\n")


def _codec_name(name: str) -> str:
    try:
        "".encode(name)  # also refuses codecs that are not for text, such as zip
        return codecs.lookup(name).name
    except (LookupError, ValueError) as error:
        raise InputError(
            f"There is no encoding {name!r}. Try utf-8, utf-16, cp1252 or mac-roman."
        ) from error
