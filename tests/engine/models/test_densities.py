"""The pieces of CRNTM, each against SciPy."""

import numpy as np
import pytest
import torch
from scipy import integrate, stats

from pith.engine.models.crntm import (
    GaussianDecoder,
    beta_kl,
    draw_gates,
    gaussian_kl,
    log_densities,
)
from pith.engine.models.devices import seeded
from pith.engine.models.network import Blueprint
from pith.engine.models.thresholds import THRESHOLDS


def number(value):
    return torch.tensor(value, dtype=torch.float64)


def integrated_kl(posterior, prior):
    def integrand(x):
        return posterior.pdf(x) * (posterior.logpdf(x) - prior.logpdf(x))

    return integrate.quad(integrand, *posterior.support())[0]


@pytest.mark.parametrize(("mean", "scale"), [(0, 1), (1.5, 0.3), (-2, 2)])
def test_the_gaussian_kl_is_the_integral(mean, scale):
    expected = integrated_kl(stats.norm(mean, scale), stats.norm())
    assert gaussian_kl(number(mean), number(scale).log()) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("prior", [(0.5, 0.5), (0.1, 2.0)])
@pytest.mark.parametrize("shape", [(0.5, 0.5), (3, 1.2), (0.8, 20)])
def test_the_beta_kl_is_the_integral(shape, prior):
    expected = integrated_kl(stats.beta(*shape), stats.beta(*prior))
    assert beta_kl(*map(number, shape), prior) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("a", "b"), [(0.5, 0.5), (0.3, 2), (5, 1.5)])
def test_gates_are_drawn_from_the_beta_distribution_with_its_gradient(a, b):
    alpha = number(a).requires_grad_()
    with seeded(0, "cpu"):
        gates = draw_gates(alpha.expand(40_000), number(b).expand(40_000))
    assert stats.kstest(gates.detach(), stats.beta(a, b).cdf).statistic < 0.02
    gates.mean().backward()
    assert alpha.grad == pytest.approx(b / (a + b) ** 2, rel=0.1)


def test_log_densities_are_scipys():
    points, means, log_scales = np.random.default_rng(0).normal(size=(3, 5, 4))
    expected = [
        stats.multivariate_normal(mean, np.exp(2 * log_scale)).logpdf(points)
        for mean, log_scale in zip(means, log_scales, strict=True)
    ]
    found = log_densities(*map(number, (points, means, log_scales)))
    assert found.numpy() == pytest.approx(np.array(expected))


@pytest.mark.parametrize("components", [1, 3])
def test_a_topic_is_a_mixture_of_gaussians_normalised_over_the_words(components):
    settings = {"components": components, "preset": "paper"}
    blueprint = Blueprint(2, 0, np.zeros((9, 4)), settings, THRESHOLDS)
    decoder = GaussianDecoder(blueprint).double().requires_grad_(False)
    with seeded(0, "cpu"):
        for tensor in (decoder.space, *decoder.parameters()):
            tensor.normal_(std=0.5)
    expected = np.zeros((9, 2))
    means, weights = decoder.mixture()
    for topic, part in np.ndindex(2, components):
        variances = (2 * decoder.log_scales[topic, part]).exp()
        density = stats.multivariate_normal(means[topic, part], variances).pdf(decoder.space)
        density *= decoder.word_bias.exp().numpy()
        expected[:, topic] += float(weights[topic, part]) * density / density.sum()
    assert decoder().numpy() == pytest.approx(expected)
    assert expected.sum(axis=0) == pytest.approx(1)
