"""Names as a teacher: where the analyst's categories lie among the texts, or among their words.

A name alone is a rough guide. Each category therefore draws in what is nearest to it, learns from
that, and draws again, with its name as an anchor.
"""

from dataclasses import replace

import numpy as np
import torch
from scipy.special import softmax

from pith.engine.discovery.clusters import cluster_centres
from pith.engine.discovery.neighbours import nearest, smooth
from pith.engine.discovery.projection import Projection
from pith.engine.discovery.taught import Taught
from pith.engine.discovery.word_topics import FURTHER, TEXTS_AT_ONCE, WordSample, WordTopics
from pith.engine.models.corpus import Corpus
from pith.engine.models.features import directions
from pith.engine.vectors import evenly, membership

CONTEXT, ROUNDS = 0.28, 5
FEW = 3
ANCHOR = 0.3  # the weight that a category's own direction keeps
ABSENT, PRESENT = 0.2, 0.3  # a name's cosine with its words, between which it starts to learn
# A name lies further from its words than their own centre does.
NAMED_FURTHER, NAMED_FIT = 0.07, 0.57  # a further topic needs the first, plus that of the usual fit
NAMED_MAIN = 0.81  # of that, for a text's first topic
UNLISTED_OFFSET = 0.12  # so it is taken from the cosines of a topic found beside the categories

TAUGHT_LENIENCY, TAUGHT_MAIN = 0.035, 0.09  # taken from that cosine, and then for the first topic

# Among whole texts
NEIGHBOURS, SMOOTHING, SHARPNESS = 10, 3, 25.0
PRESENT_IN_TEXTS = 0.5  # of the usual fit of a category to its texts, for it to learn from them
MENTION = 0.25  # what a category's keyword adds to a text's cosine with it
RELATED = 0.15  # below this cosine, a cluster of texts has nothing to do with a category
CLAIMED = 0.85  # of a category's cosine with its closest cluster, for another to be its too


def name_directions(descriptions: np.ndarray, projection: Projection) -> np.ndarray:
    """Names share a manner that texts lack; the more there are, the better their mean shows it."""
    manner = (descriptions.sum(axis=0) + FEW * projection.centre) / (len(descriptions) + FEW)
    return directions((descriptions - manner) @ projection.axes)


def among_texts(
    meaning: np.ndarray,
    named: np.ndarray,
    mentions: np.ndarray,
    *,
    clusters: int,
    further: int | None,
    seed: int,
) -> tuple[np.ndarray, int]:
    """Share whole texts out among the categories, and topics for the clusters that those leave.

    Gives each text's topic, and the number of topics. `mentions` (texts x categories, 0 to 1) says
    how far a text names each. `further` None finds a topic for every unclaimed cluster, and 0 only
    for those far from every category.
    """
    per_topic = len(meaning) / clusters
    reach = min(NEIGHBOURS, max(1, int(per_topic / 3)), len(meaning) - 1)
    neighbours = nearest(torch.from_numpy(meaning), reach)[1]
    rounds = min(SMOOTHING, int(per_topic / 8))

    def smoothed(rows: np.ndarray) -> np.ndarray:
        return smooth(torch.tensor(rows, dtype=torch.float32), neighbours, rounds).numpy()

    centres = cluster_centres(directions(smoothed(meaning)), clusters, seed)
    members = membership((meaning @ centres.T).argmax(axis=1), clusters).T
    claims = (
        centres @ named.T + MENTION * (members @ mentions) / members.sum(axis=1).clip(1)[:, None]
    )
    needed = np.maximum(RELATED, 0 if further == 0 else CLAIMED * claims.max(axis=0))
    held = (claims - needed).max(axis=1)
    free = np.argsort(held, kind="stable")[: further or int((held < 0).sum())]

    to_names = meaning @ named.T + MENTION * mentions
    # A name fits its texts less closely than a cluster's centre does; this evens the contest.
    scale = np.clip(np.quantile(to_names.max(axis=1), 0.9), 0.5, 1)
    similarity = anchors = np.hstack([to_names, scale * meaning @ centres[free].T])
    shares = smoothed(softmax(SHARPNESS * anchors, axis=1))
    fit = (shares * anchors).sum(axis=0) / np.maximum(shares.sum(axis=0), 1e-9)
    anchor = np.where(fit >= PRESENT_IN_TEXTS * np.median(fit[: len(named)]), ANCHOR, 1)
    for _ in range(ROUNDS):
        similarity = anchor * anchors + (1 - anchor) * (meaning @ directions(shares.T @ meaning).T)
        shares = smoothed(softmax(SHARPNESS * similarity, axis=1))
    return (similarity + smoothed(similarity)).argmax(axis=1), similarity.shape[1]


def among_words(
    corpus: Corpus, projection: Projection, named: np.ndarray, clusters: np.ndarray, count: int
) -> WordTopics:
    """Further topics, up to `count`, start from the texts that `clusters` gives them."""
    sample, listed = WordSample.of(corpus, projection, CONTEXT), np.arange(count) < len(named)
    anchors = np.pad(named, ((0, count - len(named)), (0, 0)))
    centres = np.where(listed[:, None], anchors, sample.cluster_centres(clusters, count))
    offsets = UNLISTED_OFFSET * ~listed
    learned = (1 - ANCHOR) * np.where(listed, _presence(sample, anchors), 1)[:, None]
    for _ in range(ROUNDS):
        topic, fit = sample.nearest(centres, offsets)
        nearness = np.einsum("ij,ij->i", sample.vectors, anchors[topic]).clip(0)
        weights = np.where(listed[topic], sample.shares * nearness**3, sample.salience * fit**3)
        centres = directions(
            (1 - learned) * anchors + learned * sample.centres(topic, weights, count)
        )
    fits = sample.usual_fits(centres, offsets)
    least = NAMED_FURTHER + NAMED_FIT * float(np.median(fits[listed]))
    further = np.where(listed, least, (FURTHER * fits - offsets).clip(least))
    return WordTopics(projection, CONTEXT, centres, further, NAMED_MAIN * least, offsets)


def by_names(
    corpus: Corpus, projection: Projection, names: np.ndarray, sizes: np.ndarray | None = None
) -> WordTopics:
    """For a taught encoder, whose own verdict on a word and a name counts beside the file's.

    Each topic has one of the `names`, or as many in turn as `sizes` says.
    """
    named, clusters = name_directions(names, projection), np.zeros(len(corpus), np.int64)
    found = among_words(corpus, projection, named, clusters, len(names))
    firsts = np.arange(len(names)) if sizes is None else np.cumsum(sizes) - sizes
    further = found.further[firsts] - TAUGHT_LENIENCY
    main = float(further[0]) - TAUGHT_MAIN
    taught = Taught(names, firsts, np.ones(len(names), np.float32))
    found = replace(found, further=further, main=main, offsets=0, taught=taught)
    sample = corpus.take(evenly(np.arange(len(corpus)), TEXTS_AT_ONCE))
    return replace(found, taught=taught.confirmed(sample, found.of_texts(sample, slice(None))[0]))


def among_names(corpus: Corpus, names: np.ndarray, *, is_taught: bool) -> WordTopics:
    """A topic for each of the `names`, and for nothing else."""
    projection = Projection.of(corpus)
    if is_taught:
        return by_names(corpus, projection, names)
    named, clusters = name_directions(names, projection), np.zeros(len(corpus), np.int64)
    return among_words(corpus, projection, named, clusters, len(names))


def _presence(sample: WordSample, anchors: np.ndarray) -> np.ndarray:
    """From 0 to 1: whether the words nearest to each anchor are near enough to be about it.

    A category that nobody wrote about keeps to its name, or it would drift to whatever is nearest.
    """
    topic, fit = sample.nearest(anchors)
    weights = sample.shares * fit**3
    sums, totals = (np.bincount(topic, w, len(anchors)) for w in (weights * fit, weights))
    return np.interp(sums / (totals + 1e-12), (ABSENT, PRESENT), (0, 1)).astype(np.float32)
