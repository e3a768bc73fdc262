"""Charts of a question's waves."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pith.charts import by_group, shapes
from pith.charts.shapes import NEUTRAL, Chart, Json, bar_colour, hover, tint, topic_colour
from pith.engine.topics.lines import leftovers
from pith.workspace.analysis.waves import Waves

_CHANGES = {1: "rose", -1: "fell", 0: "no clear change"}


def against_the_last(waves: Waves, shown: Sequence[int], name: str = "waves") -> Chart:
    """For some lines, a grey bar for the earlier wave over a coloured one for the later."""
    topics, shown = [waves.now.topics[k] for k in shown], list(shown)
    names = [topic.name for topic in topics]
    later = [bar_colour(topic) if topic.id else topic_colour(1) for topic in topics]

    def bars(wave: int, colours: list[str]) -> Json:
        shares, (low, high) = waves.shares[wave, shown], waves.lines[wave].tally.intervals
        trace, _, _ = shapes.ranked(names, shares, colours, (_hover(waves, wave, k) for k in shown))
        return {**trace, "width": 0.38, "error_x": shapes.whiskers(shares, low[shown], high[shown])}

    marks = (shapes.MARKS[waves.change[k]].strip() for k in shown)
    marked = [f"{mark} {name}" for mark, name in zip(marks, names, strict=True)]
    _, layout, _ = shapes.ranked(marked, waves.shares[-1, shown], [], [])
    height, width = 70 + shapes.rows_height(layout["yaxis"], 40), shapes.least_width(layout)
    traces = [bars(-2, [tint(NEUTRAL, 0.45)] * len(shown)), bars(-1, later)]
    return Chart(name, traces, layout, height, partial(_changes, waves), least_width=width)


def over_all(waves: Waves, shown: Sequence[int], name: str) -> Chart:
    places, topics = range(len(waves.names)), [waves.now.topics[k] for k in shown]
    traces = [
        shapes.line(
            topic.name + shapes.MARKS[waves.change[k]],
            places,
            waves.shares[:, k].tolist(),
            topic_colour(number),
            (_hover(waves, wave, k) for wave in places),
        )
        for number, (k, topic) in enumerate(zip(shown, topics, strict=True), 1)
    ]
    layout = {
        "showlegend": True,
        "xaxis": shapes.named_axis(waves.names, 12),
        "yaxis": {"tickformat": ".3~%", "rangemode": "tozero"},
    }
    data = {
        **by_group.named(topics, len(places)),
        "wave": waves.names * len(shown),
        "count": [int(lines.sizes[k]) for k in shown for lines in waves.lines],
        "base": [lines.base for lines in waves.lines] * len(shown),
        "share": waves.shares[:, list(shown)].T.ravel().round(4),
    }
    height = 260 + shapes.LINE_HEIGHT * sum(shapes.extent([t["name"]])[1] for t in traces)
    return Chart(f"{name.lower()}-by-wave", traces, layout, height, lambda: data)


def _hover(waves: Waves, wave: int, line: int) -> str:
    lines = waves.lines[wave]
    figure = by_group.tally_in_words(lines.tally.cell(line), lines.basis.noun)
    return hover(f"{lines.topics[line].name} · {waves.names[wave]}", figure)


def _changes(waves: Waves) -> dict[str, Any]:
    kept = sorted([*waves.order, *waves.toned])
    columns = by_group.named([waves.now.topics[k] for k in kept])
    for name, lines in zip(("earlier", "later"), waves.lines[-2:], strict=True):
        low, high = lines.tally.intervals
        columns |= {
            f"{name} count": lines.sizes[kept],
            f"{name} base": np.full(len(kept), lines.base),
            f"{name} share": lines.shares[kept].round(4),
            f"{name} low": low[kept].round(4),
            f"{name} high": high[kept].round(4),
        }
    untested = leftovers(waves.now)
    said = ["not tested" if k in untested else _CHANGES[waves.change[k]] for k in kept]
    return columns | {"change": said}
