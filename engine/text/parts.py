"""The parts of a text that may each carry a theme of their own: sentences and list items."""

from collections.abc import Iterator, Sequence
from functools import cache

import regex

from pith.engine.text.preprocessing import Preprocessing

Span = tuple[int, int]

MAX_PARTS = 12
ITEM_WORDS = 4  # the most words in something that is plainly an item of a list
LIST_SHARE = 0.12  # of the answers, for a file to be one of lists

_NOT_IN_BRACKETS = r"(?<!\([^()\n]{0,80}(?=[^()\n]{0,80}\)))"
_SENTENCE_END = regex.compile(
    r"(?<=[\p{L}\d)]{2}[.!?…]+)(?<!\b(?:vs|Dr|Mrs?|Ms|Nr|St|bzw|ca|ggf)\.)\s+"
    r"|(?:(?<!\s)\s*)?[\n;；。！？؟।•]\s*"  # a run of spaces is read once, from its start
)
_TRIMMED = regex.compile(r"[\s\-–—*]*(?:\d{1,2}[.)]\s+)?(.*[^\s.,])?", regex.DOTALL)
_AND_OR = {
    "en": "and or but plus",
    "de": "und oder aber sowie",
    "fr": "et ou mais",
    "es": "y o pero",
    "it": "e ed o ma",
    "pt": "e ou mas",
    "nl": "en of maar",
    "sv": "och eller men",
    "da": "og eller men",
    "no": "og eller men",
    "fi": "ja tai mutta",
    "pl": "i oraz lub ale",
    "cs": "a nebo ale",
    "ru": "и или но",
    "uk": "і та або але",
    "tr": "ve veya ama",
    "id": "dan atau tapi",
}


def find_parts(text: str, preprocessing: Preprocessing) -> list[Span]:
    """Start and end of each part that says something. Empty if the text is all of a piece.

    A sentence is cut at commas and conjunctions if that gives mostly short items, as a list does.
    """
    sentences = list(_between(_SENTENCE_END, text, 0, len(text)))
    item_end = _item_end(preprocessing.languages)
    if len(sentences) < 2 and not item_end.search(text):
        return []
    spans = []
    for sentence in sentences:
        items = _sized(text, list(_between(item_end, text, *sentence)), preprocessing)
        if len(items) > 1 and 2 * sum(size <= ITEM_WORDS for _, size in items) >= len(items):
            spans += [span for span, _ in items]
        elif items:
            spans.append(sentence)
        if len(spans) >= MAX_PARTS:
            break
    return spans[:MAX_PARTS] if len(spans) > 1 else []


def training_units(answers: list[str], preprocessing: Preprocessing) -> list[str]:
    """Where people often answer with lists, each list gives way to its items.

    Otherwise the lists would form a topic of their own, which says nothing.
    """
    lists = {
        answer: _list_items(answer, preprocessing) for answer in answers[:: 1 + len(answers) // 500]
    }
    if sum(map(bool, lists.values())) < LIST_SHARE * len(lists):
        return answers
    return sorted({unit for text in answers for unit in _list_items(text, preprocessing) or [text]})


def _list_items(text: str, preprocessing: Preprocessing) -> list[str]:
    parts = [text[start:end] for start, end in find_parts(text, preprocessing)]
    short = sum(len(preprocessing.words(part)) <= ITEM_WORDS for part in parts)
    return parts if short >= 0.75 * len(parts) else []


def _sized(
    text: str, spans: Sequence[Span], preprocessing: Preprocessing
) -> list[tuple[Span, int]]:
    """The spans that hold an answer, each with its number of words."""
    stop, sized = _stop_words(preprocessing), []
    for start, end in spans:
        words = preprocessing.words(text[start:end])
        if any(
            w not in stop and not w.isdigit() for w in words
        ) and not preprocessing.is_non_answer(text[start:end]):
            sized.append(((start, end), len(words)))
    return sized


def _between(gap: regex.Pattern[str], text: str, start: int, end: int) -> Iterator[Span]:
    for stop, following in (
        *(match.span() for match in gap.finditer(text, start, end)),
        (end, end),
    ):
        if (kept := _TRIMMED.match(text, start, stop)) and kept[1]:
            yield kept.span(1)
        start = following


@cache
def _item_end(languages: tuple[str, ...]) -> regex.Pattern[str]:
    words = sorted({word for code in languages for word in _AND_OR.get(code, "").split()})
    joiner = "|".join([*words, "&", r"\+", "/"])
    comma = r"(?:(?<!\d),|,(?!\d)|[，、،])"  # not the one within a number
    gap = rf"{comma}\s*(?:(?:{joiner})\s+)?|(?<!-)\s(?:{joiner})\s"
    return regex.compile(rf"(?:{gap}){_NOT_IN_BRACKETS}", regex.IGNORECASE)


_stop_words = cache(Preprocessing.stop_words)
