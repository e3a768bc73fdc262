"""Other topic models on the same files, under the same scorer, with seed 0.

    PEERS/bin/python -m benchmarks.peers DATA OUT all|bertopic|bertopic-kmeans|keynmf|lda

PEERS is an environment with benchmarks/peers-requirements.txt. Each cell is NMI / accuracy /
word quality / strict NPMI. The embeddings are kept in OUT and shared by the peers.
"""

import runpy
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer

from benchmarks.results import CORPORA, Figures, Results, arguments, cell, print_row

TOP = 15
Found = tuple[np.ndarray, list[list[str]]]  # the codes, and each topic's words


@cache
def encoder() -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer("all-MiniLM-L6-v2")


def vectoriser() -> CountVectorizer:
    """Without stop words, which would cost a peer its word quality."""
    return CountVectorizer(stop_words="english")


class SharedUmap:
    """UMAP with BERTopic's own settings and a seed, run once a corpus for both its variants."""

    def __init__(self) -> None:
        self._reduced: dict[int, np.ndarray] = {}

    def fit_transform(self, embeddings: np.ndarray, y: object = None) -> np.ndarray:
        import umap

        key = hash(embeddings.tobytes())
        if key not in self._reduced:
            reducer = umap.UMAP(15, n_components=5, metric="cosine", min_dist=0.0, random_state=0)
            self._reduced[key] = reducer.fit_transform(embeddings)
        return self._reduced[key]


UMAP = SharedUmap()


def bertopic(texts: list[str], embeddings: np.ndarray, topics: int, *, kmeans: bool) -> Found:
    from bertopic import BERTopic

    clusters: dict[str, Any] = {"nr_topics": topics + 1}  # the outliers count as one
    if kmeans:
        clusters = {"hdbscan_model": KMeans(topics, random_state=0)}
    model = BERTopic(umap_model=UMAP, vectorizer_model=vectoriser(), top_n_words=TOP, **clusters)
    main = np.array(model.fit_transform(texts, embeddings)[0])
    ids = np.unique(main[main >= 0])
    words = [[word for word, _ in model.get_topic(topic)] for topic in ids]
    return (main[:, None] == ids).astype(float), words


def keynmf(texts: list[str], embeddings: np.ndarray, topics: int) -> Found:
    from turftopic import KeyNMF

    model = KeyNMF(topics, encoder=encoder(), random_state=0)
    codes = model.fit_transform(texts, embeddings=embeddings)
    return codes, _top_words(model.components_, model.get_vocab())


def lda(texts: list[str], embeddings: np.ndarray, topics: int) -> Found:
    words = vectoriser().set_params(min_df=2)
    model = LatentDirichletAllocation(topics, learning_method="online", max_iter=5, random_state=0)
    codes = model.fit_transform(words.fit_transform(texts))
    return codes, _top_words(model.components_, words.get_feature_names_out())


def _top_words(weights: np.ndarray, words: np.ndarray) -> list[list[str]]:
    return list(np.asarray(words)[np.argsort(-weights, axis=1)[:, :TOP]].tolist())


PEERS: dict[str, Callable[[list[str], np.ndarray, int], Found]] = {
    "bertopic": partial(bertopic, kmeans=False),
    "bertopic-kmeans": partial(bertopic, kmeans=True),
    "keynmf": keynmf,
    "lda": lda,
}


def measure(data: Path, out: Path, peer: str, name: str) -> Figures:
    scorer = runpy.run_path(str(data / "tools/score.py"))
    table = scorer["read"](data / "corpora" / f"{name}.csv")
    found = PEERS[peer](table["text"].tolist(), _embeddings(table, out / name), CORPORA[name])
    return dict(scorer["score"](table, *found))


def _embeddings(table: pd.DataFrame, stem: Path) -> np.ndarray:
    kept = stem.with_suffix(".npy")
    if not kept.exists():
        np.save(kept, encoder().encode(table["text"].tolist()))
    return np.asarray(np.load(kept))


def main() -> None:
    given = arguments(__doc__, ("all", *PEERS))
    results = Results(given.out / "peers.jsonl")
    for peer in PEERS if given.part == "all" else [given.part]:
        run = partial(measure, given.data, given.out, peer)
        print_row(peer, *(cell(results.get(f"{n} {peer}", partial(run, n))) for n in CORPORA))


if __name__ == "__main__":
    main()
