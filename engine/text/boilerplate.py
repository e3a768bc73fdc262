"""Find what a form, a device or a habit adds to many texts, so that it can be ignored.

Being frequent is not enough, or "How do I" would qualify. Boilerplate is also set apart from the
rest of its text, and is seldom the whole of one.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate, pairwise

import regex

from pith.engine.text.cleaning import GAP, UNSPACED, literal_parts, normalize, span_finder
from pith.engine.text.language import sample_texts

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
ALWAYS = 0.95
NOTICE_WORDS = 14
# Of a long text, only this many characters at either end are read.
EDGE = 1_000

# Where a pattern first matches, by the position of the text in the sample.
Found = dict[int, slice]

LONGEST_PASSAGE = 8  # lines or sentences
LONGEST_NAME = 3  # words

_DEVICE = re.compile(
    r"(?:^|[.!?] |\W )(?:sent (?:from|via|with) (?:my|the|…|\w* ?(?:mail|outlook|android))"
    r"|get outlook"
    r"|von meinem .{1,30} gesendet|gesendet (?:von|mit)|envoyé (?:de|depuis) mon"
    r"|enviado (?:desde mi|do meu)"
    r"|inviato da|(?:verzonden|verstuurd) vanaf|submitted (?:by|via|from)|\(?translated by)"
    r"|(?-i:Sent from my)|this (?:e-?mail|message) .{0,60}(?:confidential|intended)"
    r"|to unsubscribe,",
    re.IGNORECASE,
)
_BRACKETED = re.compile(r"\([^()\n]{1,200}\)|\[[^\[\]\n]{1,200}\]|（[^（）\n]+）|【[^【】\n]+】")
_LABEL = r"[^\W\d][^:：\n.!?|;,()\[\]]{1,50}(?::(?!//|\d\d)|：)"
_BRACKETED_LABEL = re.compile(rf".\s*{_LABEL}")
_FIELD_LABEL = re.compile(rf"(?:^|(?<=[.!?|;] ))[ \t]*({_LABEL})", re.MULTILINE)
# Two words at least: in "Haskell - parsing a file", the one before the dash is the subject.
_HEADING = re.compile(r"[^\W\d]\S*(?: \S+){1,4}? [-–—|](?= )")
_SENTENCE_END = re.compile(r"(?<=[.!?:])[ \t]+|(?<=[。！？：])|(?= [-–—|]+ )|(?=\n)")
# "It broke Sent from my iPhone": the line break was lost, and only the capital shows the seam.
_RUN_ON_ENDING = regex.compile(r"(?<=[\p{Ll}\d] )\p{Lu}\p{Ll}+(?: \p{Ll}\S*){2,6}$")
_VARYING = re.compile(
    r"(?:https?://|www\.)\S*[^\s.,)\]]"  # a link
    r"|(?<!\S)[\w.+-]+@[\w.-]*\w"  # an e-mail address
    r"|#?\b[A-Za-z-]*\d(?:[\w/:.-]*\w)?",  # a number, a date or a reference
    re.ASCII,
)
_NAME = regex.compile(r"(?<=[^.!?:] )\p{Lu}\p{Ll}+")
_ADJACENT_GAPS = re.compile(rf"[{GAP}*](?:[\s,]*[{GAP}*])*")
# Two characters of an unspaced script weigh about as much as a word.
_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|\p{{L}}[\p{{L}}\p{{M}}'’]*")


@dataclass(frozen=True)
class Boilerplate:
    """`pattern` can go into `Preprocessing.ignore` as it is; `example` is one span it matches."""

    pattern: str
    rows: int
    example: str
    by_default: bool = False  # a footer or a disclaimer. A label or a tag may say something


def find_footers(texts: Sequence[str]) -> list[str]:
    """The patterns that are ignored by default. Most files have none, which a glance can tell."""
    sample = sample_texts(texts, SAMPLE_TEXTS)
    documents = [_edges(text).split() for text in sample]
    runs = Counter(
        run for words in documents for run in set(zip(*(words[n:] for n in range(6)), strict=False))
    )
    signs = sum("\n" in text or bool(_DEVICE.search(text)) for text in sample)
    if max([signs, *runs.values()]) < max(FEWEST_TEXTS, MARKED_SHARE * len(sample)):
        return []
    return [found.pattern for found in find_boilerplate(sample) if found.by_default]


def find_boilerplate(texts: Sequence[str], known: Sequence[str] = ()) -> list[Boilerplate]:
    """Spans that repeat around texts that differ, with those `known`; the most frequent first."""
    drawn = [_edges(text) for text in sample_texts(texts, SAMPLE_TEXTS)]
    masked = [as_pattern(text) for text in drawn]
    # Texts that differ only in a number count once, like those that are identical.
    sample = list(dict(zip(masked, drawn, strict=True)).values())
    candidates = _frequent(marked_spans, sample, MARKED_SHARE)
    candidates |= _frequent(outer_passages, sample, UNMARKED_SHARE)
    patterns = _without_answers(candidates, masked)
    best = _best_patterns(patterns, sample, known)
    footers = _footers(best, sample)
    offers = _count_rows(best, texts)
    offers = [replace(offer, by_default=offer.pattern in footers) for offer in offers]
    return sorted(offers, key=lambda offer: (-offer.rows, offer.pattern))


def _footers(patterns: list[str], sample: list[str]) -> set[str]:
    """Those that nobody typed: a notice as long as a disclaimer, what a device adds, or a line that
    always comes last.
    """
    footers = set()
    for pattern in patterns:
        found, words = _find(pattern, sample), len(plain_words(pattern))
        others = [span_finder(other) for other in patterns if other != pattern]
        last_lines = sum(
            sample[index][: span.start].rstrip(" ").endswith("\n")
            and not plain_words(
                reduce(lambda rest, other: other.sub("", rest), others, sample[index][span.stop :])
            )
            for index, span in found.items()
        )
        is_last = (
            words > LONGEST_NAME
            and last_lines >= ALWAYS * len(found)
            and pattern[0] not in "([（【"
        )
        if words >= NOTICE_WORDS or _DEVICE.search(pattern) or is_last:
            footers.add(pattern)
    return footers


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


def _best_patterns(patterns: list[str], sample: list[str], known: Sequence[str]) -> list[str]:
    """One pattern for each piece of boilerplate: a footer whole, not each of its sentences."""
    found = {pattern: _find(pattern, sample) for pattern in (*known, *patterns)}
    kept = list(known)
    for pattern in sorted(found, key=lambda pattern: -_characters(found[pattern])):
        if pattern in known or _swallows_content(pattern, found[pattern], sample):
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
    most_words = len(plain_words(pattern)) + LONGEST_NAME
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


def marked_spans(text: str) -> set[str]:
    """Set apart by brackets, a colon or line breaks."""
    return {*_bracketed_spans(text), *_labels(text), *_outer_lines(text)}


def outer_passages(text: str) -> set[str]:
    """Set apart only by coming first or last: a heading, or a few sentences among others."""
    run_on = _RUN_ON_ENDING.findall(text[-100:])
    passages = filter(_has_whole_brackets, _from_either_end(_sentences(text)))
    patterns = map(as_pattern, [*passages, *run_on])
    headings = [as_pattern(heading[0])] if (heading := _HEADING.match(text)) else []
    return {*headings, *(pattern for pattern in patterns if len(plain_words(pattern)) >= 3)}


def as_pattern(span: str) -> str:
    """The span with gaps for its numbers, dates and addresses."""
    return " ".join(_ADJACENT_GAPS.sub(GAP, _VARYING.sub(GAP, span)).split())


def without_names(pattern: str) -> str:
    """The pattern with gaps for the capitalised words inside its sentences, too."""
    return _ADJACENT_GAPS.sub(GAP, _NAME.sub(GAP, pattern))


def plain_words(text: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.lower()))


def _has_whole_brackets(passage: str) -> bool:
    return all(passage.count(left) == passage.count(right) for left, right in ("()", "[]", "（）"))


def _bracketed_spans(text: str) -> Iterator[str]:
    for span in _BRACKETED.findall(text):
        label = _BRACKETED_LABEL.match(span)
        yield as_pattern(f"{label[0]} {GAP}{span[-1]}" if label else span)


def _labels(text: str) -> Iterator[str]:
    """A form's field names. The value is left, unless it is only a number, a date or an address."""
    for label in _FIELD_LABEL.finditer(text):
        value = text[label.end() :].partition("\n")[0]
        yield as_pattern(label[1] + value if as_pattern(value) == GAP else label[1])


def _outer_lines(text: str) -> Iterator[str]:
    """Greetings, footers and signatures: the first or last few lines, or one of them."""
    lines = [f"{as_pattern(line)} " for line in text.split("\n") if line.strip()]
    if len(lines) < 2:
        return
    passages = {*_from_either_end(lines), *lines[:3], *lines[-5:]}
    if lines[-2].endswith(", ") and len(lines) > 2 and len(plain_words(lines[-1])) <= LONGEST_NAME:
        passages.add(lines[-2] + GAP)  # "Best regards," and a name
    yield from (as_pattern(passage) for passage in passages if len(plain_words(passage)) >= 2)


def _sentences(text: str) -> list[str]:
    """The pieces of a text, which joined give it back."""
    ends = sorted({0, len(text), *(end.end() for end in _SENTENCE_END.finditer(text))})
    return [text[start:end] for start, end in pairwise(ends)]


def _from_either_end(pieces: list[str]) -> Iterator[str]:
    """Ever longer runs of pieces from the start, then from the end, but never all of them."""
    yield from accumulate(pieces[:-1][:LONGEST_PASSAGE])
    yield from accumulate(pieces[:0:-1][:LONGEST_PASSAGE], lambda later, piece: piece + later)
