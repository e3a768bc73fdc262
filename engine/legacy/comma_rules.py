"""How the runs of release 0.1.0 find a text's further topics. No newer run comes here.

A text is cut into sentences and list items, each part is coded like a text, and rules decide which
parts count. Those runs must go on coding as they did, so nothing here may change.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import compress

import numpy as np
import regex
from scipy import sparse

from pith.engine.coding.mentions import Mentions
from pith.engine.coding.predictions import Predictions
from pith.engine.legacy.formats import CommaRules
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.training.run import Run
from pith.engine.vectors import NONE, exact_cosines, fit_to, strongest, to_bytes

Span = tuple[int, int]
Place = tuple[int, int, int]  # a row, and the start and end of a stretch of its text

MAX_PARTS = 12
ITEM_WORDS = 4  # the most words in something that is plainly an item of a list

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


def parts_to_code(
    texts: Sequence[str], main: np.ndarray, run: Run, count: Callable[[list[str]], sparse.csr_array]
) -> list[Place]:
    """Every part; in a large run, those whose words point away from `main`, or are all unknown."""
    found = {text: find_parts(text, run.info.preprocessing) for text in set(texts)}
    places = [(row, *span) for row, text in enumerate(texts) for span in found[text]]
    if run.info.trained_on <= _rules(run).every_part_up_to:
        return places
    rough = to_bytes(
        count([texts[row][start:end] for row, start, end in places]) @ run.word_vectors
    )
    fit = exact_cosines(rough, to_bytes(run.centres))
    of_text = fit[np.arange(len(places)), main[[row for row, _, _ in places]]]
    leads = fit.max(axis=1) - of_text > _rules(run).promising_lead
    return list(compress(places, leads | ~rough.any(axis=1)))


def mentions(predictions: Predictions, run: Run) -> Mentions:
    """As `mentions.predicted`: first comes each row's main topic."""
    return Mentions.stack([_guessed(predictions, run), _of_key_words(predictions, run)])


def fit_run(run: Run) -> bool:
    """For a run from a stranger's file."""
    rules, owners = _rules(run), run.weights.get("word_owners", np.zeros(0))
    cosines = (rules.part_fit, rules.part_lead, rules.plain_fit, rules.promising_lead)
    return (
        owners.shape == (len(run.words),)
        and all(0 <= cosine <= 1 for cosine in cosines)
        and all(w in run.words and 0 < k <= run.info.topics for w, k in rules.key_words.items())
    )


def _rules(run: Run) -> CommaRules:
    assert run.info.legacy and run.info.legacy.comma_rules
    return run.info.legacy.comma_rules


def _guessed(predictions: Predictions, run: Run) -> Mentions:
    """For every span, the model's best topic with its fit; the id 0 where it has none."""
    groups = (predictions.whole, predictions.parts)
    main = [strongest(spans.codes) for spans in groups]
    fit = [fit_to(spans.vectors, run.centres, k) for spans, k in zip(groups, main, strict=True)]
    main[1][_unfounded(predictions, run, main, fit[1])] = NONE
    main[0][_outvoted(predictions.parts.row, main, fit, _rules(run).part_fit)] = NONE
    main[1][fit[1] < np.float32(_rules(run).part_fit)] = NONE
    spans = np.arange(len(predictions) + len(predictions.parts))
    return Mentions(spans, np.concatenate(main) + 1, np.concatenate(fit))


def _of_key_words(predictions: Predictions, run: Run) -> Mentions:
    """The spans that hold a word which stands for a topic."""
    found, counts = Mentions.none(), (predictions.whole.counts, predictions.parts.counts)
    for word, topic_id in _rules(run).key_words.items():
        column = [run.words.index(word)]
        spans = np.flatnonzero(np.hstack([held[:, column].sum(axis=1) for held in counts]))
        fit = fit_to(
            predictions.span_vectors(spans), run.centres, np.full(len(spans), topic_id - 1)
        )
        found.add(spans, topic_id, fit)
    return found


def _unfounded(
    predictions: Predictions, run: Run, main: list[np.ndarray], fit: np.ndarray
) -> np.ndarray:
    """Parts whose topic is not their text's, without good grounds."""
    limits, parts, of_text = _rules(run), predictions.parts, main[0][predictions.parts.row]
    lead = fit - fit_to(parts.vectors, run.centres, of_text)
    part, word = parts.counts.nonzero()
    worded = (
        np.bincount(part[run.weights["word_owners"][word] == main[1][part]], minlength=len(parts))
        > 0
    )
    founded = (lead >= limits.part_lead) & (worded | (fit >= limits.plain_fit))
    return np.asarray((main[1] != of_text) & ~founded)


def _outvoted(
    part_row: np.ndarray, main: list[np.ndarray], fit: list[np.ndarray], part_fit: float
) -> np.ndarray:
    """Rows with a weak guess that none of their sure parts shares: a list's mean is no topic.

    `main` and `fit` each hold the whole texts' values, then the parts'.
    """
    sure = (main[1] != NONE) & (fit[1] >= part_fit)
    parts, sure_parts, agreeing = (
        np.bincount(part_row[which], minlength=len(main[0]))
        for which in (slice(None), sure, sure & (main[1] == main[0][part_row]))
    )
    return np.asarray((fit[0] < part_fit) & (parts > 1) & (sure_parts > 0) & (agreeing == 0))
