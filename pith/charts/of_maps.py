"""The two maps as figures."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import plotly.graph_objects as go

from pith.charts import shapes
from pith.charts.shapes import (
    NEUTRAL,
    hover,
    is_square,
    name_lines,
    plain,
    shortened,
    tint,
    topic_colour,
)
from pith.engine.topics import maps
from pith.engine.vectors import NONE
from pith.workspace.coding.views import View
from pith.workspace.home import cached

HEIGHT = 580
MOST_IN_SVG = 3000  # points; more need WebGL, which not every browser has
MOST_NAMES, MOST_WORDS = 40, 600  # that get a try at a free spot; every topic is named
ROOM = 26_000  # square pixels for each topic among its words
HOVER_CHARACTERS = 120
LEAST_WIDTH = 800  # in pixels; from this width on, labels stay apart and on the map
_GAP = "\N{NO-BREAK SPACE}"
# Where a label may go: a word by half its size from its dot, and a name by some times the lift.
_SIDES = (
    ("middle right", 1, 0),
    ("middle left", -1, 0),
    ("top center", 0, 1),
    ("bottom center", 0, -1),
)
_LIFTS = (1, -1, 2, -2, 3, -3)
_AXIS = {"visible": False}

Trace = dict[str, Any]


class Label(NamedTuple):
    text: str
    point: np.ndarray
    colour: str
    is_name: bool
    side: int = 0  # which of the possible places it got


class Spot(NamedTuple):
    """A point on the map of words: a topic's word, or one of its centroids."""

    column: int
    kind: str
    label: str
    weight: float
    x: float
    y: float
    word: int | None = None  # in the run's vocabulary


def word_spots(view: View, placed: Sequence[maps.Placed], columns: Sequence[int]) -> list[Spot]:
    """Words by rank, then centroids. A shared word goes to the topic that ranks it best."""
    ranks = sorted((rank, n) for n, k in enumerate(columns) for rank in range(len(placed[k].words)))
    words: dict[str, Spot] = {}
    for rank, column in ((rank, columns[n]) for rank, n in ranks):
        word, (x, y) = placed[column].words[rank], placed[column].word_points[rank].tolist()
        words.setdefault(
            word.text, Spot(column, "word", word.text, word.weight, x, y, word.position)
        )
    centroids = [
        Spot(column, "centroid", view.coding.topics[column].name, weight, x, y)
        for column in columns
        for weight, (x, y) in zip(
            placed[column].weights.tolist(), placed[column].centroids.tolist(), strict=True
        )
    ]
    return [*words.values(), *sorted(centroids, key=lambda spot: spot.weight)]


def words_figure(
    view: View, placed: Sequence[maps.Placed], spots: Sequence[Spot], columns: Sequence[int]
) -> go.Figure:
    """One trace holds all `spots`, in their order."""
    colours = _topic_colours(view)
    points = np.array([(spot.x, spot.y) for spot in spots])
    is_word = np.array([spot.word is not None for spot in spots])
    weights = np.array([spot.weight for spot in spots])
    heavy = weights / weights[~is_word].max()
    crowding = 1 if (~is_word).sum() <= 100 else 0.7
    marker = _by_number(np.array([spot.column for spot in spots]), colours) | {
        "size": crowding * np.where(is_word, 6, 5 + 14 * heavy),
        "opacity": np.where(is_word, 0.6, 0.2 + 0.75 * heavy).round(2),
        "symbol": np.where(is_word, 0, 2),  # circles and diamonds
    }
    topics = view.coding.topics
    labels = [Label(topics[k].name, placed[k].middle, "", True) for k in columns]
    labels += [
        Label(spot.label, point, colours[spot.column], False)
        for spot, point in zip(spots[:MOST_WORDS], points[is_word], strict=False)
    ]
    return _figure(
        points,
        marker,
        [_about(view, spot) for spot in spots],
        labels,
        lift=16,
        height=words_height(len(columns)),
    )


def words_height(topics: int) -> int:
    return max(HEIGHT, min(topics * ROOM // LEAST_WIDTH, 4 * HEIGHT))


def spokes(topic: maps.Placed, colour: str) -> Trace:
    """Lines from a topic's middle to its words."""
    ends = np.full((len(topic.words), 3, 2), np.nan)
    ends[:, 0], ends[:, 1] = topic.middle, topic.word_points
    x, y = ends.reshape(-1, 2).T
    line = {"color": tint(colour, 0.3), "width": 1}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}


def texts_figure(view: View, layout: maps.Layout, marker: Trace, named: Sequence[int]) -> go.Figure:
    topic_of, labels = topics_of(view, layout.rows), []
    for column in named[:MOST_NAMES]:
        if len(points := layout.row_points[topic_of == column]):
            labels.append(Label(view.coding.topics[column].name, maps.thickest(points), "", True))
    size = float(np.clip(240 / np.sqrt(len(layout.rows)), 3.5, 11))
    hovers = _hovers(view, layout.rows.tobytes())
    return _figure(layout.row_points, marker | {"size": size, "opacity": 0.75}, hovers, labels)


def topics_of(view: View, rows: np.ndarray) -> np.ndarray:
    """Each row's main topic, or NONE if it counts under none."""
    counted = np.diff(view.coding.members.indptr)[rows] > 0
    return np.where(counted, view.coding.main[rows], NONE)


def by_topic(view: View, topic_of: np.ndarray) -> Trace:
    return _by_number(topic_of, _topic_colours(view))


def by_group(group: np.ndarray, count: int) -> Trace:
    return _by_number(group, [topic_colour(number + 1) for number in range(count)])


def by_scale(values: np.ndarray, counted: np.ndarray | bool = True) -> Trace:
    """Numbers or days from blue to orange, with no end that vanishes on white or on black."""
    are_days = values.dtype.kind == "M"
    if are_days:
        values = (values - np.datetime64(0, "D")) / np.timedelta64(1, "D")
    low, high = np.nanquantile(values, [0.01, 0.99], method="nearest")
    span = high - low or 1.0
    marks = {
        value: str(np.datetime64(int(value), "D")) if are_days else f"{value:,.6g}"
        for value in (low, (low + high) / 2, high)
    }
    grey = tint(NEUTRAL, 0.45)
    stops = [(0, grey), (0.02, grey), (0.02, "#3d6fd6"), (0.5, "#b45fb0"), (1, "#f2a114")]
    return {
        "color": np.where(~np.isnan(values) & counted, values.clip(low, high), low - span / 20),
        "cmin": low - span / 20,
        "cmax": low + span,
        "colorscale": stops,
        "colorbar": {"thickness": 12, "tickvals": list(marks), "ticktext": list(marks.values())},
    }


def _topic_colours(view: View) -> list[str]:
    return [topic_colour(topic.id) for topic in view.coding.topics]


def _by_number(numbers: np.ndarray, colours: Sequence[str]) -> Trace:
    """Colours as numbers on a scale, which is many times faster than a string a point."""
    stops = [tint(NEUTRAL, 0.45), *colours]
    scale = [(index / len(colours), colour) for index, colour in enumerate(stops)]
    return {"color": numbers - NONE, "cmin": 0, "cmax": len(colours), "colorscale": scale}


def _about(view: View, spot: Spot) -> str:
    name = hover(view.coding.topics[spot.column].name)
    if spot.word is not None:
        return f"<b>{plain(spot.label)}</b><br>{name}"
    return f"<b>{name}</b><br>" + ("centre" if spot.weight == 1 else f"weight {spot.weight:.1%}")


@cached(2)
def _hovers(view: View, row_bytes: bytes) -> np.ndarray:
    rows = np.frombuffer(row_bytes, np.int64)
    names = [hover(topic.name) for topic in view.coding.topics] + ["No topic"]
    hovers = [
        f"<b>{names[column]}</b><br>{hover(shortened(text, HOVER_CHARACTERS))}"
        for column, text in zip(topics_of(view, rows).tolist(), view.readable(rows), strict=True)
    ]
    return np.array(hovers, object)


def _figure(
    points: np.ndarray,
    marker: Trace,
    hovers: Any,
    labels: list[Label],
    lift: int = 0,
    height: int = HEIGHT,
) -> go.Figure:
    """`lift` raises topics' names by some pixels, clear of their points."""
    low, high = points.min(axis=0), points.max(axis=0)
    margin = np.maximum(high - low, 1e-3) * [0.08, 0.06]
    low, high = low - margin, high + margin
    pixels = np.array([LEAST_WIDTH, height]) / (high - low)
    shown = _apart([_within(label, low, high, pixels) for label in labels], pixels, lift)
    words = [label for label in shown if not label.is_name]
    dots = {
        "type": "scatter" if len(points) <= MOST_IN_SVG else "scattergl",
        "mode": "markers",
        "x": points[:, 0],
        "y": points[:, 1],
        "marker": marker | {"line": {"width": 0}},
        "unselected": {"marker": {"opacity": 0.3}},
        "hovertext": hovers,
        "hoverinfo": "text",
    }
    lettering = {
        "type": "scatter",
        "mode": "text",
        "x": [word.point[0] for word in words],
        "y": [word.point[1] for word in words],
        "text": [f"{_GAP}{plain(word.text)}{_GAP}" for word in words],
        "textposition": [_SIDES[word.side][0] for word in words],
        "textfont": {"color": [word.colour for word in words], "size": 12},
        "hoverinfo": "skip",
    }
    layout = {
        "xaxis": _AXIS | {"range": [low[0], high[0]]},
        "yaxis": _AXIS | {"range": [low[1], high[1]]},
        "annotations": [_name(label, lift) for label in shown if label.is_name],
        "showlegend": False,
        "hovermode": "closest",
        "hoverlabel": {"align": "left"},
    }
    return go.Figure([dots, lettering], layout)


def _within(label: Label, low: np.ndarray, high: np.ndarray, pixels: np.ndarray) -> Label:
    """A name moves in from the edge until all of it shows."""
    if not label.is_name:
        return label._replace(text=shortened(label.text, 32))
    half = np.array(_size(label)) / 2 / pixels
    return label._replace(point=label.point.clip(low + half, high - half))


def _apart(labels: list[Label], pixels: np.ndarray, lift: int) -> list[Label]:
    sizes = np.array(list(map(_size, labels)))
    of_names, of_words = np.outer(_LIFTS, (0, lift)), np.array([side[1:] for side in _SIDES]) / 2
    centres = [
        label.point * pixels + (of_names if label.is_name else of_words * size)
        for label, size in zip(labels, sizes, strict=True)
    ]
    needed = np.array([label.is_name and lift > 0 for label in labels], bool)
    sides = maps.first_free(centres, sizes, needed)
    return [label._replace(side=s) for label, s in zip(labels, sides, strict=True) if s is not None]


def _size(label: Label) -> tuple[float, int]:
    """In pixels."""
    lines, narrow = (name_lines(label.text), 7.6) if label.is_name else ([label.text], 6.4)
    wide = max(sum(13 if is_square(letter) else narrow for letter in line) for line in lines)
    return 8 + wide, 16 * len(lines) if label.is_name else 13


def _name(label: Label, lift: int) -> dict[str, Any]:
    return {
        "text": f"<b>{shapes.label(label.text)}</b>",
        "x": float(label.point[0]),
        "y": float(label.point[1]),
        "yshift": lift * _LIFTS[label.side],
        "showarrow": False,
        "font": {"size": 13, "shadow": "auto"},
    }
