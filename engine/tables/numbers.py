"""Numbers from cells, with one decimal mark throughout a column."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

_PLAIN = r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_DECORATION = r"^[$€£¥] ?|[ \x{a0}]?[$€£¥%]$"
_WITH_POINT = r"^[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"
_WITH_COMMA = r"^[-+]?([1-9]\d{0,2}(\.\d{3})+(,\d+)?|\d+,\d+)$"
_SPACED_GROUP = r"[ '’\x{a0}\x{202f}](\d{3})"


def parse_numbers(cells: pa.ChunkedArray) -> NDArray[np.float64]:
    """NaN for blanks and words. 1,234 is a thousand unless other cells show a decimal comma."""
    distinct = pc.unique(cells)
    text = pc.utf8_trim_whitespace(distinct)
    if not pc.all(pc.match_substring_regex(text, _PLAIN + "|^$")).as_py():
        text = _plain(text)
    numbers = pc.if_else(pc.match_substring_regex(text, _PLAIN), text, None).cast(pa.float64())
    numbers = pc.if_else(pc.is_finite(numbers), numbers, None)
    return np.array(numbers.take(pc.index_in(cells, distinct)), dtype=np.float64)


def _plain(text: pa.Array) -> pa.Array:
    # Normalising takes quadratic time on a run of marks, which no number has.
    text = pc.if_else(pc.match_substring_regex(text, r"[\pM\x{ff9e}\x{ff9f}]"), "", text)
    text = pc.replace_substring(pc.utf8_normalize(text, "NFKC"), "−", "-")
    text = pc.replace_substring_regex(text, _DECORATION, "")
    text = pc.replace_substring_regex(text, _SPACED_GROUP, r"\1")
    grouped = pc.match_substring_regex(text, _WITH_POINT)
    as_point = pc.or_(grouped, pc.match_substring_regex(text, _PLAIN))
    as_comma = pc.match_substring_regex(text, _WITH_COMMA)
    only_point = pc.and_(pc.and_not(as_point, as_comma), pc.match_substring(text, "."))
    if (pc.sum(pc.and_not(as_comma, as_point)).as_py() or 0) > (pc.sum(only_point).as_py() or 0):
        swapped = pc.replace_substring(pc.replace_substring(text, ".", ""), ",", ".")
        return pc.if_else(as_comma, swapped, text)
    return pc.if_else(grouped, pc.replace_substring(text, ",", ""), text)
