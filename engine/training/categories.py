"""The analyst's own list of categories, to start a run from."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path, PurePath

import numpy as np
import pyarrow as pa

from pith.engine.codebook.rules import holding
from pith.engine.errors import InputError
from pith.engine.tables import ReadOptions, read_table
from pith.engine.training.recipe import LONGEST_NAME, Category
from pith.engine.vectors import unit

_NAMES = ("name", "names", "category", "categories", "topic", "theme", "label", "code")
_KEYWORD_GAP, _EXAMPLE_GAP = re.compile(r"[,;|\n]"), re.compile(r"[|\n]")
_LINE_END = re.compile(r"\n")


def from_rows(
    rows: Sequence[Sequence[str]], *, may_have_header: bool = True
) -> tuple[Category, ...]:
    """Rows of a name, keywords and examples. A header may reorder them, and add a description.

    Rows with the same name add up, so that a file may list one example a row.
    """
    rows = [row for row in rows if any(map(str.strip, row))]
    roles = [_role(cell) for cell in rows[0]] if rows else []
    if may_have_header and "name" in roles:
        rows = rows[1:]
    else:
        roles = ["name", "keywords", *["examples"] * len(roles)]
    found: dict[str, Category] = {}
    for row in rows:
        cells = list(zip(roles, row, strict=False))
        name = " ".join(next((cell for role, cell in cells if role == "name"), "").split())
        if not 0 < len(name) <= LONGEST_NAME:
            raise InputError(
                f"Category {len(found) + 1} needs a name of 1 to {LONGEST_NAME} characters."
            )
        before = found.get(name.casefold(), Category(name))
        found[name.casefold()] = Category(
            before.name,
            before.keywords + _entries(cells, "keywords", _KEYWORD_GAP),
            before.examples + _entries(cells, "examples", _EXAMPLE_GAP),
            _joined(before.description, " ".join(_entries(cells, "description", _LINE_END))),
        )
    if not found:
        raise InputError("The list of categories is empty. Give one name a line.")
    return tuple(found.values())


def from_lines(text: str) -> tuple[Category, ...]:
    """One category a line: `name`, or `name: keyword, keyword`."""
    rows = [re.split(r":\s|\t", line, maxsplit=1) for line in text.splitlines()]
    return from_rows(rows, may_have_header=False)


def describe(
    categories: Sequence[Category], embed: Callable[[Sequence[str]], np.ndarray]
) -> np.ndarray:
    """One direction for each category: its name, description, keywords and examples weigh alike."""
    directions = []
    for category in categories:
        keywords = [keyword.replace("*", "") for keyword in category.keywords]
        described = [category.description] if category.description else []
        kinds = [k for k in ([category.phrase], described, keywords, category.examples) if k]
        directions.append(np.sum([unit(embed(kind).sum(axis=0)) for kind in kinds], axis=0))
    return unit(np.stack(directions))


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


def _role(header: str) -> str:
    word = header.strip().casefold()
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
