"""CRNTM-GD and CRNTM-GMD (Feng et al.): a variational autoencoder whose topics have gates.

A gate has a Beta distribution. A topic is a Gaussian, or a mixture of them, among the word vectors.
"""

import math
from abc import abstractmethod
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.distributions import Beta, kl_divergence
from torch.nn.functional import normalize

from pith.engine.models.network import (
    HIDDEN,
    TINY,
    Architecture,
    Batch,
    Blueprint,
    Decoder,
    Inference,
    Network,
    TextLayer,
    cluster_directions,
    load_network,
    project_to_simplex,
    shares,
)
from pith.engine.models.trainer import fit_network

ANCHOR_WORDS, ANCHOR_SHARPNESS, ANCHOR_PULL = 25, 35.0, 20.0  # of `GaussianDecoder.penalty`


def beta_kl(alpha: Tensor, beta: Tensor, prior: tuple[float, float]) -> Tensor:
    """From Beta(*prior), for each gate."""
    # Validating would wait for a GPU.
    usual = Beta(alpha.new_full((), prior[0]), alpha.new_full((), prior[1]), validate_args=False)
    return kl_divergence(Beta(alpha, beta, validate_args=False), usual)


def draw_gates(alpha: Tensor, beta: Tensor) -> Tensor:
    """A differentiable draw from Beta(alpha, beta), as the ratio of two Gamma draws."""
    return torch.sigmoid((_draw_log_gamma(alpha) - _draw_log_gamma(beta)).clamp(-20, 20))


def _draw_log_gamma(shape: Tensor) -> Tensor:
    """Marsaglia and Tsang's cubed Gaussian at `shape + 1`, lowered to `shape` by a uniform draw.

    Their test would reject under one draw in twenty. Skipping it makes this several times
    faster than torch's exact sampler.
    """
    centre = shape + 2 / 3
    root = (1 + torch.randn_like(shape) / (3 * centre.sqrt())).clamp(min=0.01)
    return centre.log() + 3 * root.log() + (torch.rand_like(shape) + TINY).log() / shape


def log_densities(points: Tensor, means: Tensor, log_scales: Tensor) -> Tensor:
    """Gaussians x points, for diagonal covariances: one matrix product with `[x, x², 1]`."""
    precisions = torch.exp(-2 * log_scales)
    constants = -0.5 * means.square() * precisions - log_scales - 0.5 * math.log(2 * math.pi)
    factors = [means * precisions, -0.5 * precisions, constants.sum(dim=1, keepdim=True)]
    powers = [points, points.square(), torch.ones_like(points[:, :1])]
    return torch.cat(factors, dim=1) @ torch.cat(powers, dim=1).T


def anchor_words(topic_words: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each topic's words that are frequent in it and rare elsewhere, and a weight for each.

    A word that several topics have is shared out among them.
    """
    weights = topic_words * (topic_words / (topic_words.sum(dim=0) + TINY)) ** 0.7
    weights = weights / (weights.sum(dim=1, keepdim=True) + TINY)
    best, words = weights.topk(count, dim=1)
    return words, best / (weights.sum(dim=0)[words] + TINY) * best**0.25


class GaussianDecoder(Decoder):
    """A density is no distribution over words, so each is normalised over the vocabulary."""

    anchors: Tensor
    anchor_weights: Tensor

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        components = int(blueprint.settings.get("components", 1))
        size = (blueprint.topics, components, self.space.shape[1])
        self.means = nn.Parameter(torch.zeros(size))
        self.log_scales = nn.Parameter(torch.zeros(size))
        self.component_logits = nn.Parameter(torch.zeros(size[:2]), requires_grad=components > 1)
        self.word_bias = nn.Parameter(torch.zeros(blueprint.words))
        anchors = (blueprint.topics, min(ANCHOR_WORDS, blueprint.words))
        self.register_buffer("anchors", torch.zeros(anchors, dtype=torch.int64))
        self.register_buffer("anchor_weights", torch.zeros(anchors))
        self.steps_per_update = min(8, 1 + components // 3)
        if blueprint.settings["preset"] == "context":  # which takes half as many steps
            self.steps_per_update = math.ceil(self.steps_per_update / 2)
        self.learning_rate_factor = 5 * math.sqrt(self.steps_per_update)

    def start(self, frequencies: Tensor, topic_words: Tensor | None) -> None:
        topics, components, _ = self.means.shape
        # Cancels the standard Gaussian, so a topic at the origin gives the corpus's frequencies.
        self.word_bias.copy_(frequencies.log() + 0.5 * self.space.square().sum(dim=1))
        self.means.copy_(cluster_directions(self.space, frequencies, topic_words, topics)[:, None])
        if topic_words is not None:
            self.anchors, self.anchor_weights = anchor_words(topic_words, self.anchors.shape[1])
        if components > 1:  # components that start alike would stay alike
            usage = frequencies.expand(topics, -1) + (0 if topic_words is None else topic_words)
            self.means.add_(
                0.1 * self.space[torch.multinomial(usage, components, replacement=True)]
            )

    def forward(self) -> Tensor:
        topics, components, _ = self.means.shape
        logits = log_densities(self.space, self.means.flatten(0, 1), self.log_scales.flatten(0, 1))
        words = logits.add_(self.word_bias).softmax(dim=1).view(topics, components, -1)
        if components == 1:
            return words[:, 0].T
        return (self.component_logits.softmax(dim=1)[:, None] @ words)[:, 0].T

    def penalty(self) -> Tensor:
        """Asks that a topic's anchor words lie nearer to its centre than to any other's.

        The likelihood alone would use the means to make up for how common each word is.
        """
        means, weights = self.mixture()
        centres = normalize((weights[:, :, None] * means).sum(dim=1))
        cosines = normalize(self.space[self.anchors], dim=2) @ centres.T  # topics x words x topics
        nearest = (ANCHOR_SHARPNESS * cosines).log_softmax(dim=2).diagonal(dim1=0, dim2=2).T
        total = self.anchor_weights.sum() + TINY
        return -ANCHOR_PULL * (self.anchor_weights * nearest).sum() / total

    def mixture(self) -> tuple[Tensor, Tensor]:
        return self.means, self.component_logits.softmax(dim=1)


def gaussian_kl(mean: Tensor, log_scale: Tensor) -> Tensor:
    """From the standard Gaussian, for each coordinate."""
    return 0.5 * (mean.square() + torch.exp(2 * log_scale) - 1) - log_scale


def gated(proportions: Tensor, gates: Tensor) -> Tensor:
    """The paper's theta, scaled to sum to one so that the words get a true distribution."""
    return shares(proportions * gates + TINY)


def log_likelihood(batch: Batch, theta: Tensor, dictionary: Tensor) -> Tensor:
    likelihoods = (batch.per_entry(theta) * dictionary.index_select(0, batch.words)).sum(dim=1)
    return batch.counts @ (likelihoods + TINY).log()


class Posterior(NamedTuple):
    mean: Tensor  # of the Gaussian
    log_scale: Tensor
    alpha: Tensor  # of the gates
    beta: Tensor


class _Crntm(Network):
    """The objective, whichever encoder gives the posterior."""

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__()
        self.settings, self.thresholds = blueprint.settings, blueprint.thresholds
        self.prior = float(self.settings["gate_alpha"]), float(self.settings["gate_beta"])

    @abstractmethod
    def posterior(self, batch: Batch) -> Posterior: ...

    @abstractmethod
    def mixed(self, point: Tensor) -> Tensor:
        """From a point of the Gaussian to the logits of the proportions."""

    @abstractmethod
    def document_codes(self, logits: Tensor, gates: Tensor) -> Tensor: ...

    def objective(self, batch: Batch, dictionary: Tensor, warmth: float) -> Tensor:
        mean, log_scale, alpha, beta = self.posterior(batch)
        theta = self.mixed(mean + torch.randn_like(mean) * log_scale.exp()).softmax(dim=1)
        divergence = float(self.settings["gaussian_kl"]) * gaussian_kl(mean, log_scale).sum()
        gates = torch.ones_like(theta)
        if self.settings["gates"]:
            gates = draw_gates(alpha, beta)
            divergence += float(self.settings["beta_kl"]) * beta_kl(alpha, beta, self.prior).sum()
        return warmth * divergence - log_likelihood(batch, gated(theta, gates), dictionary)

    def infer(self, batch: Batch, dictionary: Tensor) -> Inference:
        """With every random variable at its mean."""
        mean, _, alpha, beta = self.posterior(batch)
        logits, controller = self.mixed(mean), None
        theta = logits.softmax(dim=1)
        if self.settings["gates"]:
            controller = theta, alpha, beta
            theta = self.document_codes(logits, alpha / (alpha + beta))
        joint = batch.per_entry(theta) * (dictionary.index_select(0, batch.words) + TINY)
        return Inference(theta, shares(joint), controller)


class Crntm(_Crntm):
    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        topics = blueprint.topics
        self.reader = TextLayer(blueprint)
        self.gaussian = nn.Linear(HIDDEN, 2 * topics)
        self.mixing = nn.Linear(topics, topics)
        self.controller = nn.Linear(HIDDEN, 2 * topics)
        with torch.no_grad():
            self.mixing.weight.copy_(torch.eye(topics))
            self.gaussian.bias[topics:] = -1.0

    def posterior(self, batch: Batch) -> Posterior:
        hidden = self.reader(batch)
        mean, log_scale = self.gaussian(hidden).chunk(2, dim=1)
        alpha, beta = self.controller(hidden).clamp(-4, 4).exp().chunk(2, dim=1)
        return Posterior(mean, log_scale.clamp(-6, 2), alpha, beta)

    def mixed(self, point: Tensor) -> Tensor:
        return self.mixing.forward(point)

    def document_codes(self, logits: Tensor, gates: Tensor) -> Tensor:
        theta = gated(logits.softmax(dim=1), gates)
        is_open = gates >= self.thresholds.shut_gate
        return shares(theta * (is_open | (theta == theta.amax(dim=1, keepdim=True))))


class ScoredCrntm(_Crntm):
    """The scorer gives the means of the Gaussian and of the gates, and the objective their spread.

    So a gate is the chance that the text counts under its topic.
    """

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.is_shown_whole = bool(self.settings["gates"])
        self.spread = nn.Linear(blueprint.features, 2 * blueprint.topics)

    def posterior(self, batch: Batch) -> Posterior:
        log_scale, sureness = self.spread(batch.features).chunk(2, dim=1)
        half, sureness = batch.logits.clamp(-12, 12) / 2, sureness.clamp(-1, 2)
        mean = self.thresholds.proportion_scale * batch.logits
        mean = mean - mean.mean(dim=1, keepdim=True)
        alpha, beta = (sureness + half).exp(), (sureness - half).exp()
        return Posterior(mean, (log_scale - 1).clamp(-6, 2), alpha, beta)

    def mixed(self, point: Tensor) -> Tensor:
        return point

    def document_codes(self, logits: Tensor, gates: Tensor) -> Tensor:
        """The topics that a text counts under, and the few others that it is nearest to."""
        topics = max(logits.shape[1] - self.thresholds.few_topics, 1)
        scale = self.thresholds.code_scale / topics ** (1 / 3)
        # A sure scorer spreads its logits widely, and would leave the code nothing but one topic.
        spread = logits.square().mean(dim=1, keepdim=True).sqrt().clamp(min=1)
        return project_to_simplex(scale * (logits / spread + gates.log1p()))


ARCHITECTURE = Architecture(Crntm, ScoredCrntm, GaussianDecoder)
fit = partial(fit_network, ARCHITECTURE)
load = partial(load_network, ARCHITECTURE)
