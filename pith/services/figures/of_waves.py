"""Two waves side by side."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pith.engine.analysis.colours import NEUTRAL, tint, topic_colour
from pith.services.figures import shapes
from pith.services.figures.shapes import Chart, Json
from pith.services.views import View
from pith.services.waves import Comparison

_CHANGES = {1: "rose", -1: "fell", 0: "no clear change"}


def side_by_side(later: View, found: Comparison, columns: Sequence[int]) -> Chart:
    """For some topics, a grey bar for the earlier wave over a coloured one for the later."""
    topics = [later.coding.topics[column] for column in columns]
    names = [topic.name for topic in topics]
    colours = ([tint(NEUTRAL, 0.45)] * len(topics), [topic_colour(t.id) for t in topics])

    def bars(wave: int) -> Json:
        shares, low, high, counts = (
            values[wave, columns] for values in (found.shares, found.low, found.high, found.counts)
        )
        hovers = (
            shapes.hover(
                name,
                f"{count:,} of {found.bases[wave, 0]:,} answers: {shapes.percent(share)}",
                f"Likely between {shapes.percent(least)} and {shapes.percent(most)}",
            )
            for name, count, share, least, most in zip(
                names, counts, shares, low, high, strict=True
            )
        )
        trace, _, _ = shapes.ranked(names, shares, colours[wave], hovers)
        return {**trace, "width": 0.38, "error_x": shapes.whiskers(shares, low, high)}

    marked = [
        shapes.MARKS[found.change[k]].strip() + f" {n}" for k, n in zip(columns, names, strict=True)
    ]
    _, layout, height = shapes.ranked(marked, found.shares[1, columns], [], [])
    return Chart(
        "waves", [bars(0), bars(1)], layout, round(height * 1.45), lambda: table(later, found)
    )


def table(later: View, found: Comparison) -> dict[str, Any]:
    columns: dict[str, Any] = {
        "topic": later.coding.ids,
        "name": [topic.name for topic in later.coding.topics],
    }
    for wave, name in enumerate(("earlier", "later")):
        columns |= {
            f"{name} count": found.counts[wave],
            f"{name} base": np.full(len(found.change), found.bases[wave, 0]),
            f"{name} share": found.shares[wave].round(4),
            f"{name} low": found.low[wave].round(4),
            f"{name} high": found.high[wave].round(4),
        }
    return columns | {"change": [_CHANGES[change] for change in found.change]}
