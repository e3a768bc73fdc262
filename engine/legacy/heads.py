"""What Pith 0.2 learned from reviews: two heads for each topic.

The word head has a direction among word states, and a weight for each word that it has met; a
text's logit is the log-sum-exp of its words', or of those in a long text's best passage. The text
head is linear in the embedding and in the spelling. Both add to what the draft gave the text.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import expit

from pith.engine.coding import Topic
from pith.engine.legacy.formats import Legacy
from pith.engine.models.corpus import Corpus, Words
from pith.engine.models.result import ModelOutput, Topics
from pith.engine.training.run import Run
from pith.engine.vectors import NONE, exact_cosines, one_hot

BUCKETS = 1024  # of hashed character 3- to 5-grams; more gained nothing
EVEN = 0.5  # the chance from which a topic counts
FAINT = 0.05  # of the best word's odds; a word with less is no evidence


@dataclass(frozen=True)
class Heads:
    """Every array has a column, or an entry, for each topic, unless it says otherwise."""

    directions: np.ndarray  # dimensions x topics, at a byte a dimension
    lengths: np.ndarray  # of the directions
    met: np.ndarray  # the columns of the vocabulary that have a row in `lexicon`, in order
    lexicon: np.ndarray
    meaning: np.ndarray  # dimensions x topics: the text head's weights for the embedding
    spelling: np.ndarray  # buckets x topics
    rarity: np.ndarray  # of each bucket, as inverse document frequency
    trust: np.ndarray  # added where the draft gave the topic
    biases: np.ndarray
    mixture: np.ndarray  # two numbers: the word head's weight, and what a first topic gains

    def fits(self, topics: int, dimensions: int, words: int) -> bool:
        shapes = {
            "directions": (dimensions, topics),
            "met": (self.met.size,),
            "lexicon": (self.met.size, topics),
            "meaning": (dimensions, topics),
            "spelling": (self.rarity.size, topics),
            "rarity": (BUCKETS,),
            "mixture": (2,),
        }
        arrays = vars(self)
        return (
            all(
                a.shape == shapes.get(n, (topics,)) and np.isfinite(a).all()
                for n, a in arrays.items()
            )
            and self.met.dtype.kind == "i"
            and bool(((self.met >= 0) & (self.met < words)).all())
        )

    def word_logits(self, words: Words) -> np.ndarray:
        """Words x topics."""
        logits = exact_cosines(words.states, self.directions.T) * self.lengths
        rows = lexicon_rows(self.met, words.columns)
        logits[rows != NONE] += self.lexicon[rows[rows != NONE]]
        return np.asarray(logits)

    def code(
        self,
        texts: Sequence[str],
        corpus: Corpus,
        draft: np.ndarray | None = None,
        kept: np.ndarray | bool = False,
    ) -> ModelOutput:
        """Without a `draft` (texts x topics, 0 or 1), only the words' part is of use: it is then
        given for every topic, and not only for those that a text counts under. What is `kept`
        counts whatever its chance.
        """
        assert corpus.words
        starts, rows = corpus.words.starts[:-1], corpus.words.rows
        of_words = self.word_logits(corpus.words)
        best = np.maximum.reduceat(of_words, starts)
        odds = np.exp(of_words - best[rows])
        weight, lift = self.mixture
        passages = corpus.words.passage_starts
        sums = np.maximum.reduceat(np.add.reduceat(odds, passages), passages.searchsorted(starts))
        logits = weight * (best + np.log(sums)) + self.biases
        logits = logits + corpus.embeddings.astype(np.float64) @ self.meaning.astype(np.float64)
        grams = weighted(spelled(texts, corpus.words), self.rarity)
        logits += grams @ self.spelling.astype(np.float32)
        if draft is not None:
            logits += self.trust * draft
        is_first = np.arange(logits.shape[1]) == logits.argmax(axis=1)[:, None]
        chances = expit(logits + lift * is_first).astype(np.float32)
        counted = is_first | (chances.round(3) >= EVEN) | kept
        # The first stays the largest where several chances have reached one.
        code = chances.clip(1e-3) * counted * np.where(is_first, 1, 0.99)
        code = (code / code.sum(axis=1, keepdims=True)).astype(np.float32)
        odds *= (odds >= FAINT) & (draft is None or counted[rows])
        return ModelOutput(
            code, code, mentions=np.maximum(chances, kept), word_mentions=sparse.csr_array(odds)
        )


def as_run(arrays: dict[str, np.ndarray], run: Run, topics: Sequence[Topic]) -> Run:
    """Heads have no gates and no dictionary. A topic keeps the words of those that it stems from.

    Raises ValueError if they do not fit.
    """
    if not Heads(**arrays).fits(len(topics), run.centres.shape[1], len(run.words)):
        raise ValueError("the heads do not fit the run")
    dictionary = np.zeros((len(topics), len(run.words)), np.float32)
    for row, topic in zip(dictionary, topics, strict=True):
        if topic.sources:
            row[:] = run.topics.dictionary[list(topic.sources)].mean(axis=0)
    settings = {**run.info.settings, **({"gates": False} if "gates" in run.info.settings else {})}
    info = replace(
        run.info, settings=settings, reads="all", metrics={}, history=[], legacy=Legacy()
    )
    return replace(run, info=info, topics=Topics(dictionary, run.topics.word_space), weights=arrays)


def lexicon_rows(met: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each word's place among those `met`, or NONE."""
    places = np.full(max(met.max(initial=0), columns.max(initial=0)) + 2, NONE)
    places[met] = np.arange(len(met))
    return np.asarray(places[columns])


def spelled(texts: Sequence[str], words: Words) -> sparse.csr_array:
    """Texts x buckets: 1 where one of a text's words has such a run of characters."""
    from sklearn.feature_extraction.text import HashingVectorizer  # slow to import

    numbers: dict[str, int] = {"": 0}
    found = zip(words.rows.tolist(), words.places.tolist(), strict=True)
    which = [numbers.setdefault(texts[row][start:end], len(numbers)) for row, (start, end) in found]
    hasher = HashingVectorizer(
        analyzer="char_wb", ngram_range=(3, 5), n_features=BUCKETS, binary=True, norm=None
    )
    holds = one_hot(words.rows, np.array(which, np.int64), (len(texts), len(numbers)))
    return sparse.csr_array(holds @ hasher.transform(numbers), dtype=np.float32).sign()


def weighted(grams: sparse.csr_array, rarity: np.ndarray) -> sparse.csr_array:
    """TF-IDF, each row at length one."""
    grams = sparse.csr_array(grams * rarity.astype(np.float32))
    lengths = np.sqrt(grams.power(2).sum(axis=1)).clip(1e-6)
    return sparse.csr_array(grams / lengths[:, None])
