import numpy as np
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.metrics import silhouette_score
from sklearn.metrics.pairwise import cosine_similarity

from pith.engine.codebook.rules import holding
from pith.engine.models.guidance import join_most_alike, silhouette, suggest_topic_count
from pith.engine.models.result import Corpus
from pith.engine.vectors import exact_cosines, unit


def blobs(groups, texts=600):
    random = np.random.default_rng(groups)
    own = np.arange(texts) % groups
    return unit(random.normal(size=(groups, 64))[own] + 0.8 * random.normal(size=(texts, 64))), own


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


def test_cosines_of_byte_vectors_are_right_and_the_same_in_any_batch():
    vectors = np.random.default_rng(0).integers(-127, 128, (300, 384)).astype(np.int8)
    together = exact_cosines(vectors, vectors[:9])
    assert np.allclose(together, cosine_similarity(vectors, vectors[:9]), atol=1e-6)
    assert (together == np.vstack([exact_cosines(v[None], vectors[:9]) for v in vectors])).all()


@pytest.mark.parametrize(
    ("keyword", "found", "passed_over"),
    [
        ("van", "The VAN.", "caravan"),
        ("deliver*", "redelivery, deliveries", "redelivery"),
        ("live stream", "a live\nstream", "alive stream"),
        ("c++", "in C++ too", "in c too"),
        ("müll", "Viel MÜLL", "Müller"),
        ("快递", "这个快递很慢", "很快"),
        ("(a|b)", "say (a|b)", "say a"),
    ],
)
def test_keywords_are_whole_words_and_never_patterns(keyword, found, passed_over):
    assert holding([keyword], pa.chunked_array([[passed_over, found]])).tolist() == [1]


def test_the_most_alike_clusters_are_joined_whatever_their_size():
    sums = np.array([[500, 0, 0], [0, 1, 0], [400, 90, 0], [0, 0, 2], [0, 0, 0]], float)
    assert join_most_alike(sums, 3) == [[0, 4, 2], [1], [3]]
