"""The tones of a file's mentions: the evidence for each, and the verdicts by row and topic."""

from collections.abc import Sequence

import numpy as np
from safetensors.numpy import load, save
from scipy import sparse

from pith.engine.coding import Coding
from pith.engine.coding.mentions import Mentions
from pith.engine.coding.predictions import Predictions, Spans
from pith.engine.sentiment import cues
from pith.engine.sentiment.judge import Evidence, Judge, Tone
from pith.engine.vectors import BLOCK, unit

CONTEXT = 0.25  # the whole text's part in the lean of a stretch's cues. Stored edits rely on it
BARE = 14  # characters; an answer as short, without a cue, may only name its subject
_APART = 2**21  # more than the characters of a cell


def find_cues(texts: Sequence[str], languages: Sequence[str]) -> sparse.csr_array:
    """Cleaned texts x offsets."""
    known = {text: cues.cues(text, tuple(languages)) for text in set(texts)}
    found = np.array([cue for text in texts for cue in known[text]]).reshape(-1, 2)
    starts = np.cumsum([0, *(len(known[text]) for text in texts)])
    entries = found[:, 1].astype(np.float32), found[:, 0].astype(np.int32), starts
    return sparse.csr_array(entries, (len(texts), _APART))


def cues_to_bytes(found: sparse.csr_array) -> bytes:
    return save({name: np.array(getattr(found, name)) for name in ("data", "indices", "indptr")})


def cues_from_bytes(data: bytes) -> sparse.csr_array:
    arrays = load(data)
    entries = arrays["data"], arrays["indices"], arrays["indptr"]
    return sparse.csr_array(entries, (len(arrays["indptr"]) - 1, _APART))


def evidence(predictions: Predictions, found: sparse.csr_array, spans: np.ndarray) -> Evidence:
    """`found` are the cues of all the rows."""
    is_part, parts = spans >= len(predictions), predictions.parts
    rows, starts, ends = spans.copy(), np.zeros(len(spans), int), np.full(len(spans), _APART)
    for of_spans, of_parts in ((rows, parts.row), (starts, parts.start), (ends, parts.end)):
        of_spans[is_part] = of_parts[spans[is_part] - len(predictions)]
    whole = sparse.coo_array(found[rows])
    inside = (whole.col >= starts[whole.row]) & (whole.col < ends[whole.row])

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(whole.row, values, len(spans))

    def damped(sums: np.ndarray) -> np.ndarray:
        return np.asarray(np.sign(sums) * np.sqrt(np.abs(sums)))

    worths = whole.data * inside
    lean = (1 - CONTEXT) * damped(total(worths)) + CONTEXT * damped(total(whole.data))
    both = (total(worths >= 1) > 0) & (total(worths <= -1) > 0) & (total(worths) == 0)
    strength = damped(total(np.abs(worths)))
    strength -= (strength == 0) & (predictions.whole.end[rows] <= BARE)
    # A stretch's own vector lacks its stop words, "not" among them. The text's has them.
    vectors = unit(predictions.whole.vectors[rows])
    vectors[is_part] += _set_apart(predictions.parts, spans[is_part] - len(predictions))
    return Evidence(unit(vectors), np.column_stack([lean, strength, both]))


def _set_apart(parts: Spans, chosen: np.ndarray) -> np.ndarray:
    """How some stretches differ from the mean of their text's, which goes by their lengths."""
    rows, text = np.unique(parts.row[chosen], return_inverse=True)
    kin = np.flatnonzero(np.isin(parts.row, rows))
    places = np.searchsorted(rows, parts.row[kin]), np.arange(len(kin))
    lengths = sparse.csr_array(((parts.end - parts.start)[kin], places), (len(rows), len(kin)))
    means = lengths @ unit(parts.vectors[kin]) / lengths.sum(axis=1).clip(1)[:, None]
    return np.asarray(unit(parts.vectors[chosen]) - means[text])


def judged(
    judge: Judge,
    predictions: Predictions,
    found: sparse.csr_array,
    spans: np.ndarray,
    asks: int = 0,
) -> np.ndarray:
    """The tone of each span, in bounded memory."""
    blocks = (spans[start : start + BLOCK] for start in range(0, len(spans), BLOCK))
    tones = (judge.tones(evidence(predictions, found, block), asks) for block in blocks)
    return np.concatenate([np.zeros(0, np.int8), *tones])


def judge_mentions(
    judge: Judge,
    predictions: Predictions,
    found: sparse.csr_array,
    mentions: Mentions,
    asks: int,
    width: int,
) -> sparse.csr_array:
    """Rows x `width` topics: the tone of a row's stretches on a topic, or else of the whole row."""
    rows = predictions.span_rows[mentions.span]
    pairs, is_part = rows * width + mentions.topic, mentions.span >= len(predictions)
    kept = is_part | ~np.isin(pairs, pairs[is_part])
    tones = judged(judge, predictions, found, mentions.span[kept], asks)
    return combined(rows[kept], mentions.topic[kept], tones, (len(predictions), width))


def combined(
    rows: np.ndarray, columns: np.ndarray, tones: np.ndarray, shape: tuple[int, int]
) -> sparse.csr_array:
    """Where a row both praises and blames a topic, it is mixed."""
    bits = np.array([0, 1, 2, 0, 3], np.int8)  # by Tone: positive and negative are a bit each
    places, which = np.unique(rows.astype(np.int64) * shape[1] + columns, return_inverse=True)
    found = np.zeros(len(places), np.int8)
    np.bitwise_or.at(found, which, bits[tones])
    by_bits = np.array([Tone.NEUTRAL, Tone.POSITIVE, Tone.NEGATIVE, Tone.MIXED], np.int8)
    return sparse.csr_array((by_bits[found], np.divmod(places, shape[1])), shape)


def tones_of(
    judge: Judge,
    predictions: Predictions,
    coding: Coding,
    found: sparse.csr_array,
    rows: np.ndarray | None = None,
) -> sparse.csr_array:
    """Rows x topics: the Tone of each mention, or of those in `rows`. The analyst's goes first,
    and then a language model's.
    """
    mentions = coding.mentions
    if rows is not None:
        mentions = mentions.take(np.isin(predictions.span_rows[mentions.span], rows))
    asks = judge.direction(coding.asks)
    tones = judge_mentions(judge, predictions, found, mentions, asks, len(coding.topics))
    for toned in (coding.model_toned, coding.toned):
        if toned.nnz and tones.nnz:
            said = toned[tones.nonzero()]
            tones.data = np.where(said > 0, said, tones.data).astype(np.int8)
    return tones


def having(tones: sparse.csr_array, tone: int) -> sparse.csr_array:
    """Rows x topics: the mentions with one tone."""
    found = sparse.csr_array(
        (tones.data == tone, tones.indices.copy(), tones.indptr.copy()), tones.shape
    )
    found.eliminate_zeros()
    return found
