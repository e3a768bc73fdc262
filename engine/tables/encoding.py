"""Turning a file's bytes into lines of text."""

import codecs
import io
import re
import unicodedata
from collections.abc import Generator, Iterator

from pith.engine.errors import InputError
from pith.engine.tables.formats import not_a_table
from pith.engine.tables.limits import LIMITS, cell_too_long
from pith.engine.tables.source import Source

SAMPLE_BYTES = 65_536
# UTF-32's little-endian mark starts like UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
# What spreadsheets write. Left to all that it knows, the detector picks rarities for short files.
_CODE_PAGES = (
    *("cp1252", "mac-roman", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257"),
    *("cp874", "cp932", "gb18030", "cp949", "big5", "euc-jp", "cp850", "cp866", "koi8-r"),
    *("mac-cyrillic", "iso8859-2"),
)
_WESTERN = ("cp1252", "mac-roman")
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1e]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_NOT_ASCII_IN_CONTEXT = re.compile(rb"[\x80-\xff][^\r\n]{0,200}")


def choose_encoding(source: Source, given: str | None, notes: list[str]) -> str:
    encoding = _codec_name(given) if given else _detect(source, notes)
    text = source.head(SAMPLE_BYTES).decode(encoding, "replace")
    # Fixed-width exports pad cells with runs of NULs, so a run counts once.
    controls = len(_CONTROLS.findall(re.sub("\x00+", "\x00", text)))
    if (controls > 8 and controls > len(text) / 20) or (text and not text.strip("\x00")):
        if given:
            raise InputError(f"{source.name} is not text in {given}. Choose another encoding.")
        raise not_a_table(source, "a binary file")
    return encoding


def read_lines(source: Source, encoding: str) -> Generator[str, None, None]:
    """The lines with their ends, which may be of any kind."""
    longest = 4 * LIMITS.cell_characters
    number = 0
    with io.TextIOWrapper(source.open(), encoding, newline="") as stream:
        try:
            while line := stream.readline(longest):
                number += 1
                if len(line) == longest:
                    raise cell_too_long(f"Line {number:,}")
                # Files joined end to end have a byte-order mark at each seam.
                yield line.removeprefix("\ufeff")
        except UnicodeError as error:
            raise _undecodable(source, encoding) from error


def _undecodable(source: Source, encoding: str) -> InputError:
    return InputError(
        f"Line {_first_bad_line(source, encoding):,} of {source.name} is not valid {encoding}. "
        "Choose another encoding, or save the file again as UTF-8."
    )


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


def _detect(source: Source, notes: list[str]) -> str:
    head = source.head(SAMPLE_BYTES)
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if wide := _unmarked_utf16(head):
        return wide
    if _is_utf8(source):
        return "utf-8"
    sample = _lines_beyond_ascii(source)
    if _is_mostly_utf8(sample):
        return "utf-8"  # reading it then names the line at fault
    encoding = _code_page(sample)
    notes.append(
        f"The file does not state its encoding and was read as {encoding}. "
        "If accents or letters look wrong, choose another encoding."
    )
    return encoding


def _unmarked_utf16(head: bytes) -> str | None:
    """In UTF-16, separators and line ends have a zero byte, always on the same side."""
    if b"\x00" not in head:
        return None
    for encoding in ("utf-16-le", "utf-16-be"):
        try:
            text = codecs.getincrementaldecoder(encoding)().decode(head)
        except UnicodeError:
            continue
        line_ends = text.count("\n") + text.count("\r")
        plain = sum(" " <= c <= "~" for c in text)
        whole_line_ends = line_ends > 0.3 * (head.count(b"\n") + head.count(b"\r"))
        if whole_line_ends or plain > 0.5 * len(text):
            return encoding
    return None


def _is_utf8(source: Source) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for chunk in source.chunks():
            decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return False
    return True


def _lines_beyond_ascii(source: Source) -> bytes:
    """The lines that tell encodings apart, however late they come."""
    sample = bytearray()
    for line in _byte_lines(source):
        if not line.isascii():
            sample += line
            if len(sample) > SAMPLE_BYTES:
                break
    return bytes(sample)


def _byte_lines(source: Source) -> Iterator[bytes]:
    with source.open() as stream:
        while chunk := stream.read(SAMPLE_BYTES):
            chunk += stream.readline(SAMPLE_BYTES)
            if not chunk.isascii():
                yield from chunk.splitlines(keepends=True)


def _is_mostly_utf8(sample: bytes) -> bool:
    """Whole lines of a code page are hardly ever valid UTF-8 by chance."""
    lines = [line.decode("utf-8", "surrogateescape") for line in sample.splitlines()]
    valid = sum(not _STRAY_BYTE.search(line) for line in lines)
    return valid > 0.2 * len(lines)


def _code_page(sample: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_CODE_PAGES)
    names = [codecs.lookup(guess["encoding"]).name for guess in guesses if guess["encoding"]]
    return names[0] if names else "cp1252"
