"""What single cells look like. Separators, headers and broken rows are all judged by this."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

Row = list[str]

_PATTERNS = {
    "number": r"[-+]?[$€£]?\d[\d.,]*(?:[eE][-+]?\d+)? ?[%€]?",
    "date": r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:[ T,]+\d[\d:.]* ?[\w:+\- ]{0,12})?"
    r"|(?:[A-Za-z]{3,9},? )?(?:\d\d?[ -][A-Za-z]{3,9}|[A-Za-z]{3,9}\.? \d\d?)"
    r",?[ -]\d[\w:+\- ,]{1,24}",
    "address": r"[^\s@]+@[^\s@]+\.\w+|https?://\S+",
    "code": r"(?=[A-Za-z_#:.-]*\d)[A-Za-z0-9_#:.-]+|R_[A-Za-z0-9]{8,}",
}
_VALUE = re.compile("|".join(f"(?P<{kind}>{pattern})" for kind, pattern in _PATTERNS.items()))
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.\d{2,4}")
_UNSPACED_SCRIPT = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
MISSING = frozenset({"na", "n/a", "nan", "null", "none", "-", "--", ".", "?", "#n/a", "unknown"})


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
