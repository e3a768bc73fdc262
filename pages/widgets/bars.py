"""A few ranked bars, whose labels are never cut."""

from collections.abc import Sequence
from typing import NamedTuple

from pith.pages.shell import tab
from pith.pages.widgets import components


class Bar(NamedTuple):
    label: str
    fill: float  # from 0 to 1
    colour: str
    figure: str


def show(bars: Sequence[Bar], key: str, *, chosen_for: object = None) -> int | None:
    """With `chosen_for`, one can be clicked, and stays chosen while that stays the same. Returns
    its position. Of a page's several lists, only one has a chosen bar.
    """
    forms, labels = tab.this().forms, [bar.label for bar in bars]

    def choose(step: components.Step) -> str:
        forms["bar"] = (key, chosen_for), step["label"]
        return ""

    scope, label = forms.get("bar", (None, None))
    chosen = label if scope == (key, chosen_for) and label in labels else None
    data = {"bars": [bar._asdict() for bar in bars], "chosen": chosen, "clicks": bool(chosen_for)}
    components.show("bars", f"bars-{key}", data, choose)
    return None if chosen is None else labels.index(chosen)
