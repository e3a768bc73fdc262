"""The Beta distribution of CRNTM's gates: draws and divergence, quick enough for every step."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from pith.engine.models.network import TINY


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

    On a processor, torch's own take one number at a time: a quarter of a training step.
    """
    if x.device.type != "cpu":  # a card has kernels for both, and pays for each operation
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
