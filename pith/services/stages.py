"""Turn the stages of a job into a percentage, a time left, and a record of seconds."""

import time

from pith.engine.progress import Progress

# Rough shares of the wait, for a first run on a CPU. Stages not listed here count for nothing.
TRAINING = {
    "Reading": 4,
    "Embedding": 55,
    "Finding neighbours": 8,
    "Training": 22,
    "Measuring": 3,
    "Coding": 7,
    "Saving": 1,
}
CODING = {"Reading": 5, "Coding": 94, "Saving": 1}
SETTLED_SECONDS = 1.5  # a stage's pace means little before this


class Stages(Progress):
    """Keeps track. Subclasses show or store the state in `changed`."""

    def __init__(self, shares: dict[str, int]) -> None:
        self.current = ""
        self.done = 0.0  # of the current stage
        self.notes: list[str] = []
        self._shares = shares
        self._seconds: dict[str, float] = {}
        self._began = time.monotonic()
        self._behind = 0  # the shares of the stages before the current one
        self._pace: float | None = None  # seconds a share

    def changed(self, *, new_stage: bool) -> None:
        """Called after every report."""

    def stage(self, name: str) -> None:
        self._seconds = self.seconds()
        self.current, self.done, self._began = name, 0.0, time.monotonic()
        if name in self._shares:
            earlier = list(self._shares)[: list(self._shares).index(name)]
            self._behind = sum(self._shares[stage] for stage in earlier)
        self.changed(new_stage=True)

    def advance(self, fraction: float) -> None:
        self.done = fraction
        elapsed = time.monotonic() - self._began
        if elapsed > SETTLED_SECONDS and fraction > 0.02 and self.current in self._shares:
            self._pace = elapsed / (fraction * self._shares[self.current])
        self.changed(new_stage=False)

    def note(self, message: str) -> None:
        self.notes.append(message)

    def label(self) -> str:
        """The stage, with its own percentage if, like a download, it lies outside the whole."""
        return self.current if self.current in self._shares else f"{self.current}: {self.done:.0%}"

    def fraction(self) -> float:
        share = self._shares.get(self.current, 0)
        return (self._behind + share * self.done) / sum(self._shares.values())

    def seconds_left(self) -> float | None:
        return self._pace and self._pace * (1 - self.fraction()) * sum(self._shares.values())

    def seconds(self) -> dict[str, float]:
        """Time spent so far, by stage."""
        if not self.current:
            return {}
        name = self.current.lower()
        spent = self._seconds.get(name, 0) + time.monotonic() - self._began
        return {**self._seconds, name: round(spent, 2)}


class Slice(Progress):
    """Reports one of several equal steps as a part of the whole stage."""

    def __init__(self, whole: Progress, step: int, steps: int) -> None:
        self._whole, self._step, self._steps = whole, step, steps

    def advance(self, fraction: float) -> None:
        self._whole.advance((self._step + fraction) / self._steps)
