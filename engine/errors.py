"""Faults that the user can mend, and one that Pith works around."""


class InputError(ValueError):
    """Something is wrong with what was given. The message names the cause and the remedy."""


def is_full_card(error: BaseException) -> bool:
    """Torch has a class for this, but CUDA and its libraries report it in words alone."""
    said = "out of memory" in str(error) or "ALLOC_FAILED" in str(error)
    return said or type(error).__name__ == "OutOfMemoryError"
