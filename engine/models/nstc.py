"""NSTC, NSTCE, NGSTC and NSTCSG (Peng et al.): one network, under different penalties.

Each model declares the settings of its own penalties; a penalty it does not declare is absent.
"""

from abc import abstractmethod
from functools import partial

import torch
from torch import Tensor, nn

from pith.engine.models.network import (
    HIDDEN,
    TINY,
    Architecture,
    Batch,
    Blueprint,
    Decoder,
    Inference,
    Network,
    TextLayer,
    cluster_directions,
    load_network,
    project_to_simplex,
    shares,
)
from pith.engine.models.scorer import largest
from pith.engine.models.trainer import fit_network

# An exact zero has no gradient, so training keeps this share of the values before the cut.
LEAK = 0.1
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

    learning_rate_factor = 3.0

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint)
        self.steps_per_update = 3 if blueprint.settings["preset"] == "paper" else 1
        self.hidden = nn.Linear(self.space.shape[1], HIDDEN)
        self.output = nn.Parameter(torch.zeros(blueprint.topics, HIDDEN))
        self.shortcut = nn.Parameter(torch.zeros(blueprint.topics, self.space.shape[1]))
        self.word_bias = nn.Parameter(torch.zeros(blueprint.words))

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

    def __init__(self, words: int, topics: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(words, topics))
        self.bias = nn.Parameter(torch.full((topics,), 1 / topics))

    def forward(self, batch: Batch) -> Tensor:
        return torch.relu(batch.bag_product(self.weight) + self.bias)


class _Nstc(Network):
    """The proximal steps and the objective, whichever encoder gives the word codes."""

    has_word_codes = True

    def __init__(self, blueprint: Blueprint, proximal_step: float) -> None:
        super().__init__()
        self.thresholds, self.proximal_step = blueprint.thresholds, proximal_step
        self.lasso, self.group_lasso, self.encoder_weight = (
            float(blueprint.settings.get(name, 0))
            for name in ("lasso", "group_lasso", "encoder_weight")
        )
        size = blueprint.words, blueprint.topics
        self.predictor = OneStepEncoder(*size) if self.encoder_weight else None

    @abstractmethod
    def dense_codes(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """The texts' topic proportions, and the word codes before the proximal steps."""

    @abstractmethod
    def totals(self, batch: Batch, of_texts: Tensor, codes: Tensor, dictionary: Tensor) -> Tensor:
        """The document codes, before they are scaled to sum to one."""

    def sparse_codes(self, batch: Batch, dense: Tensor, warmth: float = 1.0) -> Tensor:
        step = warmth * self.proximal_step
        codes = soft_threshold(dense, step * self.lasso)
        if self.group_lasso:
            codes = group_shrink(codes, batch.rows, step * self._group_penalties(batch))
        return codes

    def _group_penalties(self, batch: Batch) -> Tensor:
        """A group's length grows with the root of its size, so its penalty must too."""
        return self.group_lasso * batch.per_text(torch.ones_like(batch.counts)).sqrt()

    def objective(self, batch: Batch, dictionary: Tensor, warmth: float) -> Tensor:
        _, dense = self.dense_codes(batch)
        codes = self.sparse_codes(batch, dense, warmth)
        fits = codes.lerp(dense, LEAK) * dictionary.index_select(0, batch.words)
        total = poisson_loss(batch.counts, fits.sum(dim=1)).sum() + self.lasso * codes.sum()
        if self.group_lasso:
            norms = group_norms(codes, batch.rows, len(batch))
            total = total + self._group_penalties(batch) @ norms.sum(dim=1)
        if self.predictor is not None:
            predicted = batch.per_entry(self.predictor(batch))
            total = total + self.encoder_weight * (codes - predicted).square().sum()
        return total

    def infer(self, batch: Batch, dictionary: Tensor) -> Inference:
        of_texts, dense = self.dense_codes(batch)
        codes = self.sparse_codes(batch, dense)
        totals = self.totals(batch, of_texts, codes, dictionary)
        silent = totals.sum(dim=1, keepdim=True) == 0  # no known word, or every code cut
        theta = shares(torch.where(silent, project_to_simplex(2 * of_texts), totals))
        return Inference(theta, codes)


class Nstc(_Nstc):
    """The loss covers observed words only. A word free to choose its code would ignore its text,
    so it may only raise or lower the text's.
    """

    space: Tensor

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint, min(0.05, 1 / blueprint.topics))
        self.register_buffer("space", torch.tensor(blueprint.word_space).float(), persistent=False)
        self.reader = TextLayer(blueprint)
        self.text_term = nn.Linear(HIDDEN, blueprint.topics)
        self.gain = nn.Parameter(torch.zeros(()))
        self.word_term = nn.Linear(self.space.shape[1], blueprint.topics)
        nn.init.zeros_(self.word_term.weight)

    def dense_codes(self, batch: Batch) -> tuple[Tensor, Tensor]:
        of_texts = self.text_term(self.reader(batch)).softmax(dim=1)
        return of_texts, batch.per_entry(of_texts * self.gain.exp()) * self._sway(batch.words)

    def _sway(self, words: Tensor) -> Tensor:
        """Each word's factor on its text's topics."""
        each_once = len(words) > len(self.space)  # for long texts, that is the shorter list
        vectors = self.space if each_once else self.space.index_select(0, words)
        sway = 1 + self.thresholds.word_sway * torch.tanh(self.word_term(vectors))
        return sway.index_select(0, words) if each_once else sway

    def totals(self, batch: Batch, of_texts: Tensor, codes: Tensor, dictionary: Tensor) -> Tensor:
        fits = codes * dictionary.index_select(0, batch.words)
        # The paper's sum takes each word's fit to equal its count, which the lasso prevents.
        return batch.per_text(fits * (batch.counts / (fits.sum(dim=1) + TINY))[:, None])


class ScoredNstc(_Nstc):
    """A word's code, before the proximal steps, is the scorer's chance that it gives each topic."""

    is_shown_whole = True

    def __init__(self, blueprint: Blueprint) -> None:
        super().__init__(blueprint, blueprint.thresholds.proximal_step)

    def dense_codes(self, batch: Batch) -> tuple[Tensor, Tensor]:
        dense = batch.entry_logits.sigmoid()
        if self.predictor is not None:  # the proximal step of NSTCE's pull towards its prediction
            pull = 2 * self.proximal_step * self.encoder_weight
            dense = (dense + pull * batch.per_entry(self.predictor(batch))) / (1 + pull)
        return (self.thresholds.proportion_scale * batch.logits).softmax(dim=1), dense

    def totals(self, batch: Batch, of_texts: Tensor, codes: Tensor, dictionary: Tensor) -> Tensor:
        """The proportions, of the topics that a word code holds and of the text's first.

        That one may come from a word outside the vocabulary, which has no code.
        """
        is_held = largest(codes, batch.rows, len(batch)) > 0
        return of_texts * (is_held | (of_texts == of_texts.amax(dim=1, keepdim=True)))


ARCHITECTURE = Architecture(Nstc, ScoredNstc, DictionaryNetwork)
fit = partial(fit_network, ARCHITECTURE)
load = partial(load_network, ARCHITECTURE)
