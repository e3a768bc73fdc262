"""`pith.TopicModel`: the models behind scikit-learn's interface, without a database."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pith.engine.codebook import file
from pith.engine.codebook.replay import apply_codebook
from pith.engine.coding.coder import Coder
from pith.engine.encoders.files import CORPUS
from pith.engine.errors import InputError
from pith.engine.hardware import choose_device
from pith.engine.legacy.coders import coder_type
from pith.engine.legacy.pickles import unpickled
from pith.engine.models.registry import DEFAULT_MODEL
from pith.engine.text.preprocessing import Preprocessing
from pith.engine.training import fitting
from pith.engine.training.recipe import Recipe
from pith.engine.vectors import strongest

BLOCK = 10_000


class TopicModel(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Find topics in short texts, and code texts by them.

    Parameters
    ----------
    topics : int or "auto"
    model : the name of a model; `pith models` lists them.
    encoder : a name, a folder, or "corpus". None chooses one for the language.
    word_vectors : a GloVe, word2vec or fastText text file, in place of the encoder's vectors.
    language : an ISO 639-1 code. None detects it.
    seed : the same seed gives the same result on the same device.
    device : "auto", "cpu" or "cuda".
    settings : the model's settings, such as ``{"preset": "paper"}``.

    Attributes
    ----------
    components_ : topics x words; each row is the model's distribution over `words_`.
    words_ : the vocabulary.
    topic_names_ : a phrase for each topic.
    metrics_ : coherence, diversity, sparsity and perplexity; None without enough data.
    """

    def __init__(
        self,
        topics: int | str = "auto",
        *,
        model: str = DEFAULT_MODEL,
        encoder: str | os.PathLike[str] | None = None,
        word_vectors: str | os.PathLike[str] | None = None,
        language: str | None = None,
        seed: int = 0,
        device: str = "auto",
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.topics = topics
        self.model = model
        self.encoder = encoder
        self.word_vectors = word_vectors
        self.language = language
        self.seed = seed
        self.device = device
        self.settings = settings

    def fit(self, X: Iterable[str], y: object = None) -> Self:
        """Train on texts. `y` is ignored."""
        self._fit(_texts(X))._release_embeddings()
        return self

    def fit_transform(self, X: Iterable[str], y: object = None) -> np.ndarray:
        texts = _texts(X)
        codes = self._fit(texts)._codes(texts)
        self._release_embeddings()
        return codes

    def transform(self, X: Iterable[str]) -> np.ndarray:
        """Texts x topics. A row sums to one, or is all zero for a blank or a non-answer."""
        check_is_fitted(self)
        return self._codes(_texts(X))

    def predict(self, X: Iterable[str]) -> np.ndarray:
        """Each text's main topic, as a column of `transform`; -1 where it has none."""
        check_is_fitted(self)
        return strongest(sparse.csr_array(self._codes(_texts(X))))

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        check_is_fitted(self)
        return np.array([f"topic_{k + 1}" for k in range(len(self.components_))], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """The run travels as a .pith file, which names no class. The encoder is loaded on use."""
        state = {**super().__getstate__(), "_coder": None}
        if run := state.get("run_"):
            # A .pith file refuses a path such as ".", so the encoder's name travels beside it.
            unnamed = replace(run, info=replace(run.info, encoder=CORPUS))
            book = file.Portable(unnamed, (), "", "", len(run.names) + 1)
            state["run_"] = file.to_bytes(book), run.info.encoder
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if isinstance(stored := state.get("run_"), tuple):
            run = file.from_bytes(stored[0]).run
            state["run_"] = replace(run, info=replace(run.info, encoder=stored[1]))
        elif stored:
            state["run_"] = unpickled(stored)
        super().__setstate__(state)

    def _fit(self, texts: list[str]) -> Self:
        if self.topics != "auto" and not isinstance(self.topics, int | np.integer):
            raise InputError(f'topics is a whole number or "auto", not {self.topics!r}.')
        recipe = Recipe(
            model=self.model,
            topics=None if self.topics == "auto" else int(self.topics),
            settings=self.settings or {},
            seed=int(self.seed),
            device=self.device,
            encoder=os.fspath(self.encoder) if self.encoder else None,
            word_vectors=os.fspath(self.word_vectors) if self.word_vectors else None,
            preprocessing=Preprocessing.detect(sorted(set(texts)), self.language),
        )
        coder = fitting.fit(texts, recipe)
        self._coder: Coder | None = coder
        self.run_ = coder.run
        self.components_ = self.run_.topics.dictionary
        self.words_ = np.array(self.run_.words, dtype=object)
        self.topic_names_ = list(self.run_.names)
        self.metrics_ = dict(self.run_.info.metrics)
        return self

    def _codes(self, texts: list[str]) -> np.ndarray:
        self._coder = self._coder or coder_type(self.run_).open(
            self.run_, device=choose_device(self.device)
        )
        codes = np.zeros((len(texts), len(self.components_)), np.float32)
        for start in range(0, len(texts), BLOCK):
            predictions = self._coder.code(texts[start : start + BLOCK])
            codes[start : start + BLOCK] = apply_codebook(self.run_, predictions).weights.toarray()
        return codes

    def _release_embeddings(self) -> None:
        if self._coder and self._coder.encoder:
            self._coder.encoder.cache = self._coder.encoder.token_cache = None


def _texts(given: Iterable[str]) -> list[str]:
    if isinstance(given, str | bytes):
        raise InputError("Give a list of texts, not one text.")
    if getattr(given, "ndim", 1) > 1:
        table = np.asarray(given, dtype=object)
        if table.shape[1] != 1:
            raise InputError(f"Give one column of texts, not {table.shape[1]}.")
        given = table[:, 0]
    return [_text(position, item) for position, item in enumerate(given)]


def _text(position: int, item: Any) -> str:
    """A spreadsheet's reader makes a number or a date of an answer such as "10" or "24/7"."""
    if not pd.api.types.is_scalar(item) or isinstance(item, bytes):
        raise InputError(f"Item {position} is a {type(item).__name__}, not a text.")
    if not isinstance(item, str) and pd.isna(item):
        return ""
    return str(item).removesuffix(".0") if isinstance(item, float | np.floating) else str(item)
