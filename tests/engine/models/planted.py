"""Generated texts whose topics are known."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pith.engine.models.registry import train
from pith.engine.models.result import Corpus
from pith.engine.progress import SILENT, Progress
from pith.engine.vectors import unit

NEURAL = ["crntm-gd", "crntm-gmd", "nstc", "nstce", "ngstc", "nstcsg"]
WORDS_PER_TOPIC = 20


class Notes(Progress):
    def __init__(self):
        self.said = []

    def note(self, message):
        self.said.append(message)


@dataclass(frozen=True)
class Planted:
    corpus: Corpus
    word_vectors: np.ndarray
    labels: np.ndarray  # each text's topic
    topics: int

    @property
    def word_topics(self):
        return np.arange(len(self.word_vectors)) // WORDS_PER_TOPIC

    def train(self, name, *, topics=None, seed=0, device="cpu", progress=SILENT, **settings):
        return train(
            name,
            self.corpus,
            self.word_vectors,
            topics=topics or self.topics,
            settings=settings,
            seed=seed,
            device=device,
            progress=progress,
        )


def plant(texts=240, topics=4, length=10, noise=0.1, seed=0):
    """Each text draws its words from its topic's own, but a share `noise` from any topic's."""
    random = np.random.default_rng(seed)
    words, labels = topics * WORDS_PER_TOPIC, np.arange(texts) % topics
    own = np.arange(words) // WORDS_PER_TOPIC
    chances = (1 - noise) * (own == labels[:, None]) / WORDS_PER_TOPIC + noise / words
    counts = sparse.csr_array(random.multinomial(length, chances).astype(np.float32))
    vectors = random.normal(size=(topics, 24))[own] + random.normal(size=(words, 24))
    embeddings = unit(counts @ vectors + random.normal(size=(texts, 24))).astype(np.float32)
    return Planted(Corpus(counts, embeddings), vectors.astype(np.float32), labels, topics)
