"""Latent Dirichlet allocation, by scikit-learn: the classic baseline."""

import math
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import sparse
from scipy.special import digamma
from sklearn.decomposition import LatentDirichletAllocation

from pith.engine.models.codes import code_in_blocks, perplexity, proportions, shown_weights
from pith.engine.models.corpus import Corpus
from pith.engine.models.features import entry_rows, first_topics
from pith.engine.models.result import ModelOutput, Saved, Task, Topics
from pith.engine.models.thresholds import Thresholds

BATCH_SIZE = 512
STEPS_PER_EPOCH = 4  # at least
LOSS_SAMPLE = 500


@dataclass(frozen=True)
class Lda:
    topic_prior: float
    pseudo_counts: np.ndarray  # topics x words
    word_space: np.ndarray
    thresholds: Thresholds

    @cached_property
    def _estimator(self) -> LatentDirichletAllocation:
        """scikit-learn's model, rebuilt from plain arrays because Pith stores no pickles."""
        estimator = LatentDirichletAllocation(len(self.pseudo_counts))
        estimator.doc_topic_prior_ = self.topic_prior
        _set_topics(estimator, self.pseudo_counts.astype(np.float64))
        return estimator

    def code(self, corpus: Corpus, *, detail: bool = False) -> ModelOutput:
        topics = len(self.pseudo_counts)
        return code_in_blocks(corpus, topics, partial(self._code_block, detail=detail))

    def _code_block(self, corpus: Corpus, *, detail: bool) -> ModelOutput:
        counts, sizes = corpus.counts, self.pseudo_counts.sum(axis=1)
        theta = np.tile(sizes / sizes.sum(), (len(corpus), 1))  # for a text with no known word
        worded = np.diff(counts.indptr) > 0
        if worded.any():
            theta[worded] = self._estimator.transform(_as_float64(counts[worded]))
        word_codes = None
        if detail:
            beta = self.pseudo_counts[:, counts.indices].T / sizes
            word_codes = proportions(theta[entry_rows(counts)] * beta)
        # The prior gives every topic the same floor, which says nothing about the text.
        floor = theta.min(axis=1, keepdims=True)
        return ModelOutput(
            shown_weights(theta - floor, self.thresholds), theta, word_codes=word_codes
        )

    def topics(self) -> Topics:
        return Topics(proportions(self.pseudo_counts), self.word_space)

    def arrays(self) -> dict[str, np.ndarray]:
        return {"pseudo_counts": self.pseudo_counts}


def _set_topics(estimator: LatentDirichletAllocation, counts: np.ndarray) -> None:
    estimator.components_, estimator.n_features_in_ = counts, counts.shape[1]
    expected_logs = digamma(counts) - digamma(counts.sum(axis=1, keepdims=True))
    estimator.exp_dirichlet_component_ = np.exp(expected_logs)


def _as_float64(counts: sparse.csr_array) -> sparse.csr_array:
    converted: sparse.csr_array = counts.astype(np.float64)
    return converted


def fit(task: Task) -> tuple[Lda, list[dict[str, float]]]:
    task.progress.stage("Training")
    texts, epochs = len(task.corpus), int(task.settings["epochs"])
    prior = float(task.settings["topic_prior"])
    estimator = LatentDirichletAllocation(
        task.topics,
        doc_topic_prior=prior,
        topic_word_prior=float(task.settings["word_prior"]),
        learning_offset=2.0,
        batch_size=BATCH_SIZE,
        total_samples=texts,
        random_state=task.seed,
    )
    estimator.partial_fit(_as_float64(task.corpus.counts[:1]))  # sets up the rest of its state
    start = first_topics(task.corpus.counts, task.topics, task.seed)
    _set_topics(estimator, 1 + start * task.corpus.counts.sum() / task.topics)
    random, history = np.random.default_rng(task.seed), []
    sample = task.corpus.take(np.flatnonzero(np.diff(task.corpus.counts.indptr))[:LOSS_SAMPLE])
    for epoch in range(1, epochs + 1):
        for _ in range(math.ceil(STEPS_PER_EPOCH / math.ceil(texts / BATCH_SIZE))):
            estimator.partial_fit(_as_float64(task.corpus.counts[random.permutation(texts)]))
        counts = np.ascontiguousarray(estimator.components_, np.float32)
        model = Lda(prior, counts, task.word_space, task.thresholds)
        loss = _loss(model, sample)
        history.append({"epoch": epoch, "loss": loss, "word_sparsity": 0, "document_sparsity": 0})
        task.progress.epoch(history[-1])
        task.progress.advance(epoch / epochs)
    return model, history


def _loss(model: Lda, sample: Corpus) -> float:
    """Minus the log-likelihood per word."""
    if len(sample) == 0:
        return 0.0
    return math.log(perplexity(sample.counts, model.code(sample).raw, model.topics().dictionary))


def load(saved: Saved, device: str) -> Lda:
    prior, counts = float(saved.settings["topic_prior"]), saved.arrays["pseudo_counts"]
    return Lda(prior, counts, saved.topics.word_space, saved.thresholds)
