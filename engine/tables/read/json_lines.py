"""Reading JSON Lines, and a JSON list of records. Numbers keep the digits they were written in."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from pith.engine.errors import InputError
from pith.engine.tables.read.rows import gather_rows
from pith.engine.tables.table import ReadOptions, Table
from pith.engine.tables.values import Row

_SUFFIXES = (".jsonl", ".ndjson", ".json")
LONGEST_PATH = 1_000  # it is repeated in the name of each field below it
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPACE = re.compile(r"[\s,]*")


class _Number(str):
    """A number as it was written."""

    __slots__ = ()


_DECODER = json.JSONDecoder(
    parse_int=_Number, parse_float=_Number, parse_constant=_Number, strict=False
)


def looks_like_json(lines: Sequence[str], suffix: str) -> bool:
    start = "".join(lines[:20]).lstrip()
    if suffix in _SUFFIXES:
        return start.startswith(("{", "[", '"')) or "\n{" in start
    if not re.match(r'(\[\s*)?\{\s*"[^"\n]*"\s*:', start):
        return False
    try:
        _, end = _DECODER.raw_decode(start.removeprefix("[").lstrip())
    except (ValueError, RecursionError):
        return False
    return start.startswith("[") or not start[end:].partition("\n")[0].strip()


def read_json(lines: Iterable[str], options: ReadOptions, notes: list[str]) -> Table:
    positions: dict[str, int] = {}
    rows = (_row(record, positions) for record in _records(iter(lines)))
    try:
        cells = gather_rows(rows)
    except RecursionError as error:
        raise InputError("The JSON is nested too deeply. Export flat records.") from error
    if not positions:
        raise InputError("The file is empty: it has no records. Export it again with its data.")
    resolved = replace(options, format="jsonl", separator=None, skip_rows=0, header_rows=1)
    return Table([_mended(name) for name in positions], cells, resolved, notes=notes)


def _records(lines: Iterator[str]) -> Iterator[object]:
    values = _values(lines)
    missing = object()
    first, second = next(values, missing), next(values, missing)
    if second is not missing:
        yield from chain((first, second), values)
    elif first is not missing:
        yield from _unwrapped(first)


def _unwrapped(document: object) -> list[object]:
    """A file of one value holds its records as a list, maybe under a key such as "data"."""
    if isinstance(document, list):
        return document
    if isinstance(document, dict):
        lists = [v for v in document.values() if isinstance(v, list) and v]
        if len(lists) == 1 and all(isinstance(record, dict) for record in lists[0]):
            return lists[0]
        return _from_columns(document) or [document]
    return [document]


def _from_columns(document: dict[str, object]) -> list[object]:
    """pandas writes a column under each key, as a list or by row number."""
    records: dict[object, dict[str, object]] = {}
    for name, column in document.items():
        if isinstance(column, dict) and all(key.isdecimal() for key in column):
            numbered = {int(key): cell for key, cell in column.items()}
        elif isinstance(column, list):
            numbered = dict(enumerate(column))
        else:
            return []
        for number, cell in numbered.items():
            records.setdefault(number, {})[name] = cell
    return list(records.values())


def _values(lines: Iterator[str]) -> Iterator[object]:
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            yield _DECODER.decode(line)
        except json.JSONDecodeError as error:
            if number > 1 and line.strip() not in ("[", "{"):
                raise _invalid(number, error) from error
            yield from _document(line + "".join(lines), number)


def _document(text: str, first_line: int) -> Iterator[object]:
    """Values that are spread over lines."""
    position = 0
    while gap := _SPACE.match(text, position):
        if gap.end() == len(text):
            return
        try:
            value, position = _DECODER.raw_decode(text, gap.end())
        except json.JSONDecodeError as error:
            raise _invalid(first_line + error.lineno - 1, error) from error
        yield value


def _invalid(line: int, error: json.JSONDecodeError) -> InputError:
    return InputError(
        f"Line {line:,} is not valid JSON ({error.msg.removesuffix(' at').lower()}). "
        "Mend or delete that line, or export the file again."
    )


def _row(record: object, positions: dict[str, int]) -> Row:
    fields = dict(_flattened(record, "")) if isinstance(record, dict) else {"text": _cell(record)}
    for name in fields:
        positions.setdefault(name, len(positions))
    return [fields.get(name, "") for name in positions]


def _flattened(record: dict[str, object], prefix: str) -> Iterator[tuple[str, str]]:
    for key, value in record.items():
        inner = value if isinstance(value, dict) and len(prefix + key) <= LONGEST_PATH else {}
        if inner and not any(f"{key}.{name}" in record for name in inner):
            yield from _flattened(inner, f"{prefix}{key}.")
        else:
            yield prefix + key, _cell(value)


def _cell(value: object) -> str:
    if value is None:
        return ""
    return _mended(value if isinstance(value, str) else _as_json(value))


def _mended(text: str) -> str:
    """Half an emoji, left where a text was cut to length, cannot be stored."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def _as_json(value: object) -> str:
    if isinstance(value, _Number):
        return str(value)
    if isinstance(value, list):
        return f"[{', '.join(map(_as_json, value))}]"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_as_json(k)}: {_as_json(v)}' for k, v in value.items())}}}"
    return json.dumps(value, ensure_ascii=False)
