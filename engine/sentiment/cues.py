"""Words that praise or blame, as a negation or a wish leaves them; and example phrases."""

import math
import re
import tomllib
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

NEGATED_WORDS, WISHED_WORDS = 3, 3  # how far "not" and "could" reach
NEGATED_ASKING = 8  # as in "nothing that they could have done better"
HINT = 0.5  # the worth of a word that only asks or denies, beside 1 for one that judges

_TOKEN = re.compile(r"[^\W\d_]+(?:['’][a-z]+)?|[,.;:!?\n]", re.IGNORECASE)


def cues(text: str, languages: tuple[str, ...] = ("en",)) -> list[tuple[int, float]]:
    """Each cue's offset in a text, and its worth: above zero for praise, and below for blame."""
    words, found = _words(languages), list[tuple[int, float]]()
    if not words:
        return found
    negated = wished = -math.inf  # the numbers of the last such tokens in this clause
    for number, token in enumerate(_TOKEN.finditer(text)):
        word = token[0].lower().replace("’", "'")
        if word in words["parting"] or not word[0].isalpha():
            negated = wished = -math.inf
        elif word in words["negating"] or word.endswith("n't"):
            # An opening "nothing" replies to a question, and denies no praise that follows it.
            is_reply = not number and word == "nothing"
            negated = number - NEGATED_WORDS * is_reply
            if not is_reply:
                found.append((token.start(), -HINT))
        elif word in words["asking"]:
            found.append((token.start(), 1 if number - negated <= NEGATED_ASKING else -HINT))
        elif word in words["negative"]:
            found.append((token.start(), 1 if number - negated <= NEGATED_WORDS else -1))
        elif word in words["positive"] and number - negated <= NEGATED_WORDS:
            found.append((token.start(), -1))
        elif word in words["positive"] and number - wished > WISHED_WORDS:
            found.append((token.start(), 1))
        wished = number if word in words["wishing"] else wished
    return found


def judging_words() -> list[tuple[str, list[str]]]:
    return [(kind, sorted(_words(("en",))[kind])) for kind in ("positive", "negative")]


def phrases() -> dict[str, list[str]]:
    """By kind: positive, negative, suggestion and neutral."""
    listed = _tables()["phrases"].items()
    return {kind: [" ".join(phrase.split()) for phrase in text.split("|")] for kind, text in listed}


@cache
def _words(languages: tuple[str, ...]) -> dict[str, set[str]]:
    """Only of these languages: in another, a cue word may mean something else."""
    found: dict[str, set[str]] = {}
    for table in filter(None, map(_tables()["words"].get, languages)):
        endings = ["", *table.pop("endings", "").split()]
        for kind, text in table.items():
            found.setdefault(kind, set()).update(map("".join, product(text.split(), endings)))
    return found


def _tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
