"""Learn heads from the manual codes, and recode rows with them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa
from scipy import sparse

from pith.engine.codebook import edits as e
from pith.engine.codebook.replay import Outline, apply_codebook
from pith.engine.coding import Coding, Topic
from pith.engine.coding.coder import Coder, code_once_each, with_mentions
from pith.engine.coding.heads import BUCKETS, EVEN, Heads, lexicon_rows, spelled, weighted
from pith.engine.coding.predictions import Predictions, Status
from pith.engine.coding.reading import BLOCK_CHARACTERS, TextReader
from pith.engine.encoders.passages import DEFAULT_RULES
from pith.engine.errors import InputError
from pith.engine.models.result import Corpus, ModelOutput, device_of
from pith.engine.progress import SILENT, Progress
from pith.engine.review.choosing import distinct
from pith.engine.training.recipe import Category
from pith.engine.training.run import Run
from pith.engine.vectors import NONE, evenly, one_hot, to_bytes, unit

MOST_LESSONS = 5000  # the latest; by then more add little
BACKGROUND = 500  # texts that give the mean state, and how rare a spelling is
# Where the texts that taught the last heads are gone, each is made up for by so many others, with
# the codes that those heads gave them.
STAND_INS, MOST_STAND_INS = 3, 1500
FIRST_LENGTH = 13.0  # of a word head's direction
UNJUDGED_WEIGHT = 0.25  # of the draft's verdict, for a topic that a person passed over
# The draft's logit. It fades as lessons add up, and for a topic as the draft is proved wrong.
TRUST, TRUSTED_LESSONS = 4.0, 30
RIDGE, BIAS_FEATURE = 0.5, 0.55
LEAST_DRAFT_SHARE = 0.2  # of the text head's score
TEXT_SLOPE, TEXT_MIDDLE = 10.0, 0.35  # from its score to a logit
WORD_WEIGHT = 0.7
FIRST_LIFT = 1.4  # most answers have a topic, so the likeliest counts from a chance of a fifth

Rows = tuple[Predictions, pa.ChunkedArray]  # as the run's model coded them, and their cells
_last_read = WeakKeyDictionary[Coder, tuple[list[str], list[Corpus]]]()


@dataclass(frozen=True)
class Lessons:
    """Distinct texts with manual codes. Matrices are texts x topics, hidden ones included."""

    topics: list[Topic]
    texts: list[str]
    wanted: np.ndarray
    judged: np.ndarray  # where a person decided; elsewhere `wanted` is the draft
    draft: np.ndarray
    background: list[str]
    taught: int  # how many of the texts are no stand-ins
    former: e.Learn | None  # to build on, if texts that taught it are no longer at hand


def taught_texts(edits: Iterable[e.Edit]) -> list[int]:
    """The hashes of the texts with a manual code, the latest first."""
    texts = [text for edit in edits if isinstance(edit, e.Assign | e.Review) for text in edit.texts]
    return list(dict.fromkeys(reversed(texts)))


def gather(
    run: Run, edits: Sequence[e.Edit], chunks: Iterable[Rows], current: Rows | None = None
) -> Lessons:
    """From every file that the codebook has coded. The first gives the background.

    `current` is the first chunk as the latest learning has recoded it, if there has been one.
    """
    clean, background = run.info.preprocessing.clean, list[str]()
    missing, found, cells = np.array(taught_texts(edits)[:MOST_LESSONS], np.int64), [], []
    first: Rows | None = None
    for predictions, column in chunks:
        first = first or (predictions, column)
        if not background:
            answers = evenly(np.flatnonzero(predictions.status == Status.CODED), BACKGROUND)
            background = list(dict.fromkeys(map(clean, column.take(answers).to_pylist())))
        _, rows, at = np.intersect1d(predictions.hashes, missing, return_indices=True)
        found.append(predictions.take(rows))
        cells += column.take(rows).to_pylist()
        if not len(missing := np.delete(missing, at)):
            break
    manual = Predictions.join(found), pa.chunked_array([cells], pa.string())
    coding = _shown_whole(run, [edit for edit in edits if not isinstance(edit, e.Learn)], manual)
    # No head codes a non-answer, so it learns from none.
    rows = np.flatnonzero((manual[0].status == Status.CODED) & coding.answered)
    if not len(rows):
        raise InputError("There is nothing to learn from yet. Review a few answers first.")
    texts, wanted = [cells[row] for row in rows], coding.members[rows].toarray()
    judged = coding.decided(rows)
    draft, former = _draft(run, e.drafting(edits), manual)[rows].toarray(), None
    if len(missing) and current and first and (learned := e.latest_learning(edits)):
        coding, former = _shown_whole(run, edits, current), learned[0]
        unread = distinct(current[0].hashes, np.flatnonzero(coding.answered & ~coding.read))[0]
        others = evenly(unread, min(STAND_INS * len(missing), MOST_STAND_INS))
        texts += current[1].take(others).to_pylist()
        wanted = np.vstack([wanted, coding.members[others].toarray()])
        judged = np.pad(judged, ((0, len(others)), (0, 0)), constant_values=True)
        draft = np.vstack([draft, _draft(run, e.drafting(edits), first)[others].toarray()])
    topics = Outline(run, edits).topics
    return Lessons(
        topics, list(map(clean, texts)), wanted, judged, draft, background, len(rows), former
    )


def learn(coder: Coder, lessons: Lessons) -> e.Learn:
    from pith.engine.models import word_head  # loads torch

    # Each topic's name is a lesson too, and a hint for one that no reviewed text has.
    names = [Category(topic.name).phrase or topic.name for topic in lessons.topics]
    texts, own = [*lessons.texts, *names], np.eye(len(names), dtype=np.float32)
    corpus, usual = _sampled(coder, texts), _sampled(coder, lessons.background or texts)
    assert corpus.words and usual.words
    wanted, draft = (np.vstack([a, own], dtype=np.float32) for a in (lessons.wanted, lessons.draft))
    trust, mean = _trust(lessons), unit(usual.words.states).mean(axis=0)
    states, met = unit(corpus.words.states) - mean, np.setdiff1d(corpus.words.columns, [NONE])
    weights = np.where(lessons.judged, 1, UNJUDGED_WEIGHT)
    examples = word_head.Examples(
        states,
        lexicon_rows(met, corpus.words.columns),
        corpus.words.passages,
        corpus.words.rows[corpus.words.passage_starts],
        wanted,
        np.vstack([weights, np.ones_like(own)], dtype=np.float32),
        trust * (2 * draft - 1),
    )
    named = np.add.reduceat(states, corpus.words.starts[len(lessons.texts) : -1])
    start = _first_directions(lessons, named, usual.embeddings.mean(axis=0))
    words = word_head.train(examples, start, device_of(coder.model) or "cpu")
    directions, lengths = to_bytes(words.directions.T), np.linalg.norm(words.directions, axis=0)
    of_words = words.biases - trust - unit(directions) @ mean * lengths

    holding = spelled(lessons.background or texts, usual.words).sum(axis=0)
    rarity = (np.log((1 + len(usual)) / (1 + holding)) + 1).astype(np.float16)
    grams = weighted(spelled(texts, corpus.words), rarity)
    share = LEAST_DRAFT_SHARE + (1 - LEAST_DRAFT_SHARE) * trust / TRUST
    meaning, spelling, of_texts = _text_head(corpus, usual, grams, wanted - share * draft)
    slope = (1 - WORD_WEIGHT) * TEXT_SLOPE
    heads = Heads(
        directions=directions.T,
        lengths=lengths,
        met=met.astype(np.int32),
        lexicon=words.lexicon.astype(np.float16),
        meaning=(slope * meaning).astype(np.float16),
        spelling=(slope * spelling).astype(np.float16),
        rarity=rarity,
        trust=2 * WORD_WEIGHT * trust + slope * share,
        biases=WORD_WEIGHT * of_words + slope * (of_texts - TEXT_MIDDLE),
        mixture=np.array([WORD_WEIGHT, FIRST_LIFT], np.float32),
    )
    return e.Learn.of(heads, lessons.taught)


def recode(
    coder: Coder,
    learned: e.Learn,
    before: Sequence[e.Edit],
    rows: Rows,
    progress: Progress = SILENT,
) -> Predictions:
    """For `Predictions.recoded`. `before` are the edits of the draft."""
    heads, texts = learned.heads, _answers(coder, rows)
    draft = apply_codebook(coder.run, rows[0], before, rows[1])
    row_of = {text: row for row, text in enumerate(texts)}

    def code(distinct: list[str], corpus: Corpus) -> Predictions:
        at = [row_of.get(text, 0) for text in distinct]
        kept = (draft.by_example[at].toarray() > 0) & learned.keeps_rules
        codes = heads.code(distinct, corpus, draft.members[at].toarray(), kept)
        return with_mentions(distinct, corpus, codes, EVEN)

    found = code_once_each(texts, partial(_blocks, coder, progress=progress), code)
    # The texts' counts and vectors are stored once, with the model's codes.
    counts = one_hot(found.whole.row, np.full(len(found), NONE), found.whole.counts.shape)
    return replace(
        found, whole=replace(found.whole, counts=counts, vectors=0 * found.whole.vectors)
    )


def detail(coder: Coder, learned: e.Learn, texts: Sequence[str]) -> tuple[Corpus, ModelOutput]:
    """How much each word of some cleaned texts speaks for each learned topic."""
    corpus = _reader(coder).read(texts)
    return corpus, learned.heads.code(texts, corpus)


def prepare(coder: Coder, rows: Rows) -> None:
    """Do beforehand what the first learning would have to wait for."""
    import sklearn.linear_model  # noqa: F401

    _blocks(coder, list(dict.fromkeys(["", *_answers(coder, rows)])))


def _answers(coder: Coder, rows: Rows) -> list[str]:
    """Cleaned, and empty where there is nothing to code."""
    cells = zip(rows[1].to_pylist(), rows[0].status == Status.CODED, strict=True)
    return [coder.run.info.preprocessing.clean(cell) if kept else "" for cell, kept in cells]


def _blocks(coder: Coder, texts: list[str], progress: Progress = SILENT) -> Iterable[Corpus]:
    """A file of one block is kept as read, since a review recodes it every few minutes."""
    if sum(map(len, texts)) >= BLOCK_CHARACTERS:
        return _reader(coder).blocks(texts, progress)
    if _last_read.get(coder, ([], []))[0] != texts:
        _last_read[coder] = texts, list(_reader(coder).blocks(texts, progress))
    return _last_read[coder][1]


def _sampled(coder: Coder, texts: Sequence[str]) -> Corpus:
    """To learn from. Thousands of long texts each give only some words, or memory would run out."""
    return _reader(coder).read(texts, most=max(1_000_000 // len(texts), DEFAULT_RULES.long_tokens))


def _reader(coder: Coder) -> TextReader:
    """Of every word, whatever the run's own model reads."""
    run = coder.run
    return TextReader(run.info.preprocessing, run.words, coder.encoder, run.word_vectors, True)


def _shown_whole(run: Run, edits: Sequence[e.Edit], rows: Rows) -> Coding:
    kept = e.condensed(edit for edit in edits if not isinstance(edit, e.Hide))
    return apply_codebook(run, rows[0], kept, rows[1])


def _draft(run: Run, edits: Sequence[e.Edit], rows: Rows) -> sparse.csr_array:
    return apply_codebook(run, rows[0], edits, rows[1]).members


def _trust(lessons: Lessons) -> np.ndarray:
    errors = ((lessons.wanted != lessons.draft) & lessons.judged).sum(axis=0)
    return np.asarray(TRUST / (1 + errors) / (1 + len(lessons.texts) / TRUSTED_LESSONS), np.float32)


def _first_directions(lessons: Lessons, named: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Dimensions x topics: between each one's name and its centre, or as formerly learned."""
    centres = np.stack([topic.centre for topic in lessons.topics]) - mean
    start = FIRST_LENGTH * unit(unit(named) + unit(centres))
    if lessons.former:
        heads = lessons.former.heads
        learned = unit(heads.directions.T) * heads.lengths[:, None]
        for k, topic in enumerate(lessons.topics):
            if topic.heads:
                start[k] = learned[list(topic.heads)].mean(axis=0)
    return np.ascontiguousarray(start.T)


def _text_head(
    corpus: Corpus, usual: Corpus, grams: sparse.csr_array, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Ridge regression: the weights of the embedding and of the spelling, and the biases."""
    from sklearn.linear_model import ridge_regression  # slow to import

    mean, constant = usual.embeddings.mean(axis=0), np.full((len(corpus), 1), BIAS_FEATURE)
    features = np.hstack([corpus.embeddings - mean, grams.toarray(), constant])
    weights = ridge_regression(features, wanted, RIDGE, solver="cholesky")
    meaning, spelling, biases = np.split(np.atleast_2d(weights).T, [len(mean), len(mean) + BUCKETS])
    return meaning, spelling, BIAS_FEATURE * biases[0] - mean @ meaning
