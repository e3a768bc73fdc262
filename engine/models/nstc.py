"""NSTC, NSTCE, NGSTC and NSTCSG (Peng et al.): one network, under different penalties.

Each model declares the settings of its own penalties; a penalty it does not declare is absent.
"""

from functools import partial

import torch
from torch import Tensor, nn

from pith.engine.models.network import (
    HIDDEN,
    TINY,
    Batch,
    Decoder,
    Inference,
    Network,
    Reader,
    Shape,
    Step,
    cluster_directions,
    load_network,
    misfit,
    project_to_simplex,
    shares,
)
from pith.engine.models.result import Settings, WordGuide
from pith.engine.models.trainer import fit_network
from pith.engine.models.word_reader import Reading, WordReader, best_of_text, spoken

# The loss covers observed words only. A word free to choose its own code would ignore its text,
# so it may only raise or lower the text's code, by at most this share.
WORD_SWAY = 0.5
# An exact zero has no gradient, so training keeps this share of the values before the cut.
LEAK = 0.1
WORD_STEP = 0.02  # the proximal step on codes from word states, which are chances
DICTIONARY_GAIN = 1.1  # the projection cuts away what exceeds a total of one


def soft_threshold(codes: Tensor, penalty: float) -> Tensor:
    """The proximal operator of the lasso, for codes that may not be negative."""
    return torch.relu(codes - penalty)


def group_norms(codes: Tensor, rows: Tensor, texts: int) -> Tensor:
    """Texts x topics: the length of each topic's column among a text's word codes."""
    squares = codes.new_zeros((texts, codes.shape[1])).index_add(0, rows, codes.square())
    return (squares + 1e-20).sqrt()  # the root has no gradient at zero


def group_shrink(codes: Tensor, rows: Tensor, penalties: Tensor) -> Tensor:
    """The proximal operator of the group lasso, given a penalty for each text.

    Applied after `soft_threshold`, it is that of the sparse group lasso.
    """
    norms = group_norms(codes, rows, len(penalties))
    return codes * (torch.relu(norms - penalties[:, None]) / norms).index_select(0, rows)


def poisson_loss(counts: Tensor, rates: Tensor) -> Tensor:
    """Minus the log-probability of each count, less the term that no parameter affects."""
    return rates - counts * (rates + TINY).log()


class DictionaryNetwork(Decoder):
    """A perceptron from word vectors to topics, each projected onto the simplex."""

    steps_per_update = 3
    learning_rate_factor = 3.0

    def __init__(self, shape: Shape) -> None:
        super().__init__(shape)
        self.hidden = nn.Linear(shape.word_dimensions, HIDDEN)
        self.output = nn.Parameter(torch.zeros(shape.topics, HIDDEN))
        self.shortcut = nn.Parameter(torch.zeros(shape.topics, shape.word_dimensions))
        self.word_bias = nn.Parameter(torch.zeros(shape.words))

    def start(self, frequencies: Tensor, topic_words: Tensor | None) -> None:
        self.word_bias.copy_(frequencies.log())
        self.shortcut.copy_(
            cluster_directions(self.space, frequencies, topic_words, len(self.output))
        )

    def forward(self) -> Tensor:
        logits = self.output @ torch.relu(self.hidden(self.space)).T + self.shortcut @ self.space.T
        dense = (logits + self.word_bias).softmax(dim=1)
        dictionary = project_to_simplex(DICTIONARY_GAIN * dense)
        return (dictionary.lerp(dense, LEAK) if self.training else dictionary).T


class OneStepEncoder(nn.Module):
    """NSTCE's predictor of word codes: one layer over the bag of words."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(shape.words, shape.topics))
        self.bias = nn.Parameter(torch.full((shape.topics,), 1 / shape.topics))

    def forward(self, batch: Batch) -> Tensor:
        return torch.relu(batch.bag_product(self.weight) + self.bias)


class Nstc(Network):
    def __init__(self, shape: Shape, settings: Settings) -> None:
        super().__init__()
        self.lasso = float(settings.get("lasso", 0))
        self.group_lasso = float(settings.get("group_lasso", 0))
        self.encoder_weight = float(settings.get("encoder_weight", 0))
        self.proximal_step = min(0.05, 1 / shape.topics)
        self.as_printed = settings["preset"] == "paper"
        self.reader = Reader(shape, bag_of_words=self.as_printed)
        self.text_term = nn.Linear(HIDDEN, shape.topics)
        self.gain = nn.Parameter(torch.zeros(()))
        self.word_term = nn.Linear(shape.word_dimensions, shape.topics)
        nn.init.zeros_(self.word_term.weight)
        self.predictor = OneStepEncoder(shape) if self.encoder_weight else None
        self.decoder = DictionaryNetwork(shape)

    def word_codes(self, batch: Batch, warmth: float = 1.0) -> tuple[Tensor, Tensor, Tensor]:
        """The texts' own topic shares, then the word codes before and after the proximal steps."""
        of_text = self.text_term(self.reader(batch)).softmax(dim=1)
        dense = batch.per_entry(of_text * self.gain.exp()) * self._sway(batch.words)
        step = warmth * self.proximal_step
        codes = soft_threshold(dense, step * self.lasso)
        if self.group_lasso:
            codes = group_shrink(codes, batch.rows, step * self._group_penalties(batch))
        return of_text, dense, codes

    def _sway(self, words: Tensor) -> Tensor:
        """Each word's factor on its text's topics."""
        space = self.decoder.space
        each_once = len(words) > len(space)  # for long texts, the vocabulary is the shorter list
        vectors = space if each_once else space.index_select(0, words)
        sway = 1 + WORD_SWAY * torch.tanh(self.word_term(vectors))
        return sway.index_select(0, words) if each_once else sway

    def _group_penalties(self, batch: Batch) -> Tensor:
        """A group's length grows with the root of its size, so its penalty must too."""
        return self.group_lasso * batch.per_text(torch.ones_like(batch.counts)).sqrt()

    def step(self, batch: Batch, dictionary: Tensor, target: Tensor | None, warmth: float) -> Step:
        of_text, dense, codes = self.word_codes(batch, warmth)
        fits = codes.lerp(dense, LEAK) * dictionary.index_select(0, batch.words)
        objective = poisson_loss(batch.counts, fits.sum(dim=1)).sum() + self.penalty(batch, codes)
        if target is None:  # spares the sum over every word
            return Step(objective, objective.new_zeros(()))
        return Step(objective, misfit(target, shares(batch.per_text(dense) + of_text)))

    def penalty(self, batch: Batch, codes: Tensor) -> Tensor:
        total = self.lasso * codes.sum()
        if self.group_lasso:
            norms = group_norms(codes, batch.rows, len(batch))
            total = total + self._group_penalties(batch) @ norms.sum(dim=1)
        if self.predictor is not None:
            predicted = batch.per_entry(self.predictor(batch))
            total = total + self.encoder_weight * (codes - predicted).square().sum()
        return total

    def infer(self, batch: Batch, dictionary: Tensor) -> Inference:
        of_text, _, codes = self.word_codes(batch)
        if self.as_printed:
            fits = codes * dictionary.index_select(0, batch.words)
            # The paper's sum takes each word's fit to equal its count, which the lasso prevents.
            totals = batch.per_text(fits * (batch.counts / (fits.sum(dim=1) + TINY))[:, None])
        else:  # weighting by the dictionary would favour small topics, whose words are likelier
            totals = batch.per_text(codes)
        silent = totals.sum(dim=1, keepdim=True) == 0  # no known word, or every code cut
        theta = shares(torch.where(silent, project_to_simplex(2 * of_text), totals))
        return Inference(theta, codes)


class NstcOnWords(Nstc):
    """A word's code comes from its state in context, and a text counts under the topics that its
    word codes hold.
    """

    def __init__(self, shape: Shape, settings: Settings) -> None:
        super().__init__(shape, settings)
        del self.gain, self.word_term
        self.proximal_step = WORD_STEP
        self.words = WordReader(shape)

    def start(self, guide: WordGuide) -> None:
        self.words.start(guide)

    def _read(self, batch: Batch, warmth: float = 1.0) -> tuple[Reading, Tensor]:
        """The words' reading, and their codes after the proximal steps."""
        reading = self.words(batch, self.text_term(self.reader(batch)))
        step = warmth * self.proximal_step
        codes = soft_threshold(reading.words.sigmoid(), step * self.lasso)
        if self.group_lasso:
            codes = group_shrink(codes, spoken(batch).rows, step * self._group_penalties(batch))
        return reading, codes

    def step(self, batch: Batch, dictionary: Tensor, target: Tensor | None, warmth: float) -> Step:
        reading, codes = self._read(batch, warmth)
        leaking = codes.lerp(reading.words.sigmoid(), LEAK)
        codes = spoken(batch).per_entry(leaking, len(batch.words))
        fits = (codes * dictionary.index_select(0, batch.words)).sum(dim=1)
        objective = poisson_loss(batch.counts, fits).sum() + self.penalty(batch, codes)
        return Step(objective, self.words.misfit(batch, reading, target))

    def infer(self, batch: Batch, dictionary: Tensor) -> Inference:
        (reading, codes), words = self._read(batch), spoken(batch)
        mentions, proportions = best_of_text(codes, words.rows, len(batch)), reading.proportions
        totals = mentions * proportions.softmax(dim=1)
        silent = totals.sum(dim=1, keepdim=True) == 0  # every code was cut
        theta = shares(torch.where(silent, project_to_simplex(proportions), totals))
        return Inference(theta, words.per_entry(codes, len(batch.words)), None, (mentions, codes))


def architecture(shape: Shape, settings: Settings) -> Network:
    return (NstcOnWords if shape.state_dimensions else Nstc)(shape, settings)


fit = partial(fit_network, architecture)
load = partial(load_network, architecture)
