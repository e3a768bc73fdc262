"""The colours and kinds of chart that the others are made of. All text is escaped here."""

import colorsys
import io
import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import Any

import numpy as np
import pyarrow as pa

from pith.engine.coding import Topic
from pith.engine.sentiment import Tone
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
ROW_HEIGHT = 28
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


def hovering(texts: Iterable[str]) -> Json:
    return {"hovertext": list(texts), "hoverinfo": "text"}


def percent(share: float) -> str:
    return "–" if np.isnan(share) else f"{share:.1%}"


def whiskers(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> Json:
    reach = {"array": (high - values).tolist(), "arrayminus": (values - low).tolist()}
    return {**reach, "color": tint(NEUTRAL, 0.9), "thickness": 1.2, "width": 0}


def named_axis(names: Sequence[str], width: int = 36, *, downwards: bool = False) -> Json:
    """Places 0, 1, 2, ... with names, which may then repeat or look like numbers."""
    ends = [-0.5, len(names) - 0.5]
    return {
        "tickvals": list(range(len(names))),
        "ticktext": [plain(name, width) for name in names],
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
        "yaxis": named_axis(names, 44, downwards=True),
    }
    return bars, layout, 50 + ROW_HEIGHT * max(len(names), 2)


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
) -> tuple[list[Json], Json, int]:
    """A heatmap, with cells in reading order: the traces, the layout and the height.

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
    longest = min(max(map(len, columns)), 36)
    slanted = longest * len(columns) > 110
    layout = {
        "barmode": "overlay",
        "xaxis": {**named_axis(columns), "side": "top", "tickangle": 40 if slanted else 0},
        "yaxis": named_axis(rows, 44, downwards=True),
    }
    return [cells, figures], layout, 50 + slanted * 4 * longest + ROW_HEIGHT * max(len(rows), 2)


def line(
    name: str, x: Sequence[float], y: Sequence[float], colour: str, hovers: Iterable[str]
) -> Json:
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "name": plain(name, 60),
        "x": list(x),
        "y": list(y),
        "line": {"color": colour, "width": 2},
        "marker": {"size": 6},
        **hovering(hovers),
    }
