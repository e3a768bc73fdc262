"""Wording shared by the notes and messages."""

from collections.abc import Sequence

LISTED = 5


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def excerpt(text: str, length: int = 50) -> str:
    """The start of a text, on one line and in quotation marks."""
    line = "".join(c for c in " ".join(text[: length * 10].split()) if c.isprintable())
    return f'"{line}"' if len(line) <= length else f'"{line[: length - 1]}…"'


def listing(items: Sequence[object], most: int = LISTED) -> str:
    shown = ", ".join(str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def on_lines(numbers: Sequence[int]) -> str:
    return f"{'line' if len(numbers) == 1 else 'lines'} {listing(numbers)}"
