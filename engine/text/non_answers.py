"""Recognise texts that decline to answer: a listed phrase with nothing but padding around it."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from enum import IntEnum
from functools import cache
from itertools import chain
from pathlib import Path

import regex

from pith.engine.text.cleaning import EMOJI, UNSPACED, normalize

Tokens = tuple[str, ...]

# Whoever writes more than this has something to say.
LONGEST = 120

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


def no_reasons(texts: Iterable[str], languages: Sequence[str]) -> list[NoReason]:
    """The kind of each non-answer: that of the longest listed phrase whose words it has, in order.

    Of other texts that the analyst set aside, several words ("all good") say nothing, and a single
    one ("qwerty") is no reply.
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

    return [kind_of(_tokens(text)) for text in texts]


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
        tokens = _tokens(text)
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
