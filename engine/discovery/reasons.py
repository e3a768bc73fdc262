"""Draft a frame as a choice among names: those that cover the most words with the least overlap.

A taught encoder says how far a word speaks of a name, on one scale for every file. So a name is
chosen only if answers do mention it, and "price" and "cheap" are covered by the same one.
"""

import numpy as np
from scipy import sparse

from pith.engine.models.corpus import Corpus
from pith.engine.vectors import evenly, unit

WORDS, WORDS_AT_ONCE = 12_000, 2000
CONTEXT = 0.8  # the weight of its passage's meaning in a word's
# So much of a name's mean cosine is taken off: all answers are somewhat about the file's subject.
CENTRING = 0.7
# A name covers a word from the first cosine, and wholly at the second: a near fit is a fit, or
# every wording would win a name of its own.
LEAST, FULL = 0.35, 0.7
SAME_WORDS = 0.4  # the cosine between what two names cover, from which only one is chosen
# A name adds this much of what each would cover in the fullest frame, and so many texts' worth.
LEAST_GAIN, LEAST_TEXTS = 0.25, 1.5
SWAPS = 2
TWINS = 0.56  # the cosine between two names' words and passages, from which they are one reason
# Less this over the root of the texts, at least so many: few words look less alike than they are.
TWINS_NOISE, FEW_TEXTS = 2.3, 300


class Cover:
    """How far each of some names covers each of a file's words."""

    def __init__(self, corpus: Corpus, names: np.ndarray) -> None:
        words = corpus.words
        assert words
        some = evenly(np.arange(len(words.states)), WORDS)
        states = unit(words.states[some])
        around = unit(corpus.passage_embeddings[words.passages[some]])
        self._meanings = [unit(vectors - vectors.mean(axis=0)) for vectors in (states, around)]
        # A word weighs by how much of its passage it carries, and less in a long text.
        carried = np.einsum("ij,ij->i", *self._meanings).clip(0.01)
        self._weights = carried / np.sqrt(np.diff(words.starts)[words.rows[some]])
        self._texts = len(corpus)
        vectors = unit(states + CONTEXT * around)
        usual = CENTRING * (names - names.mean(axis=0)) @ vectors.mean(axis=0)
        blocks = np.array_split(vectors, 1 + len(vectors) // WORDS_AT_ONCE)
        shares = (((b @ names.T - usual - LEAST) / (FULL - LEAST)).clip(0, 1) for b in blocks)
        self._shares = sparse.vstack(list(map(sparse.csr_array, shares)), format="csc")
        self._columns = np.repeat(np.arange(len(names)), np.diff(self._shares.indptr))
        self._lengths = np.sqrt(self._sums(self._shares.data**2)).clip(1e-9)

    def choose(self, merits: np.ndarray, given: int, fewest: int, most: int) -> list[int]:
        """Up to `most` names beside the first so many, which are `given`. Beyond the `fewest`,
        each must be a reason of its own that adds enough. There are fewer only if no other name
        covers a word.
        """
        chosen, least = list[int](), max(LEAST_GAIN / most, LEAST_TEXTS / self._texts)

        def best() -> list[int]:
            return self._best(
                merits, [*range(given), *chosen], None if len(chosen) < fewest else least
            )

        while len(chosen) < most and (found := best()):
            chosen += found
        # The first were chosen for their breadth, before the others took their share.
        for _ in range(SWAPS):
            for name in list(chosen):
                chosen.remove(name)
                chosen += best()
        return chosen

    def twins(self, chosen: list[int], apart: np.ndarray) -> list[list[int]]:
        """The chosen names by topic, the widest of each first. Names are joined whose words mean
        much the same and stand in the same passages, but no two that must stay `apart`.
        """
        shares = self._shares[:, chosen].toarray()
        owned = shares * (shares == shares.max(axis=1, keepdims=True)) * self._weights[:, None]
        sums, groups = [owned.T @ meanings for meanings in self._meanings], np.eye(len(chosen))
        while len(groups) > 1:
            cosines = np.mean([c @ c.T for c in (unit(groups @ part) for part in sums)], axis=0)
            stay = groups @ apart[chosen]
            cosines = np.triu(cosines, 1) * (np.outer(stay, stay) == 0)
            one, other = np.unravel_index(cosines.argmax(), cosines.shape)
            if cosines[one, other] < TWINS - TWINS_NOISE / np.sqrt(max(self._texts, FEW_TEXTS)):
                break
            groups[one] += groups[other]
            groups = np.delete(groups, other, axis=0)
        widest = np.argsort(-owned.sum(axis=0), kind="stable")
        return [[chosen[k] for k in widest if group[k]] for group in groups]

    def _best(self, merits: np.ndarray, chosen: list[int], least: float | None) -> list[int]:
        """The name that adds most, if that is the `least` share of what is covered."""
        taken = self._shares[:, chosen].toarray()
        covered = taken.max(axis=1, initial=0)
        worth = merits * self._sums((self._shares.data - covered[self._shares.indices]).clip(0))
        together = (self._shares.T @ sparse.csc_array(taken * self._weights[:, None])).toarray()
        overlaps = (together / self._lengths[chosen]).max(axis=1, initial=0) / self._lengths
        distinct = worth * (overlaps < SAME_WORDS)
        if least is not None:
            worth = distinct * (worth >= least * (covered @ self._weights))
        elif distinct.any():
            worth = distinct
        return [int(worth.argmax())] if worth.any() else []

    def _sums(self, values: np.ndarray) -> np.ndarray:
        weighted = self._weights[self._shares.indices] * values
        return np.bincount(self._columns, weighted, self._shares.shape[1])
