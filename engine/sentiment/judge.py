"""The sentiment of a mention, from its stretch's stored vector.

A taught encoder brings its judge along. For any other, a judge starts from example phrases and cue
words. Either then learns the file's own language from its first verdicts, and at last from the
analyst's.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load, save
from scipy.special import expit

from pith.engine.encoders.adapter import Adapter
from pith.engine.sentiment import cues

CUE_WEIGHT = 0.8  # beside the encoder's verdict, which has a spread of one
WORD_WEIGHT = 0.3  # of a cue word as an example, beside a phrase
PHRASE_RIDGE, FILE_RIDGE, FILE_SHARE = 0.02, 0.01, 0.7
SCORE_WEIGHT = 2.0  # of a score's standard deviation, in a first verdict
LEAST_AGREEMENT = 0.15  # of a score with the first verdicts, to tell which of its ends is good
NEUTRAL_SLOPE, NEUTRAL_BIAS, NEUTRAL_CUE = 4.0, -1.0, -1.5
TONELESS_BIAS = 1.5  # added to that bias, in a file without tone
LOGIT_SCALE = 1.5
# How firmly weights are held. One correction must not turn a file, as a free bias would let it.
LABEL_RIDGE, BIAS_RIDGE = 2.0, 20.0
ASKED_LEAN = 0.8  # what a question for likes or dislikes adds, unless a word judges otherwise
MIXED_WITHIN = 1.0
TONED_SHARE, TONED_STRENGTH = 0.35, 0.62  # of mentions with a cue; or the encoder's mean verdict
# A taught judge finds tone in a file if this share of its mentions is so far from neutral.
JUDGING_SHARE, CLEARLY = 0.5, 1.0
REAL_TONE = 0.5  # taken from its neutrality: real answers judge more quietly than written ones
BOTH_SAID, LEVEL = -1.2, 0.3  # the neutrality and the lean below which it finds a mention mixed
ASKED_LOGIT = 1.4  # what a question for likes or dislikes adds to its lean
TAUGHT_MENTIONS = 300  # so many of a file's tell as much as what it was taught


class Tone(IntEnum):
    POSITIVE = 1
    NEGATIVE = 2
    NEUTRAL = 3
    MIXED = 4

    @property
    def label(self) -> str:
        return self.name.lower()


class Evidence(NamedTuple):
    """A row for each mention."""

    vectors: np.ndarray
    cues: np.ndarray  # their lean, their strength, and whether praise and blame are level

    def terms(self, cue: int) -> np.ndarray:
        return np.column_stack([self.vectors, self.cues[:, cue], np.ones(len(self.cues))])

    def take(self, which: np.ndarray) -> "Evidence":
        return Evidence(self.vectors[which], self.cues[which])


LEAN, STRENGTH, BOTH = range(3)


@dataclass(frozen=True, eq=False)
class Judge:
    """Weights are those of a vector's dimensions, of a cue figure, and a bias."""

    polarity: np.ndarray
    neutrality: np.ndarray  # against the polarity's size
    first: np.ndarray  # the polarity that the phrases gave
    has_tone: bool = True  # whether the file that it was made for has any
    is_guided: bool = False  # by a score
    asks: int = 0  # what that file's question seemed to ask for, unless the analyst says otherwise
    follows_question: bool = True  # see `tones`; a judge of Pith 0.2 did less so
    is_taught: bool = False  # with the encoder; it reads no cue words

    def to_bytes(self) -> bytes:
        return save({name: np.array(value, np.float32) for name, value in vars(self).items()})

    @classmethod
    def of_weights(
        cls,
        weights: Sequence[Sequence[float]],
        follows_question: bool = True,
        is_taught: bool = False,
    ) -> "Judge":
        """From its polarity and its neutrality, which are all that a verdict needs."""
        polarity, neutrality = np.array(weights)
        return cls(
            polarity, neutrality, polarity, follows_question=follows_question, is_taught=is_taught
        )

    @classmethod
    def from_bytes(cls, data: bytes) -> "Judge":
        arrays = load(data)
        has_tone, is_guided = (bool(arrays[name]) for name in ("has_tone", "is_guided"))
        asks = int(np.sign(np.nan_to_num(arrays.get("asks", 0))))
        weights = arrays["polarity"], arrays["neutrality"], arrays["first"]
        follows, is_taught = (bool(arrays.get(name)) for name in ("follows_question", "is_taught"))
        return cls(*weights, has_tone, is_guided, asks, follows, is_taught)

    @classmethod
    def of_adapter(cls, adapter: Adapter) -> "Judge":
        """Half the difference of its logits for praise and blame is a lean. Minus half their sum
        exceeds the lean's size just where both logits are below zero.
        """
        praise, blame = np.insert(adapter.heads[:2], -1, 0, axis=1) / (2 * LOGIT_SCALE)
        neutrality = -(praise + blame)
        neutrality[-2:] -= REAL_TONE  # the first of these gives it back to a bare answer
        return cls(praise - blame, neutrality, praise - blame, is_taught=True)

    def fits(self, dimensions: int) -> bool:
        weights = (self.polarity, self.neutrality, self.first)
        return all(w.shape == (dimensions + 2,) and np.isfinite(w).all() for w in weights)

    def direction(self, said: int | None) -> int:
        """What the question asks for: as the analyst `said`, or else as it seemed."""
        return self.asks if said is None else said

    def lean(self, seen: Evidence) -> np.ndarray:
        return np.asarray(seen.terms(LEAN) @ self.polarity)

    def sure_leans(self, seen: Evidence) -> np.ndarray:
        """Near zero, unless a mention clearly praises or blames."""
        if not self.is_taught:
            return seen.cues[:, LEAN]
        return np.asarray(self.lean(seen) * (self.tones(seen) != Tone.NEUTRAL))

    def tones(self, seen: Evidence, asks: int = 0) -> np.ndarray:
        """`asks` is 1 for a question for likes, and -1 for dislikes."""
        lean, neutrality = self.lean(seen), seen.terms(STRENGTH) @ self.neutrality
        only_names = neutrality >= np.abs(lean)
        if self.is_taught:
            only_names |= ~seen.vectors.any(axis=1)  # a non-answer that a person gave a topic
            is_mixed = (neutrality < BOTH_SAID) & (np.abs(lean) < LEVEL)
            lean = np.where(only_names, asks, lean + ASKED_LOGIT * asks)
        else:
            lean = self._by_cues(seen, lean, only_names, asks)
            is_mixed = (seen.cues[:, BOTH] > 0) & (np.abs(lean) < MIXED_WITHIN)
        kinds = [Tone.MIXED, Tone.POSITIVE, Tone.NEGATIVE]
        return np.select([is_mixed, lean > 0, lean < 0], kinds, Tone.NEUTRAL).astype(np.int8)

    def _by_cues(
        self, seen: Evidence, lean: np.ndarray, only_names: np.ndarray, asks: int
    ) -> np.ndarray:
        """The lean with the question's, as far as the cue words allow."""
        strength = seen.cues[:, STRENGTH]
        is_unopposed = strength < 1
        if asks and self.follows_question:
            # "Low price" names a subject. So does "No contract" among likes: an absence is liked.
            only_names = (
                only_names | (strength < 0) | ((asks > 0) & (strength > 0) & (strength < 1))
            )
            is_unopposed |= asks * seen.cues[:, LEAN] >= 0
        return np.where(only_names, asks, lean + ASKED_LEAN * asks * is_unopposed)

    def adapted(self, seen: Evidence, scores: np.ndarray | None = None) -> "Judge":
        """To a file. Cue words and the score settle some mentions, whose wording then counts."""
        if self.is_taught:
            margins = np.abs(self.lean(seen)) - seen.terms(STRENGTH) @ self.neutrality
            has_tone = (margins > CLEARLY).sum() > JUDGING_SHARE * len(margins)
            return replace(self.guided(seen, scores), has_tone=bool(has_tone))
        if not self._finds_tone(seen):
            neutrality = np.append(self.neutrality[:-1], self.neutrality[-1] + TONELESS_BIAS)
            return replace(self, neutrality=neutrality, has_tone=False)
        return self.guided(seen, scores)

    def guided(self, seen: Evidence, scores: np.ndarray | None) -> "Judge":
        lean = seen.terms(LEAN) @ self.first
        guide = np.zeros(0) if scores is None else _guide(scores, lean)
        wanted = np.tanh(lean + SCORE_WEIGHT * guide if len(guide) else lean)
        fitted = _direction(seen.vectors, wanted, np.ones(len(wanted)), FILE_RIDGE)
        share = FILE_SHARE
        if self.is_taught:  # whose leans are logits, and have no spread of one
            fitted *= np.sqrt(np.square(lean).sum() / max(len(lean), 1))
            share *= len(lean) / (len(lean) + TAUGHT_MENTIONS)
        polarity = share * fitted + (1 - share) * self.first
        polarity[-2] = CUE_WEIGHT
        return replace(self, polarity=polarity, is_guided=bool(len(guide)))

    def _finds_tone(self, seen: Evidence) -> bool:
        bare, count = Evidence(seen.vectors, 0 * seen.cues), len(seen.cues)
        neutral = (bare.terms(STRENGTH) @ self.neutrality - NEUTRAL_BIAS) / NEUTRAL_SLOPE
        strength = (np.abs(bare.terms(LEAN) @ self.first) - neutral).sum()
        cued = (seen.cues[:, STRENGTH] >= 1).sum()
        return bool(cued > TONED_SHARE * count or strength > TONED_STRENGTH * count)

    def taught(self, seen: Evidence, tones: np.ndarray, trust: np.ndarray | float = 1) -> "Judge":
        """`trust` is 1 for a person's tone."""
        each = np.ones(len(tones)) * trust
        polar = np.isin(tones, (Tone.POSITIVE, Tone.NEGATIVE))
        praise = tones[polar] == Tone.POSITIVE
        # Shares are wanted right for both tones, though one is far the commoner.
        weights = len(praise) / 2 / np.where(praise, praise.sum(), (~praise).sum()).clip(10)
        weights = weights.clip(0.5) * each[polar]
        polarity = _logistic(seen.take(polar).terms(LEAN), praise, self.polarity, weights)
        against = np.abs(seen.terms(LEAN) @ polarity)
        neutral = tones == Tone.NEUTRAL
        neutrality = _logistic(seen.terms(STRENGTH), neutral, self.neutrality, each, against)
        return replace(self, polarity=polarity, neutrality=neutrality)


def first_judge(embed: Callable[[list[str]], np.ndarray] | None, dimensions: int) -> Judge:
    """From the phrases. An encoder made from the file knows too few of their words to `embed`."""
    polarity, neutrality = np.zeros((2, dimensions + 2))
    if embed:
        labels = [(text, kind, 1.0) for kind, listed in cues.phrases().items() for text in listed]
        labels += [(w, kind, WORD_WEIGHT) for kind, words in cues.judging_words() for w in words]
        texts, kinds, weights = map(np.array, zip(*labels, strict=True))
        vectors, polar, whole = embed(texts.tolist()), kinds != "neutral", weights == 1
        praise = np.where(kinds == "positive", 1.0, -1.0)
        polarity = _direction(vectors[polar], praise[polar], weights[polar], PHRASE_RIDGE)
        neutral = np.where(polar, -1.0, 1.0)
        neutrality = _ridge(vectors[whole], neutral[whole], weights[whole], PHRASE_RIDGE)
    neutrality = NEUTRAL_SLOPE * neutrality
    neutrality[-2:] += NEUTRAL_CUE, NEUTRAL_BIAS
    polarity[-2] = CUE_WEIGHT
    return Judge(polarity, neutrality, polarity)


def _guide(scores: np.ndarray, lean: np.ndarray) -> np.ndarray:
    """Standard scores, turned so that high is good. None, if they say nothing of the tone."""
    known = np.isfinite(scores)
    if known.sum() < 2 or not (np.ptp(scores[known]) and np.ptp(lean[known])):
        return np.zeros(0)
    agreement = np.corrcoef(scores[known], lean[known])[0, 1]
    standard = np.nan_to_num((scores - scores[known].mean()) / scores[known].std()).clip(-2, 2)
    return np.sign(agreement) * standard if abs(agreement) >= LEAST_AGREEMENT else np.zeros(0)


def _direction(
    vectors: np.ndarray, wanted: np.ndarray, weights: np.ndarray, ridge: float
) -> np.ndarray:
    """Weights whose verdicts on these vectors have a spread of one."""
    if not wanted.any():
        return np.zeros(vectors.shape[1] + 2)
    found = _ridge(vectors, wanted, weights, ridge)
    spread = np.sqrt(np.average(np.square(vectors @ found[:-2] + found[-1]), weights=weights))
    return np.asarray(found / max(spread, 1e-6))


def _ridge(
    vectors: np.ndarray, wanted: np.ndarray, weights: np.ndarray, ridge: float
) -> np.ndarray:
    """The two signs of `wanted` weigh the same."""
    side = (wanted > 0).astype(int)
    weights = weights / np.bincount(side, weights)[side]
    weights = weights / weights.sum()
    mean, usual = weights @ vectors, weights @ wanted
    centred = vectors - mean
    squares = centred.T @ (centred * weights[:, None]) + ridge * np.eye(len(mean))
    found = np.linalg.solve(squares, centred.T @ (weights * (wanted - usual)))
    return np.array([*found, 0, usual - mean @ found])


def _logistic(
    terms: np.ndarray,
    wanted: np.ndarray,
    start: np.ndarray,
    weights: np.ndarray,
    against: np.ndarray | float = 0,
) -> np.ndarray:
    """Logistic regression, held towards the weights that it starts from."""
    terms, found = LOGIT_SCALE * terms, start.astype(float)
    hold = np.array([LABEL_RIDGE] * (len(start) - 2) + [BIAS_RIDGE] * 2)
    # With the largest curvature that the loss can have, one factorisation serves every step.
    step = np.linalg.inv(terms.T @ (terms * weights[:, None]) / 4 + np.diag(hold))
    for _ in range(40):
        misses = expit(terms @ found - LOGIT_SCALE * against) - wanted
        found -= step @ (terms.T @ (weights * misses) + hold * (found - start))
    return found
