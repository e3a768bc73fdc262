"""Texts as a model sees them: counts of words, embeddings, and each word's state."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pith.engine.vectors import NONE, ranges


@dataclass(frozen=True)
class Contexts:
    """The passages that words stand in. A long text as a whole says little about any one word."""

    which: np.ndarray  # for each word, a row of `vectors`; NONE if its text was read in one piece
    vectors: np.ndarray  # passages x dimensions: in the embeddings' space, at a byte a dimension

    def of(self, which: np.ndarray) -> "Contexts | None":
        """For other words, and without the passages that none of them stands in."""
        kept = np.unique(which[which != NONE])
        renumbered = np.where(which == NONE, NONE, np.searchsorted(kept, which))
        return Contexts(renumbered, self.vectors[kept]) if len(kept) else None


@dataclass(frozen=True)
class Words:
    """The words of some texts, end to end, each with its state in context. Every text has one."""

    starts: np.ndarray  # of each text among the words, and then their number
    states: np.ndarray  # words x dimensions: directions, at a byte a dimension
    columns: np.ndarray  # in the vocabulary, or NONE
    places: np.ndarray  # words x 2: start and end in the text
    contexts: Contexts | None = None  # if any of the texts is long

    @classmethod
    def join(cls, blocks: Sequence["Words"]) -> "Words":
        lengths = np.concatenate([[0], *(np.diff(block.starts) for block in blocks)])
        arrays = zip(
            *((block.states, block.columns, block.places) for block in blocks), strict=True
        )
        states, columns, places = map(np.concatenate, arrays)
        return cls(np.cumsum(lengths), states, columns, places, _joined_contexts(blocks))

    @property
    def rows(self) -> np.ndarray:
        """The text of each word."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def take(self, rows: np.ndarray | slice, most: int | None = None) -> "Words":
        """The words of some texts, or `most` of each: the first, or from all over a long text."""
        firsts, whole = self.starts[:-1][rows], np.diff(self.starts)[rows]
        lengths = whole.clip(0, most)
        steps = ranges(0 * firsts, lengths)
        if self.contexts:
            spread = np.where(self.contexts.which[firsts] == NONE, lengths, whole)
            steps = steps * np.repeat(spread, lengths) // np.repeat(lengths, lengths)
        which, starts = np.repeat(firsts, lengths) + steps, np.hstack([0, np.cumsum(lengths)])
        contexts = self.contexts and self.contexts.of(self.contexts.which[which])
        return Words(starts, self.states[which], self.columns[which], self.places[which], contexts)

    @property
    def passage_starts(self) -> np.ndarray:
        """The first word of each passage. A text that is not long is one passage."""
        changes = np.flatnonzero(np.diff(self.contexts.which if self.contexts else [])) + 1
        return np.union1d(self.starts[:-1], changes).astype(np.int64)

    @property
    def passages(self) -> np.ndarray:
        """The passage of each word."""
        lengths = np.diff(self.passage_starts, append=self.starts[-1])
        return np.repeat(np.arange(len(lengths)), lengths)


def _joined_contexts(blocks: Sequence[Words]) -> Contexts | None:
    which, vectors = [], list[np.ndarray]()
    for block in blocks:
        if found := block.contexts:
            which.append(np.where(found.which == NONE, NONE, found.which + sum(map(len, vectors))))
            vectors.append(found.vectors)
        else:
            which.append(np.full(len(block.columns), NONE))
    return Contexts(np.concatenate(which), np.concatenate(vectors)) if vectors else None


@dataclass(frozen=True)
class Corpus:
    """Texts as a model sees them. A row of either array may be all zero."""

    counts: sparse.csr_array  # texts x words, float32
    embeddings: np.ndarray  # texts x dimensions, float32, unit length
    words: Words | None = None

    def __len__(self) -> int:
        return len(self.embeddings)

    @classmethod
    def join(cls, blocks: Sequence["Corpus"]) -> "Corpus":
        words = [block.words for block in blocks if block.words]
        return cls(
            sparse.vstack([block.counts for block in blocks], format="csr"),
            np.concatenate([block.embeddings for block in blocks]),
            Words.join(words) if words else None,
        )

    @property
    def passage_embeddings(self) -> np.ndarray:
        """A row for each of the words' passages, of any length."""
        if not (self.words and self.words.contexts):
            return self.embeddings
        firsts, contexts = self.words.passage_starts, self.words.contexts
        vectors, which = self.embeddings[self.words.rows[firsts]], contexts.which[firsts]
        vectors[which != NONE] = contexts.vectors[which[which != NONE]]
        return np.asarray(vectors)

    def take(self, rows: np.ndarray | slice) -> "Corpus":
        return Corpus(
            self.counts[rows], self.embeddings[rows], self.words and self.words.take(rows)
        )
