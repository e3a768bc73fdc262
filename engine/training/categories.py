"""The analyst's own list of categories, to start a run from."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path, PurePath

import numpy as np
import pyarrow as pa

from pith.engine.codebook.rules import holding
from pith.engine.errors import InputError
from pith.engine.tables import ReadOptions, read_table
from pith.engine.training.recipe import LONGEST_NAME, Category

_NAMES = ("name", "names", "category", "categories", "topic", "theme", "label", "code")
_NETS = ("net", "nets", "group")
_KEYWORD_GAP, _EXAMPLE_GAP = re.compile(r"[,;|\n]"), re.compile(r"[|\n]")
_LINE_END = re.compile(r"\n")
# A colon in a time, a ratio or an address belongs to the name.
_BEFORE_KEYWORDS = re.compile(r"\t|(?<!\d)[:\uff1a](?!//)|[:\uff1a](?!\d|//)")
_INDENT = re.compile(r"\s*(?:[-*•–]\s+)?")
_NET_MARK = re.compile(r"\s*\(net\)$", re.IGNORECASE)


def from_rows(
    rows: Sequence[Sequence[str]], *, may_have_header: bool = True
) -> tuple[Category, ...]:
    """Rows of a name, keywords and examples. A header may reorder them, and add a description and
    a net.

    Rows with the same name add up, so that a file may list one example a row.
    """
    rows = [row for row in rows if any(map(str.strip, row))]
    roles = _roles(rows[0]) if rows else []
    if may_have_header and "name" in roles:
        return _categories(rows[1:], roles)
    return _categories(rows, ["name", "keywords", *["examples"] * len(roles)])


def from_lines(text: str) -> tuple[Category, ...]:
    """One category a line, as `name: keyword, keyword | description`, of which the name will do.

    A line with indented lines under it names their net. Cells that were copied from a spreadsheet
    with their header are read as a table.
    """
    lines = [line for line in text.splitlines() if line.strip()]
    if lines and "\t" in lines[0] and "name" in _roles(lines[0].split("\t")):
        return from_rows(list(csv.reader(io.StringIO(text, newline=""), "excel-tab")))
    indents = [_INDENT.findall(line)[0] for line in lines]
    depths = [len(indent.expandtabs()) // 2 for indent in indents]  # one space is a slip
    rows, above = [], list[tuple[int, str]]()
    for line, indent, (depth, below) in zip(lines, indents, pairwise([*depths, 0]), strict=True):
        above = [outer for outer in above if outer[0] < depth]
        named, _, description = line.removeprefix(indent).partition(" | ")
        name, *keywords = _BEFORE_KEYWORDS.split(named, maxsplit=1)
        if below > depth and not "".join(keywords).strip():
            above.append((depth, name))
        else:
            rows.append([name, "".join(keywords), description, above[0][1] if above else ""])
    return _categories(rows, ["name", "keywords", "description", "net"])


def _categories(rows: Sequence[Sequence[str]], roles: Sequence[str]) -> tuple[Category, ...]:
    found: dict[str, Category] = {}
    heading = ""  # a net on a row of its own stands for the rows below it
    for row in rows:
        cells = list(zip(roles, row, strict=False))
        name, net = (_first(cells, role) for role in ("name", "net"))
        net = _NET_MARK.sub("", net)[:LONGEST_NAME]
        if net:
            heading = "" if name else net
        if net and not name:
            continue
        if not 0 < len(name) <= LONGEST_NAME:
            raise InputError(
                f"Topic {len(found) + 1} needs a name of 1 to {LONGEST_NAME} characters."
            )
        before = found.get(name.casefold(), Category(name))
        found[name.casefold()] = Category(
            before.name,
            before.keywords + _entries(cells, "keywords", _KEYWORD_GAP),
            before.examples + _entries(cells, "examples", _EXAMPLE_GAP),
            _joined(before.description, " ".join(_entries(cells, "description", _LINE_END))),
            before.net or net or heading,
        )
    if not found:
        raise InputError("The list of topics is empty. Give one name a line.")
    return tuple(found.values())


def _first(cells: list[tuple[str, str]], role: str) -> str:
    return " ".join(next((cell for cell_role, cell in cells if cell_role == role), "").split())


def mentions(categories: Sequence[Category], texts: Sequence[str]) -> np.ndarray:
    """Texts x categories: 1 where a text holds one of the category's keywords, and half of that
    where it holds its name, which was not chosen to be searched for.
    """
    found = np.zeros((len(texts), len(categories)), np.float32)
    cells = pa.chunked_array([texts], pa.string())
    for column, category in enumerate(categories):
        for phrases, weight in (([category.phrase or category.name], 0.5), (category.keywords, 1)):
            if phrases:
                found[holding(phrases, cells), column] = weight
    return found


def _joined(description: str, more: str) -> str:
    """A table with one example a row may repeat the description in each."""
    return description if more in description else f"{description} {more}".strip()


def _roles(header: Sequence[str]) -> list[str]:
    """Of several columns that could hold the names, "name" does, or else the first. Beside it, as
    in Pith's own workbook, "theme" is their net.
    """
    words = [cell.strip().casefold() for cell in header]
    roles = list(map(_role, words))
    names = [word for word in words if word in _NAMES]
    best = "name" if "name" in names else next(iter(names), "")
    spare = {word: "net" * (word == "theme") for word in names if word != best}
    return [spare.get(word, role) for word, role in zip(words, roles, strict=True)]


def _role(word: str) -> str:
    if word in _NETS:
        return "net"
    if word in _NAMES:
        return "name"
    if word.startswith(("keyword", "key word")):
        return "keywords"
    if word.startswith(("description", "definition")):
        return "description"
    return "examples" if word.startswith(("example", "quote", "text")) else ""


def _entries(cells: list[tuple[str, str]], role: str, gap: re.Pattern[str]) -> tuple[str, ...]:
    pieces = (
        piece.strip() for cell_role, cell in cells if cell_role == role for piece in gap.split(cell)
    )
    return tuple(piece for piece in pieces if piece.strip("*"))


def read(source: Path | bytes, name: str) -> tuple[Category, ...]:
    """A text file with one category a line, or a table of names, keywords and examples."""
    is_text = PurePath(name).suffix.lower() == ".txt"
    options = ReadOptions(format="lines" if is_text else None, skip_rows=0, header_rows=0)
    columns = [column.to_pylist() for column in read_table(source, name, options).cells.columns]
    if is_text:
        return from_lines("\n".join(columns[0]))
    return from_rows(list(zip(*columns, strict=True)))
