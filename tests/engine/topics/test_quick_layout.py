import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.manifold import trustworthiness

from pith.engine.topics.maps import principal_plane, quick_plane
from pith.engine.vectors import unit


def test_it_keeps_neighbourhoods_that_two_principal_axes_lose():
    chance = np.random.default_rng(0)
    vectors = unit(
        np.repeat(chance.normal(size=(30, 64)), 30, 0) + chance.normal(0, 0.7, (900, 64))
    )
    quick, plain = (
        trustworthiness(vectors, points, n_neighbors=15)
        for points in (quick_plane(vectors, 900), principal_plane(vectors))
    )
    assert plain < 0.9 < 0.95 < quick


@pytest.mark.filterwarnings("error")
@given(st.integers(1, 40), st.integers(1, 40), st.integers(1, 6), st.integers(0, 3))
def test_any_vectors_get_finite_points(count, distinct, dimensions, further):
    chance = np.random.default_rng(count)
    kinds = unit(chance.integers(-1, 2, (distinct, dimensions)).astype(np.float32))  # some are zero
    points = quick_plane(kinds[chance.integers(distinct, size=count + further)], count)
    assert points.shape == (count + further, 2)
    assert np.isfinite(points).all()
