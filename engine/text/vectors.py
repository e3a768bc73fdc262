"""Small operations on rows of vectors, and the hash by which a text is known."""

import hashlib
from collections.abc import Iterable

import numpy as np


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each row at length one, as float32. A row of zeros stays as it is."""
    vectors = vectors.astype(np.float32, copy=False)
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12))


def to_bytes(vectors: np.ndarray) -> np.ndarray:
    """Directions at one signed byte a dimension, which moves a cosine by about 0.001."""
    largest = np.maximum(np.abs(vectors).max(axis=-1, keepdims=True), 1e-12)
    return np.asarray(np.rint(vectors / largest * 127), dtype=np.int8)


def hash_texts(texts: Iterable[str]) -> np.ndarray:
    """A 64-bit hash of each text, the same on every machine."""
    encoded = (text.encode("utf-8", "surrogatepass") for text in texts)
    digests = b"".join(hashlib.blake2b(text, digest_size=8).digest() for text in encoded)
    return np.frombuffer(digests, dtype="<i8").astype(np.int64)
