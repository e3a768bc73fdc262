"""Quotes fit to hand on: whole sentences, without the means to reach their writers."""

import regex

from pith.engine.tables.values import word_count

MOST_WORDS = 45
MASKS = {"mail": "[e-mail address]", "number": "[number]"}

_SENTENCE = regex.compile(r"\S.*?(?:[.!?…]+[\"'”’)]*(?=\s|$)|[。！？]+|$)", regex.MULTILINE)
_PRIVATE = regex.compile(
    r"""
    (?P<mail>(?<![\w.+-])[\w.+'-]++\ ?(?:@|[(\[]at[)\]])\ ?[\w-]+(?:\.[\w-]+)+)
    | (?<![\d$€£¥])(?:
        (?:\d{4}-\d\d-\d\d|\d\d?(?P<mark>[-/.])\d\d?(?P=mark)(?:19|20)?\d\d(?![-/.]\d)  # dates
          |(?:19|20)\d\d\ ?[-–/]\ ?(?:19|20)\d\d                                   # years
          |\d\d?[.:]\d\d\ ?[-–]\ ?\d\d?[.:]\d\d)(?!\d)(*SKIP)(*FAIL)              # hours
        | (?P<number>\+?\(?\d(?:[\ ().\-–/]{0,3}\d){6,}|\d{6,})
    )
    """,
    regex.VERBOSE,
)


def masked(text: str) -> str:
    """Without e-mail addresses, phone numbers, and other numbers of six digits or more."""
    return _PRIVATE.sub(lambda found: MASKS["mail" if found["mail"] else "number"], text)


def excerpt(text: str, at: int = 0) -> str:
    """A long text's sentence at an offset, with as many around it as fit. Cuts are marked."""
    sentences = list(_SENTENCE.finditer(text))
    if word_count(text) <= MOST_WORDS:
        return text
    first = last = next((n for n, sentence in enumerate(sentences) if sentence.end() > at), 0)

    def between(one: int, other: int) -> str:
        return text[sentences[one].start() : sentences[other].end()]

    while last + 1 < len(sentences) and word_count(between(first, last + 1)) <= MOST_WORDS:
        last += 1
    while first and word_count(between(first - 1, last)) <= MOST_WORDS:
        first -= 1
    return "[…] " * (first > 0) + between(first, last) + " […]" * (last + 1 < len(sentences))
