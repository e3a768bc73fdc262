"""Faults, and the words in which an analyst is told of them."""

import errno
import tempfile


class InputError(ValueError):
    """Something is wrong with what was given. The message names the cause and the remedy."""


def one_line(text: str, width: int) -> str:
    """Outside text, without line breaks or the control characters that steer a terminal."""
    plain = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return plain if len(plain) <= width else plain[: width - 1] + "…"


def is_gpu_out_of_memory(error: BaseException) -> bool:
    """Torch has a class for this, but CUDA and its libraries report it in words alone."""
    # cuBLAS and cuDNN cannot even start on a card that has no room for their handles.
    said = any(sign in str(error) for sign in ("out of memory", "ALLOC_FAILED", "_NOT_INITIALIZED"))
    return said or type(error).__name__ == "OutOfMemoryError"


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def plain_words(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError) or "allocate memory" in str(error):
        return "The machine ran out of memory. Close other programs, or ask for fewer topics."
    if is_gpu_out_of_memory(error):
        return "The GPU ran out of memory. Choose the CPU as the device, or a smaller batch."
    if getattr(error, "winerror", None) in (126, 1114) or "DLL load failed" in str(error):
        return (
            "A library could not be loaded. On Windows, PyTorch needs Microsoft's Visual C++ "
            "Redistributable: winget install Microsoft.VCRedist.2015+.x64"
        )
    if is_disk_full(error) or "No usable temporary directory" in str(error):
        if _has_temporary_room():
            return "The disk is full. Free some space and try again."
        return "The temporary folder is full. Free some space, or set TMPDIR to another folder."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename} could not be used: {error.strerror}. Check the path."
    first_line = str(error).partition("\n")[0][:300]
    return (
        f"Pith met a fault of its own ({type(error).__name__}: {first_line}). "
        "Try again; the terminal that runs Pith has the details."
    )


def _has_temporary_room() -> bool:
    try:
        with tempfile.TemporaryFile() as trial:
            trial.write(bytes(2**20))
    except OSError:
        return False
    return True
