"""Turning a file's bytes into lines of text."""

import codecs
import io
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass

from pith.engine.errors import InputError
from pith.engine.tables.code_pages import likeliest_code_page
from pith.engine.tables.formats import not_a_table
from pith.engine.tables.limits import LIMITS, line_too_long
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
_AS_CP1252 = "pith.stray-bytes"
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1a\x1c-\x1e]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Decoding:
    encoding: str
    errors: str = "strict"


def choose_decoding(source: Source, given: str | None, notes: list[str]) -> Decoding:
    encoding = _codec_name(given) if given else _evident_encoding(source.head(SAMPLE_BYTES))
    if encoding not in (None, "utf-8") or _is_utf8(source):
        return _checked(source, Decoding(encoding or "utf-8"), given)
    sample = _lines_beyond_ascii(source)
    if _is_mostly_utf8(sample):
        notes.append(
            f"The file is UTF-8, but not throughout: from line {_first_bad_line(source, 'utf-8'):,}"
            " on, stray bytes were read as cp1252. Check the accents there."
        )
        return _checked(source, Decoding("utf-8", _AS_CP1252), given)
    if not given:
        encoding = likeliest_code_page(sample)
        notes.append(
            f"The file does not state its encoding and was read as {encoding}. "
            "If accents or letters look wrong, choose another encoding."
        )
    return _checked(source, Decoding(encoding or "utf-8"), given)


def _stray_bytes_as_cp1252(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_CP1252, _stray_bytes_as_cp1252)


def _checked(source: Source, decoding: Decoding, given: str | None) -> Decoding:
    """Any bytes decode in some code page; text is told by having few control characters."""
    text = source.head(SAMPLE_BYTES).decode(decoding.encoding, "replace")
    # Fixed-width exports pad cells with runs of NULs, so a run counts once.
    controls = len(_CONTROLS.findall(re.sub("\x00+", "\x00", text)))
    if (controls > 8 and controls > len(text) / 20) or (text and not text.strip("\x00")):
        if given:
            raise InputError(f"{source.name} is not text in {given}. Choose another encoding.")
        raise not_a_table(source, "a binary file")
    return decoding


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
            raise _undecodable(source, decoding.encoding) from error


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


def _evident_encoding(head: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    return _unmarked_utf16(head)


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
        # Common Chinese characters have the byte of a line end in them, which spoils that count.
        if line_ends and _detected(head) == encoding:
            return encoding
    return None


def _detected(head: bytes) -> str:
    import chardet

    return (chardet.detect(head)["encoding"] or "").lower()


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
