"""Slow down whoever guesses at the password."""

import math
import time
from collections.abc import Callable

FREE_GUESSES = 3
LONGEST_WAIT = 300  # seconds
MEMORY_SECONDS = 3600


class Guesses:
    """After a few wrong guesses, a visitor waits twice as long before each further one."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._made: dict[str, tuple[int, float]] = {}  # how many, and when the last one was

    def seconds_to_wait(self, visitor: str) -> int:
        count, last = self._made.get(visitor, (0, 0.0))
        if count < FREE_GUESSES:
            return 0
        wait = min(2 ** (count - FREE_GUESSES + 1), LONGEST_WAIT)
        return max(0, math.ceil(last + wait - self._clock()))

    def count(self, visitor: str) -> None:
        """Called before the guess is checked, so that sending many at once gains nothing."""
        now = self._clock()
        self._made = {who: m for who, m in self._made.items() if now - m[1] < MEMORY_SECONDS}
        self._made[visitor] = (self._made.get(visitor, (0, now))[0] + 1, now)

    def forgive(self, visitor: str) -> None:
        self._made.pop(visitor, None)
