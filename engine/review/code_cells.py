"""Codes that people wrote into a table: cells of codes, or a 0/1 column for each.

A cell of codes joins topics' names with `|`. `-` means that none fits, and a blank that the row was
not read.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from pith.engine.errors import InputError
from pith.engine.training.recipe import LONGEST_NAME

JOIN, NO_TOPIC = "|", "-"
_DASHES = {"-", "–", "—", "−"}  # a spreadsheet may have changed it
_GUARDED = re.compile(r"^'(?=\s*[=+\-@])")  # Pith's own CSV files keep formulas out so
_OTHER_JOIN = re.compile(r"[;,]")
_YES = {"1", "1.0", "1,0", "x", "y", "yes", "true"}
_NO = {"0", "0.0", "0,0", "n", "no", "false"}

CodesByRow = dict[int, tuple[str, ...]]  # by row, counted from 0: the names of its topics


def to_cell(names: Iterable[str]) -> str:
    return JOIN.join(names) or NO_TOPIC


def unguarded(cell: str) -> str:
    return _GUARDED.sub("", cell)


def from_cells(cells: Iterable[tuple[int, str]], known: Sequence[str] = ()) -> CodesByRow:
    """Names that differ only in case or spacing are one, spelled as `known` or as first met."""
    names, said = {_key(name): name for name in known}, {}
    for row, cell in cells:
        if cell := unguarded(cell.strip()):
            spelled = (names.setdefault(_key(name), name) for name in _names(cell, names))
            said[row] = tuple(dict.fromkeys(spelled))
    new = set(names.values()) - set(known)
    for row, topics in said.items():
        for name in new.intersection(topics):
            _check(name, row, names)
    return said


def from_flags(columns: Mapping[str, Sequence[str]], known: Sequence[str] = ()) -> CodesByRow:
    """A row of zeros is read and has no topic, unless no later row has one: then it is waiting."""
    names, said = {_key(name): name for name in known}, {}
    spelled = {label: names.setdefault(_key(label), label[:LONGEST_NAME]) for label in columns}
    for row, cells in enumerate(zip(*columns.values(), strict=True)):
        marks = dict(zip(columns, (cell.strip().casefold() for cell in cells), strict=True))
        for name, mark in marks.items():
            if mark and mark not in _YES | _NO:
                raise InputError(
                    f"Row {row + 1:,} of “{name}” holds “{mark[:30]}”. Of several columns with "
                    "codes, each must hold only 1, 0 or nothing."
                )
        if any(marks.values()):
            said[row] = tuple(spelled[name] for name, mark in marks.items() if mark in _YES)
    last = max((row for row, topics in said.items() if topics), default=-1)
    return {row: topics for row, topics in said.items() if row <= last}


def are_flags(cells: Iterable[str]) -> bool:
    return {cell.strip().casefold() for cell in cells} <= _YES | _NO | {""}


def names_in(said: CodesByRow) -> list[str]:
    return list(dict.fromkeys(name for names in said.values() for name in names))


def by_text(said: CodesByRow, hashes: Mapping[int, int]) -> tuple[CodesByRow, int]:
    """For each text among the rows in `hashes`, a row with the topics that most of its rows got;
    and how many rows got others.
    """
    rows: dict[int, dict[frozenset[str], list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, text in hashes.items():
        rows[text][frozenset(said[row])].append(row)
    winners = [max(votes.values(), key=len) for votes in rows.values()]
    return {winner[0]: said[winner[0]] for winner in winners}, len(hashes) - sum(map(len, winners))


def _key(name: str) -> str:
    return " ".join(name.casefold().split())


def _names(cell: str, known: Mapping[str, str]) -> list[str]:
    """A known name may itself hold the sign that joins names."""
    pieces, names = cell.split(JOIN), []
    while pieces:
        runs = (n for n in range(len(pieces), 1, -1) if _key(JOIN.join(pieces[:n])) in known)
        length = next(runs, 1)
        names.append(" ".join(JOIN.join(pieces[:length]).split()))
        pieces = pieces[length:]
    return [name for name in names if name and name not in _DASHES]


def _check(name: str, row: int, names: Mapping[str, str]) -> None:
    if len(name) > LONGEST_NAME:
        raise InputError(
            f"A code of row {row + 1:,} has over {LONGEST_NAME} characters. "
            "Check that this is the column with the codes."
        )
    pieces = [_key(piece) for piece in _OTHER_JOIN.split(name) if piece.strip()]
    if len(pieces) > 1 and all(piece in names for piece in pieces):
        raise InputError(
            f"In row {row + 1:,}, “{name}” looks like several codes. Join codes with {JOIN}, "
            f"as in “{to_cell(names[piece] for piece in pieces)}”."
        )
