"""CRNTM-GD and CRNTM-GMD (Feng et al.): a variational autoencoder whose topics have gates."""

from functools import partial

import torch
from torch import Tensor, nn

from pith.engine.models.beta import beta_kl, draw_gates
from pith.engine.models.gaussians import GaussianDecoder
from pith.engine.models.network import (
    HIDDEN,
    TINY,
    Batch,
    Inference,
    Network,
    Reader,
    Shape,
    Step,
    misfit,
    shares,
)
from pith.engine.models.neural import load_network
from pith.engine.models.result import Settings
from pith.engine.models.trainer import fit_network

SHUT = 0.05  # about the default prior's mean; a gate below it lets nothing through in coding


def gaussian_kl(mean: Tensor, log_scale: Tensor) -> Tensor:
    """From the standard Gaussian, for each coordinate."""
    return 0.5 * (mean.square() + torch.exp(2 * log_scale) - 1) - log_scale


def gated(proportions: Tensor, gates: Tensor) -> Tensor:
    """The paper's theta, scaled to sum to one so that the words get a true distribution."""
    return shares(proportions * gates + TINY)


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
        likelihoods = (batch.per_entry(theta) * dictionary.index_select(0, batch.words)).sum(dim=1)
        objective = warmth * divergence - batch.counts @ (likelihoods + TINY).log()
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


fit = partial(fit_network, Crntm)
load = partial(load_network, Crntm)
