"""Charts of topics over time."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pith.charts import by_group, shapes
from pith.charts.shapes import NEUTRAL, Behind, Chart, Json, hover, percent, tint, topic_colour
from pith.engine.coding import Counted
from pith.engine.statistics.periods import Timeline
from pith.engine.statistics.significance import SMALL_BASE
from pith.engine.statistics.trends import Changes

MOST_TICKS = 9
_STEPS = {  # between ticks, so that they fall on the same weekday or month
    "day": (1, 2, 7, 14, 28, 91, 182),
    "week": (1, 2, 4, 8, 13, 26, 52, 104),
    "month": (1, 2, 3, 6, 12, 24, 60),
    "quarter": (1, 2, 4, 8, 20),
    "year": (1, 2, 5, 10),
}
TOPIC_KEY = (
    "Lines on the bars are 95% intervals; ▲ and ▼ mark a share that really differs from the rest. "
    f"Grey bars rest on under {SMALL_BASE} answers; × marks a period with none."
)
STACKED_KEY = f"Hollow points rest on under {SMALL_BASE} answers."
VERDICTS_KEY = (
    "A change is named only if it survives correction for the number of topics. “Unevenly” means "
    "that it is no larger than the topic's own swings explain, so it may not last."
)


def one_topic(coding: Counted, timeline: Timeline, column: int, *, as_share: bool = True) -> Chart:
    """A topic's bars, last year's line, and under them the base."""
    table, topic = timeline.table, coding.topics[column]
    values = np.where(table.bases, (table.shares if as_share else table.counts)[column], np.nan)
    places, labels = np.arange(len(values)), _labels(timeline)
    bars = {
        "type": "bar",
        "name": shapes.label(topic.name),
        "y": values.tolist(),
        "marker": {
            "color": np.where(
                table.small, tint(NEUTRAL, 0.3), tint(shapes.bar_colour(topic), 0.62)
            ).tolist()
        },
        "showlegend": False,
        **shapes.hovering(
            hover(labels[p], *by_group.cell_in_words(table, column, p, coding.basis.noun))
            for p in range(len(labels))
        ),
    }
    scale = 1 if as_share else table.bases
    bars["error_y"] = shapes.whiskers(values, *(end[column] * scale for end in table.intervals))

    before, then = timeline.year_earlier(values), timeline.year_earlier(places)
    hovers = ("" if np.isnan(p) else bars["hovertext"][int(p)] for p in then)
    last_year = shapes.line("A year earlier", places.tolist(), before.tolist(), NEUTRAL, hovers)
    last_year["line"] |= {"dash": "dot", "width": 1.5}
    last_year["visible"] = not np.isnan(before).all()

    def behind(trace: int, place: int) -> Behind:
        if traces[trace].get("yaxis") == "y2":
            return table.rows(place), f"All answers · {labels[place]}"
        place = int(then[place]) if traces[trace] is last_year else place
        return table.rows(place, column), f"{topic.name} · {labels[place]}"

    def data() -> dict[str, Any]:
        earlier = {
            f"{name}_a_year_earlier": timeline.year_earlier(figures[column])
            for name, figures in (("count", table.counts), ("share", table.shares))
        }
        return _data(coding, timeline, [column]) | earlier

    layout = _layout(timeline, as_share, coding.basis.noun)
    layout["yaxis"]["domain"] = [0.22, 1]
    layout["yaxis2"] = {"domain": [0, 0.14], "nticks": 3, "title": {"text": "Base"}}
    layout["xaxis"]["anchor"] = "y2"
    marks = _marks(table.differences[column], table.intervals[1][column] * scale)
    traces = [bars, last_year, marks, *_base(timeline, labels)]
    name = f"topic-{topic.id}-by-{timeline.unit}"
    return Chart(name, traces, layout, 400, data, behind, _least_width(timeline))


def stacked(
    coding: Counted, timeline: Timeline, shown: Sequence[int], *, as_share: bool = True
) -> Chart:
    """Counts are stacked. Shares are lines: they overlap, so their sum means nothing."""
    table, labels = timeline.table, _labels(timeline)

    def trace(column: int) -> Json:
        topic = coding.topics[column]
        name, colour = hover(topic.name), topic_colour(topic.id)
        hovers = (
            f"{name}<br>{label}: {count:,} of {base:,} {coding.basis.noun}s ({percent(share)})"
            for label, count, base, share in zip(
                labels, table.counts[column], table.bases, table.shares[column], strict=True
            )
        )
        if as_share:
            shares = np.where(table.bases, table.shares[column], np.nan).tolist()
            drawn = shapes.line("", range(len(labels)), shares, colour, hovers)
            drawn["marker"]["symbol"] = np.where(table.small, "circle-open", "circle").tolist()
        else:
            marker = {"color": colour, "line": {"width": 0}}
            drawn = {"type": "bar", "y": table.counts[column].tolist(), "marker": marker}
            drawn |= shapes.hovering(hovers)
        return drawn | {
            "name": shapes.label(topic.name),
            "customdata": [topic.id] * len(labels),
        }

    def behind(trace: int, place: int) -> Behind:
        name = coding.topics[shown[trace]].name
        return table.rows(place, shown[trace]), f"{name} · {labels[place]}"

    layout = {**_layout(timeline, as_share, coding.basis.noun), "barmode": "stack"}
    data = partial(_data, coding, timeline, coding.ranking)
    traces, width = list(map(trace, shown)), _least_width(timeline)
    # On a phone the legend has a row for each name.
    height = 320 + shapes.LINE_HEIGHT * sum(shapes.extent([t["name"]])[1] for t in traces)
    return Chart(f"topics-by-{timeline.unit}", traces, layout, height, data, behind, width)


def _least_width(timeline: Timeline) -> int:
    """Up to a laptop's, what keeps the periods apart."""
    return min(80 + 7 * len(timeline.starts), 720)


def headline(changes: Changes, column: int) -> str:
    """The one thing most worth saying of a topic. A season explains a peak, so it comes first."""
    if not changes.moves[column]:
        if season := changes.seasons[column]:
            return f"Seasonal, highest around {season}"
        if peak := changes.peaks[column]:
            return f"Rose to {peak.share:.1%} in {peak.period}, against {peak.usual:.1%} otherwise"
    return _shift_in_words(changes, column)


def nothing_found(changes: Changes | None) -> str:
    if changes is None:
        return "All answers have the same date, so there is no change to look for."
    if np.isnan(changes.p_values).all():
        return "There are too few answers to tell whether any topic is changing."
    return "No topic changed by more than chance explains."


def verdict_in_words(changes: Changes, column: int) -> str:
    first, shift = headline(changes, column), _shift_in_words(changes, column)
    return f"{first}." if first == shift else f"{first}. In the longer run, {shift.lower()}."


def _shift_in_words(changes: Changes, column: int) -> str:
    before, now = changes.shift.before[column], changes.shift.now[column]
    shares = f"{before:.1%} before, {now:.1%} now"
    if changes.moves[column] and changes.shift.is_up[column] != (now > before):
        return f"{changes.verdicts[column]} month for month, though in all {shares}"
    return f"{changes.verdicts[column]}: {shares}"


def changes_data(coding: Counted, changes: Changes) -> dict[str, Any]:
    order = changes.ranking
    return {
        **by_group.named([coding.topics[k] for k in order]),
        "verdict": [changes.verdicts[k] for k in order],
        "share_before": changes.shift.before[order],
        "share_now": changes.shift.now[order],
        "corrected_p": changes.p_values[order],
        "season": [changes.seasons[k] for k in order],
        "peak": [peak.period if (peak := changes.peaks[k]) else "" for k in order],
    }


def _data(coding: Counted, timeline: Timeline, shown: Sequence[int]) -> dict[str, Any]:
    starts = timeline.starts.astype(str).tolist() * len(shown)
    return {"start": starts, **by_group.table_data(coding, timeline.table, "period", shown)}


def _labels(timeline: Timeline) -> list[str]:
    pairs = zip(timeline.table.labels, timeline.partial, strict=True)
    return [f"{label} (in part)" if in_part else label for label, in_part in pairs]


def _marks(differences: np.ndarray, heights: np.ndarray) -> Json:
    places = np.flatnonzero(differences)
    texts = [shapes.MARKS[sign].strip() for sign in differences[places]]
    return shapes.writing(places, heights[places], texts) | {"textposition": "top center"}


def _base(timeline: Timeline, labels: list[str]) -> list[Json]:
    bases = timeline.table.bases
    answers = {
        "type": "bar",
        "y": bases.tolist(),
        "yaxis": "y2",
        "marker": {"color": tint(NEUTRAL, 0.4)},
        "showlegend": False,
        **shapes.hovering(f"{p}: {n:,} answers" for p, n in zip(labels, bases, strict=True)),
    }
    empty = {
        "type": "scatter",
        "mode": "markers",
        "name": "No answers",
        "y": np.where(bases, np.nan, 0).tolist(),
        "marker": {"symbol": "x", "color": NEUTRAL, "size": 7},
        "cliponaxis": False,
        "visible": not bases.all(),
        **shapes.hovering(f"{label}: no answers" for label in labels),
    }
    return [answers, empty]


def _layout(timeline: Timeline, as_share: bool, noun: str) -> Json:
    labels = [label.removeprefix("Week of ") for label in timeline.table.labels]
    least = -(-len(labels) // MOST_TICKS)
    step = next((step for step in _STEPS[timeline.unit] if step >= least), least)
    ticks = {"tickvals": list(range(0, len(labels), step)), "ticktext": labels[::step]}
    measure = {"title": {"text": f"Share of {noun}s" if as_share else "Answers"}}
    return {
        "showlegend": True,
        "bargap": 0.2 if len(labels) < 150 else 0,
        "xaxis": {**shapes.named_axis(labels), **ticks},
        "yaxis": {**measure, "tickformat": ".3~%" if as_share else ",~r", "rangemode": "tozero"},
    }
