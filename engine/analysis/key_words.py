"""Words that stand for a topic by themselves.

Where many people answer just "webinars", a longer text that mentions webinars belongs to that
topic too, though as a whole it may be closer to another.
"""

import numpy as np
from scipy import sparse

SHORT = 3  # the most words in the typical text of such a topic
COVERED = 0.6  # of the topic's texts hold the word
FEWEST_TEXTS = 3


def key_words(
    counts: sparse.csr_array, lengths: np.ndarray, main: np.ndarray, families: np.ndarray
) -> dict[int, int]:
    """By word, the topic (from 0) that it stands for. `lengths` counts each text's words."""
    forms = sparse.eye_array(families.max() + 1, format="csr", dtype=np.float32)[families]
    present = (counts @ forms).sign()
    overall, short = present.sum(axis=0), present[lengths <= SHORT].sum(axis=0)
    found = {}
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
