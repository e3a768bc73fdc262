"""Steer a model towards the analyst's own categories.

A name alone is a rough guide. Each category therefore draws in the texts nearest to it, learns
from their meaning, and draws again, with the name as an anchor.
"""

from typing import NamedTuple

import numpy as np
import torch
from scipy.special import softmax

from pith.engine.models.context import cluster_centres
from pith.engine.models.features import unit
from pith.engine.models.result import Corpus
from pith.engine.text.neighbours import nearest, smooth

FEW = 3
ROUNDS = 5
NEIGHBOURS = 10
SMOOTHING = 3
SHARPNESS = 25.0
ANCHOR = 0.25  # the weight that a category's own description keeps
MENTION = 0.25  # what a category's keyword adds to a text's cosine with it
RELATED = 0.15  # below this cosine, a cluster of texts has nothing to do with a category
CLAIMED = 0.85  # of a category's cosine with its closest cluster, for another to be its too
PRESENT = 0.5  # of the usual fit of a category to its texts; below it, it does not learn from them


class Guide(NamedTuple):
    similarity: np.ndarray  # texts x (categories, then further topics)
    rows: np.ndarray  # the texts to train on


def guide_by_categories(
    corpus: Corpus,
    descriptions: np.ndarray,
    mentions: np.ndarray,
    *,
    clusters: int,
    further: int | None,
    seed: int,
) -> Guide:
    """Share the texts out among the categories, and further topics for what those leave over.

    `descriptions` are the categories' embeddings, and `mentions` (texts x categories, 0 to 1) says
    how far a text names each. `further` None keeps as many further topics as there are unclaimed
    clusters; 0 keeps none, and leaves their texts out of training, so that they turn out uncertain.
    """
    middle = corpus.embeddings.mean(axis=0)
    meaning = unit(corpus.embeddings - middle)
    # Names share a manner that texts lack; the more there are, the better their mean shows it.
    wanted = unit(
        descriptions - (descriptions.sum(axis=0) + FEW * middle) / (len(descriptions) + FEW)
    )
    per_topic = len(corpus) / clusters
    count = min(NEIGHBOURS, max(1, int(per_topic / 3)), len(corpus) - 1)
    neighbours = nearest(torch.from_numpy(meaning), count)[1]
    rounds = min(SMOOTHING, int(per_topic / 8))

    def smoothed(rows: np.ndarray) -> np.ndarray:
        return smooth(torch.tensor(rows, dtype=torch.float32), neighbours, rounds).numpy()

    named = meaning @ wanted.T + MENTION * mentions
    centres = cluster_centres(unit(smoothed(meaning)), clusters, seed)
    claims = _claims(meaning, centres, wanted, mentions)
    # Kept to the list, only texts far from every category are left over. Otherwise so is any
    # cluster that is not among some category's closest.
    best = claims.max(axis=0)
    needed = np.maximum(RELATED, 0 if further == 0 else CLAIMED * best)
    held = (claims - needed).max(axis=1)
    free = np.argsort(held, kind="stable")[: further or int((held < 0).sum())]
    anchors = np.hstack([named, meaning @ centres[free].T * _scale(named)])

    similarity, anchor = anchors, None
    for _ in range(ROUNDS):
        shares = smoothed(softmax(SHARPNESS * similarity, axis=1))
        if anchor is None:
            anchor = _anchor_weights(shares, anchors, len(wanted))
        similarity = anchor * anchors + (1 - anchor) * (meaning @ unit(shares.T @ meaning).T)
    similarity = (similarity + smoothed(similarity)) / 2
    if further != 0:
        return Guide(similarity, np.arange(len(corpus)))
    rows = np.flatnonzero(similarity.argmax(axis=1) < len(wanted))
    return Guide(similarity[rows, : len(wanted)], rows)


def _claims(
    meaning: np.ndarray, centres: np.ndarray, wanted: np.ndarray, mentions: np.ndarray
) -> np.ndarray:
    """Clusters x categories: how close each is to each."""
    members = np.eye(len(centres), dtype=np.float32)[(meaning @ centres.T).argmax(axis=1)]
    mentioned = members.T @ mentions / np.maximum(members.sum(axis=0), 1)[:, None]
    return np.asarray(centres @ wanted.T + MENTION * mentioned)


def _scale(named: np.ndarray) -> float:
    """A name fits its texts less closely than a cluster's centre does; this evens the contest."""
    return float(np.clip(np.quantile(named.max(axis=1), 0.9), 0.5, 1))


def _anchor_weights(shares: np.ndarray, anchors: np.ndarray, categories: int) -> np.ndarray:
    """A category that nobody wrote about keeps to its name, or it would drift to what is near."""
    fit = (shares * anchors).sum(axis=0) / np.maximum(shares.sum(axis=0), 1e-9)
    return np.where(fit >= PRESENT * np.median(fit[:categories]), ANCHOR, 1).astype(np.float32)
