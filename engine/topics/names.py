"""Name each topic with a phrase that people wrote.

Counting picks a few candidates a topic; only those are embedded, to find the one nearest to it.
A name must describe its topic, so one whose words few of the texts hold gets further terms.
"""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import chain, count
from math import log, sqrt
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pith.engine.text.preprocessing import Preprocessing
from pith.engine.topics.phrases import Passages, Phrase, families_of
from pith.engine.topics.words import DISTINCTIVENESS, everywhere
from pith.engine.vectors import evenly

Embed = Callable[[Sequence[str]], np.ndarray]
Meaning = frozenset[int]  # a phrase's word families: "card lost" and "lost my cards" share one

TEXTS_A_TOPIC = 300
KEYWORDS = 25  # a name is made of its topic's best
PHRASES, SINGLE_WORDS = 6, 1  # embedded for each topic
# Added to the cosine between a phrase and its topic.
RIVALRY = -0.3  # times the cosine to the nearest other topic
SUPPORT = 0.04  # times the logarithm of the number of texts that hold it
SEVERAL_WORDS = 0.11
ALONE = 0.2  # in its place, for what OFTEN_ALONE of the texts give as a whole answer or list item
OFTEN_ALONE = 0.2
FRAGMENT = -0.25  # times the share of one-character keywords: in Chinese, often half a word
PADDING = -0.03  # for each stop word after the first
SAME_MEANING = 0.93  # the cosine above which two names would be confused

RAREST = 0.16  # of a topic's texts must hold each word of a phrase, or it names just a corner
DESCRIBED = 0.25  # of a topic's texts must hold a word of its name, or it is marked as mixed
ENOUGH = 0.33  # terms are added up to this share: only a sample of the texts is read
MOST_TERMS, SPARE_WORDS = 3, 8
TELLING = 0.3  # of a further term's use must lie in its topic: "use" and "like" describe nothing
MIXED = " (mixed)"


class Candidate(NamedTuple):
    text: str
    meaning: Meaning
    texts: int  # that hold it in its commonest wording
    appeal: float
    words: tuple[str, ...] = ()  # its keywords, as they are spelled


def name_topics(
    texts: Sequence[str],
    main: np.ndarray,
    centres: np.ndarray,
    preprocessing: Preprocessing,
    embed: Embed,
    taken: Collection[str] = (),
) -> list[str]:
    """A name for each centre, no two alike and none in `taken`. `main` is each text's topic."""
    rows = [np.flatnonzero(main == topic) for topic in range(len(centres))]
    groups = [
        Passages((texts[r] for r in evenly(members, TEXTS_A_TOPIC)), preprocessing)
        for members in rows
    ]
    used = [Passages([name], preprocessing).keywords for name in taken]
    family = families_of(chain(*used, *(group.keywords for group in groups)), preprocessing)
    used_meanings = {frozenset(map(family.__getitem__, words)) for words in used}
    ranked = [
        [c for c in _candidates(group, weights, family) if c.meaning not in used_meanings]
        for group, weights in zip(groups, _keyword_weights(groups, family), strict=True)
    ]
    chosen = _nearest(list(map(_shortlist, ranked)), centres, embed)
    return _completed(chosen, ranked, groups, taken)


def _keyword_weights(groups: list[Passages], family: Mapping[str, int]) -> list[dict[int, float]]:
    """Each topic's best word families: frequent in it, and rare in the others."""
    rates: list[dict[int, float]] = [{} for _ in groups]
    held = np.zeros((len(groups), len(family)))
    for group, rate, row in zip(groups, rates, held, strict=True):
        for word, texts in group.keywords.items():
            share = texts / len(group) * (1 if len(word) > 1 else 0.5)  # see FRAGMENT
            rate[family[word]] = rate.get(family[word], 0) + share
        row[list(rate)] = list(rate.values())
    overall = held.sum(axis=0)
    common = everywhere(sparse.csr_array(held), held.any(axis=1).astype(int))
    weights = []
    for rate in rates:
        telling = {f: r for f, r in rate.items() if not common[f]} or rate
        weighed = [(f, r * (r / overall[f]) ** DISTINCTIVENESS) for f, r in telling.items()]
        weights.append(dict(sorted(weighed, key=lambda pair: -pair[1])[:KEYWORDS]))
    return weights


def _candidates(
    group: Passages, weights: Mapping[int, float], family: Mapping[str, int]
) -> list[Candidate]:
    """Each meaning in its usual wording; first those that many wrote and that say the most."""
    wordings: dict[Meaning, Counter[Phrase]] = {}
    wanted = {word for word in group.keywords if family[word] in weights}
    for phrase, texts in group.phrases(wanted).items():
        meaning = frozenset(family[word] for word in phrase.keywords)
        if len(meaning) == len(phrase.keywords):
            wordings.setdefault(meaning, Counter())[phrase] = texts
    alone = Counter(frozenset(map(family.__getitem__, item)) for item in group.items())
    holding: Counter[int] = Counter()
    for word, texts in group.keywords.items():
        holding[family[word]] += texts
    found = []
    for meaning, counts in wordings.items():
        phrase, texts = _usual(counts), max(counts.values())
        appeal = _appeal(phrase, texts, alone[meaning] / len(group))
        if len(meaning) == 1 or min(map(holding.__getitem__, meaning)) >= RAREST * len(group):
            found.append(Candidate(phrase.text, meaning, texts, appeal, phrase.keywords))

    def promise(candidate: Candidate) -> tuple[bool, float]:
        says = sum(sqrt(weights[word]) for word in candidate.meaning)
        return candidate.texts > 1, sqrt(candidate.texts) * says

    return sorted(found, key=promise, reverse=True)


def _usual(wordings: Counter[Phrase]) -> Phrase:
    """The commonest, unless most who wrote it wrote more: "top up", or "not delivered"."""
    best, *others = sorted(wordings, key=lambda phrase: (-wordings[phrase], len(phrase.text)))
    fuller = (
        other
        for other in others
        if best.text.casefold() in other.text.casefold() and 2 * wordings[other] > wordings[best]
    )
    return next(fuller, best)


def _shortlist(ranked: list[Candidate]) -> list[Candidate]:
    """A phrase that only one text holds is one person's opinion, not a topic."""
    phrases = [
        candidate for candidate in ranked if len(candidate.meaning) > 1 and candidate.texts > 1
    ]
    words = [candidate for candidate in ranked if len(candidate.meaning) == 1]
    return (phrases[:PHRASES] + words)[: PHRASES + SINGLE_WORDS]


def _nearest(
    shortlists: list[list[Candidate]], centres: np.ndarray, embed: Embed
) -> dict[int, Candidate]:
    """Give out the best matches first, so that a contested phrase goes to the topic it fits."""
    flat = list(chain(*shortlists))
    if not flat:
        return {}
    topics = np.repeat(np.arange(len(centres)), list(map(len, shortlists)))
    vectors = embed([candidate.text for candidate in flat])
    cosines, is_its_topic = vectors @ centres.T, np.eye(len(centres), dtype=bool)[topics]
    scores = cosines[is_its_topic] + RIVALRY * np.where(is_its_topic, 0, cosines).max(axis=1)
    scores += [candidate.appeal for candidate in flat]
    chosen: dict[int, int] = {}
    for index in np.argsort(-scores, kind="stable").tolist():
        if topics[index] in chosen:
            continue
        given = list(chosen.values())
        reworded = any(flat[other].meaning == flat[index].meaning for other in given)
        if not reworded and (vectors[given] @ vectors[index]).max(initial=0) < SAME_MEANING:
            chosen[int(topics[index])] = index
    return {topic: flat[index] for topic, index in chosen.items()}


def _appeal(phrase: Phrase, texts: int, alone: float) -> float:
    """`alone` is the share of the topic's texts in which nothing more is said with it."""
    keywords = len(phrase.keywords)
    padding = max(0, len(phrase.text.split()) - keywords - 1)
    appeal = SUPPORT * log(texts) + PADDING * padding
    appeal += FRAGMENT * fmean(len(word) == 1 for word in phrase.keywords)
    if texts > 1 and alone >= OFTEN_ALONE:
        return appeal + ALONE
    return appeal + SEVERAL_WORDS * (keywords > 1)


def _completed(
    chosen: dict[int, Candidate],
    ranked: list[list[Candidate]],
    groups: list[Passages],
    taken: Collection[str],
) -> list[str]:
    """A topic whose shortlist went to others takes its next phrase, or else a number."""
    meanings = {candidate.meaning for candidate in chosen.values()}
    for topic, candidates in enumerate(ranked):
        spare = (candidate for candidate in candidates if candidate.meaning not in meanings)
        if topic not in chosen and (found := next(spare, None)):
            chosen[topic] = found
            meanings.add(found.meaning)
    names, used = [], {name.casefold() for name in taken}
    for topic, group in enumerate(groups):
        wanted = (
            [_described(chosen[topic], ranked[topic], group, groups)] if topic in chosen else []
        )
        numbered = (f"Topic {number}" for number in count(topic + 1))
        names.append(next(name for name in chain(wanted, numbered) if name.casefold() not in used))
        used.add(names[-1].casefold())
    return names


def _described(
    name: Candidate, ranked: list[Candidate], group: Passages, groups: list[Passages]
) -> str:
    """The name, with the topic's best other words until enough of its texts hold one of them."""
    terms, held = [name], group.holding(name.words)
    spare = [c for c in ranked if len(c.meaning) == 1 and _tells(c.words[0], group, groups)]
    del spare[SPARE_WORDS:]
    while len(held) < ENOUGH * len(group) and len(terms) < MOST_TERMS:
        gains = {
            word: len(group.holding(word.words) - held)
            for word in spare
            if not any(word.meaning <= term.meaning for term in terms)
        }
        if max(gains.values(), default=0) < 1:
            break
        terms.append(max(gains, key=gains.__getitem__))
        held |= group.holding(terms[-1].words)
    mixed = len(held) < DESCRIBED * len(group)
    return ", ".join(group.in_mid_sentence(term.text) for term in terms) + MIXED * mixed


def _tells(word: str, group: Passages, groups: list[Passages]) -> bool:
    rates = (other.keywords.get(word, 0) / max(len(other), 1) for other in groups)
    return group.keywords[word] / len(group) >= TELLING * sum(rates)
