"""How long work tells its caller where it stands: stages, a percentage and the time left."""

import time
from collections.abc import Mapping

# Rough shares of the wait, until there is a forecast. Stages not listed count for nothing.
TRAINING_STAGES = {
    "Reading": 4,
    "Embedding": 55,
    "Finding neighbours": 8,
    "Training": 22,
    "Measuring": 3,
    "Coding": 7,
    "Saving": 1,
}
CODING_STAGES = {"Reading": 5, "Coding": 94, "Saving": 1}
LEARNING_STAGES = {"Reading": 5, "Learning": 15, "Coding": 80}
ASSISTING_STAGES = {"Trying the model": 10, "Asking": 75, "Learning": 5, "Coding": 10}
SETTLED_SECONDS = 1.5  # a stage's speed means little before this


class Progress:
    """Ignores every report. Subclass it to show or store them."""

    def stage(self, name: str) -> None:
        """A new stage begins."""

    def advance(self, fraction: float) -> None:
        """The current stage is `fraction` done, from 0 to 1."""

    def epoch(self, figures: Mapping[str, float]) -> None:
        """An epoch of training ended; `figures` holds at least `epoch` and `loss`."""

    def note(self, message: str) -> None:
        """Something the user should know, in plain words."""


class NotesOnly(Progress):
    """For a short piece of work within a stage: it has no share, but its notes must not be lost."""

    def __init__(self, whole: Progress) -> None:
        self._whole = whole

    def note(self, message: str) -> None:
        self._whole.note(message)


SILENT = Progress()


class Stages(Progress):
    """Keeps track. Subclasses show or store the state in `changed`."""

    def __init__(self, shares: Mapping[str, float]) -> None:
        self.current = ""
        self.done = 0.0  # of the current stage
        self.notes: list[str] = []
        self.expected = ""  # the forecast, in words
        self._shares = shares
        self._seconds: dict[str, float] = {}
        self._began = time.monotonic()
        self._behind = 0.0  # the shares of the stages before the current one

    def changed(self, *, new_stage: bool) -> None:
        """Called after every report."""

    def expect(self, seconds: Mapping[str, float], in_words: str) -> None:
        """Take the seconds that each stage should need as its share."""
        self._shares, self.expected = seconds, in_words

    def stage(self, name: str) -> None:
        self._seconds = self.seconds()
        self.current, self.done, self._began = name, 0.0, time.monotonic()
        if name in self._shares:
            earlier = list(self._shares)[: list(self._shares).index(name)]
            self._behind = sum(self._shares[stage] for stage in earlier)
        self.changed(new_stage=True)

    def advance(self, fraction: float) -> None:
        self.done = fraction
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
        """The rest of this stage at its own speed, and the later ones as forecast."""
        if self.current not in self._shares:
            return None
        elapsed, share = time.monotonic() - self._began, self._shares[self.current]
        later = sum(self._shares.values()) - self._behind - share if self.expected else 0
        if elapsed > SETTLED_SECONDS and self.done > 0.02:
            return elapsed * (1 - self.done) / self.done + later
        return share * (1 - self.done) + later if self.expected else None

    def seconds(self) -> dict[str, float]:
        """Time spent so far, by stage."""
        if not self.current:
            return {}
        name = self.current.lower()
        spent = self._seconds.get(name, 0) + time.monotonic() - self._began
        return {**self._seconds, name: round(spent, 2)}


class Slice(NotesOnly):
    """Reports one of several equal steps as a part of the whole stage."""

    def __init__(self, whole: Progress, step: int, steps: int) -> None:
        super().__init__(whole)
        self._step, self._steps = step, steps

    def advance(self, fraction: float) -> None:
        self._whole.advance((self._step + fraction) / self._steps)
