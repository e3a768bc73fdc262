"""Headers of several rows, as Qualtrics and SurveyMonkey write them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from pith.engine.tables.values import (
    MISSING,
    Row,
    column_of,
    filled,
    is_blank,
    patterns_of,
    value_kind,
    word_count,
)
from pith.engine.tables.vocabulary import is_usual_name

_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']""")
_QUESTION_CODE = re.compile(r"(Q|QID|V)\d+([_.#][\w.#]+)?", re.IGNORECASE)
_PROMPT = re.compile(
    r"(please )?(describe|tell us|share|explain|rate|list)\b"
    r"|(what|why|how|which) (is|are|was|do|did|would|could|can|likely|satisfied)\b.*\b(your?|we)\b",
    re.IGNORECASE,
)
_QUALTRICS_FIELDS = frozenset(
    {"startdate", "enddate", "responseid", "recordeddate", "ipaddress", "durationinseconds"}
)
_PLACEHOLDERS = frozenset(
    {
        *("response", "open-ended response", "open ended response", "beantwortung", "réponse"),
        *("réponse ouverte", "respuesta", "respuesta abierta", "resposta", "resposta aberta"),
    }
)


def survey_header_rows(rows: Sequence[Row]) -> int | None:
    """2 or 3 if the rows start with a survey tool's header."""
    for count in (3, 2):
        if len(rows) >= count and _is_import_row(rows[count - 1]):
            return count
    if len(rows) < 2:
        return None
    first, second, body = rows[0], rows[1], rows[2:]
    return 2 if _is_surveymonkey(first, second, body) or _is_qualtrics(rows) else None


def has_second_header_row(rows: Sequence[Row]) -> bool:
    """Units, choices, wordings, or names under groups: the data have not begun yet."""
    first, second, body = rows[0], rows[1], rows[2:]
    if len(body) < 2:
        return False
    columns = list(zip(patterns_of(body, len(second)), map(str.strip, second), strict=True))
    if any(pattern.kind and pattern.confirms(cell) for pattern, cell in columns):
        return False
    if _lists_choices(first, second, body) or _repeats_a_name(first, second, body):
        return True
    if any(pattern.confirms(cell) for pattern, cell in columns):
        return False
    # "n/a" and answers that others gave too are data, whatever their column holds.
    data = MISSING | {"", *(cell.strip().lower() for row in body for cell in row)}
    above_values = [cell for pattern, cell in columns if pattern.kind and cell.lower() not in data]
    words = [cell for cell in above_values if not value_kind(cell)]
    if any(map(is_question, words)) and all(cell for pattern, cell in columns if pattern.kind):
        return True
    if any(word_count(cell) > 3 for pattern, cell in columns if pattern.is_free):
        return False
    named = sum(map(is_usual_name, filled(second)))
    has_gaps = len(filled(first)) < len(filled(second))
    return len(words) >= 2 or (has_gaps and named + len(words) >= 2)


def _repeats_a_name(first: Row, second: Row, body: Sequence[Row]) -> bool:
    """A wording row repeats the names that need no explaining, such as "Finished"."""
    pairs = enumerate(zip(first, second, strict=False))
    repeated = [i for i, (name, cell) in pairs if name.strip() and name == cell]
    return _has_codes(first) and any(second[i] not in column_of(body, i) for i in repeated)


def _lists_choices(first: Row, second: Row, body: Sequence[Row]) -> bool:
    """With "tick all that apply", a nameless column holds only the choice that heads it."""
    nameless = [i for i, cell in enumerate(first) if not cell.strip() and any(first[:i])]
    used = {i: set(column_of(body, i)) for i in nameless if column_of(body, i)}
    if not all(i < len(second) and second[i].strip() for i in used):
        return False
    return any(choices == {second[i].strip()} for i, choices in used.items())


def column_names(header: Sequence[Row]) -> list[str]:
    """One name for each column of a header of any height."""
    rows = [row for row in header if not _is_import_row(row)] or list(header[:1])
    if len(rows) == 1:
        return list(rows[0])
    has_codes = len(rows) < len(header) or _has_codes(rows[0]) or _is_qualtrics(rows)
    if len(rows) == 2 and has_codes:
        return _wordings(rows[0], rows[1])
    names = rows[0]
    for row in rows[1:]:
        names = _questions_with_parts(names, row)
    return names


def _is_import_row(row: Row) -> bool:
    return any(_IMPORT_ID.match(cell) for cell in row)


def _squeezed(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.lower())


def _has_codes(row: Row) -> bool:
    return any(_QUESTION_CODE.fullmatch(cell.strip()) for cell in row)


def _is_qualtrics(rows: Sequence[Row]) -> bool:
    first, second, body = rows[0], rows[1], rows[2:]
    pairs = list(zip(first, second, strict=False))
    for code, wording in pairs:
        repeats = _squeezed(code) == _squeezed(wording) or _QUESTION_CODE.fullmatch(code)
        if repeats and _squeezed(wording) in _QUALTRICS_FIELDS:
            return True
    # With the tool's own columns deleted, all that is left is questions under their codes.
    coded = [i for i, (code, _) in enumerate(pairs) if _QUESTION_CODE.fullmatch(code.strip())]
    if not coded or any(not second[i].strip() or value_kind(second[i]) for i in coded):
        return False
    if any(value_kind(cell) for cell in second):
        return False
    answers = [cell for i in coded for cell in column_of(body, i)]
    asked = sum(is_question(second[i]) and not is_first_person(second[i]) for i in coded)
    return asked >= len(coded) / 2 and sum(map(is_question, answers)) <= 0.2 * len(answers)


def is_question(cell: str) -> bool:
    return bool(_PROMPT.match(cell)) or (len(cell.split()) != 1 and "?" in cell) or "？" in cell


def is_first_person(cell: str) -> bool:
    return bool(re.search(r"\b(I|[Mm]y|me)\b", cell))


def _is_surveymonkey(first: Row, second: Row, body: Sequence[Row]) -> bool:
    cells = [cell.strip().lower() for cell in second]
    if "open-ended response" in cells:
        return True
    if any(value_kind(cell) == "date" for cell in second):
        return False
    has_ids = bool(first) and _squeezed(first[0]) == "respondentid"
    if has_ids and any(_squeezed(cell) == "collectorid" for cell in first):
        return not cells[0] and any(cells)
    marks = [i for i, cell in enumerate(cells) if cell in _PLACEHOLDERS]
    if not marks or any(second[i].strip() in column_of(body, i) for i in marks):
        return False
    # Under a title, "Response" may be an ordinary column name.
    under_question = all(i < len(first) and first[i].strip() for i in marks)
    is_title = len(filled(first)) == 1 and not is_question(filled(first)[0])
    return under_question and not is_title and not (cells[0] and value_kind(cells[0]))


def _wordings(codes: Row, wordings: Row) -> list[str]:
    """Questions name their columns; the code is added where a wording is used twice."""
    times = Counter(wordings)
    return [
        code if not wording.strip() else wording if times[wording] == 1 else f"{wording} ({code})"
        for code, wording in zip_longest(codes, wordings, fillvalue="")
    ]


def _questions_with_parts(questions: Row, parts: Row) -> list[str]:
    """A question stands once above all its columns, such as its choices and "Other"."""
    names, current = [], ""
    for question, part in zip_longest(questions, parts, fillvalue=""):
        current = question if question.strip() else current
        if not part.strip():
            names.append(question)
        elif part.strip().lower() in _PLACEHOLDERS or part == current:
            names.append(current or part)
        else:
            names.append(f"{current} - {part}" if current else part)
        if is_blank([question, part]):  # what follows a gap was added to the export by hand
            current = ""
    return names
