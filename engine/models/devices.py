"""Where a model runs, and how it gets the same random numbers each time."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import TypeVar

import torch

from pith.engine.errors import is_gpu_out_of_memory
from pith.engine.models.codes import BLOCK_CELLS

BYTES_PER_CELL = 256  # a number in double precision, with its copies in the steps that follow
FEWEST_SHARED = 3000  # texts

Result = TypeVar("Result")


def block_cells(device: torch.device | str) -> int:
    """How many numbers to work on at once: on a GPU, as many as its free memory holds."""
    if torch.device(device).type != "cuda":
        return BLOCK_CELLS
    free, _ = torch.cuda.mem_get_info(device)
    spare = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
    return max(BLOCK_CELLS, (free + spare) // BYTES_PER_CELL)


def if_it_fits(work: Callable[[], Result]) -> Result | None:
    """The result of some work on a GPU, or None if the GPU ran out of memory."""
    try:
        return work()
    except RuntimeError as error:
        if not is_gpu_out_of_memory(error):
            raise
    torch.cuda.empty_cache()  # only here has the error let go of the failed attempt's tensors
    return None


def mixed_precision(
    device: torch.device, dtype: torch.dtype = torch.bfloat16
) -> AbstractContextManager[object]:
    """On a GPU that has the type, float32 matrix products in the block use `dtype`."""
    if device.type != "cuda":
        return nullcontext()
    supported = dtype == torch.float16 or torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.autocast("cuda", dtype) if supported else nullcontext()


@contextmanager
def seeded(seed: int, device: str) -> Iterator[None]:
    """Make torch repeatable inside the block, and leave its generators as they were."""
    on_cuda = torch.device(device).type == "cuda"
    with ExitStack() as stack:
        gpus = [torch.cuda.current_device()] if on_cuda else []
        stack.enter_context(torch.random.fork_rng(gpus, device_type="cuda"))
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
    torch.set_deterministic_debug_mode("warn")  # use_deterministic_algorithms imports the compiler
    try:
        yield
    finally:
        torch.set_deterministic_debug_mode("default")


@contextmanager
def threads_for(texts: int) -> Iterator[None]:
    """A small file's steps are too short to share. Beside a browser, threads mostly wait."""
    usual = torch.get_num_threads()
    torch.set_num_threads(1 if texts < FEWEST_SHARED else usual)
    try:
        yield
    finally:
        torch.set_num_threads(usual)
