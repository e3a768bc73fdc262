"""How good a run's topics are. A figure is None where there is not enough data for it."""

import numpy as np
from scipy import sparse

from pith.engine.topics.words import npmi

MOST_LABELLED = 20_000
FEWEST_LABELLED = 20


def word_metrics(
    counts: sparse.csr_array, top_word_ids: list[list[int]]
) -> dict[str, float | None]:
    """Coherence and diversity of the topics' top words.

    Coherence is the mean NPMI within a text over the top 5, 10 and 15 words, a pair never seen
    together counting as 0 (Lau et al., 2014). Diversity is the share of distinct words in the
    top tens.
    """
    present = sparse.csc_array(counts > 0, dtype=np.float64)
    coherences = [_coherence(present[:, words[:15]]) for words in top_word_ids if len(words) > 1]
    listed = [word for words in top_word_ids for word in words[:10]]
    return {
        "coherence": float(np.mean(coherences)) if coherences else None,
        "diversity": len(set(listed)) / len(listed) if listed else None,
    }


def _coherence(present: sparse.csc_array) -> float:
    scores = npmi((present.T @ present).toarray() / present.shape[0])
    tops = [scores[:top, :top] for top in (5, 10, 15)]
    return float(np.mean([pairs[np.triu_indices_from(pairs, 1)].mean() for pairs in tops]))


def label_metrics(
    weights: np.ndarray | sparse.csr_array, labels: np.ndarray, seed: int
) -> dict[str, float | None]:
    """Agreement with the user's own labels; rows with a blank label or no topic are left out.

    NMI compares each text's main topic with its label. Accuracy is that of a linear SVM fitted
    on the codes of four fifths of the texts and scored on the rest.
    """
    from sklearn.metrics import normalized_mutual_info_score  # slow to import

    codes = sparse.csr_array(weights)
    labelled = np.array([bool(str(label).strip()) for label in labels], dtype=bool)
    rows = np.flatnonzero(labelled & (codes.sum(axis=1) > 0))
    names, classes = np.unique(np.asarray(labels, dtype=object)[rows], return_inverse=True)
    if not 2 <= len(names) < len(rows):
        return {"nmi": None, "accuracy": None}
    return {
        "nmi": float(normalized_mutual_info_score(classes, codes[rows].argmax(axis=1))),
        "accuracy": _accuracy(codes[rows], classes, seed),
    }


def _accuracy(codes: sparse.csr_array, classes: np.ndarray, seed: int) -> float | None:
    from sklearn.preprocessing import normalize
    from sklearn.svm import LinearSVC

    rows = np.random.default_rng(seed % 2**32).permutation(len(classes))[:MOST_LABELLED]
    test, train = np.split(rows, [len(rows) // 5])
    # With under two texts a label, the column holds identifiers or free text, not classes.
    if len(rows) < FEWEST_LABELLED or not 2 <= len(set(classes[train])) <= len(train) / 2:
        return None
    features = normalize(sparse.csr_array(codes[rows].sqrt().toarray()))
    svm = LinearSVC(dual=False, random_state=0).fit(features[len(test) :], classes[train])
    return float(svm.score(features[: len(test)], classes[test]))
