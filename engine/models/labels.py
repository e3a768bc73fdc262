"""What teachers give the scorer. Clusters, names, examples and reviews all give the same."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from pith.engine.models.corpus import Corpus
from pith.engine.vectors import NONE

NAME_WEIGHT, EXAMPLE_WEIGHT = 2.0, 2.0
MODEL_WEIGHT = 0.7  # of a language model's verdict, beside a person's


@dataclass(frozen=True)
class Labels:
    """One teacher's verdicts on some texts."""

    corpus: Corpus
    targets: np.ndarray  # texts x topics: 1 for yes and 0 for no, or a chance between
    weights: np.ndarray  # texts x topics: 1 is as much as a person's no, and 0 is no verdict
    main: np.ndarray | None = None  # each text's first topic or NONE, if the teacher says
    is_lenient: bool = False  # whether the targets already ask less of a text's first topic

    @property
    def topics(self) -> int:
        return int(self.targets.shape[1])

    def of_first(self, topics: int) -> "Labels":
        main = None if self.main is None else np.where(self.main < topics, self.main, NONE)
        return replace(
            self, targets=self.targets[:, :topics], weights=self.weights[:, :topics], main=main
        )

    def take(self, rows: np.ndarray) -> "Labels":
        main = None if self.main is None else self.main[rows]
        return Labels(
            self.corpus.take(rows), self.targets[rows], self.weights[rows], main, self.is_lenient
        )


def name_labels(names: Corpus, topics: int) -> Labels:
    """The names of the first topics, read as texts: each is about its topic and no other."""
    targets = np.eye(len(names), topics, dtype=np.float32)
    return Labels(names, targets, np.full_like(targets, NAME_WEIGHT))


def example_labels(examples: Corpus, topic: np.ndarray, topics: int) -> Labels:
    """An example is about its topic, and may be about others too."""
    targets = np.eye(topics, dtype=np.float32)[topic]
    return Labels(examples, targets, EXAMPLE_WEIGHT * targets)


@dataclass(frozen=True)
class Prior:
    """An earlier scorer, for a fit to start from and stay near."""

    arrays: Mapping[str, np.ndarray]
    # Its topics x the new ones: how much of each is kept. A column sums to at most one.
    shares: np.ndarray
