import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import silhouette_score

from pith.engine.discovery.topic_count import silhouette, suggest_topic_count
from pith.engine.models.corpus import Corpus
from pith.engine.vectors import unit


def blobs(groups, texts=600):
    random = np.random.default_rng(groups)
    labels = np.arange(texts) % groups
    return unit(
        random.normal(size=(groups, 64))[labels] + 0.8 * random.normal(size=(texts, 64))
    ), labels


def test_silhouette_matches_scikit_learn():
    vectors, groups = blobs(7)
    groups[0] = 9  # a group of one
    assert silhouette(vectors, groups) == pytest.approx(
        silhouette_score(vectors, groups, metric="cosine"), abs=1e-4
    )


@pytest.mark.parametrize("groups", [4, 15, 60])
def test_the_suggested_count_follows_the_texts_and_the_granularity(groups):
    corpus = Corpus(sparse.csr_array((600, 1)), blobs(groups)[0])
    count = suggest_topic_count(corpus, 0)
    assert groups / 1.3 <= count <= groups * 1.3
    assert suggest_topic_count(corpus, 0, 0.5) < count < suggest_topic_count(corpus, 0, 2)
