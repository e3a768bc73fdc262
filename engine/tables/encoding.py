"""Turning a file's bytes into lines of text."""

import codecs
import io
import re
from collections.abc import Generator
from dataclasses import dataclass
from itertools import chain

from pith.engine.errors import InputError
from pith.engine.tables.formats import not_a_table
from pith.engine.tables.limits import LIMITS, MEGABYTE, line_too_long
from pith.engine.tables.notes import excerpt
from pith.engine.tables.source import Source

SAMPLE_BYTES = 65_536
DETECTED_BYTES = 64 * MEGABYTE  # the detector needs them in memory at once
# What spreadsheets write. Left to all that it knows, chardet takes curly quotes for rare letters.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"),
    *("mac-roman", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("cp932", "gb18030", "cp949", "big5", "euc-jp", "cp866", "koi8-r", "iso8859-2"),
)
_CONTROLS = re.compile(r"\x00+|[\x01-\x08\x0e-\x1a\x1c-\x1e]")  # a run of NULs may pad a cell
_AROUND_ACCENT = re.compile(r".{0,20}[^\x00-\x7f].*")


@dataclass(frozen=True)
class Decoding:
    encoding: str
    errors: str = "strict"


def detect_encoding(sample: bytes) -> str:
    import chardet

    found = chardet.detect(
        sample, max_bytes=DETECTED_BYTES, include_encodings=_ENCODINGS, compat_names=False
    )["encoding"]
    # chardet also names none for a text that starts like a binary format, as "BMW" does.
    return "utf-8" if found in (None, "ascii", "utf-8-sig") else _codec_name(found)


def choose_decoding(source: Source, given: str | None, notes: list[str]) -> Decoding:
    encoding = _codec_name(given) if given else detect_encoding(source.head(DETECTED_BYTES))
    # Any bytes decode in some code page; text is told by having few control characters.
    text = source.head(SAMPLE_BYTES).decode(encoding, "replace")
    if len(_CONTROLS.findall(text)) > max(8, len(text) / 20) or set(text) == {"\x00"}:
        if given:
            raise InputError(f"{source.name} is not text in {given}. Choose another encoding.")
        raise not_a_table(source, "a binary file")
    if not given and encoding not in ("utf-8", "utf-16", "utf-32"):
        _note_guess(source, encoding, notes)
    return Decoding(encoding)


def read_blocks(source: Source, decoding: Decoding) -> Generator[list[str], None, None]:
    """The lines with their ends, which may be of any kind, many at a time for speed."""
    number = 0
    with io.TextIOWrapper(source.open(), decoding.encoding, decoding.errors, newline="") as stream:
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
                f"Line {_first_bad_line(source, decoding.encoding):,} of {source.name} is not "
                f"valid {decoding.encoding}. Choose another encoding, or save it again as UTF-8."
            ) from error


def _note_guess(source: Source, encoding: str, notes: list[str]) -> None:
    lines = chain.from_iterable(read_blocks(source, Decoding(encoding)))
    for number, line in enumerate(lines, start=1):
        if not line.isascii() and (shown := _AROUND_ACCENT.search(line)):
            notes.append(
                f"The file does not state its encoding and was read as {encoding}, so that line "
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
