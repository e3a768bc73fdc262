"""The pieces of sparse topical coding, each against a numerical optimiser or SciPy."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse, stats
from scipy.optimize import minimize
from scipy.special import gammaln

from pith.engine.models import stc
from pith.engine.models.nstc import group_shrink, poisson_loss, project_to_simplex, soft_threshold

SUMS_TO_ONE = {"type": "eq", "fun": lambda x: x.sum() - 1}


def least(cost, start, floor=0.0, **constraints):
    """The non-negative minimiser, by SciPy."""
    bounds, options = [(floor, None)] * start.size, {"ftol": 1e-13, "maxiter": 500}
    found = minimize(
        lambda x: cost(x.reshape(start.shape)),
        start.ravel(),
        method="SLSQP",
        bounds=bounds,
        options=options,
        **constraints,
    )
    return found.x.reshape(start.shape)


@pytest.mark.parametrize("scale", [0.1, 1, 5])
def test_the_projection_is_the_nearest_distribution(scale):
    point = scale * np.random.default_rng(0).normal(size=7)
    nearest = least(lambda x: np.square(x - point).sum(), np.ones(7) / 7, constraints=SUMS_TO_ONE)
    assert project_to_simplex(torch.tensor(point[None]))[0].numpy() == pytest.approx(
        nearest, abs=1e-5
    )


@given(arrays(np.float64, (3, 6), elements=st.floats(-50, 50)))
def test_a_projected_row_is_a_distribution_and_stays_put(rows):
    once = project_to_simplex(torch.tensor(rows))
    assert (once >= 0).all()
    assert once.sum(dim=1).numpy() == pytest.approx(1)
    assert torch.allclose(project_to_simplex(once), once)


def test_the_projection_has_the_right_gradient():
    rows = torch.tensor(np.random.default_rng(1).normal(size=(3, 8)), requires_grad=True)
    assert torch.autograd.gradcheck(project_to_simplex, rows)


@pytest.mark.parametrize(("lasso", "group"), [(0.4, 0), (0, 0.9), (0.3, 0.5)])
def test_the_proximal_steps_solve_their_problem(lasso, group):
    point = np.random.default_rng(2).uniform(size=(5, 4)) * [0.2, 0.6, 1, 2]

    def cost(codes):
        lengths = sum(np.linalg.norm(text, axis=0).sum() for text in (codes[:2], codes[2:]))
        return 0.5 * np.square(codes - point).sum() + lasso * codes.sum() + group * lengths

    rows, penalties = torch.tensor([0, 0, 1, 1, 1]), torch.full((2,), float(group))
    ours = group_shrink(soft_threshold(torch.tensor(point), lasso), rows, penalties).numpy()
    theirs = least(cost, point)
    assert ours == pytest.approx(theirs, abs=2e-3)
    assert cost(ours) <= cost(theirs) + 1e-9
    assert 0 < np.mean(ours == 0) < 1


def test_the_poisson_loss_is_scipys_but_for_a_constant():
    counts, rates = np.array([1.0, 2, 7]), np.array([0.01, 2.5, 6])
    loss = poisson_loss(torch.tensor(counts), torch.tensor(rates)).numpy()
    assert loss + gammaln(counts + 1) == pytest.approx(-stats.poisson.logpmf(counts, rates))


def test_stc_finds_the_best_word_code():
    random, penalties = np.random.default_rng(3), stc.Penalties(0.2, 0.3, 0.5)
    beta, theta = random.uniform(0, 0.5, (2, 6, 4))
    counts = np.arange(1.0, 7)

    def cost(codes):
        rates = (codes * beta).sum(axis=1)
        misfit = (rates - counts * np.log(rates + 1e-12)).sum()
        return misfit + 0.5 * np.square(codes - theta).sum() + 0.2 * codes.sum()

    ours = stc.best_word_codes(counts, beta, theta, penalties)
    assert ours == pytest.approx(least(cost, np.ones((6, 4))), abs=1e-3)


def test_stc_finds_the_best_document_code():
    codes = np.random.default_rng(4).uniform(size=(3, 4)) * [0.05, 0.5, 1, 2]
    best = least(lambda theta: 0.5 * np.square(codes - theta).sum() + 0.3 * theta.sum(), np.ones(4))
    summing = sparse.csr_array(np.ones((1, 3)))
    ours = stc.best_document_codes(codes, summing, stc.Penalties(0.2, 0.3, 0.5))
    assert ours[0] == pytest.approx(best, abs=1e-4)
    assert ours[0, 0] == 0


def test_stc_finds_the_best_dictionary():
    explained, exposure = np.random.default_rng(5).uniform(0.5, 4, (2, 6, 1))
    best = least(
        lambda beta: (exposure * beta - explained * np.log(beta)).sum(),
        np.ones((6, 1)) / 6,
        floor=1e-9,
        constraints=SUMS_TO_ONE,
    )
    assert stc.best_dictionary(explained, exposure) == pytest.approx(best, abs=1e-4)
