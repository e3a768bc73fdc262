"""Words that belong to a topic, and those that stand for it by themselves."""

import numpy as np
from scipy import sparse

SHORT = 3  # the most words in the typical text of such a topic
COVERED = 0.6  # of the topic's texts hold the word
FEWEST_TEXTS = 3
OWNED = 0.4  # of the texts with a word must be a topic's, for the word to be that topic's


def word_owners(counts: sparse.csr_array, main: np.ndarray) -> np.ndarray:
    """For each word, the topic (from 0) that has most of its texts; -1 if they are spread out."""
    together = (counts.sign().T @ sparse.eye_array(main.max() + 1, format="csr")[main]).toarray()
    owned = together.max(axis=1) >= OWNED * np.maximum(together.sum(axis=1), 1)
    return np.where(owned, together.argmax(axis=1), -1).astype(np.int16)


def key_words(
    counts: sparse.csr_array, lengths: np.ndarray, main: np.ndarray, families: np.ndarray
) -> dict[int, int]:
    """By word, the topic (from 0) that it stands for. `lengths` counts each text's words.

    Where many people answer just "webinars", a longer text that mentions webinars belongs to that
    topic too, though as a whole it may be closer to another.
    """
    forms = sparse.eye_array(families.max() + 1, format="csr", dtype=np.float32)[families]
    present = (counts @ forms).sign()
    overall, short = present.sum(axis=0), present[lengths <= SHORT].sum(axis=0)
    found: dict[int, int] = {}
    for topic in np.unique(main):
        own = main == topic
        if np.median(lengths[own]) > SHORT:
            continue
        holding = present[own].sum(axis=0)
        best = int((holding**2 / np.maximum(overall, 1)).argmax())
        # Most short texts with the word must be this topic's, or it would stand for several.
        exclusive = 2 * present[own & (lengths <= SHORT)][:, [best]].sum() > short[best]
        if exclusive and holding[best] >= max(FEWEST_TEXTS, COVERED * own.sum()):
            found |= {int(word): int(topic) for word in np.flatnonzero(families == best)}
    return found
