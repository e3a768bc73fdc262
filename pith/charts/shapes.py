"""The colours and kinds of chart that the others are made of. All text is escaped here."""

import colorsys
import io
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape, unescape
from typing import Any

import numpy as np
import pyarrow as pa

from pith.engine.coding import Topic
from pith.engine.sentiment.judge import Tone
from pith.engine.tables import write_csv
from pith.engine.topics.lines import origin

# Mid tones, which read on white and on near-black alike.
_FIRST = (
    "#2a9d8f", "#e76f51", "#4c78c9", "#e0a526", "#9a6bc4", "#5fa845",
    "#d9588e", "#3aaed4", "#b07a4a", "#7d86e8", "#c44545", "#93a030",
)  # fmt: skip
NEUTRAL = "#8d9896"
_GOLDEN_TURN = 0.381966  # a step around the hues that keeps near ids far apart

Json = dict[str, Any]
Behind = tuple[np.ndarray, str]  # rows, and what they have in common

MORE, LESS = "#14a394", "#e07b39"
# Of shares. Neither says good or bad, since more of a complaint is not good.
HIGHER, LOWER = "#4c78c9", "#a58bbf"
TONE_COLOURS = {
    Tone.POSITIVE: HIGHER,
    Tone.NEUTRAL: "#b9c1bf",
    Tone.MIXED: LOWER,
    Tone.NEGATIVE: LESS,
}
ROW_HEIGHT, LINE_HEIGHT, LETTER_PIXELS = 28, 16, 7
NAME_LETTERS = 28  # on a line; so many leave a phone room for the bars
PLOT_PIXELS = 140  # the least that bars or points need beside their names
MARKS = {1: " ▲", -1: " ▼", 0: ""}


@cache
def topic_colour(topic_id: int) -> str:
    """Depends on the id alone, so that no edit recolours another topic."""
    if topic_id < 0:
        first, tone = origin(topic_id)
        if not first or tone:
            return TONE_COLOURS[Tone(tone)] if first else NEUTRAL
        # A net has a deeper shade of its first topic's.
        shade = bytes.fromhex(topic_colour(first)[1:])
        return "#" + bytes(channel * 3 // 4 for channel in shade).hex()
    if topic_id <= len(_FIRST):
        return _FIRST[topic_id - 1]
    # At one lightness, blue vanishes on black and yellow on white; so aim at a brightness.
    hue, wanted = topic_id * _GOLDEN_TURN % 1, (0.48, 0.55, 0.62)[topic_id % 3]
    shades = (colorsys.hls_to_rgb(hue, lightness / 50, 0.55) for lightness in range(50))
    channels = min(shades, key=lambda shade: abs(colorsys.rgb_to_yiq(*shade)[0] - wanted))
    return "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)


def bar_colour(line: Topic) -> str:
    """That of its net. Where topics must be told apart, as on a map, each has a `topic_colour`."""
    if line.is_other:
        return NEUTRAL
    return topic_colour(line.id if line.id < 0 and not line.net_number else 1 + line.net_number)


def tint(colour: str, opacity: float) -> str:
    """A colour that lets the page show through, and so suits light and dark alike."""
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity:.2f})"


@dataclass(frozen=True)
class Chart:
    name: str  # of its CSV file
    traces: list[Json]
    layout: Json
    height: int
    data: Callable[[], Mapping[str, Any]]  # columns, made only when they are asked for
    behind: Callable[[int, int], Behind] | None = None  # from the number of a trace and a point
    least_width: int = 0  # in pixels; any narrower, and its labels would overlap

    @property
    def figure(self) -> Json:
        layout = {"showlegend": False, "hovermode": "closest", "dragmode": False, **self.layout}
        layout["legend"] = {"orientation": "h", "y": 1.02, "yanchor": "bottom", "x": 0}
        layout["legend"]["traceorder"] = "normal"
        layout["hoverlabel"] = {"align": "left"}
        faded = {"unselected": {"marker": {"opacity": 0.5}}}
        return {"data": [faded | trace for trace in self.traces], "layout": layout}


def to_csv(columns: Mapping[str, Any]) -> bytes:
    """A chart's data, as safe to open in a spreadsheet as any export."""
    sink = io.BytesIO()
    write_csv(sink, list(columns), [pa.table(dict(columns))])
    return sink.getvalue()


def shortened(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1].rstrip() + "…"


def plain(text: str, width: int = 300) -> str:
    """Text on one line, with no tag left for Plotly to render."""
    return escape(shortened(" ".join(text.split()), width), quote=False)


def hover(*lines: str) -> str:
    wrapped = (part for line in lines for part in textwrap.wrap(line, 64, max_lines=5))
    return "<br>".join(map(plain, wrapped))


def wrapped(text: str, width: int) -> list[str]:
    """Whole, in lines that Plotly may be given."""
    return [plain(line) for line in textwrap.wrap(text, width)] or [""]


def name_lines(name: str, width: int = NAME_LETTERS) -> list[str]:
    """Whole. A very long name gets longer lines, so that it takes about three."""
    return textwrap.wrap(name, max(width, min(len(name) // 3 + 6, 60))) or [""]


def label(name: str, width: int = NAME_LETTERS) -> str:
    """A name for an axis, a legend or a point."""
    return "<br>".join(map(plain, name_lines(name, width)))


def extent(labels: Iterable[str]) -> tuple[int, int]:
    """The pixels across and the lines down that hold any one of some labels."""
    parts = [list(map(unescape, text.split("<br>"))) for text in labels] or [[""]]
    widths = (len(line) + sum(map(is_square, line)) for lines in parts for line in lines)
    return LETTER_PIXELS * max(widths), max(map(len, parts))


def is_square(letter: str) -> bool:
    """As in Chinese, where a letter is about twice as wide."""
    return letter >= "\u2e80"


def rows_height(axis: Json, least: int = ROW_HEIGHT) -> int:
    """Of the rows of a `named_axis`, each with room for its name."""
    names = axis["ticktext"]
    return max(least, LINE_HEIGHT * extent(names)[1] + 4) * max(len(names), 2)


def least_width(layout: Json, plot: int = PLOT_PIXELS) -> int:
    """Of a chart with names down its side."""
    return extent(layout["yaxis"]["ticktext"])[0] + 10 + plot


def hovering(texts: Iterable[str]) -> Json:
    return {"hovertext": list(texts), "hoverinfo": "text"}


def percent(share: float) -> str:
    return "–" if np.isnan(share) else f"{share:.1%}"


def whiskers(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> Json:
    reach = {"array": (high - values).tolist(), "arrayminus": (values - low).tolist()}
    return {**reach, "color": tint(NEUTRAL, 0.9), "thickness": 1.2, "width": 0}


def named_axis(names: Sequence[str], width: int = NAME_LETTERS, *, downwards: bool = False) -> Json:
    """Places 0, 1, 2, ... with names, which may then repeat or look like numbers."""
    ends = [-0.5, len(names) - 0.5]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [label(name, width) for name in names],
        "range": ends[::-1] if downwards else ends,
        "showgrid": False,
        "zeroline": False,
        "automargin": True,
    }


def ranked(
    names: Sequence[str], values: np.ndarray, colours: Sequence[str], hovers: Iterable[str]
) -> tuple[Json, Json, int]:
    """Bars of shares, one under another: the trace, the layout and the height."""
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": values.tolist(),
        "y": list(range(len(names))),
        "width": 0.68,
        "marker": {"color": list(colours)},
        **hovering(hovers),
    }
    layout = {
        "xaxis": {"tickformat": ".3~%", "side": "top", "showgrid": True, "rangemode": "tozero"},
        "yaxis": named_axis(names, downwards=True),
    }
    return bars, layout, 50 + rows_height(layout["yaxis"])


def writing(x: np.ndarray, y: np.ndarray, texts: Sequence[str]) -> Json:
    """Text in the page's own colour, which neither takes a click nor fades after one."""
    return {
        "type": "scatter",
        "mode": "text",
        "x": x.tolist(),
        "y": y.tolist(),
        "text": list(map(plain, texts)),
        "hoverinfo": "skip",
        "showlegend": False,
        "cliponaxis": False,
        "textfont": {"size": 13},
        "selected": {"textfont": {"color": NEUTRAL}},  # without this, Plotly fades the unselected
    }


def grid(
    rows: Sequence[str],
    columns: Sequence[str],
    colours: Sequence[str],
    hovers: Iterable[str],
    texts: Sequence[str] = (),
) -> tuple[list[Json], Json, int, int]:
    """A heatmap, with cells in reading order: the traces, layout, height and least width.

    Each cell is a floating bar, because Plotly's own heatmap cannot be selected by a click.
    """
    down, across = np.divmod(np.arange(len(colours)), len(columns))
    cells = {
        "type": "bar",
        "x": across.tolist(),
        "y": [0.92] * len(down),
        "base": (down - 0.46).tolist(),
        "width": 0.97,
        "unselected": {"marker": {"opacity": 0.75}},
        "marker": {"color": list(colours), "line": {"width": 0}},
        **hovering(hovers),
    }
    written = np.flatnonzero([bool(text) for text in texts])
    figures = writing(across[written], down[written], list(filter(None, texts)))
    top, side = named_axis(columns, 40), named_axis(rows, downwards=True)
    long, lines = extent(top["ticktext"])
    angle, cell, head = 0, long + 8, LINE_HEIGHT * (lines - 1)
    if cell * len(columns) > 700:
        angle = 40 if lines == 1 else 60  # steeper, or wrapped names would need wide columns
        rise = np.sin(np.radians(angle))
        cell, head = round(14 * lines / rise), round(0.9 * long * rise)
    layout = {
        "barmode": "overlay",
        "xaxis": top | {"side": "top", "tickangle": angle},
        "yaxis": side,
    }
    width = least_width(layout, len(columns) * max(cell, extent(texts)[0] + 4))
    return [cells, figures], layout, 50 + head + rows_height(side), width


def line(
    name: str, x: Sequence[float], y: Sequence[float], colour: str, hovers: Iterable[str]
) -> Json:
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": label(name, 40),
        "x": list(x),
        "y": list(y),
        "line": {"color": colour, "width": 2},
        "marker": {"size": 6},
        **hovering(hovers),
    }
