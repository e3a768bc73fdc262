"""Look at a few texts in place of a million."""

import random
from collections.abc import Sequence
from itertools import islice

# Open questions are often left blank, so this many rows are drawn for each text wanted.
ROWS_PER_TEXT = 50


def sample_texts(texts: Sequence[str], size: int) -> list[str]:
    """Up to `size` texts that are not blank, from the whole column; always the same ones."""
    rows = random.Random(0).sample(range(len(texts)), min(len(texts), size * ROWS_PER_TEXT))
    drawn = list(islice(filter(str.strip, map(texts.__getitem__, rows)), size))
    if len(drawn) < size and len(rows) < len(texts):
        return list(islice(filter(str.strip, texts), size))
    return drawn
