"""Find rows by their words, by their meaning, or by the cells of another column."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import regex

from pith.engine.codebook.rules import BOTH
from pith.engine.coding.predictions import Predictions
from pith.engine.text.cleaning import SPACED_LETTER
from pith.engine.vectors import similarity

MOST_CHARACTERS = 300  # of a query; the matcher refuses a very large pattern
_TERM = re.compile(r'["“„]([^"“”]+)["”“]|(\S+)')
_SPACED_LETTER = regex.compile(SPACED_LETTER)
_BOUNDARY = r"[^\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}\p{Hebrew}\p{Devanagari}\p{Hangul}\pM\pN]"


def with_words(cells: pa.ChunkedArray, query: str) -> np.ndarray:
    """Which cells hold every term of a query, in any case.

    A bare term may be part of a word, as German compounds need; one in quotes must stand whole.
    """
    found = np.ones(len(cells), bool)
    for quoted, bare in _TERM.findall(query[:MOST_CHARACTERS]):
        found &= with_phrase(cells, quoted) if quoted else _matches(cells, _pattern(bare))
    return found


def as_keyword(query: str) -> str:
    """The keyword for a new topic that finds what this query does."""
    terms = _TERM.findall(query[:MOST_CHARACTERS].replace(",", " "))
    return BOTH.join(quoted or f"*{bare}*" for quoted, bare in terms)


def with_phrase(cells: pa.ChunkedArray, phrase: str) -> np.ndarray:
    """Which cells hold a phrase as whole words. Scripts without spaces need no boundary."""
    phrase = phrase.strip()
    before = f"(?:^|{_BOUNDARY})" if _SPACED_LETTER.match(phrase[:1]) else ""
    after = f"(?:$|{_BOUNDARY})" if _SPACED_LETTER.match(phrase[-1:]) else ""
    return _matches(cells, before + _pattern(phrase) + after)


def with_values(cells: pa.ChunkedArray, values: Sequence[str]) -> np.ndarray:
    wanted = pa.array(values, cells.type)
    return np.asarray(pc.is_in(pc.utf8_trim_whitespace(cells), wanted))


def commonest_values(cells: pa.ChunkedArray, most: int) -> list[str]:
    """A column's values without surrounding spaces, commonest first; blank is one of them."""
    counted = pc.value_counts(pc.utf8_trim_whitespace(cells))
    order = np.argsort(-counted.field("counts").to_numpy(), kind="stable")[:most]
    return list(counted.field("values").take(order).to_pylist())


def likeness(predictions: Predictions, vector: np.ndarray) -> np.ndarray:
    """Each row's cosine to a vector: that of the whole text, or of its closest part."""
    best = similarity(predictions.whole.vectors, vector[None])[:, 0]
    np.maximum.at(
        best, predictions.parts.row, similarity(predictions.parts.vectors, vector[None])[:, 0]
    )
    return best


def _matches(cells: pa.ChunkedArray, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(cells, pattern, ignore_case=True))


def _pattern(text: str) -> str:
    """The text itself, with any spacing, either apostrophe, and accents composed or not."""
    forms = dict.fromkeys(unicodedata.normalize(form, text) for form in ("NFC", "NFD"))
    spelled = (r"[\s\pZ]+".join("".join(map(_sign, w)) for w in form.split()) for form in forms)
    return f"(?:{'|'.join(spelled)})"


def _sign(character: str) -> str:
    return "['’]" if character in "'’" else rf"\x{{{ord(character):x}}}"
