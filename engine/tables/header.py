"""Finding where titles end and the header's rows, survey tools' included, and naming columns."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from statistics import median

from pith.engine.tables.columns import TEXT_WORDS, is_usual_name, name_words
from pith.engine.tables.table import ReadOptions, count, excerpt
from pith.engine.tables.values import (
    MISSING,
    Pattern,
    Row,
    column_of,
    filled,
    is_blank,
    patterns_of,
    value_kind,
    word_count,
)

MAX_TITLE_ROWS = 30
MOST_VOTERS = 60  # columns; a very wide table is plain long before its last
NEW_CHOICE = 0.15  # the chance of a value not yet seen, by Good and Turing's estimate
_TITLE = re.compile(r"^#|\b(survey|export(ed)?|report|results|umfrage|20\d\d)\b", re.IGNORECASE)
_SNAKE_CASE = re.compile(r"[^\W\d][^\W_]*_\w+")
_ADDRESSING = re.compile(r"^(what|why|how)\b.*\b(your?|we|our)\b", re.IGNORECASE)
_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']""")
_QUESTION_CODE = re.compile(r"(Q|QID|V)\d+([_.#][\w.#]+)?", re.IGNORECASE)
_PROMPT = re.compile(
    r"(please )?(describe|tell us|share|explain|rate|list)\b"
    r"|(is there )?anything (else )?(that )?(you|we)\b|any (other|further|additional|final) \w+"
    r"|(use this (space|box)|let us know|in your own words|reasons? for (your|the) )"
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


@dataclass(frozen=True)
class Layout:
    skip_rows: int
    header_rows: int


def find_layout(rows: Sequence[Row], options: ReadOptions, notes: list[str]) -> Layout:
    """The layout of a table that starts with these rows. Empty rows are no header rows."""
    skip = _title_rows(rows) if options.skip_rows is None else options.skip_rows
    if titles := [filled(row)[0] for row in rows[:skip] if not is_blank(row)]:
        notes.append(f"Skipped {count(skip, 'row')} above the table, from {excerpt(titles[0])}.")
    table = [row for row in rows[skip:] if not is_blank(row)]
    if options.header_rows is not None or not table:
        return Layout(skip, options.header_rows or 0)
    header_rows = _header_rows(table, plain_lines=options.format == "lines")
    first = filled(table[0])
    if header_rows == 0 and (options.format != "lines" or _header_rows(table, plain_lines=False)):
        notes.append(
            f"The first row ({excerpt(first[0])}) was read as data. "
            "If it names the columns, set the header rows to 1."
        )
    elif header_rows > 1:
        notes.append(f"The first {header_rows} rows were read as the header.")
    elif header_rows == 1 and not _is_plainly_a_header(table):
        notes.append(
            f"The first row ({excerpt(first[0])}) was read as the header. "
            "If it is data, set the header rows to 0."
        )
    return Layout(skip, header_rows)


def _is_plainly_a_header(rows: Sequence[Row]) -> bool:
    """A usual name may be an answer too: "Product value", or "Customer feedback"."""
    named, unlike, like = _votes(rows)
    above_values = (Pattern.of(column_of(rows[1:], i)).kind for i in range(len(rows[0])))
    is_named = named > 0 and len(filled(rows[0])) > 1 and any(above_values)
    return not like and (named > 1 or unlike > 1 or is_named)


def _extent(row: Row) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


def _width(rows: Sequence[Row]) -> int:
    return max(map(_extent, rows), default=0)


def _title_rows(rows: Sequence[Row]) -> int:
    starts = [i for i, row in enumerate(rows) if not is_blank(row)]
    if not starts:
        return 0
    table = [rows[i] for i in starts]
    if _width(table) == 1:
        return _one_column_start(rows, starts)
    for above, start in enumerate(starts[: min(MAX_TITLE_ROWS, len(starts) - 1)]):
        rest = table[above:]
        if survey_header_rows(rest) and not survey_header_rows(rest[1:]):
            return start
        after_gap = above > 0 and is_blank(rows[start - 1])
        if above and _begins_table(rest, table[:above], after_gap=after_gap):
            return start
        if not _may_be_title(rest):
            break
    return starts[0]


def _one_column_start(rows: Sequence[Row], starts: Sequence[int]) -> int:
    """In one column a title can be told from a text only by the column's name below it."""
    cells = [filled(rows[start])[0] for start in starts]
    if is_question(cells[0]) or (is_usual_name(cells[0]) and word_count(cells[0]) == 1):
        return starts[0]
    for above, start in enumerate(starts[1:5], start=1):
        is_set_apart = is_blank(rows[start - 1])
        is_titled = all(_TITLE.search(cell) for cell in cells[:above])
        if is_usual_name(cells[above]) and cells.count(cells[above]) == 1:
            if is_set_apart or is_titled:
                return start
        elif is_set_apart and is_titled and _names_one_column(cells[above:], plain_lines=False):
            return start
    return starts[0]


def _may_be_title(rows: Sequence[Row]) -> bool:
    """A title, or a detail of the export such as "Exported by, Ann"."""
    cells = filled(rows[0])
    if all(cell.startswith(" ") for cell in rows[0][1:] if cell) or len(cells) == 1:
        return True  # also a sentence that its commas split
    is_narrow = len(cells) <= max(2, _width(rows) // 2 - 1)
    return is_narrow and not all(map(is_usual_name, cells))


def _begins_table(rows: Sequence[Row], above: Sequence[Row], *, after_gap: bool) -> bool:
    first, width = rows[0], _width(rows)
    if len(filled(first)) < 2 and not (width == 2 and _extent(first) == 2):
        return False
    named, unlike, like = _votes(rows)
    if like >= named + unlike and like:
        # No header follows, so only a lone cell, set apart, is safely a title.
        lone = all(len(filled(row)) == 1 and not is_usual_name(filled(row)[0]) for row in above)
        return after_gap and lone and _extent(above[0]) == 1
    if any(value_kind(cell) in ("date", "number") for cell in first) and named < 2:
        return False
    if len(filled(first)) <= 2 < width // 2 or (_extent(first) <= 2 < width):
        return False
    widest = max(len(filled(row)) for row in above)
    if widest == 1:
        is_at_left = not any(map(str.strip, first[: _extent(above[0]) - 1]))
        is_labelled = is_at_left and not is_blank(first[:1]) and _are_labels(rows)
        return after_gap or named + unlike > 0 or is_labelled
    if after_gap:
        return (named + unlike > 0 and widest < len(filled(first))) or named + unlike > 1
    if max(map(_extent, above)) < width and _extent(above[-1]) <= 2:
        return named + unlike >= 2
    # Details as wide as the table: no header has a date in it.
    return named >= 2 and any(value_kind(cell) == "date" for cell in above[0])


def _are_labels(rows: Sequence[Row]) -> bool:
    """Short cells or a survey's questions, one of them above a column of sentences."""
    columns = [column_of(rows[1:], position) for position in range(len(rows[0]))]
    for cell, below in zip(rows[0], columns, strict=True):
        if word_count(cell) > 3 and not (is_question(cell) and _is_survey_question(cell, below)):
            return False
    return any(cells and median(map(word_count, cells)) >= 5 for cells in columns)


def _votes(rows: Sequence[Row]) -> tuple[int, int, int]:
    """How many cells of the first row are usual names, unlike those below, and like them."""
    first, body = rows[0], rows[1:]
    voters = [i for i, cell in enumerate(first) if cell.strip()][:MOST_VOTERS]
    votes = Counter(_vote(first[i].strip(), column_of(body, i)) for i in voters)
    return votes["named"], votes["unlike"], votes["like"]


def _vote(cell: str, below: Sequence[str]) -> str | None:
    if not cell or cell.lower() in MISSING:
        return None
    pattern = Pattern.of(below)
    if pattern.kind and pattern.confirms(cell):
        return "like"
    # Files joined end to end repeat their header, but far less often than a choice repeats.
    if is_usual_name(cell) and sum(map(is_usual_name, below)) <= max(1, len(below) / 20):
        return None if cell in below and pattern.choices else "named"
    if cell in below or (
        _SNAKE_CASE.fullmatch(cell) and _share(below, _SNAKE_CASE.fullmatch) > 0.5
    ):
        return "like"
    if pattern.kind:
        return "unlike" if value_kind(cell) in (None, "code") else None
    if pattern.choices and word_count(cell) > 2 + max(map(word_count, pattern.choices)):
        return "unlike"
    return None


def _header_rows(rows: Sequence[Row], *, plain_lines: bool) -> int:
    if survey := survey_header_rows(rows):
        return survey
    if _width(rows) == 1:
        return int(_names_one_column(column_of(rows, 0), plain_lines=plain_lines))
    if not _names_columns(rows):
        return 0
    return 2 if len(rows) > 1 and has_second_header_row(rows) else 1


def _names_columns(rows: Sequence[Row]) -> bool:
    named, unlike, like = _votes(rows)
    cells = filled(rows[0])
    if any(value_kind(cell) in ("date", "address") for cell in cells) and like > named + unlike:
        return False
    if like and any(word_count(cell) > 3 and not is_question(cell) for cell in cells):
        return named + unlike > like
    if like:
        # Years and the points of a scale name columns too, so usual names weigh more.
        return 3 * named + unlike >= like and (named > 0 or unlike > like or _are_labels(rows))
    if named or unlike or len(rows) == 1:
        return True
    columns = [(cell, column_of(rows[1:], i)) for i, cell in enumerate(rows[0]) if cell.strip()]
    if any(_is_no_choice(below) for _, below in columns) and not any(map(is_first_person, cells)):
        return True
    if not all(is_question(cell) or word_count(cell) <= 4 for cell in cells):
        return False
    has_choices = any(Pattern.of(below).choices for _, below in columns)
    return has_choices or all(_is_survey_question(*c) for c in columns if is_question(c[0]))


def _is_no_choice(below: Sequence[str]) -> bool:
    """Whether a column repeats its few values so often that a new one above them is its name."""
    once = sum(times == 1 for times in Counter(below).values())
    return bool(Pattern.of(below).choices) and (once + 1) / len(below) <= NEW_CHOICE


def _share(cells: Sequence[str], test: Callable[[str], object]) -> float:
    return sum(bool(test(cell)) for cell in cells) / max(len(cells), 1)


def _is_survey_question(question: str, below: Sequence[str]) -> bool:
    """Asked of the writers, not by one of them, as support tickets often are."""
    if is_first_person(question) or word_count(question) > 25:
        return False
    addresses = _ADDRESSING.search(question) and _share(below, _ADDRESSING.search) < 0.1
    return bool(addresses) or _share(below, is_question) < 0.3


def _names_one_column(cells: Sequence[str], *, plain_lines: bool) -> bool:
    """In doubt the row is kept: a header read as a text shows, and a lost text does not."""
    first, below = cells[0], cells[1:]
    if is_usual_name(first):
        # A list of texts is headed "Comments" or "Q5". "Product value" is one of them.
        named = name_words(first)
        if plain_lines and len(named) > 1 and not TEXT_WORDS.intersection(named):
            return False
        return below.count(first) < 2 and _share(below, is_usual_name) <= 0.5
    if plain_lines or not below or first in below or first.lower() in MISSING:
        return False
    if is_question(first):
        return _is_survey_question(first, below)
    if _SNAKE_CASE.fullmatch(first):
        return _share(below, _SNAKE_CASE.fullmatch) < 0.5
    if value_kind(first):
        return False
    if _share(below, value_kind) > 0.8:
        return True
    words = word_count(first)
    is_label = first[-1].isalnum() and words <= 3 and (" " not in first or first.istitle())
    return is_label and _share(below, lambda cell: word_count(cell) <= words + 1) <= 0.1


def survey_header_rows(rows: Sequence[Row]) -> int | None:
    """2 or 3 if the rows start with a survey tool's header."""
    for height in (3, 2):
        if len(rows) >= height and _is_import_row(rows[height - 1]):
            return height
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
    numbered = [i for i, (code, _) in enumerate(pairs) if _QUESTION_CODE.fullmatch(code.strip())]
    if not numbered or any(not second[i].strip() or value_kind(second[i]) for i in numbered):
        return False
    if any(value_kind(cell) for cell in second):
        return False
    answers = [cell for i in numbered for cell in column_of(body, i)]
    asked = sum(is_question(second[i]) and not is_first_person(second[i]) for i in numbered)
    return asked >= len(numbered) / 2 and sum(map(is_question, answers)) <= 0.2 * len(answers)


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
