"""Split texts into words, choose a vocabulary, and count."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import regex
import Stemmer
from scipy import sparse

MAX_WORDS = 10_000
# Below this many texts, a word used once may be all there is to describe a topic.
FEW_TEXTS = 300

_ADDRESS = regex.compile(r"(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]+@[\w-]+\.[\w.-]+|(?<!\w)@\w+")
_WORD = regex.compile(r"\w+(?:\+\+|#(?!\w))?")
_LETTER = regex.compile(r"\p{L}")


def split_words(text: str) -> list[str]:
    """Every word of a text in lower case, in order, without links, mentions and addresses."""
    plain = unicodedata.normalize("NFKC", text).lower()
    return _WORD.findall(without_addresses(plain))


def without_addresses(text: str) -> str:
    """The text with a space in place of each link, mention and e-mail address."""
    return _ADDRESS.sub(" ", text)


def choose_vocabulary(documents: Sequence[Sequence[str]], stop: frozenset[str]) -> list[str]:
    """The words found in the most texts, without stop words, numbers and single letters."""
    found_in = Counter(chain.from_iterable(map(set, documents)))
    least = 1 if len(documents) < FEW_TEXTS else 2
    kept = [
        word
        for word, texts in found_in.items()
        if texts >= least and len(word) > 1 and word not in stop and _LETTER.search(word)
    ]
    return sorted(kept, key=lambda word: (-found_in[word], word))[:MAX_WORDS]


def count_words(documents: Iterable[Sequence[str]], words: Sequence[str]) -> sparse.csr_array:
    """A texts-by-words table of counts. Words outside the vocabulary are passed over."""
    position = {word: index for index, word in enumerate(words)}
    known = [[position[word] for word in document if word in position] for document in documents]
    starts = np.cumsum([0, *map(len, known)], dtype=np.int32)
    columns = np.fromiter(chain.from_iterable(known), np.int32, starts[-1])
    ones = np.ones(len(columns), np.float32)
    counts = sparse.csr_array((ones, columns, starts), shape=(len(known), len(words)))
    counts.sum_duplicates()
    return counts


def word_families(words: Sequence[str], language: str) -> np.ndarray:
    """A number for each word, shared by the forms of one word ("card", "cards")."""
    try:
        stems = Stemmer.Stemmer(language).stemWords(words)
    except KeyError:
        stems = list(words)
    return np.unique(np.array(stems, dtype=object), return_inverse=True)[1].astype(np.int32)
