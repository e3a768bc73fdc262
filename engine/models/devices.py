"""Where a model runs, and how it gets the same random numbers each time."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import torch

from pith.engine.errors import InputError


def choose_device(wanted: str) -> str:
    """Turn "auto", "cpu" or "cuda" into a device that is present."""
    if wanted not in ("auto", "cpu", "cuda"):
        raise InputError(f"There is no device '{wanted}'. Choose auto, cpu or cuda.")
    if wanted != "cpu" and torch.cuda.is_available():
        return "cuda"
    if wanted == "cuda":
        raise InputError(
            "No CUDA graphics card is available to this PyTorch. "
            "Choose the device cpu, or install a CUDA build of PyTorch."
        )
    return "cpu"


@contextmanager
def seeded(seed: int, device: str) -> Iterator[None]:
    """Make torch repeatable inside the block, and leave its generators as they were."""
    on_cuda = torch.device(device).type == "cuda"
    with ExitStack() as stack:
        cards = [torch.cuda.current_device()] if on_cuda else []
        stack.enter_context(torch.random.fork_rng(cards, device_type="cuda"))
        torch.default_generator.manual_seed(seed)
        if on_cuda:
            torch.cuda.manual_seed(seed)
        stack.enter_context(ordered_sums(device))
        yield


@contextmanager
def ordered_sums(device: str) -> Iterator[None]:
    """CUDA adds scattered values in any order unless told otherwise; the CPU needs no telling."""
    if torch.device(device).type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
