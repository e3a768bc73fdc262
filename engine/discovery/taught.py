"""A taught encoder's own verdict on whether a word speaks of a name, beside the file's."""

from typing import NamedTuple

import numpy as np

from pith.engine.encoders.adapter import TEXT_SHARE, THRESHOLD
from pith.engine.models.corpus import Corpus
from pith.engine.vectors import BLOCK, unit

SHARE = 0.5  # of the encoder's verdict, for a name that answers do mention
# Of the texts that a topic draws, the share that the encoder confirms, between which the topic
# starts to count as mentioned. Below, it has learned from what was nearest: "Parking" from drivers.
ABSENT, PRESENT = 0.025, 0.06
ABSENT_DOUBT = 0.15  # taken from the scores of a name that nobody mentions


class Taught(NamedTuple):
    names: np.ndarray  # embeddings; a topic may have several
    firsts: np.ndarray  # of each topic among them
    presence: np.ndarray  # of each name in the file, from 0 to 1

    def confirmed(self, corpus: Corpus, drawn: np.ndarray) -> "Taught":
        """With the presence that follows from the texts that each topic has `drawn`."""
        assert corpus.words
        of_texts = np.maximum.reduceat(_scores(corpus, self.names), corpus.words.starts[:-1])
        of_topics = np.maximum.reduceat(of_texts, self.firsts, axis=1)
        confirmed = ((of_topics >= THRESHOLD) * drawn).sum(axis=0) - 1  # one may be by chance
        support = confirmed / drawn.sum(axis=0).clip(1)
        presence = np.interp(support, (ABSENT, PRESENT), (0, 1)).astype(np.float32)
        return self._replace(presence=presence.repeat(np.diff(self.firsts, append=len(self.names))))

    def blended(self, corpus: Corpus, cosines: np.ndarray, enough: float) -> np.ndarray:
        """From words x names to words x topics. The encoder's threshold counts as `enough`."""
        learned, scores = (1 - SHARE) * self.presence, _scores(corpus, self.names)
        scores += enough - THRESHOLD
        scores *= 1 - learned  # in place: long texts have many words
        scores += learned * cosines
        scores -= ABSENT_DOUBT * (1 - self.presence)
        return np.maximum.reduceat(scores, self.firsts, axis=1)


def _scores(corpus: Corpus, names: np.ndarray) -> np.ndarray:
    """Words x names."""
    assert corpus.words
    states, passages = corpus.words.states, corpus.words.passages
    scores = (TEXT_SHARE * unit(corpus.passage_embeddings) @ names.T)[passages]
    for start in range(0, len(states), BLOCK):
        some = slice(start, start + BLOCK)
        scores[some] += (1 - TEXT_SHARE) * unit(states[some]) @ names.T
    return np.asarray(scores)
