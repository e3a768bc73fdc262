"""Read the analyst's list of categories."""

from pathlib import Path, PurePath

from pith.engine.categories import Category, from_lines, from_rows
from pith.engine.tables import ReadOptions, read_table

__all__ = ["Category", "from_lines", "read"]


def read(source: Path | bytes, name: str) -> tuple[Category, ...]:
    """A text file with one category a line, or a table of names, keywords and examples."""
    is_text = PurePath(name).suffix.lower() == ".txt"
    options = ReadOptions(format="lines" if is_text else None, skip_rows=0, header_rows=0)
    columns = [column.to_pylist() for column in read_table(source, name, options).cells.columns]
    if is_text:
        return from_lines("\n".join(columns[0]))
    return from_rows(list(zip(*columns, strict=True)))
