"""Generated texts whose topics are known."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pith.engine.models import word_guide
from pith.engine.models.features import Projection
from pith.engine.models.registry import train
from pith.engine.models.result import Corpus, Words
from pith.engine.progress import SILENT, Progress
from pith.engine.vectors import to_bytes, unit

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
        guide, among_words = self.guides()
        return train(
            name,
            self.corpus,
            self.word_vectors,
            topics=topics or self.topics,
            settings=settings,
            seed=seed,
            device=device,
            progress=progress,
            guide=guide,
            word_guide=among_words,
        )

    def guides(self):
        """With word states, set out from the texts' first topics alone."""
        if not (words := self.corpus.words):
            return None, None
        projection, first = (
            Projection.with_context(self.corpus, 0),
            np.eye(self.topics)[self.labels],
        )
        guide = word_guide.from_clusters(self.corpus, words, projection, first, whole=False)
        return word_guide.best_words(guide, self.corpus, words), guide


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


def plant_words(texts=240, topics=8, seed=0):
    """With word states. Each text has four words of its topic; every other adds two of a second."""
    random = np.random.default_rng(seed)
    labels, own = np.arange(texts) % topics, np.arange(topics * WORDS_PER_TOPIC) // WORDS_PER_TOPIC
    seconds = (labels + random.integers(1, topics, texts)) % topics
    said = [[labels[row]] * 4 + [seconds[row]] * 2 * (row // topics % 2) for row in range(texts)]
    starts, topic = np.cumsum([0, *map(len, said)]), np.concatenate(said)
    columns = topic * WORDS_PER_TOPIC + random.integers(WORDS_PER_TOPIC, size=len(topic))
    vectors = random.normal(size=(topics, 48))[own] + 0.6 * random.normal(size=(len(own), 48))
    states = to_bytes(vectors[columns] + 0.3 * random.normal(size=(len(topic), 48)))
    words = Words(starts, states, columns, np.zeros((len(topic), 2), int))
    ones = np.ones(len(topic), np.float32)
    counts = sparse.csr_array((ones, (words.rows, columns)), (texts, len(own)))
    embeddings = unit(np.add.reduceat(unit(states), starts[:-1])).astype(np.float32)
    return Planted(Corpus(counts, embeddings, words), vectors.astype(np.float32), labels, topics)
