"""The papers' tables, rerun with `preset=paper`: fit on the train split, code the test split.

    python -m benchmarks.reproduction DATA OUT nstc|crntm|components|convergence|causes

The corpora keep the vocabulary that they came with. No sentence encoder is used.
"""

from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from benchmarks.results import Figures, Results, arguments, cell, print_row
from pith.engine.encoders.word_vectors import learn_word_vectors, read_word_vectors
from pith.engine.models.codes import held_out_perplexity
from pith.engine.models.corpus import Corpus
from pith.engine.models.features import inverse_frequencies
from pith.engine.models.registry import train
from pith.engine.text.words import count_words
from pith.engine.training.metrics import word_metrics

CORPORA = ("snippets", "20news")
BASELINES = ("stc", "lda")
EPOCHS = 6  # for the NSTC family, to keep the grid affordable
CONVERGED = 50  # as many passes as the papers made

# Peng et al., table 1: SVM accuracy with 50, 100 and 250 topics, on each corpus.
NSTC = {
    "nstc": ((0.734, 0.756, 0.789), (0.634, 0.671, 0.720)),
    "nstce": ((0.739, 0.778, 0.810), (0.631, 0.681, 0.721)),
    "ngstc": ((0.773, 0.792, 0.821), (0.670, 0.681, 0.737)),
    "nstcsg": ((0.788, 0.813, 0.829), (0.665, 0.687, 0.735)),
    "stc": ((0.678,), (0.602,)),
    "lda": ((0.682,), (0.545,)),
}
NSTC_PERPLEXITY = {"nstc": 517, "stc": 611, "lda": 1091}  # table 2: 20news, 50 topics

# Feng et al., tables 2 to 4: perplexity, NPMI and MLP accuracy with 25, 50 and 100 topics.
CRNTM = {
    ("20news", "crntm-gd"): ((698, 0.065, 0.64), (706, 0.077, 0.65), (680, 0.069, 0.68)),
    ("20news", "crntm-gmd"): ((574, 0.088, 0.69), (586, 0.081, 0.65), (590, 0.079, 0.66)),
    ("snippets", "crntm-gd"): ((4822, 0.075, 0.15), (4872, 0.076, 0.16), (4861, 0.074, 0.14)),
    ("snippets", "crntm-gmd"): ((4608, 0.082, 0.16), (4695, 0.084, 0.16), (4602, 0.085, 0.17)),
}
# Their table 6: the same three on 20news with 25 topics, by the number of components.
COMPONENTS = {5: (634, 0.060, 0.65), 15: (597, 0.081, 0.68), 25: (574, 0.088, 0.69)}


@dataclass(frozen=True)
class Labelled:
    corpus: Corpus
    word_vectors: np.ndarray
    labels: np.ndarray
    train: np.ndarray
    test: np.ndarray


@cache
def read_corpus(data: Path, name: str) -> Labelled:
    table = pd.read_csv(data / "corpora" / f"{name}.csv", dtype=str, keep_default_na=False)
    documents = [text.split() for text in table["text"]]
    words = sorted(set().union(*documents))
    vectors, _ = read_word_vectors(data / "vectors" / f"glove50-{name}.txt", words, seed=0)
    corpus = Corpus(count_words(documents, words), np.zeros((len(table), 0), np.float32))
    splits = (np.flatnonzero(table["split"] == split) for split in ("train", "test"))
    return Labelled(corpus, vectors, table["label"].to_numpy(), *splits)


def richer_vectors(read: Labelled) -> Labelled:
    """Word vectors learned from the training texts, in place of GloVe's 50 dimensions."""
    return replace(read, word_vectors=learn_word_vectors(read.corpus.counts[read.train], 0))


def presence_only(read: Labelled) -> Labelled:
    """Each word counts once in a text, however often it is repeated."""
    return replace(read, corpus=replace(read.corpus, counts=read.corpus.counts.sign()))


def rare_words_first(read: Labelled) -> Labelled:
    """Counts weighed by inverse document frequency, which plays general language down."""
    counts = read.corpus.counts
    weighed = sparse.csr_array(counts * inverse_frequencies(counts[read.train]))
    weighed = (weighed * (counts.sum() / weighed.sum())).astype(np.float32)
    return replace(read, corpus=replace(read.corpus, counts=weighed))


def measure(read: Labelled, model: str, topics: int, **settings: int) -> Figures:
    """Each paper's own classifier scores the model's own codes, before any cut for display."""
    learned, test = read.corpus.take(read.train), read.corpus.take(read.test)
    given: dict[str, int | str] = {} if model in BASELINES else {**settings, "preset": "paper"}
    if model in NSTC and model not in BASELINES:
        given.setdefault("epochs", EPOCHS)
    trained = train(model, learned, read.word_vectors, topics=topics, settings=given, seed=0)
    features = normalize(np.sqrt(trained.model.code(read.corpus).raw))
    classifier = LinearSVC(dual=True, random_state=0)
    if model.startswith("crntm"):
        classifier = MLPClassifier(learning_rate_init=0.01, early_stopping=True, random_state=0)
    top_words = np.argsort(-trained.model.topics().dictionary, axis=1)[:, :15].tolist()
    figures = trained.metrics | word_metrics(read.corpus.counts, top_words)
    figures["perplexity"] = held_out_perplexity(trained.model, learned, test)
    figures["accuracy"] = _accuracy(classifier, features, read)
    return {key: float(value) for key, value in figures.items() if value is not None}


def ceiling(data: Path, name: str) -> Figures:
    """What the same SVM reaches on every word's TF-IDF, and on their 50 principal directions."""
    read = read_corpus(data, name)
    words = TfidfTransformer(sublinear_tf=True).fit_transform(read.corpus.counts)
    reduced = TruncatedSVD(50, random_state=0).fit(words[read.train]).transform(words)
    return {
        title: _accuracy(LinearSVC(dual=True, random_state=0), normalize(features), read)
        for title, features in (("every word", words), ("50 directions", reduced))
    }


def _accuracy(classifier: Any, features: Any, read: Labelled) -> float:
    classifier.fit(features[read.train], read.labels[read.train])
    return float(classifier.score(features[read.test], read.labels[read.test]))


@dataclass(frozen=True)
class Tables:
    """Each prints our figure, then the published one in brackets."""

    data: Path
    results: Results

    def run(self, name: str, model: str, topics: int, **settings: int) -> Figures:
        key = f"{name} {model} {topics} {settings}"
        read = read_corpus(self.data, name)
        return self.results.get(key, partial(measure, read, model, topics, **settings))

    def nstc(self) -> None:
        for column, name in enumerate(CORPORA):
            for model, published in NSTC.items():
                pairs = zip((50, 100, 250), published[column], strict=False)
                cells = [f"{self.run(name, model, k)['accuracy']:.3f} ({p:.3f})" for k, p in pairs]
                print_row(name, model, *cells)
            print(self.results.get(f"{name} ceiling", partial(ceiling, self.data, name)))
        print("\n20news perplexity, then word and document sparsity on snippets; 50 topics")
        for model in NSTC:
            perplexity = self.run("20news", model, 50)["perplexity"]
            found = self.run("snippets", model, 50)
            sparsities = (f"{found[f'{kind}_sparsity']:.3f}" for kind in ("word", "document"))
            print_row(model, f"{perplexity:.0f} ({NSTC_PERPLEXITY.get(model, '-')})", *sparsities)

    def crntm(self) -> None:
        for (name, model), published in CRNTM.items():
            for topics, theirs in zip((25, 50, 100), published, strict=True):
                print_row(name, model, topics, *_beside(self.run(name, model, topics), theirs))

    def components(self) -> None:
        for count, theirs in COMPONENTS.items():
            settings = {} if count == 25 else {"components": count}  # 25 is the default's run
            print_row(count, *_beside(self.run("20news", "crntm-gmd", 25, **settings), theirs))

    def convergence(self) -> None:
        """Where the grids fall short: perplexity and accuracy, after few passes and after many."""
        shortfalls = [(model, 50) for model in NSTC if model not in BASELINES]
        for model, topics in (*shortfalls, ("crntm-gd", 25), ("crntm-gmd", 25)):
            runs = (
                self.run("20news", model, topics, **settings)
                for settings in ({}, {"epochs": CONVERGED})
            )
            print_row(model, topics, *(cell(run, ("perplexity", "accuracy")) for run in runs))

    def causes(self) -> None:
        """Why 20news falls short: the same after many passes, with one thing changed."""
        for model, topics in (("nstcsg", 50), ("crntm-gmd", 25)):
            for change in (richer_vectors, presence_only, rare_words_first):
                read = change(read_corpus(self.data, "20news"))
                run = partial(measure, read, model, topics, epochs=CONVERGED)
                found = self.results.get(f"{model} {change.__name__}", run)
                print_row(model, change.__name__, cell(found, ("perplexity", "accuracy")))


def _beside(ours: Figures, theirs: tuple[float, float, float]) -> list[str]:
    shown = (("perplexity", ".0f"), ("coherence", ".3f"), ("accuracy", ".3f"))
    return [f"{ours[key]:{form}} ({p})" for (key, form), p in zip(shown, theirs, strict=True)]


if __name__ == "__main__":
    given = arguments(__doc__, ("nstc", "crntm", "components", "convergence", "causes"))
    getattr(Tables(given.data, Results(given.out / "reproduction.jsonl")), given.part)()
