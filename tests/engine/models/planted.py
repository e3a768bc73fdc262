"""Generated texts whose topics are known."""

from dataclasses import dataclass

import numpy as np
from safetensors.numpy import load, save
from scipy import sparse

from pith.engine.discovery import word_topics
from pith.engine.discovery.projection import Projection
from pith.engine.models.corpus import Corpus, Words
from pith.engine.models.registry import load_model, train
from pith.engine.models.result import Saved
from pith.engine.models.thresholds import THRESHOLDS
from pith.engine.progress import SILENT, Progress
from pith.engine.vectors import to_bytes, unit

NEURAL = ["crntm-gd", "crntm-gmd", "nstc", "nstce", "ngstc", "nstcsg"]
WORDS_PER_TOPIC = 20


def reloaded(name, model, **settings):
    """Through its stored form."""
    arrays = load(save(model.arrays()))
    return load_model(name, Saved(settings, THRESHOLDS, arrays, model.topics()))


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
        """A neural model is taught if the texts have word states."""
        if name in NEURAL and not self.corpus.words:
            settings = {"preset": "paper", **settings}
        return train(
            name,
            self.corpus,
            self.word_vectors,
            topics=topics or self.topics,
            settings=settings,
            seed=seed,
            device=device,
            progress=progress,
            teachers=self.teachers(topics or self.topics) if name in NEURAL else [],
        )

    def teachers(self, topics):
        """They know the texts' first topics alone."""
        if not self.corpus.words:
            return []
        projection = Projection.of(self.corpus)
        sample = word_topics.WordSample.of(self.corpus, projection, word_topics.CONTEXT)
        centres = sample.settled(sample.cluster_centres(self.labels % topics, topics))
        found = word_topics.among_words(sample, projection, centres, join_twins=False)
        return found.labels(self.corpus, 1)


def plant(texts=240, topics=4, length=10, noise=0.1, seed=0):
    """Each text draws its words from its topic's own, but a share `noise` from any topic's."""
    random = np.random.default_rng(seed)
    words, labels = topics * WORDS_PER_TOPIC, np.arange(texts) % topics
    of_word = np.arange(words) // WORDS_PER_TOPIC
    chances = (1 - noise) * (of_word == labels[:, None]) / WORDS_PER_TOPIC + noise / words
    counts = sparse.csr_array(random.multinomial(length, chances).astype(np.float32))
    vectors = random.normal(size=(topics, 24))[of_word] + random.normal(size=(words, 24))
    embeddings = unit(counts @ vectors + random.normal(size=(texts, 24))).astype(np.float32)
    return Planted(Corpus(counts, embeddings), vectors.astype(np.float32), labels, topics)


def plant_words(texts=240, topics=8, seed=0):
    """With word states. Each text has four words of its topic; every other adds two of a second."""
    random = np.random.default_rng(seed)
    labels, of_word = (
        np.arange(texts) % topics,
        np.arange(topics * WORDS_PER_TOPIC) // WORDS_PER_TOPIC,
    )
    seconds = (labels + random.integers(1, topics, texts)) % topics
    said = [[labels[row]] * 4 + [seconds[row]] * 2 * (row // topics % 2) for row in range(texts)]
    starts, topic = np.cumsum([0, *map(len, said)]), np.concatenate(said)
    columns = topic * WORDS_PER_TOPIC + random.integers(WORDS_PER_TOPIC, size=len(topic))
    vectors = random.normal(size=(topics, 48))[of_word] + 0.6 * random.normal(
        size=(len(of_word), 48)
    )
    states = to_bytes(vectors[columns] + 0.3 * random.normal(size=(len(topic), 48)))
    words = Words(starts, states, columns, np.zeros((len(topic), 2), int))
    ones = np.ones(len(topic), np.float32)
    counts = sparse.csr_array((ones, (words.rows, columns)), (texts, len(of_word)))
    embeddings = unit(np.add.reduceat(unit(states), starts[:-1])).astype(np.float32)
    return Planted(Corpus(counts, embeddings, words), vectors.astype(np.float32), labels, topics)
