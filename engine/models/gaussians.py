"""CRNTM's decoder: each topic is a Gaussian, or a mixture of them, among the word vectors."""

import math

import torch
from torch import Tensor, nn

from pith.engine.models.network import Decoder, Shape, cluster_directions


def log_densities(points: Tensor, means: Tensor, log_scales: Tensor) -> Tensor:
    """Gaussians x points, for diagonal covariances: one matrix product with `[x, x², 1]`."""
    precisions = torch.exp(-2 * log_scales)
    constants = -0.5 * means.square() * precisions - log_scales - 0.5 * math.log(2 * math.pi)
    factors = [means * precisions, -0.5 * precisions, constants.sum(dim=1, keepdim=True)]
    powers = [points, points.square(), torch.ones_like(points[:, :1])]
    return torch.cat(factors, dim=1) @ torch.cat(powers, dim=1).T


class GaussianDecoder(Decoder):
    """A density is no distribution over words, so each is normalised over the vocabulary."""

    def __init__(self, shape: Shape, components: int, *, guided: bool = False) -> None:
        super().__init__(shape)
        size = (shape.topics, components, shape.word_dimensions)
        self.means = nn.Parameter(torch.zeros(size))
        self.log_scales = nn.Parameter(torch.zeros(size))
        self.component_logits = nn.Parameter(torch.zeros(size[:2]), requires_grad=components > 1)
        self.word_bias = nn.Parameter(torch.zeros(shape.words))
        # Guided by context, the topics start near their place, and need fewer and smaller updates.
        fewest_steps, factor = (2, 3.0) if guided else (1, 5.0)
        self.steps_per_update = min(8, max(fewest_steps, 1 + components // 3))
        self.learning_rate_factor = factor * math.sqrt(self.steps_per_update)

    def start(self, frequencies: Tensor, topic_words: Tensor | None) -> None:
        topics, components, _ = self.means.shape
        # Cancels the standard Gaussian, so a topic at the origin gives the corpus's frequencies.
        self.word_bias.copy_(frequencies.log() + 0.5 * self.space.square().sum(dim=1))
        self.means.copy_(cluster_directions(self.space, frequencies, topic_words, topics)[:, None])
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

    def mixture(self) -> tuple[Tensor, Tensor]:
        return self.means, self.component_logits.softmax(dim=1)
