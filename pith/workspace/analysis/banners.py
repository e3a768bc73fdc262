"""The groups of a column as the analyst has set them, and the changes that can be made to them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from pith.engine.errors import InputError
from pith.engine.statistics import banners
from pith.engine.statistics.banners import BLANK, Banner, Grouping
from pith.engine.tables import numbers_of, parse_numbers
from pith.engine.tables.numbers import without_missing_codes
from pith.engine.tables.table import excerpt
from pith.engine.topics.search import with_values
from pith.workspace.coding.views import View
from pith.workspace.data import setups
from pith.workspace.home import cached

MOST_CUTS = 30


def grouping(view: View, position: int) -> Grouping:
    """Every table, chart, filter, export and finding takes a column's groups from here."""
    return _grouping(view.unedited, view.setup.banner(position))


@cached(32)
def _grouping(view: View, banner: Banner) -> Grouping:
    cells, codes = view.cells.column(banner.position), view.dataset.headings[banner.position].codes
    to_cut = numbers(view, banner.position) if banner.cuts else None
    return banners.grouping(cells, banner, codes, to_cut)


def numbers(view: View, position: int) -> np.ndarray:
    """NaN for a row that no band takes."""
    column = view.dataset.columns[position]
    return without_missing_codes(numbers_of(column, view.cells.column(position)))


def rows_with(view: View, position: int, wanted: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """The rows of some groups, or else of some of the file's own values; and what to call them."""
    found, rows, names = grouping(view, position), np.zeros(view.dataset.rows, bool), []
    alone = {g.values[0]: at for at, g in enumerate(found.groups) if len(g.values) == 1}
    places = alone | {name: at for at, name in enumerate(found.names) if found.sizes[at]}
    for name in wanted:
        if (at := places.get(name)) is None:
            rows |= with_values(view.cells.column(position), [name])
        else:
            rows |= found.group == at
        names.append((at is not None and found.names[at]) or name or BLANK)
    return rows, names


def change(view: View, position: int, edit: Callable[[Grouping], Banner]) -> None:
    """`edit` is given the banner as it is stored now, which another tab may have changed."""
    setups.change_banner(view.id, position, lambda now: edit(_grouping(view.unedited, now)))


def label(view: View, position: int, text: str) -> None:
    setups.change_banner(view.id, position, lambda now: replace(now, label=" ".join(text.split())))


def reset(view: View, position: int) -> None:
    setups.change_banner(view.id, position, lambda now: Banner(position, now.label))


def cut(view: View, position: int, typed: str) -> None:
    """Into bands that begin at the typed numbers, or into none."""
    # A comma parts numbers, unless something else does: "7,9", but "10,000; 20,000".
    parts = re.split(r"[;\s]+" if re.search(r"[;\s]", typed.strip()) else r",(?!\d{3}\b)", typed)
    parts = [part.strip(",") for part in parts if part.strip(", ")]
    parts = [re.sub(r"(?<=\d)\.(?=000\b)", "", part) for part in parts]
    cuts = [float(parse_numbers(pa.chunked_array([[part]]), ".")[0]) for part in parts]
    if np.isnan(cuts).any() or len(cuts) > MOST_CUTS:
        raise InputError(
            f"{excerpt(typed)} gives no bands. Type up to {MOST_CUTS} numbers at which a band "
            "begins, such as 25, 35, 50."
        )

    def edit(now: Banner) -> Banner:
        new = tuple(sorted(set(cuts)))
        return now if new == now.cuts else Banner(position, now.label, new)

    setups.change_banner(view.id, position, edit)
