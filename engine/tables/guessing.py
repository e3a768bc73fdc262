"""Which column holds what people wrote, and which says when they wrote it."""

import re
from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from statistics import fmean

from pith.engine.tables.columns import (
    DATE_WORDS,
    ID_WORDS,
    PERSONAL_WORDS,
    TEXT_WORDS,
    Column,
    is_missing,
    name_words,
    sample_cells,
)
from pith.engine.tables.table import Table, count, excerpt, listing
from pith.engine.tables.values import has_word_spaces, value_kind, word_count
from pith.engine.text.markup import readable

CLOSE = 0.5  # of the best column's score, from which another is worth naming
COMPARED_TEXTS = 200  # for how much of their wording is new
# The company's side of an exchange, by its column's name and by its manners.
_REPLY = re.compile(
    r"\b(repl(y|ie)|resolution|solution|canned|macro|template|antwort de[rs]?"
    r"|(clos\w+|work|internal) (note|comment))\b"
)
_COMPANY = re.compile(
    r"\b(developer|dev|owner|company|busines|agent|staff|host|management|manager|seller|admin"
    r"|support|our|brand|merchant|vendor|hotel|official|händler|inhaber|propriétaire|propietario)\b"
)
_ANSWER = re.compile(r"\b(response|answer|antwort|réponse|respuesta|resposta|risposta|note)\b")
_COURTESY = re.compile(
    r"\b(thanks? (you )?(so much )?for (your|the|taking|reaching|contacting|sharing|letting)"
    r"|we(.re| are) (\w+ )?(sorry|glad|happy|delighted|pleased) (to|that|you|for)|we apologi[sz]e"
    r"|(contact|e-?mail|reach out to) (us|our)|dank für (ihre?|deine?)|merci (pour|de) votre"
    r"|gracias por (tu|su))\b",
    re.IGNORECASE,
)
_FILLED_IN = re.compile(r"\S*\d\S*|\S+(?=[,!] )")  # a number, or whoever is being greeted
_BIRTH = re.compile(
    r"birth(?!.*(survey|feedback|review))|\b(dob|d o b|born|bday|geb|ddn)\b|geburt|geboren|geboorte"
    r"|naissance|nacimiento|nasci|urodz|födelse|fødsel|doğum|рожд|出生|生日|生年月日|생년월일"
)
_ANSWERED = re.compile(
    r"submi|record|stamp|creat|respon[sd]e|survey|review|feedback|comment|complet|posted|publish"
    r"|receiv"
    r"|opened|interview|\b(start|end)\b|zeitstempel|erstellt|eingang|gemeldet|horodat"
    r"|marca temporal"
)
_OTHERWISE = re.compile(
    r"\b(due|since|hired?|join(ed)?|regist\w+|sign ?up|expir\w+|renew\w*|next|deadline|updated?"
    r"|modified"
    r"|closed|solved|resolved|repl(y|ied)|account|member\w*|contract|employ\w+|export\w*|fällig"
    r"|first|initial"
    r"|last|developer|owner|(author|customer|user) created)\b"
)
FEW_CHOICES = 10
_LETTER = re.compile(r"[^\W\d_]")
_MACHINE_TEXT = re.compile(r"Mozilla/\d|\{\s*[\"']|\[\s*[\"'{\d]")
_STREET = re.compile(
    r"^\d+\w? .{2,40}\b(st|street|rd|road|ave|avenue|lane|ln|drive|dr|blvd|way|court|rue)\b"
    r"|^\S*(straße|strasse|str\.|weg|platz|allee) \d+|\b[A-Z]{2} \d{5}$",
    re.IGNORECASE,
)


def rank_text_columns(table: Table, columns: Sequence[Column]) -> list[Column]:
    """The column with the most writing in people's own words, then any that come close to it."""
    worded = [column for column in columns if column.kind in ("text", "category")]
    scores = [_score(column, sample_cells(table.spool, column.position)) for column in worded]
    ranked = sorted(zip(scores, worded, strict=True), key=lambda pair: -pair[0])
    return [column for score, column in ranked if score > 0 and score >= CLOSE * ranked[0][0]]


def guess_text_column(table: Table, columns: Sequence[Column]) -> int | None:
    """None if no column has words."""
    return next((column.position for column in rank_text_columns(table, columns)), None)


def close_call(ranked: Sequence[Column]) -> str | None:
    if len(ranked) < 2:
        return None
    first, *others = (f"{excerpt(c.label)} (column {c.position + 1})" for c in ranked)
    return f"The answers are guessed to be in {first}, in a close call with {listing(others, 3)}."


def rank_date_columns(columns: Sequence[Column]) -> list[Column]:
    """The likeliest to say when an answer was given comes first."""

    def promise(column: Column) -> tuple[bool, bool, float]:
        name = " ".join(name_words(column.name))
        weight = 0.1 if _OTHERWISE.search(name) else 3 if _ANSWERED.search(name) else 1
        weight *= 2 if name in DATE_WORDS else 1
        years = [int(day[:4]) for day in (column.first, column.last) if day]
        # Like birthdays or due dates, whatever their name.
        is_far = bool(years) and (years[1] - years[0] > 25 or years[1] > date.today().year + 1)
        return not is_birthday(column), weight > 2 or not is_far, weight * column.filled

    return sorted(
        (column for column in columns if column.kind == "date"), key=promise, reverse=True
    )


def is_birthday(column: Column) -> bool:
    return bool(_BIRTH.search(" ".join(name_words(column.name))))


def doubt_about(column: Column) -> str | None:
    """A warning for a guessed column that only looks best for want of open text."""
    if column.kind == "text":
        return None
    return (
        f"No column looks like open text: {excerpt(column.label)} has only "
        f"{count(column.distinct, 'different value')}. Check that it is the one you mean."
    )


def _score(column: Column, sample: list[str]) -> float:
    texts = [text for text in map(readable, sample) if _has_words(text)]
    if not texts:
        return 0
    length = fmean(min(word_count(text), 30) for text in set(texts))
    amount = column.filled * len(texts) / len(sample)
    score = amount**0.7 * length * _variety(texts) * _novelty(texts) * _weight_of_name(column.name)
    if fmean(bool(_COURTESY.search(text[:300])) for text in texts) > 0.5:
        score *= 0.05
    if fmean(bool(_STREET.search(text[:200])) and len(text) < 100 for text in texts) > 0.5:
        score *= 0.02
    if fmean(text.istitle() and 2 <= len(text.split()) <= 4 for text in texts) > 0.8:
        score *= 0.2  # names of people and places
    return float(score)


def _has_words(cell: str) -> bool:
    if is_missing(cell) or value_kind(cell) or _MACHINE_TEXT.match(cell):
        return False
    return bool(_LETTER.search(cell)) or not cell.isascii()  # emoji say something too


def _variety(texts: list[str]) -> float:
    """Low for multiple choice, also where several choices are ticked and no two rows agree."""
    parts = [part.strip() for text in texts for part in re.split(r"[,;|]", text[:1000])]
    different = len(set(parts))
    if different <= FEW_CHOICES and different <= len(parts) / 3:
        return 0.01
    return max(min(different / len(parts), len(set(texts)) / len(texts)), 0.03)


def _novelty(texts: list[str]) -> float:
    """The share of pairs of words that are new. It is low for a template or a date in words, where
    only names and numbers change.
    """
    pairs: list[tuple[str, str]] = []
    for text in list(dict.fromkeys(texts))[:COMPARED_TEXTS]:
        plain = _FILLED_IN.sub("0", text[:300])
        pairs += pairwise(["", *(plain.split() if has_word_spaces(plain) else plain)])
    return len(set(pairs)) / max(len(pairs), 1)


def _weight_of_name(name: str) -> float:
    words = name_words(name)
    if not words:
        return 1
    if len(words) <= 4 and words[-1] in PERSONAL_WORDS | ID_WORDS:
        return 0.05
    name = " ".join(words)
    if len(words) <= 5 and (
        _REPLY.search(name) or (_COMPANY.search(name) and _ANSWER.search(name))
    ):
        return 0.1
    if len(words) <= 3 and words[-1] in TEXT_WORDS:
        return 4
    return 1.5 if TEXT_WORDS & set(words) else 1
