"""The layer that reads word states, for both families: which topics does each word speak for?"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, normalize

from pith.engine.models.network import MAIN_SHARPNESS, Batch, Shape, Spoken, misfit
from pith.engine.models.result import WordGuide

RIVALRY = 2.0  # a word's cosine with a topic loses this many times a nearer topic's lead
# Where texts have one theme each, a word near a kindred topic is more often about the text's own.
KINSHIP = 0.65  # a further topic's threshold rises by this much of its cosine with the first
SHARPNESS = 14.0  # logits to a unit of cosine
FIRST_SHARPNESS = 8.0  # the same for a text's proportions
# Adam's steps are about as long in every coordinate. These scale them to what each should move.
DIRECTION_STEP, THRESHOLD_STEP = 0.01, 0.02
MENTION_WEIGHT = 16.0  # at 4 the likelihood moved the thresholds, and agreement with people fell


def contested(cosines: Tensor, rivalry: Tensor | float = RIVALRY) -> Tensor:
    """Words x topics: cosines, lowered for every topic but the word's nearest."""
    return cosines - rivalry * (cosines.amax(dim=1, keepdim=True) - cosines)


def best_of_text(of_words: Tensor, rows: Tensor, texts: int) -> Tensor:
    """Texts x topics: the largest value among each text's words."""
    index = rows[:, None].expand_as(of_words)
    empty = of_words.new_zeros((texts, of_words.shape[1]))
    return empty.scatter_reduce(0, index, of_words, "amax", include_self=False)


class Reading(NamedTuple):
    proportions: Tensor  # texts x topics, as logits
    words: Tensor  # words x topics: the logit that a word gives its text the topic
    texts: Tensor  # texts x topics: that of its best word


class WordReader(nn.Module):
    """A direction and a threshold for each topic. A text's first topic needs less of its words."""

    centres: Tensor
    further: Tensor
    main: Tensor
    handicaps: Tensor
    voice: Tensor  # of the words in the choice of the first topic: 1, or 0 for whole texts

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        size = (shape.topics, shape.state_dimensions)
        self.register_buffer("centres", torch.zeros(size))
        for name in ("further", "handicaps"):
            self.register_buffer(name, torch.zeros(shape.topics))
        for name in ("main", "voice"):
            self.register_buffer(name, torch.zeros(()))
        self.turns = nn.Parameter(torch.zeros(size))
        self.shifts = nn.Parameter(torch.zeros(shape.topics))

    def start(self, guide: WordGuide) -> None:
        for name in ("centres", "further", "handicaps", "main"):
            getattr(self, name).copy_(torch.as_tensor(getattr(guide, name)))
        self.voice.fill_(not guide.whole)

    def forward(self, batch: Batch, of_text: Tensor) -> Reading:
        """`of_text` are logits from the text as a whole."""
        centres = normalize(self.centres + DIRECTION_STEP * self.turns)
        return self._read(batch, of_text, centres, THRESHOLD_STEP * self.shifts)

    def _read(self, batch: Batch, of_text: Tensor, centres: Tensor, shifts: Tensor) -> Reading:
        words = spoken(batch)
        cosines = words.vectors @ centres.T - self.handicaps
        evidence = best_of_text(contested(cosines), words.rows, len(batch))
        proportions = torch.lerp(of_text, FIRST_SHARPNESS * evidence, self.voice)
        first = (MAIN_SHARPNESS * proportions.detach()).softmax(dim=1)
        first = (first / first.amax(dim=1, keepdim=True)).pow(4)
        kinship = normalize(first, p=1) @ (self.centres @ self.centres.T).relu()
        further = self.further + (1 - self.voice) * KINSHIP * kinship
        threshold = (further + first * (self.main - further) + shifts).index_select(0, words.rows)
        first = first.index_select(0, words.rows)
        logits = SHARPNESS * (contested(cosines, RIVALRY * (1 - first)) - threshold)
        of_texts = best_of_text(logits, words.rows, len(batch))
        # A word that gives its nearest topic is no evidence for the first too, unless its best.
        spent = logits.gather(1, cosines.argmax(dim=1, keepdim=True)) > 0
        spent = spent & (logits < of_texts.index_select(0, words.rows))
        of_words = torch.where(spent, SHARPNESS * (contested(cosines) - threshold), logits)
        return Reading(proportions, of_words, of_texts)

    def misfit(self, batch: Batch, reading: Reading, target: Tensor | None) -> Tensor:
        """Cross-entropy to the guide's mentions, and for whole texts to their context target."""
        target = torch.zeros_like(reading.texts) if target is None else target
        with torch.no_grad():
            wanted = self._read(batch, target, self.centres, torch.zeros_like(self.shifts)).texts
        loss = binary_cross_entropy_with_logits(reading.texts, wanted.sigmoid(), reduction="sum")
        of_whole = misfit(target, reading.proportions.softmax(dim=1))
        return MENTION_WEIGHT * loss + (1 - self.voice) * of_whole


def spoken(batch: Batch) -> Spoken:
    if batch.spoken is None:
        raise ValueError("This model reads word states, and the corpus has none.")
    return batch.spoken
