"""Quotes on a slide."""

from collections.abc import Sequence

from pptx.enum.text import MSO_ANCHOR

from pith.exports.slides.deck import Deck
from pith.exports.slides.measures import Box, Text, clipped, fitted, height_of
from pith.workspace.analysis.quotes import Quote

INSET, GAP, SMALLEST = 14, 20, 11
LETTERS = 13  # ems on a line, at least


def quote_column(deck: Deck, box: Box, quotes: Sequence[Quote], size: float) -> None:
    """One under another, each beside a rule. The last gives way before they become too small."""
    inner = box._replace(left=box.left + INSET, width=box.width - INSET)

    size = max(min(size, inner.width // LETTERS), SMALLEST)

    def texts(quote: Quote, size: float) -> list[Text]:
        who = clipped(Text(quote.who, 10, "faint"), inner.width, 3)
        return [Text(f"“{quote.text}”", size, gap=4 * bool(quote.who)), *[who] * bool(quote.who)]

    def height(size: float) -> float:
        return sum(height_of(texts(quote, size), inner.width) + GAP for quote in quotes) - GAP

    while len(quotes) > 1 and height(SMALLEST) > box.height:
        quotes = quotes[:-1]
    while size > SMALLEST and height(size) > box.height:
        size -= 1
    for quote in quotes:
        said = fitted(texts(quote, size), inner, SMALLEST)
        place = inner._replace(height=height_of(said, inner.width))
        deck.block(place._replace(left=box.left, width=2.5), "accent1")
        deck.text(said, place, MSO_ANCHOR.MIDDLE)
        inner = inner.below(place.height + GAP)
