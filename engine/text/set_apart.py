"""The spans of one text that are set apart from the rest, written as patterns to ignore."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

import regex

from pith.engine.text.scripts import UNSPACED
from pith.engine.text.spans import GAP

LONGEST_PASSAGE = 8  # lines or sentences
LONGEST_NAME = 3  # words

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
