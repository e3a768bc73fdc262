"""Word vectors: learned from the texts, or read from GloVe, word2vec and fastText text files."""

import gzip
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
from scipy import sparse

from pith.engine.errors import InputError
from pith.engine.vectors import unit

LONGEST_LINE = 1 << 20
_FORMAT = "Each line should be a word and its numbers, as in GloVe's .txt or fastText's .vec files."


def learn_word_vectors(counts: sparse.csr_array, seed: int, dimensions: int = 128) -> np.ndarray:
    """The corpus encoder: latent semantic analysis, with each word's rarity folded in."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    texts, words = counts.shape
    rarity = np.log((1 + texts) / (1 + np.bincount(counts.indices, minlength=words))) + 1
    weighted = normalize(counts.log1p() @ sparse.diags_array(rarity))
    _, _, axes = randomized_svd(weighted, min(dimensions, texts, words), random_state=seed)
    return np.ascontiguousarray(axes.T * rarity[:, None], dtype=np.float32)


def embed_counts(counts: sparse.csr_array, word_vectors: np.ndarray) -> np.ndarray:
    """A text's vector under the corpus encoder; zero if it has no known word."""
    return unit(counts.log1p() @ word_vectors)


def read_word_vectors(path: Path, words: Sequence[str], seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A vector for each word, and a mask of the words that the file holds.

    One line is in memory at a time. A word the file holds only in another case takes the first
    such vector; a word it lacks gets a random one, spread like the others.
    """
    try:
        by_word = _wanted_vectors(path, set(words))
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read the word vectors in {path}: {cause}.") from error
    if not by_word:
        raise InputError(
            f"{path.name} holds none of the {len(words):,} words of these texts. "
            "Choose word vectors for their language."
        )
    found = np.array([word in by_word for word in words])
    known = np.stack([by_word[word] for word in words if word in by_word])
    size = (len(words), known.shape[1])
    vectors = np.random.default_rng(seed % 2**32).normal(known.mean(0), known.std(0), size)
    vectors[found] = known
    return vectors.astype(np.float32), found


def _wanted_vectors(path: Path, wanted: set[str]) -> dict[str, np.ndarray]:
    exact: dict[str, np.ndarray] = {}
    other_case: dict[str, np.ndarray] = {}
    lines = _lines(path)
    dimensions, first_lines = _dimensions(path, lines)
    for number, line in chain(first_lines, lines):
        word = line.split(None, 1)[0].decode("utf-8", "replace")
        key, store = (word, exact) if word in wanted else (word.lower(), other_case)
        if key in wanted and key not in store:
            vector = _vector(line, dimensions, f"Line {number:,} of {path.name}")
            if vector is not None:
                store[key] = vector
            if len(exact) == len(wanted):
                break
    return other_case | exact


def _lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """The lines that are not blank, with their numbers."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(LONGEST_LINE), b""), 1):
            if content := line.removeprefix(b"\xef\xbb\xbf").strip():
                yield number, content


def _dimensions(
    path: Path, lines: Iterator[tuple[int, bytes]]
) -> tuple[int, list[tuple[int, bytes]]]:
    """The vectors' length, and the first line of them, which was read to check it."""
    number, line = next(lines, (0, b""))
    fields = line.split()
    dimensions = len(fields) - 1
    if len(fields) == 2 and all(field.isdigit() for field in fields):  # a header: words, length
        dimensions = int(fields[1])
        number, line = next(lines, (0, b""))
        fields = line.split()
    if not 0 < dimensions < len(fields) or not all(map(_is_number, fields[-dimensions:])):
        raise InputError(f"{path.name} is not a text file of word vectors. {_FORMAT}")
    return dimensions, [(number, line)]


def _vector(line: bytes, dimensions: int, place: str) -> np.ndarray | None:
    """The line's numbers; None if its first word only begins a phrase, as some GloVe lines do."""
    fields = line.split()[1:]
    if len(fields) > dimensions:
        return None
    if len(fields) < dimensions or not all(map(_is_number, fields)):
        raise InputError(f"{place} does not hold {dimensions} numbers. {_FORMAT}")
    return np.array([float(field) for field in fields], dtype=np.float32)


def _is_number(field: bytes) -> bool:
    try:
        return abs(float(field)) < 1e30
    except ValueError:
        return False
