"""The names that a file's topics may have: common reasons, and the answers' own phrases."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import regex
from scipy.special import expit

from pith.engine.encoders.adapter import Adapter
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.topics.phrases import Passages, Phrase, families_of
from pith.engine.topics.reasons import common_reasons, listed_reasons
from pith.engine.vectors import evenly

Embed = Callable[[Sequence[str]], np.ndarray]

TEXTS, PHRASES = 3000, 600
CUT_OFF = 0.7  # if this share of a phrase's texts go on in the same way, it is half a phrase
PHRASE_MERIT, FIT_SLOPE = 0.85, 1.5  # at best, beside a common reason's; on its logit as a name
UNWRITTEN = 0.4  # the merit of a common reason whose words nobody used: "Baseball" for a pitch
GENERAL = 0.6  # the cosine with general praise or blame from which a name says no more than they


@dataclass(frozen=True)
class Candidates:
    names: list[str]
    vectors: np.ndarray
    merits: np.ndarray  # from 0 to 1: how fit each is to be a topic
    is_general: np.ndarray  # praise or blame without a reason
    is_foreign: np.ndarray  # in English, where the list lacks the file's language


def gather(
    texts: Sequence[str],
    question: str,
    preprocessing: Preprocessing,
    embed: Embed,
    adapter: Adapter,
) -> Candidates:
    translated = common_reasons(preprocessing.language)
    reasons = listed_reasons(preprocessing.language)
    known = {reason.name.casefold() for reason in reasons}
    passages = Passages(map(texts.__getitem__, evenly(np.arange(len(texts)), TEXTS)), preprocessing)
    found = (sentence_case(phrase.text) for phrase in whole_phrases(passages.phrases()))
    fresh = (p for p in found if p.casefold() not in known and not preprocessing.is_non_answer(p))
    phrases = list(islice(fresh, PHRASES))
    names = [*(reason.name for reason in reasons), *phrases]
    vectors, is_listed = embed(names), np.arange(len(names)) < len(reasons)
    is_general = np.pad([reason.is_general for reason in reasons], (0, len(phrases)))
    as_phrases = PHRASE_MERIT * expit(FIT_SLOPE * adapter.name_logits(vectors))
    written = shares_among(passages.keywords, names, preprocessing) if translated else 1
    merits = np.where(is_listed, UNWRITTEN + (1 - UNWRITTEN) * written**2, as_phrases)
    asked = preprocessing.words(subject_of(question))
    only_judges = (vectors @ vectors[is_general].T).max(axis=1) >= GENERAL
    merits[(only_judges & ~is_general) | (shares_among(asked, names, preprocessing) == 1)] = 0
    merits[is_general] = 1
    return Candidates(names, vectors, merits, is_general, is_listed & (not translated))


def subject_of(question: str) -> str:
    """Its main clause, without "Q3:" or "Overall,". Nothing, if examples of topics may follow."""
    asked = regex.split(r"[?(？（]", question)[0]
    clauses: list[str] = regex.split(r"[:,：，]", asked.rstrip(" :："))
    return clauses[-1] if clauses[-1] == max(clauses, key=len) else ""


def whole_phrases(found: Counter[Phrase]) -> list[Phrase]:
    """Those that several texts hold, the commonest first. "Steep learning" lacks its end, and
    "price and service" is two reasons.
    """
    repeated = {phrase: texts for phrase, texts in found.most_common() if texts > 1}
    longer: Counter[tuple[str, ...]] = Counter()
    for phrase, texts in repeated.items():
        for part in (phrase.keywords[1:], phrase.keywords[:-1]):
            longer[part] = max(longer[part], texts * _is_compact(phrase))
    return [
        phrase
        for phrase, texts in repeated.items()
        if _is_compact(phrase) and longer[phrase.keywords] < CUT_OFF * texts
    ]


def _is_compact(phrase: Phrase) -> bool:
    """Whether no stop word stands between its keywords."""
    return len(phrase.text.split()[1:-1]) <= max(len(phrase.keywords) - 2, 0)


def sentence_case(phrase: str) -> str:
    """A name such as "iPhone" keeps its own case."""
    first = phrase.split()[0]
    return phrase[0].upper() + phrase[1:] if first.islower() else phrase


def shares_among(
    words: Iterable[str], names: Iterable[str], preprocessing: Preprocessing
) -> np.ndarray:
    """For each name, the share of its keywords that are among some words, in any of their forms."""
    stop, words = preprocessing.stop_words(), set(words)
    named = [set(preprocessing.words(name)) - stop for name in names]
    family = families_of(sorted(words.union(*named)), preprocessing)
    held = {family[word] for word in words}
    return np.array([sum(family[w] in held for w in name) / max(len(name), 1) for name in named])
