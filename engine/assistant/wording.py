"""Have a language model sum up a topic or reword a finding. It may add no figure and no quote."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Annotated

import regex
from pydantic import Field

from pith.engine.assistant import prompts
from pith.engine.assistant.prompts import Prompt, Reply

LONGEST_SENTENCE = 300
SUMMING_UP = """\
You sum up, for a client, what people say under one topic of a survey's open question. Write two \
plain sentences, in the language of the question. You see only a sample of the topic's answers, so \
give no figure or proportion but those under "figures". You may quote a few words of an answer, \
exactly, in double quotation marks. Reply with JSON alone, in this form:
{"sentences": ["...", "..."]}"""
REWORDING = """\
You reword a finding of a survey, so that it reads well as the title of a slide. Write one plain \
sentence that says the same and no more, and claims no cause. Keep every figure exactly as it is \
and in its order, and add none. Keep the names under "keep" word for word, square brackets \
included. Reply with JSON alone, in this form:
{"sentence": "..."}"""

# Proportions and multiples in words are figures too. "One" is too often none, but for "one in".
_NUMBER_WORDS = """
    two three four five six seven eight nine ten eleven twelve (?:thir|four|fif|eigh)teen
    (?:six|seven|nine)teen
    (?:twen|thir|for|fif|six|seven|eigh|nine)ty dozens? hundreds? thousands? millions? half
    thirds? quarters? fifths? tenths? twice double[ds]? triple[ds]? halved majority \\w+fold
    zwei drei vier fünf zehn hälfte drittel viertel doppelt mehrheit deux trois quatre cinq dix
    moitié tiers quarts? majorité dos tres cuatro cinco diez mitad tercios? doble mayoría
"""
_FIGURE = regex.compile(
    rf"(?:(?<!\w)[-−+])?\p{{N}}+(?:[.,]\p{{N}}+)*(?:\s?(?:%|per ?cent\b))?"
    rf"|\b(?:one (?=in\b|out\b|per\b)|{'|'.join(_NUMBER_WORDS.split())})\b",
    regex.IGNORECASE,
)
_QUOTE = regex.compile(
    r"""["“„«「]\s*([^"“”„«»「」]+?)\s*(?:["”“»」]|$)|(?<!\w)['‘](.+?)['’](?!\w)"""
)
_LINK = regex.compile(r"https?:|www\.|\w@\w")
_TURN = regex.compile(
    r"(?i)\b(?:(?P<up>more|higher|rose|risen|rises?|up|grew|increased?)"
    r"|(?P<down>less|fewer|lower|fell|fallen|falls?|down|dropped|decreased?|declined?))\b"
)
_TONE = regex.compile(
    r"(?i)\b(?:(?P<praise>prais|compliment|likes?\b|lov|positive)"
    r"|(?P<blame>complain|critic|dislik|blam|negative))"
)


class _Sentences(Reply):
    sentences: Annotated[list[str], Field(json_schema_extra={"maxItems": 2})]


class _Sentence(Reply):
    sentence: str


@dataclass(frozen=True)
class SummingTask:
    """An item is JSON with `question`, `topic`, `figures` and `answers`. A result is the sentences
    that hold, and the number that did not.
    """

    batch: int = 1
    context: str = SUMMING_UP

    def answers(self, items: Sequence[str]) -> list[str]:
        return list(json.loads(items[0])["answers"])

    def prompt(self, items: Sequence[str]) -> Prompt:
        return Prompt(SUMMING_UP, json.loads(items[0]), _Sentences)

    def results(self, items: Sequence[str], reply: str) -> list[tuple[str, int]]:
        given = json.loads(items[0])
        said = [" ".join(s.split()) for s in prompts.read(reply, _Sentences).sentences[:2]]
        names = given["question"], given["topic"]
        kept = [s for s in said if is_sound(s, given["figures"], names, given["answers"])]
        return [(" ".join(kept), len(said) - len(kept))]


@dataclass(frozen=True)
class RewordingTask:
    """An item is JSON with `finding` and `keep`. A result is empty if it did not hold."""

    batch: int = 1
    context: str = REWORDING

    def answers(self, items: Sequence[str]) -> list[str]:
        return []

    def prompt(self, items: Sequence[str]) -> Prompt:
        return Prompt(REWORDING, json.loads(items[0]), _Sentence)

    def results(self, items: Sequence[str], reply: str) -> list[str]:
        given = json.loads(items[0])
        said = " ".join(prompts.read(reply, _Sentence).sentence.split()).removesuffix(".")
        return [said * says_the_same(said, given["finding"], given["keep"])]


def is_sound(sentence: str, figures: str, names: Sequence[str], answers: Sequence[str]) -> bool:
    """Whether its quotes are in the answers, and its other figures among those given."""
    sources = [f" {_words(text)} " for text in (*names, *answers)]
    for quote in _QUOTE.finditer(sentence):
        if not any(_holds(source, _words(quote[1] or quote[2])) for source in sources):
            return False
    outside = _figures(_without(_QUOTE.sub(" ", sentence), names))
    is_plain = 0 < len(sentence) <= LONGEST_SENTENCE and not _LINK.search(sentence)
    return is_plain and set(outside) <= set(_figures(figures))


def says_the_same(sentence: str, finding: str, keep: Sequence[str]) -> bool:
    """As far as a program can tell. Figures and names keep their order, or two could be swapped."""
    if not is_sound(sentence, finding, keep, [finding]):
        return False
    if not all(name.casefold() in sentence.casefold() for name in keep):
        return False
    new, old = (_without(text, keep) for text in (sentence, finding))
    turns = [{found.lastgroup for found in _TURN.finditer(text)} for text in (new, old)]
    if _figures(new) != _figures(old) or (turns[1] and turns[0] - turns[1]):
        return False
    tones = [{found.lastgroup for found in _TONE.finditer(text)} for text in (new, old)]
    if tones[0] - tones[1]:
        return False
    topics = [name.casefold() for name in keep if not name.startswith("[")]
    orders = [sorted(topics, key=text.casefold().find) for text in (sentence, finding)]
    return orders[0] == orders[1] and new.count("[") == old.count("[")


def _holds(source: str, words: str) -> bool:
    """Whole words, where the script parts them."""
    return f" {words} " in source if words.isascii() else words in source


def _words(text: str) -> str:
    return " ".join(regex.findall(r"\w+", text.casefold()))


def _figures(text: str) -> list[str]:
    found = (figure.casefold().replace("−", "-") for figure in _FIGURE.findall(text))
    return [regex.sub(r"\s?(?:%|per ?cent)", "%", figure) for figure in found]


def _without(text: str, names: Iterable[str]) -> str:
    """A name such as "5G" or "Half price" is no figure."""
    for name in sorted(filter(None, names), key=len, reverse=True):
        whole = rf"(?<![\p{{N}}.,]){regex.escape(name)}(?![.,]?\p{{N}}|%)"
        text = regex.sub(whole, " ", text, flags=regex.IGNORECASE)
    return text
