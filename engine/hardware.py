"""What this machine can compute with, found without importing torch where that can be done."""

import os
import subprocess
import sys
from functools import cache
from importlib.metadata import version

import numpy as np

from pith.engine.errors import InputError

INT8, FLOAT32, BFLOAT16, FLOAT16 = PRECISIONS = ("int8", "float32", "bfloat16", "float16")


def usable_cores() -> int:
    """The cores that this process may use, or OMP_NUM_THREADS if that is fewer."""
    allowed = getattr(os, "sched_getaffinity", None)
    cores = len(allowed(0)) if allowed else os.cpu_count() or 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(limit))) if limit.isdecimal() else cores


def choose_device(wanted: str) -> str:
    """Turn "auto", "cpu" or "cuda" into a device that is present."""
    if wanted not in ("auto", "cpu", "cuda"):
        raise InputError(f"There is no device '{wanted}'. Choose auto, cpu or cuda.")
    if wanted != "cpu" and _torch_has_a_gpu():
        return "cuda"
    if wanted == "cuda":
        raise InputError(
            "No CUDA GPU is available to this PyTorch. "
            "Choose the device cpu, or install a CUDA build of PyTorch."
        )
    return "cpu"


def _torch_has_a_gpu() -> bool:
    if "torch" not in sys.modules and _is_cpu_build():
        return False
    import torch

    return torch.cuda.is_available()


def _is_cpu_build() -> bool:
    return sys.platform == "darwin" or "+cpu" in version("torch")


def visible_gpus() -> list[str]:
    """The CUDA devices that Pith may use, named as CUDA_VISIBLE_DEVICES names them."""
    gpus = list(_installed_gpus())
    chosen = os.environ.get("CUDA_VISIBLE_DEVICES")
    if chosen is None or not gpus:
        return gpus
    names = [name.strip() for name in chosen.split(",")]
    return [name for name in names if name and not name.startswith("-")]


@cache
def _installed_gpus() -> tuple[str, ...]:
    if _is_cpu_build():
        return ()
    command = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return ()
    return tuple(listing.stdout.split())


def best_precision(device: str) -> str:
    """The fastest way to embed on a device, unless PITH_PRECISION names another."""
    forced = os.environ.get("PITH_PRECISION", "").strip().lower()
    if forced and forced not in PRECISIONS:
        raise InputError(f"PITH_PRECISION is one of {', '.join(PRECISIONS)}, not {forced!r}.")
    if forced:
        return forced
    if device != "cpu":
        return FLOAT16
    return INT8 if _has_fast_integers() else FLOAT32


def _has_fast_integers() -> bool:
    """With AVX2 or on 64-bit Arm, int8 beats every other precision, bfloat16 included."""
    extensions = np.show_config("dicts")["SIMD Extensions"]
    found = {*extensions.get("baseline", ()), *extensions.get("found", ())}
    return bool(found & {"AVX2", "X86_V3", "ASIMD"})
