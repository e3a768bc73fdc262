import numpy as np
import pyarrow as pa
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from pith.engine.codebook.rules import holding
from pith.engine.vectors import exact_cosines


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
