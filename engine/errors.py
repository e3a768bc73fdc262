"""Faults that the user can mend."""


class InputError(ValueError):
    """Something is wrong with what was given. The message names the cause and the remedy."""
