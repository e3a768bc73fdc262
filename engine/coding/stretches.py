"""Share a text with several topics out among them: each gets the stretch around its best word.

The model has decided which topics count. This only says where in the text each is spoken of.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import regex
from scipy import sparse

from pith.engine.coding.predictions import Spans
from pith.engine.models.corpus import Corpus, Words
from pith.engine.vectors import NONE, one_hot, ranges, to_bytes, unit

BLOCK = 1024  # stretches

_PAUSE = regex.compile(r"[,;:.!?…\n•()，、；。！？؟،।](?!\d)|\s[-–—/&+]\s")
_SENTENCE_END = regex.compile(r"[.!?…]\s|[\n。！？؟।]")
_TRIMMED = regex.compile(r"[\s\p{P}+]*(.*[^\s,;:.，、；。(])?", regex.DOTALL)

Stretch = tuple[int, int, int]  # start and end in the text, and which of its topics


def stretches(text: str, places: np.ndarray, chances: np.ndarray) -> Iterator[Stretch]:
    """`chances` are words x the text's topics, strongest first. Of two topics with the same best
    word, the weaker gets no stretch.
    """
    anchors: dict[int, int] = {}
    for topic, word in enumerate(chances.argmax(axis=0).tolist()):
        anchors.setdefault(word, topic)
    if len(anchors) < 2:
        return
    ordered, spans, edges = sorted(anchors), places.tolist(), [0]
    for left, right in pairwise(ordered):
        # Cut at a pause if there is one, and so as to leave each topic most of its own words.
        lean = np.cumsum(chances[left:right, anchors[left]] - chances[left:right, anchors[right]])
        gaps = ((spans[w][1], spans[w + 1][0] + 1) for w in range(left, right))  # sees a digit
        pauses = [_PAUSE.search(text, *gap) for gap in gaps]
        gap = int((lean + 2 * np.array(list(map(bool, pauses)))).argmax())
        pause = pauses[gap]
        edges.append(pause.start() if pause else spans[left + gap][1])
    for word, (start, end) in zip(ordered, pairwise([*edges, len(text)]), strict=True):
        first, last = spans[word]
        start = max(
            (stop.end() for stop in _SENTENCE_END.finditer(text, start, first)), default=start
        )
        end = stop.start() if (stop := _SENTENCE_END.search(text, last, end)) else end
        kept = _TRIMMED.match(text, start, end)
        start, end = kept.span(1) if kept and kept[1] else (first, last)
        yield min(start, first), max(end, last), anchors[word]


def parts_of(
    texts: Sequence[str],
    corpus: Corpus,
    words: Words,
    counted: sparse.csr_array,
    of_words: sparse.csr_array,
) -> Spans:
    """The stretches of every text that counts under several topics.

    `counted` is texts x topics, and `of_words` words x topics; both hold the model's chances.
    """
    found, strengths = [], []
    for row in np.flatnonzero(np.diff(counted.indptr) > 1).tolist():
        entries = slice(counted.indptr[row], counted.indptr[row + 1])
        order = np.argsort(-counted.data[entries], kind="stable")
        topics, first, last = counted.indices[entries][order], *words.starts[row : row + 2]
        places = words.places[first:last]
        for start, end, k in stretches(
            texts[row], places, _dense(of_words, first, last)[:, topics]
        ):
            within = first + np.searchsorted(places[:, 0], [start, end])
            found.append((row, start, end, topics[k], *within))
            strengths.append(counted.data[entries][order[k]])
    return _spans(
        np.array(found, np.int32).reshape(-1, 6),
        np.array(strengths, np.float32),
        corpus,
        words,
        counted.shape[1],
    )


def _spans(
    found: np.ndarray, strengths: np.ndarray, corpus: Corpus, words: Words, topics: int
) -> Spans:
    """Each stretch with the counts and the mean state of its own words."""
    row, start, end, topic, first, last = found.T
    parts, held = np.arange(len(row)), ranges(first, last - first)
    part, columns = np.repeat(parts, last - first), words.columns[held]
    known, ones = columns != NONE, np.ones(len(held), np.float32)
    return Spans(
        row,
        start,
        end,
        sparse.csr_array((strengths, (parts, topic)), (len(row), topics)),
        sparse.csr_array(
            (ones[known], (part[known], columns[known])), (len(row), corpus.counts.shape[1])
        ),
        _mean_states(words.states, first, last - first),
    )


def _mean_states(states: np.ndarray, first: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """A block of stretches at a time: as floats, a training set's states would take a gigabyte."""
    means = np.zeros((len(first), states.shape[1]), np.int8)
    for start in range(0, len(first), BLOCK):
        some = slice(start, start + BLOCK)
        held, count = ranges(first[some], lengths[some]), len(lengths[some])
        stretch = np.repeat(np.arange(count), lengths[some])
        holding = one_hot(stretch, np.arange(len(held)), (count, len(held)))
        means[some] = to_bytes(holding @ unit(states[held]))
    return means


def _dense(matrix: sparse.csr_array, first: int, last: int) -> np.ndarray:
    """Some rows. SciPy's own slicing takes ten times as long, which counts once for every text."""
    out = np.zeros((last - first, matrix.shape[1]), np.float32)
    starts = matrix.indptr[first : last + 1]
    rows = np.repeat(np.arange(last - first), np.diff(starts))
    entries = slice(starts[0], starts[-1])
    out[rows, matrix.indices[entries]] = matrix.data[entries]
    return out
