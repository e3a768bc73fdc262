"""Name each topic: with a phrase that people wrote, or with one of the common reasons.

Counting picks a few phrases a topic; only those are embedded, to find the name nearest to it.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, count
from math import log, sqrt
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pith.engine.encoders.adapter import Adapter
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.topics.candidates import Embed, sentence_case, subject_of
from pith.engine.topics.phrases import Passages, Phrase, families_of
from pith.engine.topics.reasons import Reason, common_reasons
from pith.engine.topics.words import DISTINCTIVENESS, everywhere
from pith.engine.vectors import evenly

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
SAME_MEANING = 0.88  # the cosine above which two names would be confused

RAREST = 0.16  # of a topic's texts must hold each word of a phrase, or it names just a corner

# With a taught encoder
LISTED = 4  # common reasons that are tried for each topic
WRITTEN = 0.28  # for such a one, if the topic's texts hold its words
OFTEN_WRITTEN = 0.25  # of the topic's texts, for a word to count in full
ENDING, RAREST_WORD = 2, 0.8  # in letters; the weight of the word that is least written
OTHER_SENSE = -0.4  # see `_written`
FIT, FULLY_FIT = 0.07, 2.0  # times a phrase's logit of reading like a name, up to the second
DRAFTED = 0.09  # for the name that a topic was found by


class Candidate(NamedTuple):
    text: str
    meaning: Meaning
    texts: int  # that hold it in its commonest wording
    appeal: float


def name_topics(
    texts: Sequence[str],
    main: np.ndarray,
    centres: np.ndarray,
    preprocessing: Preprocessing,
    embed: Embed,
    taken: Collection[str] = (),
    *,
    adapter: Adapter | None = None,
    drafted: Sequence[str] = (),
    question: str = "",
) -> list[str]:
    """A name for each centre: no two alike, none in `taken`, and none that only repeats the
    `question`. `main` is each text's topic.

    With an `adapter`, common reasons compete too, and so does each topic's `drafted` name.
    """
    rows = [np.flatnonzero(main == topic) for topic in range(len(centres))]
    groups = [
        Passages((texts[r] for r in evenly(members, TEXTS_A_TOPIC)), preprocessing)
        for members in rows
    ]
    reasons = common_reasons(preprocessing.language) if adapter else ()
    offers = _offers(reasons, centres, embed, drafted)
    asked = subject_of(question)
    keywords = {
        name: Passages([name], preprocessing).keywords for name in chain(taken, [asked], *offers)
    }
    family = families_of(chain(*keywords.values(), *(g.keywords for g in groups)), preprocessing)
    meanings = {name: frozenset(map(family.__getitem__, words)) for name, words in keywords.items()}
    used = {meanings[name] for name in taken}

    def free(candidates: list[Candidate]) -> list[Candidate]:
        new = (c for c in candidates if c.meaning not in used and not c.meaning <= meanings[asked])
        return [c for c in new if not preprocessing.is_non_answer(c.text)]

    ranked = [
        free(_candidates(group, weights, family))
        for group, weights in zip(groups, _keyword_weights(groups, family), strict=True)
    ]
    shortlists = list(map(_shortlist, ranked))
    if adapter:
        logits = iter(adapter.name_logits(embed([c.text for c in chain(*shortlists)])).tolist())
        for group, shortlist, offered in zip(groups, shortlists, offers, strict=True):
            shortlist[:] = [
                c._replace(appeal=c.appeal + FIT * min(next(logits) - FULLY_FIT, 0))
                for c in shortlist
            ]
            shortlist += free(
                [
                    Candidate(
                        name,
                        meanings[name],
                        0,
                        lead + WRITTEN * _written(keywords[name], group, family),
                    )
                    for name, lead in offered.items()
                ]
            )
    return _completed(_nearest(shortlists, centres, embed), ranked, groups, taken)


def _offers(
    reasons: Sequence[Reason], centres: np.ndarray, embed: Embed, drafted: Sequence[str]
) -> list[dict[str, float]]:
    """For each topic, names that nobody need have written, and what speaks for each beforehand."""
    offers: list[dict[str, float]] = [{} for _ in centres]
    if reasons:
        cosines = centres @ embed([reason.name for reason in reasons]).T
        for offered, row in zip(offers, np.argsort(-cosines, kind="stable"), strict=True):
            offered |= {reasons[k].name: WRITTEN * reasons[k].is_general for k in row[:LISTED]}
    general = {reason.name for reason in reasons if reason.is_general}
    for offered, name in zip(offers, drafted, strict=False):
        if name:
            offered[name] = 1 if name in general else DRAFTED  # or "Good" would be a topic again
    return offers


def _written(words: Collection[str], group: Passages, family: Mapping[str, int]) -> float:
    """Up to 1: how far a topic's texts hold a name's words, or those with another ending. If they
    hold some and wholly lack another, the name has another sense: "Snow and ice" for ice cream.
    """

    def share(word: str) -> float:
        kin = (other for other in group.keywords if family[other] == family[word])
        holding = sum(
            group.keywords[other] for other in kin if abs(len(other) - len(word)) <= ENDING
        )
        return min(holding / (OFTEN_WRITTEN * max(len(group), 1)), 1)

    shares = list(map(share, words)) or [0]
    if min(shares) == 0 < max(shares):
        return OTHER_SENSE
    return sqrt((1 - RAREST_WORD) * fmean(shares) + RAREST_WORD * min(shares))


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
            found.append(Candidate(phrase.text, meaning, texts, appeal))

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
    """A topic whose shortlist went to others takes its next phrase, any of its words, or a
    short answer. Only one without any of these is left as "Other".
    """
    meanings = {candidate.meaning for candidate in chosen.values()}
    for topic, candidates in enumerate(ranked):
        spare = (candidate for candidate in candidates if candidate.meaning not in meanings)
        if topic not in chosen and (found := next(spare, None)):
            chosen[topic] = found
            meanings.add(found.meaning)
    names, used = {}, {name.casefold() for name in taken}
    for topic in sorted(range(len(groups)), key=lambda topic: topic not in chosen):
        wanted = [chosen[topic].text] if topic in chosen else []
        last = chain(
            groups[topic].keywords,
            groups[topic].short_answers(),
            ["Other"],
            (f"Other {n}" for n in count(2)),
        )
        name = next(name for name in chain(wanted, last) if name.casefold() not in used)
        names[topic] = sentence_case(name)
        used.add(name.casefold())
    return [names[topic] for topic in range(len(groups))]
