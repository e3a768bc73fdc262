"""CRNTM-GD and CRNTM-GMD (Feng et al.): a variational autoencoder whose topics have gates.

A gate has a Beta distribution. A topic is a Gaussian, or a mixture of them, among the word vectors.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from pith.engine.models.network import (
    HIDDEN,
    TINY,
    Batch,
    Decoder,
    Inference,
    Network,
    Reader,
    Shape,
    Step,
    cluster_directions,
    load_network,
    misfit,
    project_to_simplex,
    shares,
)
from pith.engine.models.result import Settings, WordGuide
from pith.engine.models.trainer import fit_network
from pith.engine.models.word_reader import Reading, WordReader

SHUT = 0.05  # about the default prior's mean; a gate below it lets nothing through in coding
# With word states, the code is the sparsemax of this many times the log of theta' * (1 + lambda).
# It holds the topics that a text counts under, and the few others that it is nearest to.
CODE_SCALE = 0.165
OWN_WORDS, OWN_SHARPNESS, OWN_PULL = 25, 35.0, 20.0  # of `GaussianDecoder.penalty`


def beta_kl(alpha: Tensor, beta: Tensor, prior: tuple[float, float]) -> Tensor:
    """From Beta(*prior), for each gate."""
    a, b = prior
    constant = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return constant + _kl_part(alpha, a) + _kl_part(beta, b) - _kl_part(alpha + beta, a + b)


def _kl_part(shape: Tensor, prior: float) -> Tensor:
    fixed = shape.detach()
    digamma, trigamma = digamma_and_trigamma(fixed)
    excess = fixed - prior
    return _with_slope(shape, digamma.mul_(excess).sub_(fixed.lgamma()), trigamma.mul_(excess))


def digamma_and_trigamma(x: Tensor) -> tuple[Tensor, Tensor]:
    """For positive numbers, to six digits: three steps of the recurrence, then Stirling's series.

    On a CPU, torch's own take one number at a time: a quarter of a training step.
    """
    if x.device.type != "cpu":  # a GPU has kernels for both, and pays for each operation
        return x.digamma(), x.polygamma(1)
    first, second, third, far = x.reciprocal(), *((x + n).reciprocal_() for n in (1, 2, 3))
    square = far * far
    series = (square * (1 / 240)).sub_(1 / 252).mul_(square).add_(1 / 120).mul_(square)
    series.sub_(1 / 12).mul_(square).sub_(far, alpha=0.5)
    digamma = series.sub_(far.log()).sub_(first).sub_(second).sub_(third)
    series = (square * (1 / 42)).sub_(1 / 30).mul_(square).add_(1 / 6).mul_(far).add_(0.5)
    trigamma = series.mul_(square).add_(far)
    for step in (first, second, third):
        trigamma.addcmul_(step, step)
    return digamma, trigamma


def draw_gates(alpha: Tensor, beta: Tensor) -> Tensor:
    """A differentiable draw from Beta(alpha, beta), as the ratio of two Gamma draws."""
    return torch.sigmoid((_draw_log_gamma(alpha) - _draw_log_gamma(beta)).clamp(-20, 20))


def _draw_log_gamma(shape: Tensor) -> Tensor:
    """Marsaglia and Tsang's cubed Gaussian at `shape + 1`, lowered to `shape` by a uniform draw.

    Their test would reject under one draw in twenty. Skipping it makes this several times
    faster than torch's exact sampler.
    """
    fixed = shape.detach()
    centre = fixed + 2 / 3
    root = torch.randn_like(fixed).div_(centre.sqrt().mul_(3)).add_(1).clamp_(min=0.01)
    lowering = torch.rand_like(fixed).add_(TINY).log_().div_(fixed)
    value = root.pow(3).mul_(centre).log_().add_(lowering)
    spread = root.reciprocal().sub_(1).mul_((root - 0.01).sign_())  # flat where it was clamped
    slope = spread.mul_(1.5).add_(1).div_(centre).sub_(lowering.div_(fixed))
    return _with_slope(shape, value, slope)


class _WithSlope(torch.autograd.Function):
    """A function of one number, given by its value and its derivative: one step to go back."""

    @staticmethod
    def forward(ctx: Any, _: Tensor, value: Tensor, slope: Tensor) -> Tensor:
        ctx.save_for_backward(slope)
        return value

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return gradients[0] * ctx.saved_tensors[0], None, None


_with_slope: Callable[[Tensor, Tensor, Tensor], Tensor] = _WithSlope.apply


def log_densities(points: Tensor, means: Tensor, log_scales: Tensor) -> Tensor:
    """Gaussians x points, for diagonal covariances: one matrix product with `[x, x², 1]`."""
    precisions = torch.exp(-2 * log_scales)
    constants = -0.5 * means.square() * precisions - log_scales - 0.5 * math.log(2 * math.pi)
    factors = [means * precisions, -0.5 * precisions, constants.sum(dim=1, keepdim=True)]
    powers = [points, points.square(), torch.ones_like(points[:, :1])]
    return torch.cat(factors, dim=1) @ torch.cat(powers, dim=1).T


def own_words(topic_words: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each topic's words that are frequent in it and rare elsewhere, and a weight for each.

    A word that several topics have is shared out among them.
    """
    weights = topic_words * (topic_words / (topic_words.sum(dim=0) + TINY)) ** 0.7
    weights = weights / (weights.sum(dim=1, keepdim=True) + TINY)
    best, words = weights.topk(count, dim=1)
    return words, best / (weights.sum(dim=0)[words] + TINY) * best**0.25


class GaussianDecoder(Decoder):
    """A density is no distribution over words, so each is normalised over the vocabulary."""

    own: Tensor
    own_weights: Tensor

    def __init__(self, shape: Shape, components: int, *, guided: bool = False) -> None:
        super().__init__(shape)
        size = (shape.topics, components, shape.word_dimensions)
        self.means = nn.Parameter(torch.zeros(size))
        self.log_scales = nn.Parameter(torch.zeros(size))
        self.component_logits = nn.Parameter(torch.zeros(size[:2]), requires_grad=components > 1)
        self.word_bias = nn.Parameter(torch.zeros(shape.words))
        own = (shape.topics, min(OWN_WORDS, shape.words))  # only training needs these two
        self.register_buffer("own", torch.zeros(own, dtype=torch.int64), persistent=False)
        self.register_buffer("own_weights", torch.zeros(own), persistent=False)
        # Guided by context, the topics start near their place, and need fewer and smaller updates.
        fewest_steps, factor = (2, 3.0) if guided else (1, 5.0)
        self.steps_per_update = min(8, max(fewest_steps, 1 + components // 3))
        self.learning_rate_factor = factor * math.sqrt(self.steps_per_update)

    def start(self, frequencies: Tensor, topic_words: Tensor | None) -> None:
        topics, components, _ = self.means.shape
        # Cancels the standard Gaussian, so a topic at the origin gives the corpus's frequencies.
        self.word_bias.copy_(frequencies.log() + 0.5 * self.space.square().sum(dim=1))
        self.means.copy_(cluster_directions(self.space, frequencies, topic_words, topics)[:, None])
        if topic_words is not None:
            self.own, self.own_weights = own_words(topic_words, self.own.shape[1])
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
        """Asks that a topic's own words lie nearer to its centre than to any other's.

        The likelihood alone would use the means to make up for how common each word is.
        """
        means, weights = self.mixture()
        centres = normalize((weights[:, :, None] * means).sum(dim=1))
        cosines = normalize(self.space[self.own], dim=2) @ centres.T  # topics x own x topics
        own = (OWN_SHARPNESS * cosines).log_softmax(dim=2).diagonal(dim1=0, dim2=2).T
        return -OWN_PULL * (self.own_weights * own).sum() / (self.own_weights.sum() + TINY)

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


class Crntm(Network):
    def __init__(self, shape: Shape, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.reader = Reader(shape, bag_of_words=settings["preset"] == "paper")
        self.gaussian = nn.Linear(HIDDEN, 2 * shape.topics)
        self.mixing = nn.Linear(shape.topics, shape.topics)
        self.controller = nn.Linear(HIDDEN, 2 * shape.topics)
        components, guided = int(settings.get("components", 1)), settings["preset"] == "context"
        self.decoder = GaussianDecoder(shape, components, guided=guided)
        self.prior = float(settings["gate_alpha"]), float(settings["gate_beta"])
        with torch.no_grad():
            self.mixing.weight.copy_(torch.eye(shape.topics))
            self.gaussian.bias[shape.topics :] = -1.0

    def posterior(self, batch: Batch) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """The Gaussian's mean and log scale, then the gates' alpha and beta."""
        hidden = self.reader(batch)
        mean, log_scale = self.gaussian(hidden).chunk(2, dim=1)
        alpha, beta = self.controller(hidden).clamp(-4, 4).exp().chunk(2, dim=1)
        return mean, log_scale.clamp(-6, 2), alpha, beta

    def step(self, batch: Batch, dictionary: Tensor, target: Tensor | None, warmth: float) -> Step:
        mean, log_scale, alpha, beta = self.posterior(batch)
        drawn = mean + torch.randn_like(mean) * log_scale.exp()
        theta = self.mixing(drawn).softmax(dim=1)
        divergence = float(self.settings["gaussian_kl"]) * gaussian_kl(mean, log_scale).sum()
        gates = torch.ones_like(theta)
        if self.settings["gates"]:
            gates = draw_gates(alpha, beta)
            divergence += float(self.settings["beta_kl"]) * beta_kl(alpha, beta, self.prior).sum()
        theta = gated(theta, gates)
        objective = warmth * divergence - log_likelihood(batch, theta, dictionary)
        expected = gated(*self._expected(mean, alpha, beta))
        return Step(objective, misfit(target, expected))

    def _expected(self, mean: Tensor, alpha: Tensor, beta: Tensor) -> tuple[Tensor, Tensor]:
        """The proportions and the gates, with every random variable at its mean."""
        gates = alpha / (alpha + beta) if self.settings["gates"] else torch.ones_like(alpha)
        return self.mixing(mean).softmax(dim=1), gates

    def infer(self, batch: Batch, dictionary: Tensor) -> Inference:
        mean, _, alpha, beta = self.posterior(batch)
        proportions, gates = self._expected(mean, alpha, beta)
        theta = gated(proportions, gates)
        theta = shares(theta * ((gates >= SHUT) | (theta == theta.amax(dim=1, keepdim=True))))
        joint = batch.per_entry(theta) * (dictionary.index_select(0, batch.words) + TINY)
        controller = (proportions, alpha, beta) if self.settings["gates"] else None
        return Inference(theta, shares(joint), controller)


class CrntmOnWords(Crntm):
    """A gate opens on the word that speaks most for its topic, and is the chance that the text
    counts under it.
    """

    def __init__(self, shape: Shape, settings: Settings) -> None:
        super().__init__(shape, settings)
        self.controller = nn.Linear(HIDDEN, shape.topics)  # only how sure each gate is
        self.words = WordReader(shape)

    def start(self, guide: WordGuide) -> None:
        self.words.start(guide)

    def _read(self, batch: Batch) -> tuple[Reading, Tensor, Tensor, Tensor, Tensor]:
        """The words' reading, and then the posterior."""
        hidden = self.reader(batch)
        mean, log_scale = self.gaussian(hidden).chunk(2, dim=1)
        reading = self.words(batch, self.mixing(mean))
        half, sureness = reading.texts.clamp(-8, 8) / 2, self.controller(hidden).clamp(-1, 2)
        alpha, beta = (sureness + half).exp(), (sureness - half).exp()
        return reading, mean, log_scale.clamp(-6, 2), alpha, beta

    def step(self, batch: Batch, dictionary: Tensor, target: Tensor | None, warmth: float) -> Step:
        reading, mean, log_scale, alpha, beta = self._read(batch)
        noise = nn.functional.linear(torch.randn_like(mean) * log_scale.exp(), self.mixing.weight)
        theta = gated((reading.proportions + noise).softmax(dim=1), draw_gates(alpha, beta))
        divergence = float(self.settings["gaussian_kl"]) * gaussian_kl(mean, log_scale).sum()
        divergence += float(self.settings["beta_kl"]) * beta_kl(alpha, beta, self.prior).sum()
        objective = warmth * divergence - log_likelihood(batch, theta, dictionary)
        return Step(objective, self.words.misfit(batch, reading, target))

    def infer(self, batch: Batch, dictionary: Tensor) -> Inference:
        reading, _, _, alpha, beta = self._read(batch)
        proportions, gates = reading.proportions.softmax(dim=1), alpha / (alpha + beta)
        theta = project_to_simplex(CODE_SCALE * (reading.proportions + gates.log1p()))
        joint = batch.per_entry(theta) * (dictionary.index_select(0, batch.words) + TINY)
        mentions = gates, reading.words.sigmoid()
        return Inference(theta, shares(joint), (proportions, alpha, beta), mentions)


def architecture(shape: Shape, settings: Settings) -> Network:
    return (CrntmOnWords if shape.state_dimensions else Crntm)(shape, settings)


fit = partial(fit_network, architecture)
load = partial(load_network, architecture)
