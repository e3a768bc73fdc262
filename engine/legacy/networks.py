"""The networks that Pith 0.1 and 0.2 trained under the `context` preset, as they code a text.

Stored runs must go on coding as they did, so no number here may change.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
import torch
from scipy import sparse
from scipy.special import expit, softmax

from pith.engine.models import nstc
from pith.engine.models.codes import code_in_blocks, shown_weights
from pith.engine.models.corpus import Corpus, Words
from pith.engine.models.features import directions, entry_rows, tf_idf
from pith.engine.models.network import TINY, project_to_simplex
from pith.engine.models.result import Controller, ModelOutput, Saved, Topics
from pith.engine.vectors import NONE, membership


@dataclass(frozen=True)
class ContextNetwork:
    saved: Saved

    def topics(self) -> Topics:
        return self.saved.topics

    def arrays(self) -> dict[str, np.ndarray]:
        return dict(self.saved.arrays)

    def code(self, corpus: Corpus, *, detail: bool = False) -> ModelOutput:
        topics = len(self.saved.topics.dictionary)
        return code_in_blocks(corpus, topics, partial(self._code_block, detail=detail))

    @cached_property
    def _weights(self) -> dict[str, np.ndarray]:
        """In double precision, so that a text's code is the same in any batch."""
        arrays = self.saved.arrays.items()
        return {name.partition(".")[2]: array.astype(np.float64) for name, array in arrays}

    def _linear(self, layer: str, rows: np.ndarray) -> np.ndarray:
        return np.asarray(
            rows @ self._weights[f"{layer}.weight"].T + self._weights[f"{layer}.bias"]
        )

    def _code_block(self, corpus: Corpus, *, detail: bool) -> ModelOutput:
        stored = self._weights
        centred = (corpus.embeddings - stored["centre"]) * corpus.embeddings.any(
            axis=1, keepdims=True
        )
        meaning = directions(centred @ stored["meaning_axes"])
        wording = directions(tf_idf(corpus.counts, stored["idf"]) @ stored["wording_axes"])
        hidden = self._linear("reader.dense", np.hstack([meaning, wording])).clip(0)
        words = corpus.words if "word_centre" in stored else None
        vectors = self._in_context(words, meaning) if words else meaning[:0]
        family = self._crntm if "gaussian.weight" in stored else self._nstc
        output = family(corpus, hidden, words, vectors)
        raw = output.raw.astype(np.float32)
        return replace(
            output,
            weights=raw if words else shown_weights(raw, self.saved.thresholds),
            raw=raw,
            controller=output.controller if detail else None,
            word_codes=output.word_codes if detail else None,
        )

    def _in_context(self, words: Words, meaning: np.ndarray) -> np.ndarray:
        stored, around, scale = self._weights, meaning[words.rows], np.ones(len(words.rows))
        if contexts := words.contexts:
            passages = directions(contexts.vectors.astype(np.float64)) - stored["centre"]
            is_long = contexts.which != NONE
            around[is_long] = directions(passages @ stored["meaning_axes"])[contexts.which[is_long]]
            scale[is_long] = 0.93
        centred = directions(words.states.astype(np.float64)) - stored["word_centre"]
        alone = (
            directions(centred * words.states.any(axis=1, keepdims=True)) @ stored["meaning_axes"]
        )
        return np.asarray(directions(alone + stored["context"] * around) * scale[:, None])

    def _read(
        self, words: Words, vectors: np.ndarray, of_texts: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The logits of the texts' proportions, and of the words' and the texts' mentions."""
        names = ("centres", "turns", "further", "main", "shifts", "handicaps", "voice")
        centres, turns, further, main, shifts, offsets, by_words = (
            self._weights[f"words.{name}"] for name in names
        )
        cosines, rows = vectors @ directions(centres + 0.01 * turns).T - offsets, words.rows
        leads = cosines.max(axis=1, keepdims=True) - cosines
        evidence = _best(cosines - 2 * leads, words)
        proportions = of_texts + by_words * (8 * evidence - of_texts)
        first = np.exp(10 * (proportions - proportions.max(axis=1, keepdims=True)))
        kinship = _shares(first) @ (centres @ centres.T).clip(0)
        further = further + (1 - by_words) * 0.65 * kinship
        threshold = (further + first * (main - further) + 0.02 * shifts)[rows]
        logits = 14 * (cosines - 2 * (1 - first[rows]) * leads - threshold)
        best = _best(logits, words)
        # A word that gives its nearest topic is no evidence for the first too, unless its best.
        nearest = np.take_along_axis(logits, cosines.argmax(axis=1)[:, None], axis=1)
        is_spent = (nearest > 0) & (logits < best[rows])
        return proportions, np.where(is_spent, 14 * (cosines - 2 * leads - threshold), logits), best

    def _crntm(
        self, corpus: Corpus, hidden: np.ndarray, words: Words | None, vectors: np.ndarray
    ) -> ModelOutput:
        logits = self._linear("mixing", np.hsplit(self._linear("gaussian", hidden), 2)[0])
        shapes, has_gates = (
            self._linear("controller", hidden),
            self.saved.settings.get("gates", True),
        )
        if words:
            logits, of_words, of_texts = self._read(words, vectors, logits)
            half, sureness = of_texts.clip(-8, 8) / 2, shapes.clip(-1, 2)
            alpha, beta = np.exp(sureness + half), np.exp(sureness - half)
        else:
            alpha, beta = np.hsplit(np.exp(shapes.clip(-4, 4)), 2)
        proportions = softmax(logits, axis=1) if len(logits) else logits
        gates = alpha / (alpha + beta) if has_gates else np.ones_like(alpha)
        if words:
            theta = _sparsemax(0.165 * (logits + np.log1p(gates)))
        else:
            theta = _shares(proportions * gates + TINY)
            theta = _shares(theta * ((gates >= 0.05) | (theta == theta.max(axis=1, keepdims=True))))
        likelihoods = self.saved.topics.dictionary.T[corpus.counts.indices] + TINY
        word_codes = _shares(theta[entry_rows(corpus.counts)] * likelihoods)
        controller = Controller(proportions, alpha, beta) if has_gates else None
        output = ModelOutput(theta, theta, controller, word_codes)
        return _with_mentions(output, gates, expit(of_words)) if words else output

    def _nstc(
        self, corpus: Corpus, hidden: np.ndarray, words: Words | None, vectors: np.ndarray
    ) -> ModelOutput:
        logits, counts = self._linear("text_term", hidden), corpus.counts
        if words:
            logits, of_words, _ = self._read(words, vectors, logits)
        proportions = softmax(logits, axis=1) if len(logits) else logits
        if words:
            codes = self._sparse(expit(of_words), words.rows, counts, 0.02)
            totals, fallback = _best(codes, words) * proportions, logits
        else:
            rows, space = entry_rows(counts), self._weights["decoder.space"]
            sway = 1 + 0.5 * np.tanh(self._linear("word_term", space[counts.indices]))
            dense = proportions[rows] * np.exp(self._weights["gain"]) * sway
            codes = self._sparse(dense, rows, counts, min(0.05, 1 / logits.shape[1]))
            totals, fallback = membership(rows, len(corpus)).T @ codes, 2 * proportions
        theta = _shares(np.where(totals.any(axis=1, keepdims=True), totals, _sparsemax(fallback)))
        if words:
            return _with_mentions(ModelOutput(theta, theta), _best(codes, words), codes)
        return ModelOutput(theta, theta, word_codes=codes)

    def _sparse(
        self, dense: np.ndarray, rows: np.ndarray, counts: sparse.csr_array, step: float
    ) -> np.ndarray:
        lasso, group = (float(self.saved.settings.get(k, 0)) for k in ("lasso", "group_lasso"))
        codes = nstc.soft_threshold(torch.tensor(dense), step * lasso)
        if group:
            penalties = torch.tensor(step * group * np.sqrt(np.diff(counts.indptr)))
            codes = nstc.group_shrink(codes, torch.tensor(rows), penalties)
        return codes.numpy()


def _with_mentions(output: ModelOutput, of_texts: np.ndarray, of_words: np.ndarray) -> ModelOutput:
    of_words = of_words.astype(np.float32)
    reported = sparse.csr_array(of_words * (of_words >= 0.05))
    return replace(output, mentions=of_texts.astype(np.float32), word_mentions=reported)


def _best(of_words: np.ndarray, words: Words) -> np.ndarray:
    return np.maximum.reduceat(of_words, words.starts[:-1])


def _shares(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows / rows.sum(axis=1, keepdims=True))


def _sparsemax(rows: np.ndarray) -> np.ndarray:
    return project_to_simplex(torch.tensor(rows)).numpy()
