"""The chart that proves a finding."""

import numpy as np

from pith.charts import shapes
from pith.charts.shapes import NEUTRAL, Chart, hover, tint, topic_colour
from pith.workspace.analysis.findings import Bars
from pith.workspace.analysis.findings.finding import SHARE
from pith.workspace.analysis.findings.wording import percent


def bars(found: Bars) -> Chart:
    """The point in colour, and the rest grey."""
    figures = [
        percent(value).shown if found.format == SHARE else format(value, found.format)
        for value in found.values
    ]
    places = range(len(figures))
    colours = [topic_colour(1) if n in found.marked else tint(NEUTRAL, 0.45) for n in places]
    hovers = map(hover, found.labels, figures)
    trace, layout, height = shapes.ranked(found.labels, np.array(found.values), colours, hovers)
    trace |= {"text": figures, "textposition": "outside", "cliponaxis": False}
    ends = min(0, *found.values), max(0, *found.values)
    room = [0.14 * (ends[1] - ends[0]) * np.sign(end) for end in ends]
    layout["xaxis"] = {"visible": False, "range": np.add(ends, room).tolist()}
    data = {"name": list(found.labels), "value": list(found.values)}
    width = shapes.least_width(layout)
    return Chart("finding", [trace], layout, height - 30, lambda: data, least_width=width)
