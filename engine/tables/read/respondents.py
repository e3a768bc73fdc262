"""The rows that are nobody's answers: a row of units, rows of totals, and trials of a survey."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pith.engine.tables.columns import sample_cells
from pith.engine.tables.numbers import parse_numbers
from pith.engine.tables.table import Spool, Table, count, excerpt
from pith.engine.tables.values import Pattern, filled, is_filled, value_kind

_UNIT = re.compile(
    r"[(\[].{1,30}[)\]]|(?:in )?(?:%|[$€£¥]|°[cf]|usd|euros?|eur|#|mph"
    r"|gbp|chf|percent|prozent|points?|punkte"
    r"|years?|yrs|jahre|ans|años|months?|weeks?|days?|tage|hours?|hrs?|h|min(?:utes?|uten|s)?"
    r"|s(?:ec(?:onds?|s)?)?|ms|k?g|[kcm]?m|stars?|count|number|integer|numeric|(?:free )?text"
    r"|open[- ](?:ended|text)|verbatim"
    r"|string|date|id|units?|score|scale|[ymdtj]{2,4}[-/.][ymdtj]{2,3}[-/.][ymdtj]{2,4})"
    r"|(?:scale )?[01] ?(?:-|–|to|\.\.) ?(?:5|7|10|100)",
    re.IGNORECASE,
)
_DASHES = frozenset("-–—")
_TOTAL = re.compile(
    r"(?:grand |overall |sub-? ?)?(?:totals?|sum|summe|gesamt(?:summe|ergebnis)?|overall"
    r"|insgesamt|totale|totaal|totalt"
    r"|suma|somme|razem|итого|всего|合计|合計|总计|總計|합계)"
    r"(?: général| general| responses| respondents| answers| rows| count| score| ?/ ?\w+)?"
    r"\W*(?:n ?= ?)?(?:[\d.,]+(?: \w+\))?)?\)?|\(\d+ rows?(?: affected)?\)",
    re.IGNORECASE,
)
_STATISTIC = re.compile(
    r"(?:average|mean|median|count|min|max|mittelwert|durchschnitt|anzahl|moyenne|promedio|media"
    r"|gemiddelde|sd|std|st\.? ?dev|n)\W*",
    re.IGNORECASE,
)
MOST_SUMMARY_ROWS = 8
FEWEST_SUMMED = 5  # numbers above a figure, so that it is not their sum by chance
# Qualtrics' marks, as labels and as codes. A code counts only beside the tool's own ids.
_TRIALS = ("survey preview", "survey test", "offline survey preview", "survey preview spam")
_TRANSLATED_TRIAL = re.compile(
    r"umfragen?(?:vorschau|test)|(?:aperçu|vista previa|anteprima|visualização) d.{1,20}"
    r"|(?:teste?|prueba) d.{0,6}(?:enquête|encuesta|sondaggio|pesquisa)"
    r"|.{0,6}(?:プレビュー|预览)",
    re.IGNORECASE,
)
_TRIAL_CODES, _TRIAL_CHANNELS = ("1", "2", "9", "17"), ("preview", "test")
_STATUS_CODES = frozenset(map(str, (0, 1, 2, 4, 8, 9, 12, 16, 17, 32, 40, 48)))
_RESPONSE_ID = re.compile(r"R_[A-Za-z0-9]{8,}")
_CHANNELS = frozenset({"anonymous", "email", "gl", "qr", "social", "sms", "smsinvite", "offline"})
_TEST_FLAGS = ("istestdata", "testdata", "testresponse", "istestresponse")


def only_respondents(table: Table) -> Table:
    """With a note on each kind of row that was left out."""
    cells, notes = table.spool, list(table.notes)
    if cells.width < 2 or cells.rows < 3:
        return table
    keep = ~trial_rows(table)
    if not keep.all():
        notes.append(f"Left out {count(int((~keep).sum()), 'preview or test response')}.")
    if table.options.header_rows and _is_units(cells):
        keep[0] = False
        notes.append(f"Left out a row of units below the header ({excerpt(_label(cells, 0))}).")
    for row in _summary_rows(cells):
        keep[row] = False
        notes.append(f"Left out a row of totals at the end ({excerpt(_label(cells, row))}).")
    if keep[-1] and _TOTAL.fullmatch(last := _label(cells, cells.rows - 1)):
        notes.append(
            f"The last row starts with {excerpt(last)}, and was kept because it looks like an "
            "answer. If it is a row of totals, delete it from the file."
        )
    return replace(table, spool=cells if keep.all() else cells.filter(keep), notes=notes)


def trial_rows(table: Table) -> np.ndarray:
    """Those that the survey's authors made. If there are no others, they are what was wanted."""
    cells, found = table.spool, np.zeros(table.spool.rows, bool)
    names = [variable.name for variable in table.variables] or table.names
    is_qualtrics = any(map(_RESPONSE_ID.fullmatch, _row(cells, 0)))
    for position, name in enumerate(names):
        name = re.sub(r"[\W_]", "", name.lower())
        if name in ("status", "responsetype"):
            # A survey may have a status of its own, which comes after Qualtrics' and lacks its 0.
            values = set(sample_cells(cells, position))
            is_coded = is_qualtrics and position <= 2 and "0" in values and values <= _STATUS_CODES
            found |= _holding(cells, position, _TRIALS + _TRIAL_CODES * is_coded)
        elif name == "distributionchannel" or (is_qualtrics and _are_channels(cells, position)):
            found |= _holding(cells, position, _TRIAL_CHANNELS)
        elif name in _TEST_FLAGS:
            found |= _holding(cells, position, ("1", "true", "yes"))
        if is_qualtrics and position <= 2:  # where its status stands, in whatever language
            marks = filter(_TRANSLATED_TRIAL.fullmatch, set(sample_cells(cells, position)))
            found |= _holding(cells, position, ["preview", *map(str.lower, marks)])
    return found & ~found.all()


def _are_channels(cells: Spool, position: int) -> bool:
    """By which the survey was sent. A translated export has another name for that column."""
    values = set(sample_cells(cells, position)) - set(_TRIAL_CHANNELS)
    return bool(values) and values <= _CHANNELS


def _holding(cells: Spool, position: int, marks: Sequence[str]) -> np.ndarray:
    wanted = pa.array(marks)
    return cells.where(position, lambda piece: pc.is_in(pc.utf8_lower(piece), wanted))


def _is_units(cells: Spool) -> bool:
    first = _row(cells, 0)
    marked = {n: cell for n, cell in enumerate(first) if cell}
    if any(len(cell.split()) > 3 or value_kind(cell) == "number" for cell in marked.values()):
        return False
    above_values = {n for n in marked if Pattern.of(sample_cells(cells, n)[1:]).kind}
    words = {n: cell for n, cell in marked.items() if cell not in _DASHES}
    if any(n not in above_values and not _UNIT.fullmatch(cell) for n, cell in words.items()):
        return False
    if any(_holding(cells, n, [cell.lower()]).sum() > 1 for n, cell in marked.items()):
        return False  # others gave that answer too
    pieces = (piece for n in above_values & set(words) for piece in _pieces(words[n]))
    if any(map(_UNIT.fullmatch, pieces)):
        return True
    # A dash may be an answer, but a respondent would have what all the others have.
    blank = (n for n, cell in enumerate(first) if not cell)
    are_dashes = bool(above_values) and not words
    return are_dashes and any(cells.where(n, is_filled)[1:].all() for n in blank)


def _pieces(cell: str) -> list[str]:
    return [cell, *re.split(r"[\s/]+", cell)]


def _summary_rows(cells: Spool) -> range:
    """From a row of totals on. Averages and a line about the export may follow it."""
    start, first = cells.rows, np.arange(min(max(cells.rows - MOST_SUMMARY_ROWS, 2), 200))
    for row in range(cells.rows - 1, max(cells.rows - 1 - MOST_SUMMARY_ROWS, 1), -1):
        written = [(n, cell) for n, cell in enumerate(_row(cells, row)) if cell]
        if _sums_up(cells, row, written):
            start = row
            continue
        (position, label), *others = written or [(0, "")]
        figures = [n for n, cell in others if value_kind(cell) == "number"]
        words = (cell for n, cell in others if n not in figures and cell not in _DASHES)
        if not all(_TOTAL.fullmatch(cell) or _STATISTIC.fullmatch(cell) for cell in words):
            break  # somebody's answer
        is_total, is_statistic = _TOTAL.fullmatch(label), _STATISTIC.fullmatch(label)
        if not (is_total or is_statistic) and (others or value_kind(label)):
            break
        above = Pattern.of(filled(cells.take(position, first)))
        if above.kind:  # among ids or dates, such a word is nobody's
            start = row if is_total or is_statistic else start
        elif not (is_total or is_statistic):
            break
        elif is_total and _holding(cells, position, [label.lower()]).sum() == 1:
            # Among answers, it must have no figure, or one that nobody else could have.
            columns = (parse_numbers(cells.column(n))[: row + 1] for n in figures)
            is_sum = any(upto[-1] > 1.5 * np.nanmax(upto[:-1], initial=0) for upto in columns)
            is_bare = not others and label.casefold().rstrip(":") in ("total", "grand total")
            start = row if is_sum or is_bare or (figures and above.choices) else start
    return range(start, cells.rows)


def _sums_up(cells: Spool, row: int, written: Sequence[tuple[int, str]]) -> bool:
    """In any language: whether a row has no more than a label beside figures, of which one is its
    column's sum, or else stands under a word among ids and is the mean of whole numbers.
    """
    figures = [n for n, cell in written if value_kind(cell) == "number"]
    labels = [(n, cell) for n, cell in written if n not in figures and cell not in _DASHES]
    words = [cell for _, cell in labels if not _TOTAL.fullmatch(cell)]
    if len(words) > 1 or any(len(cell.split()) > 3 for cell in words):
        return False
    is_astray = any(Pattern.of(sample_cells(cells, n)).kind for n, _ in labels)
    earlier = np.arange(min(row, 200))
    for position, cell in written:
        # A figure that a respondent has too is neither, which spares reading most columns.
        if position not in figures or cell in cells.take(position, earlier):
            continue
        numbers = parse_numbers(cells.column(position))
        figure, above = numbers[row], numbers[:row][np.isfinite(numbers[:row])]
        if np.count_nonzero(above) < FEWEST_SUMMED:
            continue
        # Rows may have gone since it was added up. Without an id, a rough sum is proof enough.
        tolerance = 0.25 if is_astray or written[0][0] > 0 else 1e-3
        if figure > 2 * above.max() and np.isclose(figure, above.sum(), rtol=tolerance):
            return True
        is_fraction = figure % 1 and not (above % 1).any()
        if is_astray and is_fraction and abs(figure - above.mean()) < 0.1:
            return True
    return False


def _row(cells: Spool, row: int) -> list[str]:
    return [cells.take(n, np.array([row]))[0].strip() for n in range(cells.width)]


def _label(cells: Spool, row: int) -> str:
    return next(iter(filled(_row(cells, row))), "")
