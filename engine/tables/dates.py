"""Dates from cells, in one order of day and month throughout a column."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pith.engine.errors import InputError
from pith.engine.tables.date_spellings import HALVES, SPELLINGS, ZONES, month_number
from pith.engine.tables.notes import excerpt
from pith.engine.tables.table import check_date_order

Dates = NDArray[np.datetime64]
Integers = NDArray[np.int64]

NOT_A_DATE = np.datetime64("NaT", "s")
LAST_SHORT_YEAR = 68  # as in POSIX: 68 is 2068, and 69 is 1969
_UNKNOWN_ZONE = 10**6
_DAY = 86_400
# Counts as (least, most, seconds per unit, start), each for about 1973 to 2100.
_COUNTS = (
    (25_569, 73_050, _DAY, "1899-12-30"),  # a spreadsheet's days
    (1e8, 4.1e9, 1, "1970-01-01"),
    (1e11, 4.1e12, 1e-3, "1970-01-01"),
)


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
    day_first = np.full(len(cells), NOT_A_DATE)
    swappable = np.zeros(len(cells), dtype=bool)
    _read_iso(cells, day_first)
    month_first = day_first.copy()
    left = np.flatnonzero(np.isnat(day_first))
    text = _tidied(cells.take(left))
    for spelling in SPELLINGS:
        if not len(left):
            break
        parts = pc.extract_regex(text, spelling)
        matched = np.asarray(parts.is_valid())
        if not matched.any():
            continue
        rows, parts = left[matched], parts.drop_null()
        if "<left>" in spelling:
            first, second = _numbers(parts, "left"), _numbers(parts, "right")
            day_first[rows] = _assembled(parts, month=second, day=first)
            month_first[rows] = _assembled(parts, month=first, day=second)
            swappable[rows] = True
        else:
            dates = _assembled(parts, _months(parts), _numbers(parts, "day", default=1))
            day_first[rows] = month_first[rows] = dates
        left, text = left[~matched], text.filter(~matched)
    if len(left) > len(cells) / 2:
        day_first[left] = month_first[left] = _counted(text)
    return day_first, month_first, swappable


def _read_iso(cells: pa.Array, dates: Dates) -> None:
    """The commonest spelling, which Arrow reads many times faster than a pattern does."""
    plain = pc.match_substring_regex(cells, r"^[12]\d{3}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?$")
    try:
        dates[np.asarray(plain)] = np.asarray(cells.filter(plain).cast(pa.timestamp("s")))
    except pa.ArrowInvalid:
        return  # one impossible date, such as 30 February: the patterns sort it out


def _tidied(cells: pa.Array) -> pa.Array:
    text = pc.utf8_lower(pc.utf8_trim_whitespace(cells))
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.replace_substring_regex(text, r"\p{Zs}", " ")
        for half, words in HALVES.items():
            text = pc.replace_substring_regex(text, f" ?(?:{words}) ?([0-9:]+)", rf" \1 {half}")
            text = pc.replace_substring_regex(text, words, half)
    return pc.replace_substring(text, "  ", " ")


def _part(parts: pa.StructArray, name: str) -> pa.Array:
    return parts.field(name) if name in parts.type.names else pa.repeat("", len(parts))


def _looked_up(parts: pa.StructArray, name: str, meaning: Callable[[str], int]) -> Integers:
    """A part has few different values, so each is worked out once."""
    encoded = _part(parts, name).dictionary_encode()
    meanings = np.array([meaning(word) for word in encoded.dictionary.to_pylist()], np.int64)
    return meanings[np.asarray(encoded.indices, dtype=np.int64)]


def _numbers(parts: pa.StructArray, name: str, default: int = 0) -> Integers:
    return _looked_up(parts, name, lambda digits: int(digits) if digits else default)


def _months(parts: pa.StructArray) -> Integers:
    if "name" in parts.type.names:
        return _looked_up(parts, "name", month_number)
    return _numbers(parts, "month")


def _full_year(digits: str) -> int:
    year = int(digits)
    return year if len(digits) > 2 else year + (2000 if year <= LAST_SHORT_YEAR else 1900)


def _offset_minutes(offset: str) -> int:
    digits = offset[1:].replace(":", "")
    hours, minutes = (digits, "") if len(digits) <= 2 else (digits[:-2], digits[-2:])
    total = int(hours or 0) * 60 + int(minutes or 0)
    return -total if offset.startswith("-") else total


def _assembled(parts: pa.StructArray, month: Integers, day: Integers) -> Dates:
    year = _looked_up(parts, "year", _full_year)
    hour, minute, second = (_numbers(parts, name) for name in ("hour", "minute", "second"))
    half = _looked_up(parts, "half", {"": 0, "a": 1, "p": 2}.__getitem__)
    hour = np.where((half > 0) & (hour <= 12), hour % 12 + 12 * (half - 1), hour)
    zone = _looked_up(parts, "zone", lambda name: ZONES.get(name, _UNKNOWN_ZONE))
    offset = _looked_up(parts, "offset", _offset_minutes)
    east = np.where(offset != 0, offset, zone * 60)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    valid = (month >= 1) & (month <= 12) & (days.astype("datetime64[M]") == months)
    valid &= (year >= 1000) & (hour < 24) & (minute < 60) & (second <= 60) & (abs(east) <= 14 * 60)
    seconds = (hour * 3600 + (minute - east) * 60 + second).astype("timedelta64[s]")
    return np.where(valid, days + seconds, NOT_A_DATE)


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
