"""Recognise texts that decline to answer: a listed phrase with nothing but padding around it."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache
from itertools import chain, islice, product
from pathlib import Path

import regex

from pith.engine.text.cleaning import EMOJI, UNSPACED, normalize
from pith.engine.text.typos import Typos

Tokens = tuple[str, ...]

# Whoever writes more than this has something to say.
LONGEST = 120
# The fewest letters of a word that may have one wrong. A word that counts by itself needs more,
# since no neighbour bears it out: "nose" is no "none", but "dont knw" is clear.
SLIP_IN_PHRASE, SLIP_ALONE = 4, 6
MOST_TYPOS, MOST_READINGS = 3, 32

_ASCII_TOKEN = re.compile(r"[a-z0-9]+")
# Unspaced scripts go character by character, so that no segmenter's guess decides a status.
_TOKEN = regex.compile(rf"{EMOJI}|[{UNSPACED}]|[[\p{{L}}\p{{N}}\p{{M}}]--[{UNSPACED}]]+", regex.V1)
_OFTEN_OMITTED = regex.compile(r"['’‘`´]|(?<=[\p{Latin}\p{Greek}\p{Arabic}])\p{M}+")


class NoReason(IntEnum):
    """What a row says that gives no reason, from the most telling to the least."""

    NOTHING = 0
    DONT_KNOW = 1
    NO_REPLY = 2

    @property
    def label(self) -> str:
        return ("Nothing", "Don't know", "No reply")[self]


def default_non_answers(languages: Iterable[str]) -> tuple[str, ...]:
    """The usual phrases of these languages. People type "n/a" in any, so English is included."""
    phrases: dict[Tokens, str] = {}
    for phrase in _listed([kind.name.lower() for kind in NoReason], languages):
        phrases.setdefault(_tokens(phrase), phrase)
    return tuple(phrases.values())


def default_spelt_right(languages: Sequence[str]) -> tuple[str, ...]:
    """The words of the usual phrases, and the real words that look like typos of them."""
    listed = [*default_non_answers(languages), *_listed(["lookalikes"], languages)]
    return tuple(sorted(set(chain(*map(_tokens, listed)))))


def no_reasons(
    texts: Iterable[str], languages: Sequence[str], spelt_right: Sequence[str] = ()
) -> list[NoReason]:
    """The kind of each non-answer: that of the longest listed phrase whose words it has, in order.

    Of other texts that the analyst set aside, several words ("all good") say nothing, and a single
    one ("qwerty") is no reply. Given the words that are `spelt_right`, typos are mended first.
    """
    kinds = (NoReason.DONT_KNOW, NoReason.NO_REPLY, NoReason.NOTHING)  # as they win a tie
    listed = [(_tokens(p), kind) for kind in kinds for p in _listed([kind.name.lower()], languages)]
    listed.sort(key=lambda entry: -len(entry[0]))

    def kind_of(tokens: Tokens) -> NoReason:
        for phrase, kind in listed:
            rest = iter(tokens)
            if phrase and all(word in rest for word in phrase):
                return kind
        return NoReason.NOTHING if len(tokens) > 1 else NoReason.NO_REPLY

    if not spelt_right:
        return [kind_of(_tokens(text)) for text in texts]
    usual = MistypedNonAnswers(default_non_answers(languages), languages, spelt_right)
    return [kind_of(usual.mended(tokens) or tokens) for tokens in map(_tokens, texts)]


def declines(label: str) -> bool:
    """Whether a value label is such as "Don't know" or "Refused", in any language."""
    return _declining().matches(label)


@cache
def _declining() -> "NonAnswers":
    return NonAnswers([*_listed(["dont_know", "no_reply"], _tables()), "refused"], _tables())


class NonAnswers:
    """A list of phrases, ready for matching. One without letters, such as ".", stands for all."""

    def __init__(self, phrases: Iterable[str], languages: Iterable[str]) -> None:
        self._exact = {_tokens(phrase) for phrase in phrases if phrase.strip()}
        padding = set(map(_tokens, _listed(["padding"], languages)))
        self._known = set(chain(*self._exact, *padding))
        self._phrases = _by_first_token(self._exact)
        self._padding = _by_first_token(padding)
        self._longest = max([LONGEST, *(2 * len(" ".join(tokens)) for tokens in self._exact)])

    def matches(self, text: str) -> bool:
        if len(text) > self._longest and any(map(str.isalpha, text)):
            return False
        return self._declines(_tokens(text))

    def _declines(self, tokens: Tokens) -> bool:
        return tokens in self._exact or (self._known.issuperset(tokens) and self._covers(tokens))

    def _covers(self, tokens: Tokens) -> bool:
        """Whether phrases and padding account for every token, as in "sorry, not really sure"."""
        # For each position, what may be left of the phrase being read; None before the first.
        left_at: list[set[Tokens | None]] = [{None}, *(set() for _ in tokens)]
        for position, token in enumerate(tokens):
            for padding in self._padding.get(token, ()):
                if tokens[position : position + len(padding)] == padding:
                    left_at[position + len(padding)] |= left_at[position]
            for left in left_at[position]:
                expected = [left] if left else self._phrases.get(token, [])
                left_at[position + 1].update(rest[1:] for rest in expected if rest[0] == token)
        return () in left_at[-1]


class MistypedNonAnswers(NonAnswers):
    """Matches through typos too. A word that is `spelt_right` is never taken for one.

    Only such words, and long padding, are mended: nobody has looked for the real words beside a
    phrase that the analyst adds, as "no charges" is beside "no changes".
    """

    def __init__(
        self, phrases: Iterable[str], languages: Sequence[str], spelt_right: Iterable[str]
    ) -> None:
        super().__init__(phrases, languages)
        self._right = self._known.union(spelt_right)
        padding = set(chain(*self._padding.values()))
        usual = set(chain(*self._exact)).intersection(spelt_right)
        in_phrase = {word for word in usual if (word,) not in padding}
        long = {word for word in usual.union(*padding) if len(word) >= SLIP_ALONE}
        borne_out = {w for w in in_phrase if len(w) >= SLIP_IN_PHRASE and (w,) not in self._exact}
        self._typos = Typos(self._known, shuffled=long | in_phrase, slip=long | borne_out)

    def mended(self, tokens: Tokens) -> Tokens | None:
        """The non-answer that was meant, if one was."""
        if super()._declines(tokens):
            return tokens
        if len(set(tokens) - self._right) > MOST_TYPOS:
            return None
        choices = []
        for word in self._typos.joined(tokens):
            choices.append([(word,)] if word in self._right else self._typos.meant(word))
            if not choices[-1]:
                return None
        readings = (tuple(chain(*words)) for words in islice(product(*choices), MOST_READINGS))
        return next(filter(super()._declines, readings), None)

    def _declines(self, tokens: Tokens) -> bool:
        return self.mended(tokens) is not None


def _tokens(text: str) -> Tokens:
    if text.isascii():
        return tuple(_ASCII_TOKEN.findall(text.lower().replace("'", "").replace("`", "")))
    bare = _OFTEN_OMITTED.sub("", normalize("NFKD", text.replace("´", "")).casefold())
    return tuple(_TOKEN.findall(normalize("NFC", bare.replace("ı", "i"))))


def _by_first_token(phrases: Iterable[Tokens]) -> dict[str, list[Tokens]]:
    index = defaultdict(list)
    for tokens in filter(None, phrases):
        index[tokens[0]].append(tokens)
    return dict(index)


def _listed(kinds: Sequence[str], languages: Iterable[str]) -> list[str]:
    tables = [_tables().get(code, {}) for code in dict.fromkeys([*languages, "en"])]
    lists = [table[kind] for table in tables for kind in kinds if kind in table]
    return [" ".join(entry.split()) for entries in lists for entry in entries.split(",")]


@cache
def _tables() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
