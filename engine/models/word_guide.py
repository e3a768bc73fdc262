"""Where the topics lie among the words of the texts: what a model that reads words sets out from.

Each topic is a direction among word states. A word speaks for the topic nearest to it, and a text
counts under every topic that one of its words is near enough to. The directions start at clusters
of whole texts, or at the analyst's categories, and move to the words that they draw in.
"""

from dataclasses import dataclass

import numpy as np

from pith.engine.models.context import membership
from pith.engine.models.features import Projection, directions
from pith.engine.models.result import Corpus, WordGuide, Words
from pith.engine.vectors import BLOCK, evenly

SAMPLE = 60_000  # words that the directions are found from

LONG, ECHO = 7, 0.35  # content words in the usual text, and the mean cosine between two of them

# Topics that Pith finds
CONTEXT, CONTEXT_OF_WHOLE = 0.6, 0.7  # the weight of its text's meaning in a word's
ROUNDS = 3
FURTHER = 0.76  # of the usual fit of a topic's words, for a further topic to count
FURTHER_OF_WHOLE = 0.62  # the same beside a whole text's topic, before the reader adds KINSHIP
OWN_FIT = 0.7  # the share of that usual fit which is the topic's own; the rest is all topics'
MAIN = 0.3  # the cosine that is enough for a text's first topic
MAIN_OF_FIT = 0.5  # or this much of the usual fit, if that is less
DOUBTED, LEAST_MAIN = 0.01, 0.17  # among whole texts: what this share misses, and at least that
TWINS = 0.71  # the cosine between two topics' words from which they are one topic
TWINS_NOISE = 1.6  # over the root of the texts: centres of few words look less alike than they are

# Categories. A name lies further from its words than their own centre does.
NAMED_CONTEXT, NAMED_ROUNDS = 0.28, 5
ANCHOR = 0.3  # the weight that a category's own direction keeps
ABSENT, PRESENT = 0.2, 0.3  # a name's cosine with its words, between which it starts to learn
NAMED_FURTHER, NAMED_FIT = 0.07, 0.57  # a further topic needs the first, plus that of the usual fit
NAMED_MAIN = 0.81  # of that, for a text's first topic
HANDICAP = 0.12  # of a topic found beside categories, in the contest for a word


@dataclass(frozen=True)
class _Sample:
    """Some words of the training texts."""

    vectors: np.ndarray  # in context
    alone: np.ndarray  # before their text's meaning was added
    rows: np.ndarray
    shares: np.ndarray  # of its text, so that a long text weighs no more than a short one
    salience: np.ndarray  # its share, times how much of the text's meaning the word carries

    @classmethod
    def of(cls, corpus: Corpus, words: Words, projection: Projection) -> "_Sample":
        texts = evenly(np.arange(len(corpus)), SAMPLE * len(corpus) // len(words.states))
        words, meaning = words.take(texts), projection.meaning(corpus)[texts]
        alone, rows = projection.word_meanings(words.states), words.rows
        shares = (1 / np.diff(words.starts)[rows]).astype(np.float32)
        meaning, around = projection.around(words, meaning)
        salience = shares * (alone * meaning[around]).sum(axis=1).clip(0.01) ** 2
        vectors = projection.turned(alone, meaning[around])
        return cls(vectors, alone, texts[rows], shares, salience)

    def centres(self, topic: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
        return directions(_sums(self.vectors, topic, weights, count))

    def cluster_centres(self, similarity: np.ndarray) -> np.ndarray:
        """Of the words of each cluster's texts. `similarity` is texts x clusters."""
        clusters = similarity.argmax(axis=1)[self.rows]
        return self.centres(clusters, self.salience, similarity.shape[1])

    def nearest(
        self, centres: np.ndarray, handicaps: np.ndarray | float = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each word's topic, and its fit to it."""
        cosines = self.vectors @ centres.T
        topic = (cosines - handicaps).argmax(axis=1)
        return topic, cosines[np.arange(len(topic)), topic].clip(0)

    def settled(self, centres: np.ndarray) -> np.ndarray:
        """Spherical k-means, in which the words that fit best weigh most."""
        for _ in range(ROUNDS):
            topic, fit = self.nearest(centres)
            centres = self.centres(topic, self.salience * fit**3, len(centres))
        return centres

    def usual_fits(self, centres: np.ndarray, handicaps: np.ndarray | float = 0) -> np.ndarray:
        """How well its words fit each topic, drawn towards how well all words fit theirs."""
        topic, fit = self.nearest(centres, handicaps)
        weights = self.salience * fit**2 + 1e-12
        overall = float(np.average(fit, weights=weights))
        sums, totals = (np.bincount(topic, w, len(centres)) for w in (weights * fit, weights))
        own = (sums + 1e-6 * overall) / (totals + 1e-6)
        return OWN_FIT * own + (1 - OWN_FIT) * overall


def _sums(vectors: np.ndarray, topic: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
    return np.asarray((membership(topic, count) * weights[:, None]).T @ vectors, np.float32)


def from_clusters(
    corpus: Corpus,
    words: Words,
    projection: Projection,
    similarity: np.ndarray,
    *,
    whole: bool,
    join_twins: bool = False,
) -> WordGuide:
    """Set out from the texts' `similarity` to their clusters. With `whole`, stay there."""
    projection = projection.with_words(words, CONTEXT_OF_WHOLE if whole else CONTEXT)
    sample = _Sample.of(corpus, words, projection)
    centres = sample.cluster_centres(similarity)
    if not whole:
        centres = sample.settled(centres)
        while join_twins and len(fewer := _without_twins(sample, centres)) < len(centres):
            centres = sample.settled(fewer)
    fits = sample.usual_fits(centres)
    main = _first_threshold(sample, centres, fits, similarity.argmax(axis=1) if whole else None)
    further = ((FURTHER_OF_WHOLE if whole else FURTHER) * fits).clip(main)
    return WordGuide(dict(vars(projection)), centres, further, main, np.zeros(len(centres)), whole)


def words_echo(corpus: Corpus, words: Words, projection: Projection) -> bool:
    """Whether the texts are long and yet all their words say the same, as in reports of one fault.

    Topics among such words would sort a subject by its wording: the lamp, the street, "broken".
    """
    if np.median(np.diff(words.starts)) < LONG:
        return False
    sample = _Sample.of(corpus, words, projection.with_words(words, CONTEXT))
    _, starts, lengths = np.unique(sample.rows, return_index=True, return_counts=True)
    sums, several = np.add.reduceat(directions(sample.alone), starts), lengths > 1
    pairs = ((sums**2).sum(axis=1) - lengths)[several] / (lengths * (lengths - 1))[several]
    return bool(len(pairs) and pairs.mean() >= ECHO)


def usual_fit(
    corpus: Corpus, words: Words, projection: Projection, similarity: np.ndarray
) -> float:
    """How near words would lie to topics that were found among them, from these clusters."""
    sample = _Sample.of(corpus, words, projection.with_words(words, CONTEXT))
    return float(sample.usual_fits(sample.settled(sample.cluster_centres(similarity))).mean())


def _first_threshold(
    sample: _Sample, centres: np.ndarray, fits: np.ndarray, clusters: np.ndarray | None
) -> float:
    """What a text's best word must reach for its first topic. Whole texts have their `clusters`."""
    if len(centres) == 1:  # it has no direction, and nothing to be told from
        return -1.0
    if clusters is None:  # few topics are broad, so no word is very near them
        return min(MAIN, MAIN_OF_FIT * float(fits.mean()))
    own = (sample.vectors * centres[clusters[sample.rows]]).sum(axis=1)
    best = np.maximum.reduceat(own, np.unique(sample.rows, return_index=True)[1])
    # No more than a further topic needs: a word beside another theme's fits less well.
    return float(np.clip(np.quantile(best, DOUBTED), LEAST_MAIN, FURTHER_OF_WHOLE * fits.min()))


def _without_twins(sample: _Sample, centres: np.ndarray) -> np.ndarray:
    """Join the topics whose words mean the same, as "price" and "expensive", and drop empty ones.

    The words are taken without their texts: topics that often come together are no twins.
    """
    topic, fit = sample.nearest(centres)
    weights = sample.salience * fit**3
    alone = _sums(sample.alone, topic, weights, len(centres))
    sums = _sums(sample.vectors, topic, weights, len(centres))
    kept = np.asarray(alone.any(axis=1))
    least = TWINS - TWINS_NOISE / np.sqrt(len(np.unique(sample.rows)))
    while kept.sum() > 2:
        cosines = np.triu(directions(alone) @ directions(alone).T, 1) * np.outer(kept, kept)
        one, other = np.unravel_index(cosines.argmax(), cosines.shape)
        if cosines[one, other] < least:
            break
        alone[one] += alone[other]
        sums[one] += sums[other]
        kept[other] = False
    return directions(sums[kept]) if kept.any() else centres


def from_categories(
    corpus: Corpus, words: Words, projection: Projection, named: np.ndarray, similarity: np.ndarray
) -> WordGuide:
    """Set out from the categories' directions, `named`, in the space of the embeddings.

    A category learns from its words as far as they are near its name. One that nobody wrote about
    keeps to its name, or it would drift to whatever is nearest.
    Columns of `similarity` beyond the categories are clusters of texts, and become further topics.
    """
    projection, count = projection.with_words(words, NAMED_CONTEXT), similarity.shape[1]
    sample, listed = _Sample.of(corpus, words, projection), np.arange(count) < len(named)
    anchors = np.zeros((count, projection.meaning_axes.shape[1]), np.float32)
    anchors[listed] = directions(named @ projection.meaning_axes)
    clusters = sample.cluster_centres(similarity)
    centres, handicaps = np.where(listed[:, None], anchors, clusters), HANDICAP * ~listed
    learned = (1 - ANCHOR) * np.where(listed, _presence(sample, anchors), 1)[:, None]
    for _ in range(NAMED_ROUNDS):
        topic, fit = sample.nearest(centres, handicaps)
        nearness = (sample.vectors * anchors[topic]).sum(axis=1).clip(0)
        weights = np.where(listed[topic], sample.shares * nearness**3, sample.salience * fit**3)
        centres = directions(
            (1 - learned) * anchors + learned * sample.centres(topic, weights, count)
        )
    fits = sample.usual_fits(centres, handicaps)
    least = NAMED_FURTHER + NAMED_FIT * float(np.median(fits[listed]))
    further = np.where(listed, least, (FURTHER * fits - handicaps).clip(least))
    return WordGuide(
        dict(vars(projection)), centres, further, NAMED_MAIN * least, handicaps, whole=False
    )


def _presence(sample: _Sample, anchors: np.ndarray) -> np.ndarray:
    """From 0 to 1: whether the words nearest to each anchor are near enough to be about it."""
    topic, fit = sample.nearest(anchors)
    weights = sample.shares * fit**3
    sums, totals = (np.bincount(topic, w, len(anchors)) for w in (weights * fit, weights))
    return np.interp(sums / (totals + 1e-12), (ABSENT, PRESENT), (0, 1)).astype(np.float32)


def best_words(guide: WordGuide, corpus: Corpus, words: Words) -> np.ndarray:
    """Texts x topics: the cosine of each topic with the text's word that is nearest to it."""
    projection, found = Projection(**guide.projection), []
    meaning = projection.meaning(corpus)
    for start in range(0, len(corpus), BLOCK):
        own = words.take(rows := slice(start, start + BLOCK))
        cosines = projection.in_context(own, meaning[rows], np.float32) @ guide.centres.T
        found.append(np.maximum.reduceat(cosines, own.starts[:-1]))
    return np.asarray(np.concatenate(found) - guide.handicaps)
