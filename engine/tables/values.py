"""What cells hold: the kind of a value, and the dates in a column."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pith.engine.errors import InputError
from pith.engine.tables.table import check_date_order, excerpt

Row = list[str]

_PATTERNS = {
    "number": r"(?:[-+−]?[$€£¥]?|[$€£¥]-)\d[\d.,]*(?:[eE][-+]?\d+)? ?[%€]?",
    "date": r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:[ T,]+\d[\d:.]* ?[\w:+\- ]{0,12})?"
    r"|(?:[A-Za-z]{3,9},? )?(?:\d\d?[ -][A-Za-z]{3,9}|[A-Za-z]{3,9}\.? \d\d?)"
    r",?[ -]\d[\w:+\- ,]{1,24}"
    r"|[\w-]{3,13},? (?:\d\d?\.? (?:de )?\w{3,12}|\w{3,12} \d\d?,) (?:de )?\d{4}\D{1,10}"
    r"\d\d?:[\d:]{2,5}\D{0,50}",
    "address": r"[^\s@]+@[^\s@]+\.\w+|https?://\S+",
    "code": r"(?=[A-Za-z_#:.-]*\d)[A-Za-z0-9_#:.-]+|R_[A-Za-z0-9]{8,}",
}
_VALUE = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{2,4}")
_UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
MISSING = frozenset({"na", "n/a", "nan", "null", "none", "-", "--", ".", "?", "#n/a", "unknown"})
MONTHS = (
    "january januar jänner janvier enero gennaio janeiro januari stycznia января",
    "february februar février febrero febbraio fevereiro februari lutego февраля",
    "march märz mrz mars marzo março maart mrt marca марта",
    "april avril abril aprile kwietnia апреля",
    "may mai mayo maggio maio mei maja мая",
    "june juni juin junio giugno junho czerwca июня",
    "july juli juillet julio luglio julho lipca июля",
    "august août agosto augustus augusti sierpnia августа",
    "september septembre septiembre settembre setembro września сентября",
    "october oktober octobre octubre ottobre outubro października октября",
    "november novembre noviembre novembro listopada ноября",
    "december dezember décembre diciembre dicembre dezembro grudnia декабря",
)

# Hours east of UTC. IST and the like stand for several zones, and so stay unreadable.
ZONES = {
    **{"": 0, "z": 0, "utc": 0, "gmt": 0, "ut": 0, "wet": 0, "west": 1, "bst": 1},
    **{"cet": 1, "cest": 2, "mez": 1, "mesz": 2, "eet": 2, "eest": 3, "msk": 3},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
    **{"akst": -9, "akdt": -8, "hst": -10, "sgt": 8, "hkt": 8, "jst": 9, "kst": 9},
    **{"awst": 8, "aest": 10, "aedt": 11, "nzst": 12, "nzdt": 13},
}

_CLOCK = (
    r"(?P<hour>\d\d?)(?:[:.h](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?:[.,]\d+)?)?)?"
    r" ?(?:(?P<half>[ap])\.? ?m\.?|uhr|uur)?"
)
_ZONE = r" ?(?P<zone>[a-z]{1,4})? ?(?P<offset>[-+]\d\d?(?::?\d\d)?)?(?: utc| ?[(\[].*[)\]])?"
_AT = "at|um|à|às|a las|a la|alle|alle ore|om|kl\\.?|o|в|г\\. в|-"
_TIME = rf"(?:(?:t|,? (?:(?:{_AT}) )?|[,:]){_CLOCK}{_ZONE}|z)?"
# A zone that is spelled out, as in "09:05:00 Central European Standard Time", counts as local time.
_ZONE_IN_WORDS = (
    r"(\d:\d\d(?: [ap]\.? ?m\.?)?),? "
    r"(?:[^\d\s()]{5,}(?: [^\d\s]+){0,6}|[^\d\s()]+(?: [^\d\s]+){2,6})$"
)
_LETTER = "[a-zà-žа-я]"  # the class of all letters takes a hundred times as long to compile
_WEEKDAY = rf"(?:{_LETTER}+(?:-feira)?\.?,? )?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_NAME = rf"(?P<month>{_LETTER}{{3,12}})\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"

# Chinese, Japanese and Korean put the half of the day before the time, or after it.
HALVES = {"am": "上午|午前|오전", "pm": "下午|午後|오후"}

_ISO = r"^[12]\d{3}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?$"  # the commonest, which needs no pattern
_EITHER_ORDER = r"(?P<day>\d\d?)[-/.] ?(?P<month>\d\d?)[-/.] ?"
SPELLINGS = tuple(
    f"^{pattern}$"
    for pattern in (
        rf"(?P<year>\d{{4}})[-/.] ?(?P<month>\d\d?)[-/.] ?(?P<day>\d\d?)\.?{_TIME}",
        rf"{_WEEKDAY}{_EITHER_ORDER}{_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_DAY}[-/ ]?(?:de |of )?{_NAME},?[-/ ]?(?:de )?{_YEAR}(?: ?[гr]\.)?{_TIME}",
        rf"{_WEEKDAY}{_NAME}[- ]{_DAY},?[- ]{_YEAR}{_TIME}",
        rf"{_WEEKDAY}{_NAME} {_DAY} {_CLOCK}{_ZONE} (?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}}) ?[年년] ?(?P<month>\d\d?) ?[月월] ?(?P<day>\d\d?) ?[日일]{_TIME}",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)"
        rf"(?:t?(?P<hour>\d\d)(?P<minute>\d\d)(?P<second>\d\d){_ZONE})?",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
        rf"{_NAME}[- ](?P<year>\d{{4}})",
    )
)
Dates = NDArray[np.datetime64]
Integers = NDArray[np.int64]

NOT_A_DATE = np.datetime64("NaT", "s")
LAST_SHORT_YEAR = 68  # as in POSIX: 68 is 2068, and 69 is 1969
# Counts as (least, most, seconds per unit, start), each for about 1973 to 2100.
_COUNTS = (
    (25_569, 73_050, 86_400, "1899-12-30"),  # a spreadsheet's days
    (1e8, 4.1e9, 1, "1970-01-01"),
    (1e11, 4.1e12, 1e-3, "1970-01-01"),
)


def value_kind(cell: str) -> str | None:
    """One of number, date, address and code; None for words and blanks."""
    cell = cell.strip()
    if _DOTTED_DATE.fullmatch(cell):
        return "date"
    match = _VALUE.fullmatch(cell) if len(cell) <= 200 else None
    return match.lastgroup if match else None


def has_word_spaces(cell: str) -> bool:
    return not _UNSPACED_SCRIPT.search(cell)


def word_count(cell: str) -> int:
    """Scripts without spaces count a word for every two characters."""
    return max(len(cell.split()), len(_UNSPACED_SCRIPT.findall(cell)) // 2)


def is_blank(row: Sequence[str]) -> bool:
    return not "".join(row).strip()


def filled(row: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def column_of(rows: Sequence[Row], position: int) -> list[str]:
    return filled([row[position] for row in rows if position < len(row)])


@dataclass(frozen=True)
class Pattern:
    """What a column's cells have in common: a kind of value, a few choices, or nothing."""

    kind: str | None = None
    choices: frozenset[str] = frozenset()

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Pattern":
        present = [cell for cell in cells if cell.lower() not in MISSING]
        if not present:
            return cls()
        kind, times = Counter(map(value_kind, present)).most_common(1)[0]
        if kind and times >= 0.8 * len(present):
            return cls(kind)
        distinct = frozenset(present)
        short = all(word_count(cell) <= 3 for cell in distinct)
        return cls(choices=distinct) if short and len(distinct) <= len(present) / 2 else cls()

    @property
    def is_free(self) -> bool:
        return self.kind is None and not self.choices

    def confirms(self, cell: str) -> bool:
        return value_kind(cell) == self.kind if self.kind else cell.strip() in self.choices

    def allows(self, cell: str) -> bool:
        """A choice may be one that the sample lacked, so only a wrong kind of value is refused."""
        text = cell.strip().lower()
        return self.kind is None or not text or text in MISSING or self.confirms(cell)


def patterns_of(rows: Sequence[Row], width: int) -> list[Pattern]:
    return [Pattern.of(column_of(rows, position)) for position in range(width)]


def _unaccented(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", word) if not unicodedata.combining(c))


def month_number(name: str) -> int:
    """1 to 12 for a month's name or its start; 0 for any other word."""
    start = _unaccented(name)
    found = [
        number
        for number, names in enumerate(MONTHS, start=1)
        if any(full.startswith(start) for full in _unaccented(names).split())
    ]
    return found[0] if len(found) == 1 and len(start) >= 3 else 0


@dataclass(frozen=True)
class DateReading:
    dates: Dates
    order: str | None  # None where the spelling has no order, or it is still to be given
    ambiguous_example: str | None  # set where the cells alone do not tell the order


def parse_dates(cells: pa.ChunkedArray, order: str | None) -> Dates:
    """NaT for blank and unreadable cells. Times with a zone are given in UTC."""
    reading = read_dates(cells, order)
    if reading.ambiguous_example and order is None:
        raise InputError(
            f"Day and month cannot be told apart in dates such as "
            f"{excerpt(reading.ambiguous_example)}. "
            "Set the date order to dmy (day first) or mdy (month first)."
        )
    return reading.dates


def read_dates(cells: pa.ChunkedArray, order: str | None) -> DateReading:
    check_date_order(order)
    distinct = pc.unique(cells)
    day_first, month_first, swappable = _both_readings(distinct)
    only_day_first = int((np.isnat(month_first) & ~np.isnat(day_first)).sum())
    only_month_first = int((np.isnat(day_first) & ~np.isnat(month_first)).sum())
    differing = np.flatnonzero((day_first < month_first) | (day_first > month_first))
    # A few dates against a clear majority are slips; more than that leaves the order open.
    fewer, more = sorted((only_day_first, only_month_first))
    is_open = fewer * 3 >= more and (more > 0 or len(differing) > 0)
    example = None
    if is_open:
        example = distinct[int(differing[0] if len(differing) else swappable.argmax())].as_py()
    elif order is None and more:
        order = "dmy" if only_day_first > only_month_first else "mdy"
    dates = month_first if order == "mdy" else day_first
    rows = np.asarray(pc.index_in(cells, distinct), dtype=np.int64)
    return DateReading(dates[rows], order if swappable.any() else None, example)


def _both_readings(cells: pa.Array) -> tuple[Dates, Dates, NDArray[np.bool_]]:
    """Left to find each cell's spelling, pandas is 30 times as slow, and turns GMT+1 round."""
    import pandas as pd

    iso = pc.if_else(pc.match_substring_regex(cells, _ISO), cells, None).to_pandas()
    day_first = pd.to_datetime(iso, format="ISO8601", errors="coerce").to_numpy("M8[s]", copy=True)
    month_first, swappable = day_first.copy(), np.zeros(len(cells), dtype=bool)
    left = np.flatnonzero(np.isnat(day_first))
    text = _tidied(cells.take(left))
    for spelling in SPELLINGS:
        if not len(left):
            break
        found = pc.extract_regex(text, spelling)
        matched = np.asarray(found.is_valid())
        if not matched.any():
            continue
        rows, parts = left[matched], found.drop_null()
        day_first[rows] = month_first[rows] = _assembled(parts, "day", "month")
        if _EITHER_ORDER in spelling:
            month_first[rows], swappable[rows] = _assembled(parts, "month", "day"), True
        left, text = left[~matched], text.filter(~matched)
    if len(left) > len(cells) / 2:
        day_first[left] = month_first[left] = _counted(text)
    return day_first, month_first, swappable


def _tidied(cells: pa.Array) -> pa.Array:
    text = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring_regex(text, r"\p{Zs}", " ")
        for half, words in HALVES.items():
            text = pc.replace_substring_regex(text, f" ?(?:{words}) ?([0-9:]+)", rf" \1 {half}")
            text = pc.replace_substring_regex(text, words, half)
    return pc.replace_substring_regex(pc.replace_substring(text, "  ", " "), _ZONE_IN_WORDS, r"\1")


def _assembled(parts: pa.StructArray, day_part: str, month_part: str) -> Dates:
    import pandas as pd

    year = _part(parts, "year", _full_year)
    month = _part(parts, month_part, lambda m: int(m) if m.isdigit() else month_number(m))
    day = _part(parts, day_part, lambda digits: int(digits or 1))
    days = pd.to_datetime(pd.DataFrame({"year": year, "month": month, "day": day}), errors="coerce")
    hour, minute, second = (
        _part(parts, name, lambda digits: int(digits or 0)) for name in ("hour", "minute", "second")
    )
    half = _part(parts, "half", ["", "a", "p"].index)
    hour = np.where((half > 0) & (hour <= 12), hour % 12 + 12 * (half - 1), hour)
    zone = _part(parts, "zone", lambda name: ZONES.get(name, 24))  # out of range, if unknown
    offset = _part(parts, "offset", _offset_minutes)
    east = np.where(offset != 0, offset, zone * 60)
    valid = (year >= 1000) & (hour < 24) & (minute < 60) & (second <= 60) & (abs(east) <= 14 * 60)
    seconds = (hour * 3600 + (minute - east) * 60 + second).astype("m8[s]")
    return np.where(valid, days.to_numpy("M8[s]") + seconds, NOT_A_DATE)


def _part(parts: pa.StructArray, name: str, meaning: Callable[[str], int]) -> Integers:
    """A part has few different values, so each is worked out once."""
    words = parts.field(name) if name in parts.type.names else pa.repeat("", len(parts))
    encoded = words.dictionary_encode()
    meanings = np.array([meaning(word) for word in encoded.dictionary.to_pylist()], np.int64)
    return np.asarray(meanings[np.asarray(encoded.indices)])


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) > 2 else year + (2000 if year <= LAST_SHORT_YEAR else 1900)


def _offset_minutes(offset: str) -> int:
    digits = offset[1:].replace(":", "")
    hours, minutes = divmod(int(digits), 100) if len(digits) > 2 else (int(digits or 0), 0)
    return (hours * 60 + minutes) * (-1 if offset.startswith("-") else 1)


def _counted(text: pa.Array) -> Dates:
    """Dates that a program left as a count of days, seconds or milliseconds."""
    is_count = pc.match_substring_regex(text, r"^\d{5,13}(\.\d+)?$")
    counts = np.asarray(pc.if_else(is_count, text, "0").cast(pa.float64()))
    dates = np.full(len(text), NOT_A_DATE)
    for least, most, unit, start in _COUNTS:
        within = (counts >= least) & (counts <= most)
        if within.sum() > len(text) / 2:
            seconds = np.round(counts[within] * unit).astype(np.int64)
            dates[within] = np.datetime64(start, "s") + seconds.astype("timedelta64[s]")
    return dates


def is_filled(cells: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    return pc.and_not(pc.not_equal(cells, ""), pc.utf8_is_space(cells))
