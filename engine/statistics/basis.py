"""What shares are shares of: which rows, and how much each of them counts."""

from dataclasses import dataclass, replace

import numpy as np

from pith.engine.errors import InputError
from pith.engine.tables.table import count, excerpt, listing


@dataclass(frozen=True, eq=False)
class Basis:
    everyone: bool = False  # or only those who gave a reason
    weights: np.ndarray | None = None  # a row of weight 0 is in no base

    @property
    def noun(self) -> str:
        return "respondent" if self.everyone else "answer"

    @property
    def who(self) -> str:
        return "everyone asked" if self.everyone else "those who gave a reason"

    def among(self, answered: np.ndarray) -> np.ndarray:
        """Whether each row is in the base."""
        kept = answered | self.everyone
        return np.asarray(kept if self.weights is None else kept & (self.weights > 0))

    def take(self, rows: slice | np.ndarray) -> "Basis":
        return self if self.weights is None else replace(self, weights=self.weights[rows])


def as_weights(numbers: np.ndarray, label: str) -> tuple[np.ndarray, str]:
    """A column's weights, and a note on the rows that it leaves out, if there are any."""
    name = excerpt(label)
    if len(negative := np.flatnonzero(numbers < 0)):
        raise InputError(
            f"{name} cannot be a weight: it is negative in {count(len(negative), 'row')} "
            f"({listing((negative + 1).tolist())}). Correct the file, or choose another column."
        )
    if not (numbers > 0).any():
        raise InputError(f"{name} cannot be a weight: it has no number above zero.")
    faults = {"blank or not a number": np.isnan(numbers).sum(), "zero": (numbers == 0).sum()}
    said = " and ".join(f"{what} in {count(n, 'row')}" for what, n in faults.items() if n)
    note = said and f"The weight {name} is {said}. Such rows are left out of every figure."
    return np.nan_to_num(numbers), note
