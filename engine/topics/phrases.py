"""Find the phrases in texts, spelled as people wrote them."""

from bisect import bisect
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import regex

from pith.engine.text.cleaning import SOUTHEAST_ASIAN, UNSPACED
from pith.engine.text.preprocessing import Place, Preprocessing, locate_words
from pith.engine.text.words import can_name_a_topic, lower_case, word_families

READ_CHARACTERS = 400  # of a long text
MOST_WORDS, MOST_KEYWORDS, MOST_CHARACTERS = 4, 3, 40
_GLUE = frozenset("'’-‐")
_ITEM_END = regex.compile(r"[,;\n，、；]")
_UNSPACED = regex.compile(f"[{UNSPACED}]")
_SOUTHEAST_ASIAN = regex.compile(f"[{SOUTHEAST_ASIAN}]")
_PLAIN_WORDS = regex.compile(r"[\p{L}\p{M}]{2,}(?: [\p{L}\p{M}]+){0,2}")
BOUND = 0.8
# Stop words that may open or close a phrase, since it means something else without them.
_NEGATIONS = frozenset(
    {
        "no",
        "not",
        "nicht",
        "kein",
        "keine",
        "non",
        "não",
        "geen",
        "niet",
        "не",
        "不",
        "没有",
        "无法",
    }
)
_PARTICLES = frozenset({"up", "out", "off"})
_CAPITALISED = regex.compile(r"\p{Lu}\p{Ll}+\b")
_CAPITALISED_NOUNS = frozenset({"de"})


class Phrase(NamedTuple):
    text: str
    keywords: tuple[str, ...]  # its words that are no stop words


def families_of(words: Iterable[str], preprocessing: Preprocessing) -> dict[str, int]:
    """A number for each word, shared by its other forms."""
    distinct = list(dict.fromkeys(words))
    numbers = word_families(distinct, preprocessing.language, preprocessing.other_languages)
    return dict(zip(distinct, numbers.tolist(), strict=True))


class Passages:
    """Some texts, split into words once."""

    def __init__(self, texts: Iterable[str], preprocessing: Preprocessing) -> None:
        self._texts = list(map(_opening, texts))
        self._places = [locate_words(text, preprocessing) for text in self._texts]
        self._language, stop = preprocessing.language, preprocessing.stop_words()
        found = Counter(
            word for places in self._places for word in dict.fromkeys(p.word for p in places)
        )
        self.keywords = {  # with the number of texts that hold each
            word: texts
            for word, texts in found.items()
            if word not in stop and can_name_a_topic(word)
        }

    def __len__(self) -> int:
        return len(self._texts)

    def short_answers(self) -> list[str]:
        """Those that are a few words and nothing else, the shortest first."""
        bare = (text.rstrip(".!。！") for text in self._texts if len(text) <= MOST_CHARACTERS)
        return sorted((text for text in bare if _PLAIN_WORDS.fullmatch(text)), key=len)

    def phrases(self, wanted: Container[str] | None = None) -> Counter[Phrase]:
        """In how many texts each phrase stands. `wanted` limits the keywords it may have."""
        usable = {word for word in self.keywords if wanted is None or word in wanted}
        found: Counter[Phrase] = Counter()
        for text, places in zip(self._texts, self._places, strict=True):
            clauses = self._clauses(text, places, usable)
            found.update({p: 1 for clause in clauses for p in _phrases_in(text, clause)})
        return _in_usual_case(found)

    def items(self) -> Iterator[list[str]]:
        """The keywords of each whole text or list item."""
        for text, places in zip(self._texts, self._places, strict=True):
            ends = [mark.start() for mark in _ITEM_END.finditer(text)]
            numbered = [(bisect(ends, place.start), place.word) for place in places]
            for _, item in groupby(numbered, itemgetter(0)):
                yield [word for _, word in item if word in self.keywords]

    def in_mid_sentence(self, phrase: str) -> str:
        """A phrase without the capital that it owes only to opening a sentence."""
        first = _CAPITALISED.match(phrase)
        if not first or self._language in _CAPITALISED_NOUNS:
            return phrase
        everything, lower = "\n".join(self._texts), lower_case(first[0], self._language)
        within = regex.findall(rf"(?<=[\w,] ){first[0]}\b", everything)
        is_name = len(within) > len(regex.findall(rf"\b{lower}\b", everything))
        return phrase if is_name else lower + phrase[first.end() :]

    def _clauses(
        self, text: str, places: Sequence[Place], usable: set[str]
    ) -> Iterator[list["_Term"]]:
        """Runs of terms that no punctuation, number or unwanted keyword interrupts."""
        clause: list[_Term] = []
        for term in self._terms(text, places):
            breaks = not usable.issuperset(term.keywords) or text[term.start : term.end].isdigit()
            if clause and (breaks or not _adjoin(text, clause[-1].end, term.start)):
                yield clause
                clause = []
            if not breaks:
                clause.append(term)
        yield clause

    def _terms(self, text: str, places: Sequence[Place]) -> list["_Term"]:
        terms: list[_Term] = []
        for word, start, end in places:
            keywords: tuple[str, ...] = (word,) if word in self.keywords else ()
            opens = bool(keywords) or word in _NEGATIONS
            if terms and _glued(text, terms[-1].end, start, end):
                keywords = terms[-1].keywords + keywords
                terms[-1] = _Term("", terms[-1].start, end, keywords, bool(keywords))
            elif terms and terms[-1].end == start and (terms[-1].word, word) in self._compounds:
                if len(terms) < 2 or (terms[-2].word, terms[-1].word) not in self._compounds:
                    terms[-1] = terms[-1]._replace(opens=True)
                terms.append(_Term(word, start, end, keywords, False))
            else:
                terms.append(_Term(word, start, end, keywords, opens))
        return terms

    @cached_property
    def _compounds(self) -> set[tuple[str, str]]:
        """Where no spaces show the words, a dictionary may cut one in two. A piece that nearly
        always follows the same other is taken for the rest of a word, and opens no phrase.
        """
        located = zip(self._places, self._texts, strict=True)
        places = [in_text for in_text, text in located if not text.isascii()]
        times = Counter(place.word for in_text in places for place in in_text)
        pairs = Counter(
            (first.word, second.word)
            for in_text in places
            for first, second in pairwise(in_text)
            if first.end == second.start
            and _UNSPACED.match(second.word)
            # Thai makes words of what are stop words alone. In Chinese they are particles.
            and (first.word in self.keywords or _SOUTHEAST_ASIAN.match(first.word))
        )
        return {pair for pair, n in pairs.items() if n > 1 and n >= BOUND * times[pair[1]]}


class _Term(NamedTuple):
    word: str  # empty if several are glued together
    start: int
    end: int
    keywords: tuple[str, ...]
    opens: bool  # whether a phrase may begin with it


def _adjoin(text: str, end: int, start: int) -> bool:
    """Whether two words belong to one clause. In Chinese, a space does the work of a comma."""
    spaced = text[end:start] == " " and not _UNSPACED.match(text[end - 1])
    return spaced or end == start


def _glued(text: str, before: int, start: int, end: int) -> bool:
    """Whether a word is one term with the word before it, as in "hasn't", "top-up" or "A股"."""
    is_suffix = before == start == end - 1 and text[start - 1].isascii()
    return is_suffix or text[before:start] in _GLUE


def _opening(text: str) -> str:
    """The start of a long text, without a word cut in half."""
    if len(text) <= READ_CHARACTERS:
        return text
    return text[:READ_CHARACTERS].rpartition(" ")[0] or text[:READ_CHARACTERS]


def _phrases_in(text: str, clause: list[_Term]) -> Iterator[Phrase]:
    for index, first in enumerate(clause):
        if not first.opens:
            continue
        keywords: tuple[str, ...] = ()
        before = first
        for length, last in enumerate(clause[index : index + MOST_WORDS + 1], 1):
            keywords += last.keywords
            is_particle = last.word in _PARTICLES and bool(before.keywords)
            too_many = len(keywords) > MOST_KEYWORDS or length - is_particle > MOST_WORDS
            too_long = last.end - first.start > MOST_CHARACTERS
            if too_many or too_long or len(set(keywords)) < len(keywords):
                break
            if last.keywords or is_particle:
                yield Phrase(text[first.start : last.end], keywords)
            before = last


def _in_usual_case(found: Counter[Phrase]) -> Counter[Phrase]:
    """Count "Late delivery" and "late delivery" as one, under the commoner spelling."""
    spelling: dict[str, Phrase] = {}
    merged: Counter[Phrase] = Counter()
    for phrase in sorted(found, key=lambda p: (-found[p], sum(map(str.isupper, p.text)))):
        merged[spelling.setdefault(phrase.text.casefold(), phrase)] += found[phrase]
    return merged


def rank_phrases(
    found: Counter[Phrase],
    elsewhere: Sequence[str],
    scale: float,
    preprocessing: Preprocessing,
    distinctiveness: float,
    top: int,
) -> list[tuple[str, float]]:
    """A topic's phrases of several keywords, weighed as its words are, none within another.

    `elsewhere` is a sample of the other texts; times `scale`, its counts compare with `found`.
    """
    others = "\n".join(text[:READ_CHARACTERS] for text in elsewhere).casefold()
    repeated = [(p, n) for p, n in found.most_common() if n > 1 and len(p.keywords) > 1]
    weights = {
        phrase: n * (n / (n + scale * others.count(phrase.text.casefold()))) ** distinctiveness
        for phrase, n in repeated[: 10 * top]
    }
    family = families_of((word for phrase in weights for word in phrase.keywords), preprocessing)
    kept: dict[Phrase, set[int]] = {}
    for phrase in sorted(weights, key=lambda p: (-weights[p], -len(p.text))):
        meaning = {family[word] for word in phrase.keywords}
        is_nested = any(meaning <= other or meaning >= other for other in kept.values())
        if len(meaning) > 1 and not is_nested:
            kept[phrase] = meaning
    return [(phrase.text, weights[phrase]) for phrase in kept][:top]
