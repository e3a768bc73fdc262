"""A topic's quotes, as reports and slides hand them on."""

from itertools import chain, zip_longest
from typing import NamedTuple

from pith.engine.topics import quotes
from pith.engine.topics.examples import telling_rows
from pith.workspace.views import View


class Quote(NamedTuple):
    text: str
    who: str  # the values of the columns that the analyst chose to show beside quotes


def of(view: View, column: int, count: int) -> list[Quote]:
    """The columns of a pooled question take turns."""
    each = (_of_column(own, column, count) for own in view.counted_columns)
    found = {quote.text: quote for quote in chain(*zip_longest(*each)) if quote}
    return list(found.values())[:count]


def _of_column(view: View, column: int, count: int) -> list[Quote]:
    rows, found = telling_rows(view.coded, view.coding, column, count), []
    for row, text in zip(rows.tolist(), view.readable(rows), strict=True):
        mentions = view.coding.mentions.within(view.coded, row)
        at = next((own.start for own in mentions if own.column == column), 0)
        values = (_attribute(view, position, row) for position in view.setup.beside_quotes)
        quote = Quote(quotes.excerpt(text, at), " · ".join(filter(None, values)))
        found.append(Quote(*map(quotes.masked, quote)) if view.setup.masked else quote)
    return found


def _attribute(view: View, position: int, row: int) -> str:
    """A bare number says nothing without its column's name."""
    column, value = view.dataset.columns[position], view.cells[position][row].as_py().strip()
    return f"{column.label}: {value}" if value and column.kind == "number" else str(value)
