"""How long work tells its caller where it stands."""

from collections.abc import Mapping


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
