"""The parts of a text that may each carry a theme of their own."""

import regex

MAX_PARTS = 12

_SENTENCE_END = regex.compile(r"(?<=\p{L}{2}[.!?…]+)\s+(?=\P{Ll})|\s*[\n;；。！？]\s*")


def find_parts(text: str) -> list[tuple[int, int]]:
    """Start and end of each sentence. Empty if the text is all of a piece."""
    gaps = [match.span() for match in _SENTENCE_END.finditer(text)]
    starts, ends = [0, *(end for _, end in gaps)], [*(start for start, _ in gaps), len(text)]
    spans = [(start, end) for start, end in zip(starts, ends, strict=True) if end > start]
    return spans[:MAX_PARTS] if len(spans) > 1 else []
