"""Find what a form, a device or a habit adds to many texts, so that it can be offered to ignore.

Being frequent is not enough, or "How do I" would qualify. Boilerplate is also set apart from the
rest of its text, and is seldom the whole of one.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pith.engine.text import set_apart
from pith.engine.text.normal_forms import normalize
from pith.engine.text.sampling import sample_texts
from pith.engine.text.set_apart import as_pattern, plain_words, without_names
from pith.engine.text.spans import GAP, literal_parts, span_finder

SAMPLE_TEXTS = 2_000
MOST_OFFERS = 10
FEWEST_TEXTS = 5
# Shares of the distinct texts. The less a span is set apart, the more often it must occur.
MARKED_SHARE = 0.02
UNMARKED_SHARE = 0.05
# A footer stands alone now and then, under an empty message; more often than this, it is an answer.
ALONE_SHARE = 0.1
# "Nearly always", in the two checks below.
MOSTLY = 0.8
# Of a long text, only this many characters at either end are read.
EDGE = 1_000

# Where a pattern first matches, by the position of the text in the sample.
Found = dict[int, slice]


@dataclass(frozen=True)
class Boilerplate:
    """`pattern` can go into `Preprocessing.ignore` as it is; `example` is one span it matches."""

    pattern: str
    rows: int
    example: str


def find_boilerplate(texts: Sequence[str]) -> list[Boilerplate]:
    """Spans that repeat around texts that differ, the most frequent first."""
    drawn = [_edges(text) for text in sample_texts(texts, SAMPLE_TEXTS)]
    masked = [as_pattern(text) for text in drawn]
    # Texts that differ only in a number count once, like those that are identical.
    sample = list(dict(zip(masked, drawn, strict=True)).values())
    candidates = _frequent(set_apart.marked_spans, sample, MARKED_SHARE)
    candidates |= _frequent(set_apart.outer_passages, sample, UNMARKED_SHARE)
    patterns = _without_answers(candidates, masked)
    offers = _count_rows(_best_patterns(patterns, sample), texts)
    return sorted(offers, key=lambda offer: (-offer.rows, offer.pattern))


def _edges(text: str) -> str:
    lines = "\n".join(normalize("NFC", text).strip().splitlines())
    return lines if len(lines) <= 2 * EDGE else f"{lines[:EDGE]}\n{lines[-EDGE:]}"


def _frequent(
    spans_of: Callable[[str], set[str]], sample: list[str], share: float
) -> dict[str, int]:
    counts = Counter(span for text in sample for span in spans_of(text))
    counts.update(_with_varying_names(counts))
    least = max(FEWEST_TEXTS, share * len(sample))
    return {pattern: count for pattern, count in counts.items() if count >= least}


def _with_varying_names(counts: Counter[str]) -> dict[str, int]:
    """Patterns such as "Submitted by … via the form", where no one name prevails."""
    variants = defaultdict(list)
    for pattern, count in counts.items():
        variants[without_names(pattern)].append(count)
    return {
        pattern: sum(each)
        for pattern, each in variants.items()
        if 2 * max(each) < sum(each) and len(plain_words(pattern)) >= 2
    }


def _without_answers(candidates: dict[str, int], masked: list[str]) -> list[str]:
    """What people often give as their whole answer is content, wherever else it appears."""
    alone = Counter(
        words for text in masked for words in {plain_words(text), plain_words(without_names(text))}
    )
    return sorted(
        pattern
        for pattern, count in candidates.items()
        if (words := plain_words(pattern)) and alone[words] < ALONE_SHARE * count
    )


def _best_patterns(patterns: list[str], sample: list[str]) -> list[str]:
    """One pattern for each piece of boilerplate: a footer whole, not each of its sentences."""
    found = {pattern: _find(pattern, sample) for pattern in patterns}
    kept: list[str] = []
    for pattern in sorted(found, key=lambda pattern: -_characters(found[pattern])):
        if _swallows_content(pattern, found[pattern], sample):
            continue
        if not _repeats(found[pattern], [found[other] for other in kept]):
            kept.append(pattern)
    return kept[:MOST_OFFERS]


def _find(pattern: str, sample: list[str]) -> Found:
    matches = map(span_finder(pattern).search, sample)
    return {index: slice(*match.span()) for index, match in enumerate(matches) if match}


def _characters(found: Found) -> int:
    return sum(span.stop - span.start for span in found.values())


def _swallows_content(pattern: str, found: Found, sample: list[str]) -> bool:
    """A gap at either end takes the rest of the line, which must be no more than a name."""
    if GAP not in (pattern[0], pattern[-1]):
        return False
    most_words = len(plain_words(pattern)) + set_apart.LONGEST_NAME
    spans = [as_pattern(sample[index][span]) for index, span in found.items()]
    return sum(len(plain_words(span)) <= most_words for span in spans) < MOSTLY * len(spans)


def _repeats(found: Found, others: list[Found]) -> bool:
    """Whether a pattern nearly always overlaps one that is offered already."""
    overlapping = sum(
        any(index in other and _overlap(span, other[index]) for other in others)
        for index, span in found.items()
    )
    return overlapping >= MOSTLY * len(found)


def _overlap(one: slice, other: slice) -> bool:
    return bool(one.start < other.stop and other.start < one.stop)


def _count_rows(patterns: list[str], texts: Sequence[str]) -> list[Boilerplate]:
    # Looking for one plain word first is many times quicker than the pattern.
    searches = [(pattern, _longest_word(pattern), span_finder(pattern)) for pattern in patterns]
    rows: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for cell in texts if patterns else ():
        text = normalize("NFC", cell)
        lowered = text.lower()
        for pattern, word, finder in searches:
            if word in lowered and (match := finder.search(text)):
                rows[pattern] += 1
                examples.setdefault(pattern, match[0].strip())
    return [Boilerplate(pattern, count, examples[pattern]) for pattern, count in rows.items()]


def _longest_word(pattern: str) -> str:
    return max(" ".join(literal_parts(pattern)).split(), key=len).lower()
