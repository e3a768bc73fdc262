"""Train the word head: logistic regression on the log-sum-exp of the words of a text, or of a long
text's best passage.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from pith.engine.models.devices import if_it_fits, ordered_sums
from pith.engine.models.trainer import Adam
from pith.engine.models.word_reader import best_of_text

STEPS, STEP_SIZE = 80, 0.25  # of Adam, on all the texts at once
FIRST_BIAS = -5.0
# Squared distances from the start cost this much, beside a loss that is summed over the texts.
DIRECTION_PENALTY, LEXICON_PENALTY, BIAS_PENALTY = 0.02, 0.15, 0.3
POSITIVE_WEIGHT = 3.0
BALANCE = 0.3  # the power of a topic's rarity by which its positives weigh more still
LEAST_LOGIT, LARGEST_LOGIT = -20.0, 40.0  # beyond these, gradients leave float32's normal range


class Examples(NamedTuple):
    states: np.ndarray  # words x dimensions, centred
    entries: np.ndarray  # each word's row in the lexicon, or -1
    passages: np.ndarray  # that of each word
    rows: np.ndarray  # the text of each passage
    wanted: np.ndarray  # texts x topics, 0 or 1, as are the next two in shape
    weights: np.ndarray
    offsets: np.ndarray  # added to the logits


class WordHead(NamedTuple):
    directions: np.ndarray  # dimensions x topics
    lexicon: np.ndarray
    biases: np.ndarray


def train(examples: Examples, start: np.ndarray, device: str = "cpu") -> WordHead:
    """`start` has the directions to set out from, and to stay near."""
    on_gpu = None if device == "cpu" else if_it_fits(lambda: _train(examples, start, device))
    return on_gpu or _train(examples, start, "cpu")


def _train(examples: Examples, start: np.ndarray, device: str) -> WordHead:
    states, entries, passages, rows, wanted, weights, offsets, first = (
        torch.as_tensor(array, device=device) for array in (*examples, start)
    )
    positives = wanted.sum(dim=0).clamp(min=1)
    positive_weight = POSITIVE_WEIGHT * (positives.mean() / positives) ** BALANCE
    shapes = (first.shape, (int(entries.max()) + 1, first.shape[1]), first.shape[1:])
    turns, lexicon, shifts = moved = [first.new_zeros(s, requires_grad=True) for s in shapes]
    penalties = (DIRECTION_PENALTY, LEXICON_PENALTY, BIAS_PENALTY)
    adam = Adam(moved)
    with ordered_sums(device):
        for _ in range(STEPS):
            padded = torch.cat([first.new_zeros((1, first.shape[1])), lexicon])
            of_words = states @ (first + turns) + padded.index_select(0, entries + 1)
            odds = of_words.clamp(LEAST_LOGIT, LARGEST_LOGIT).exp()
            sums = odds.new_zeros((len(rows), odds.shape[1])).index_add(0, passages, odds)
            logits = best_of_text(sums, rows, len(wanted)).log()
            loss = binary_cross_entropy_with_logits(
                logits + FIRST_BIAS + shifts + offsets,
                wanted,
                weights,
                pos_weight=positive_weight,
                reduction="sum",
            )
            loss += sum(
                cost * own.square().sum() for cost, own in zip(penalties, moved, strict=True)
            )
            torch.autograd.backward(loss)
            adam.step(STEP_SIZE)
    found = (first + turns, lexicon, FIRST_BIAS + shifts)
    return WordHead(*(tensor.detach().cpu().numpy() for tensor in found))
