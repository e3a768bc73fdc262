"""Name each topic with a phrase that people wrote."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from pith.engine.text.preprocessing import Preprocessing

Embed = Callable[[Sequence[str]], np.ndarray]


def name_topics(
    texts: Sequence[str],
    main: np.ndarray,
    centres: np.ndarray,
    preprocessing: Preprocessing,
    embed: Embed,
    taken: Collection[str] = (),
) -> list[str]:
    """A name for each centre, no two alike and none in `taken`. `main` is each text's topic."""
    stop = preprocessing.stop_words()
    found: list[Counter[str]] = [Counter() for _ in centres]
    for text, topic in zip(texts, main, strict=True):
        found[topic].update(dict.fromkeys(_phrases(preprocessing.words(text), stop), 1))
    names: list[str] = []
    for topic, phrases in enumerate(found):
        free = [p for p, _ in phrases.most_common(15) if p not in names and p not in taken]
        names.append(
            free[(embed(free) @ centres[topic]).argmax()] if free else f"Topic {topic + 1}"
        )
    return names


def _phrases(words: Sequence[str], stop: frozenset[str]) -> Iterator[str]:
    for length in (1, 2, 3):
        for start in range(len(words) - length + 1):
            if words[start] not in stop and words[start + length - 1] not in stop:
                yield " ".join(words[start : start + length])
