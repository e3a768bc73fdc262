"""A topic's quotes, as reports and slides hand them on."""

from collections.abc import Set
from functools import partial
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from pith.engine.sentiment import Tone
from pith.engine.text import people
from pith.engine.topics import quotes
from pith.engine.topics.examples import pinned_rows, telling_rows
from pith.engine.vectors import evenly
from pith.workspace.coding.views import View
from pith.workspace.home import cached

QUOTED_SHARE = 0.25  # of a topic's mentions, from which a tone is quoted
READ_FOR_WORDS = 5000  # texts


class Quote(NamedTuple):
    text: str
    who: str  # its tone, and the values of the columns that the analyst chose to show beside quotes
    is_pinned: bool


def of(view: View, column: int, count: int, quoted: Set[str] = frozenset()) -> list[Quote]:
    """The columns of a pooled question take turns. Texts already `quoted` give way to others."""
    each = (_of_column(counted, column, count + len(quoted)) for counted in view.counted_columns)
    found = {quote.text: quote for quote in chain(*zip_longest(*each)) if quote}
    return sorted(found.values(), key=lambda q: q.text in quoted and not q.is_pinned)[:count]


def _of_column(view: View, column: int, count: int) -> list[Quote]:
    pinned = pinned_rows(view.predictions, view.coding, column).tolist()
    rows, tones, found = _rows(view, column, count, pinned), view.coding.tones, []
    for row, text in zip(rows.tolist(), view.readable(rows), strict=True):
        mentions = view.coding.mentions.within(view.predictions, row)
        at = next((m.start for m in mentions if m.column == column), 0)
        values = (_attribute(view, position, row) for position in view.setup.beside_quotes)
        tone = "" if tones is None else Tone(tones[row, column]).label.capitalize()
        parts = quotes.excerpt(text, at), " · ".join(filter(None, [tone, *values]))
        words, who = map(quotes.masked, parts) if view.setup.masked else parts
        found.append(Quote(words, who, row in pinned))
    return found


def _rows(view: View, column: int, count: int, pinned: list[int]) -> np.ndarray:
    """The pinned quotes. Then those of the commonest tone, by turns with any other common one."""
    telling = partial(telling_rows, view.predictions, view.coding, column, count)
    telling = partial(telling, may_quote=partial(_names_nobody, view))
    if view.coding.tones is None or not view.coding.sizes[column]:
        return telling()
    shares = view.lines.by_tone[:, column]
    common = [k + 1 for k in np.argsort(-shares) if shares[k] >= min(QUOTED_SHARE, shares.max())]
    turns = chain(*zip_longest(*(telling(tone, view.lean).tolist() for tone in common)))
    rows = dict.fromkeys([*pinned, *(r for r in turns if r is not None)])
    return np.array(list(rows)[:count], np.int64)


def _names_nobody(view: View, row: int) -> bool:
    """Masking cannot be trusted to find a name, so Pith picks no answer that may hold one."""
    (text,), language = view.readable(np.array([row])), view.run.info.preprocessing.language
    plain = _plain_words(view.unedited)
    return not people.may_name_a_person(text, plain, capital_nouns=language in ("de", "lb"))


@cached(4)
def _plain_words(view: View) -> frozenset[str]:
    texts = view.texts(evenly(np.flatnonzero(view.predictions.whole.end), READ_FOR_WORDS))
    starts = (text[:2000] for text in texts)
    return people.plain_words(starts) | view.run.info.preprocessing.stop_words()


def _attribute(view: View, position: int, row: int) -> str:
    """A bare number says nothing without its column's name."""
    column, value = view.dataset.columns[position], view.cells[position][row].as_py().strip()
    return f"{column.label}: {value}" if value and column.kind == "number" else str(value)
