"""The numbers in a column. How it spells them is decided once, from all its cells."""

from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pith.engine.tables import scales

Numbers = NDArray[np.float64]

_MISSING_CODES = (66, 77, 88, 97, 98, 99, 777, 888, 997, 998, 999, 9998, 9999, 99999)
_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_WITH_POINT = rf"{_PLAIN}|^[-+]?[1-9]\d{{0,2}}(,\d\d)*(,\d{{3}})+(\.\d+)?$"
_WITH_COMMA = r"^[-+]?([1-9]\d{0,2}(\.\d{3})+(,\d+)?|\d*,\d+([eE][-+]?\d+)?|\d+)$"
_EITHER = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_CURRENCY = "[$€£¥]"
_DECORATION = rf"^([-+]?) ?{_CURRENCY} ?|[ \x{{a0}}]?[$€£¥%]$"
_IN_THE_RED = r"^\(([$€£¥] ?[\d.,]+|[\d.,]+ ?[$€£¥]|[\d,]+\.\d\d)\)$"  # as accountants write it
_SPACED_GROUP = r"[ '’\x{a0}\x{202f}](\d{3})"
_CHOICES = r"^\d{1,3}(,\d{1,3})*$"
MOST_COMBINATIONS = 5000  # of the choices of one question


class Spelling(NamedTuple):
    decimal_mark: str
    doubtful: str = ""  # a cell such as 1,101, if no other cell settles how it is meant


def parse_numbers(cells: pa.ChunkedArray, decimal_mark: str = "") -> Numbers:
    """NaN for blanks and words. Without a `decimal_mark`, the cells must be a whole column."""
    distinct = pc.unique(cells)
    text = _undecorated(distinct)
    with_point, with_comma = _matching(text, _WITH_POINT), _matching(text, _WITH_COMMA)
    # A cell that can be read in only one way is read in that way.
    if (decimal_mark or spelling(cells).decimal_mark) == ".":
        with_comma = pc.and_not(with_comma, with_point)
    swapped = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
    plain = pc.if_else(with_point, pc.replace_substring(text, ",", ""), None)
    numbers = np.array(pc.if_else(with_comma, swapped, plain).cast(pa.float64()), np.float64)
    numbers[np.isinf(numbers)] = np.nan
    if np.count_nonzero(np.isfinite(numbers)) <= scales.MOST_POINTS and np.isnan(numbers).any():
        numbers = scales.with_worded_points(distinct.to_pylist(), numbers)
    return np.asarray(numbers[np.asarray(pc.index_in(cells, distinct), np.int64)])


def spelling(cells: pa.ChunkedArray, usual: str = ".") -> Spelling:
    """A whole column's. `usual` is the mark that the rest of its file suggests."""
    distinct = pc.unique(cells)
    text = _undecorated(distinct)
    with_point, with_comma = _matching(text, _WITH_POINT), _matching(text, _WITH_COMMA)
    points = pc.and_not(with_point, with_comma).true_count
    commas = pc.and_not(with_comma, with_point).true_count
    either = text.filter(_matching(text, _EITHER))
    if points != commas or not len(either):
        return Spelling("," if commas > points else ".")
    example = either[0].as_py()
    mark, other = (",", ".") if "," in example else (".", ",")
    if _matching(distinct, _CURRENCY).true_count:  # no price has three decimals
        return Spelling(other)
    wholes = np.abs(np.array(text.filter(_matching(text, r"^[-+]?\d+$")).cast(pa.float64())))
    wholes = wholes[(wholes > 0) & ~np.isin(wholes, _MISSING_CODES)]
    if not len(wholes):
        return Spelling(mark if mark in (usual, ".") else other, example)
    small = np.abs(np.array(pc.replace_substring(either, ",", ".").cast(pa.float64())))
    if mark == "," != usual:  # a comma marks thousands, unless these are weights around 1
        is_grouped = wholes.max() > min(np.ceil(small.max()), 9) or np.median(small) >= 10
    else:  # beside 463 and 786, 1.120 is a thousand and more; beside 1 and 2, little over one
        is_grouped = 1000 * small.min() / wholes.max() < wholes.max() / small.max()
    return Spelling(other if is_grouped or not (small % 1).any() else mark, example)


def are_lists(cells: pa.ChunkedArray, usual: str = ".") -> bool:
    """Whether cells such as 1,2 list the choices that were ticked, and are no decimals. Where a
    file's `usual` decimal mark is the comma, that takes more proof.
    """
    distinct = pc.utf8_trim_whitespace(pc.unique(cells))
    distinct = distinct.filter(_matching(distinct, _CHOICES))
    if len(distinct) > MOST_COMBINATIONS:
        return False
    parted = [cell.split(",") for cell in distinct.to_pylist()]
    lists = [tuple(map(int, parts)) for parts in parted if len(parts) > 1]
    alone = {int(parts[0]) for parts in parted if len(parts) == 1}
    are_known = bool(lists) and alone.issuperset(chain(*lists))
    if _matching(distinct, r",\d{3}").true_count:  # thousands, as a rule
        return are_known and min(chain(*lists)) >= 100
    if any(len(codes) > 2 for codes in lists) or _matching(distinct, r"^0\d,").true_count:
        return True
    if not lists or _matching(distinct, ",0").true_count or any(a == b for a, b in lists):
        return False
    firsts, seconds = map(set, zip(*lists, strict=True))
    if seconds == {5} or (len(alone) < 2 and len(lists) < 3):  # such as the halves of a rating
        return False
    # Choices come in the questionnaire's order, or else in the order of the clicks.
    are_rising = all(first < second for first, second in lists)
    if usual == ",":
        return are_known and are_rising
    highest = max(seconds - set(_MISSING_CODES), default=0)
    return are_known or (are_rising and highest <= max(alone | firsts) + 1)


def without_missing_codes(numbers: Numbers) -> Numbers:
    """NaN for a value such as -99 or 999 that lies far outside the range of all the others, and
    for one such as 9 or -1 beside a rating scale.
    """
    is_code = np.isin(np.abs(numbers), _MISSING_CODES) | np.isin(numbers, (-7, -8, -9))
    others = numbers[~is_code & np.isfinite(numbers)]
    if not len(others):
        return numbers
    low, high = others.min(), others.max()
    is_far = (numbers > high + 2 * (high - low)) | (numbers < min(3 * low, 0))
    numbers = np.where(is_code & is_far, np.nan, numbers)
    return np.where(np.isin(numbers, _beside_a_scale(numbers)), np.nan, numbers)


def _beside_a_scale(numbers: Numbers) -> list[float]:
    """The codes that are left where every point of a usual scale occurs, and nothing next to it."""
    values = set(np.unique(numbers[np.isfinite(numbers)])[: scales.MOST_POINTS].tolist())
    for top in (10, 7, 5, 4):
        rest = values - set(range(top + 1))
        codes = {*range(-9, 0 if top == 10 or 0 not in values else -1), *range(top + 2, 10)[-2:]}
        if values.issuperset(range(1, top + 1)) and rest <= codes:
            is_two_sided = {-1, -2, -3} <= rest
            return [] if is_two_sided else list(rest)
    return []


def _undecorated(cells: pa.Array) -> pa.Array:
    text = pc.utf8_trim_whitespace(cells)
    if not _matching(text, r"[^-+\d.,]").true_count:
        return text
    # Normalising takes quadratic time on a run of marks, which no number has.
    text = pc.if_else(_matching(text, r"[\pM\x{ff9e}\x{ff9f}]"), "", text)
    text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
    text = pc.replace_substring_regex(text, _IN_THE_RED, r"-\1")
    text = pc.replace_substring_regex(text, _DECORATION, r"\1")
    return pc.replace_substring_regex(text, _SPACED_GROUP, r"\1")


def _matching(text: pa.Array, pattern: str) -> pa.BooleanArray:
    return pc.match_substring_regex(text, pattern)
