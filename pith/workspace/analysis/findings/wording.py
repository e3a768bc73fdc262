"""The words that the sentences share."""

import re
from collections.abc import Sequence

from pith.engine.sentiment.judge import Tone
from pith.workspace.analysis.findings.finding import Figure

LONGEST_LABEL = 40
NOUNS = {Tone.POSITIVE: "praise for", Tone.NEGATIVE: "complaints about", None: "mentions of"}
_ASIDE = re.compile(r"(?<=\S)\s*(?:\?|\((?:e\.g|i\.e|such as)|\b(?:[Ff]or example|e\.g\.))")
_LEAD_IN = re.compile(r"(?i)(?:how would you (?:rate|describe)|what is|what.s) your (?=\w)")


def percent(share: float) -> Figure:
    return Figure(float(share), f"{share:.1%}" if 0 < share < 0.0095 else f"{share:.0%}")


def short(label: str, longest: int = LONGEST_LABEL) -> str:
    """A question or a value without its examples and instructions, and cut at a word."""
    words = " ".join(_ASIDE.split(label[:1000], maxsplit=1)[0].split())
    words = words[found.end() :] if (found := _LEAD_IN.match(words)) else words
    if len(words) <= longest:
        return words
    return words[:longest].rsplit(" ", 1)[0].rstrip(",;:-") + "…"


def apart(labels: Sequence[str]) -> list[str]:
    """Short forms that can be told from each other: by their ends if they start alike."""
    starts = [short(label) for label in labels]
    ends = [
        "…" + label[-LONGEST_LABEL:].split(" ", 1)[-1]
        if starts.count(start) > 1 and len(label) > LONGEST_LABEL
        else start
        for label, start in zip(labels, starts, strict=True)
    ]
    return [end if ends.count(end) == 1 else f"{end} {n + 1}" for n, end in enumerate(ends)]


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def agreeing(tone: Tone | None, singular: str, plural: str) -> str:
    """The verb for one of NOUNS."""
    return singular if tone == Tone.POSITIVE else plural
