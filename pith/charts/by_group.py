"""Charts of topics overall, by the values of a column, against a number, and in two waves."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pith.charts import shapes
from pith.charts.shapes import (
    LESS,
    MARKS,
    MORE,
    NEUTRAL,
    Behind,
    Chart,
    Json,
    hover,
    percent,
    tint,
    topic_colour,
)
from pith.engine.coding import Coding, Topic
from pith.engine.statistics.groups import Means
from pith.engine.statistics.significance import SMALL_BASE
from pith.engine.statistics.tally import Breakdown, Tally
from pith.workspace.comparisons import Comparison
from pith.workspace.views import View

LETTER_PIXELS = 7
_VERDICTS = {1: "higher", -1: "lower", 0: ""}
GROUPS_KEY = (
    "Each cell is the share of a group's answers that count under the topic. ▲ and ▼ mark a share "
    "that really differs from the other groups', after correcting for the number of cells. "
    f"Groups of under {SMALL_BASE} answers, and blanks, are grey and not tested."
)
MEANS_KEY = (
    "Lines are 95% intervals. ▲ and ▼ mark a mean that really differs from that of all other "
    f"answers, after correcting for the number of topics. Topics with under {SMALL_BASE} numbers "
    "are grey and not tested."
)

_CHANGES = {1: "rose", -1: "fell", 0: "no clear change"}


def shares(coding: Coding, shown: Sequence[int]) -> Chart:
    topics, sizes = [coding.topics[k] for k in shown], coding.sizes[shown]
    low, high = coding.tally.intervals
    hovers = (
        hover(topic.name, share_in_words(size, coding.base))
        for topic, size in zip(topics, sizes, strict=True)
    )
    bars, layout, height = shapes.ranked(
        [t.name for t in topics], coding.shares[shown], [topic_colour(t.id) for t in topics], hovers
    )
    bars["error_x"] = shapes.whiskers(coding.shares[shown], low[shown], high[shown])
    bars["customdata"] = [topic.id for topic in topics]
    data = {
        **named(coding.topics),
        "count": coding.sizes,
        "base": np.full(len(coding.topics), coding.base),
        "share": coding.shares,
        "low": low,
        "high": high,
    }
    return Chart("topic-shares", [bars], layout, height, lambda: data)


def share_in_words(count: int, base: int) -> str:
    if not base:
        return "No answers"
    tally = Tally.unweighted(count, base)
    low, high = tally.intervals
    return f"{count:,} of {base:,} answers: {tally.shares:.1%} ({low:.1%} to {high:.1%})"


def cell_in_words(table: Breakdown, topic: int, group: int) -> list[str]:
    lines = [share_in_words(table.counts[topic, group], table.bases[group])]
    if difference := table.differences[topic, group]:
        rest = table.rest.shares[topic, group]
        lines.append(f"Really {_VERDICTS[difference]} than in the rest ({rest:.1%})")
    elif table.small[group] and table.bases[group]:
        lines.append("Too few answers to rely on")
    return lines


def named(topics: Sequence[Topic], times: int = 1) -> dict[str, Any]:
    return {
        "topic": np.repeat([topic.id for topic in topics], times),
        "name": [topic.name for topic in topics for _ in range(times)],
    }


def table_data(
    coding: Coding, table: Breakdown, heading: str, shown: Sequence[int]
) -> dict[str, Any]:
    """A row for each of some topics in each group."""
    low, high = table.intervals
    return {
        **named([coding.topics[k] for k in shown], len(table.labels)),
        heading: table.labels * len(shown),
        "count": table.counts[shown].ravel(),
        "base": np.tile(table.bases, len(shown)),
        "share": table.shares[shown].ravel(),
        "low": low[shown].ravel(),
        "high": high[shown].ravel(),
        "small_base": np.tile(table.small, len(shown)),
        "corrected_p": table.p_values[shown].ravel(),
        "difference": [_VERDICTS[sign] for sign in table.differences[shown].ravel()],
    }


def heatmap(
    coding: Coding, table: Breakdown, column: str, shown: Sequence[int], groups: Sequence[int]
) -> Chart:
    cells = [(topic, group) for topic in shown for group in groups]
    overall = table.tally.pooled().shares

    def colour(topic: int, group: int) -> str:
        if table.small[group] or group == table.blank:
            return tint(NEUTRAL, 0.2)
        share, usual = table.shares[topic, group], overall[topic]
        gap = (share - usual) / max(share + usual, 1e-9)
        strength = (
            0.35 + 0.4 * abs(gap) if table.differences[topic, group] else 0.05 + 0.14 * abs(gap)
        )
        # One group with much of a topic leaves all others below; those must not drown it.
        return tint(MORE, strength) if gap >= 0 else tint(LESS, 0.45 * strength)

    def title(topic: int, group: int) -> str:
        return f"{coding.topics[topic].name} · {column}: {table.labels[group]}"

    def behind(_: int, cell: int) -> Behind:
        topic, group = cells[cell]
        return table.rows(group, topic), title(topic, group)

    traces, layout, height = shapes.grid(
        [coding.topics[k].name for k in shown],
        [_both_ends(table.labels[group]) for group in groups],
        [colour(*cell) for cell in cells],
        (hover(title(*cell), *cell_in_words(table, *cell)) for cell in cells),
        [percent(table.shares[cell]) + MARKS[table.differences[cell]] for cell in cells],
    )
    axis = layout["xaxis"]
    axis["ticktext"] = [
        f"{text}<br>n = {table.bases[group]:,}"
        for text, group in zip(axis["ticktext"], groups, strict=True)
    ]
    traces[0]["customdata"] = [coding.topics[topic].id for topic, _ in cells]
    data = partial(table_data, coding, table, "group", coding.ranking)
    names = max(map(len, layout["yaxis"]["ticktext"]))
    heading = 0 if axis["tickangle"] else max(len(_both_ends(table.labels[g])) for g in groups)
    width = LETTER_PIXELS * (names + len(groups) * max(heading + 1, len("100.0% ▲ ")))
    return Chart("topics-by-group", traces, layout, height + 16, data, behind, width)


def _both_ends(label: str) -> str:
    """Long values, such as "Roads > Cycling > Potholes", often differ only at their end."""
    return label if len(label) <= 36 else f"{label[:11]}…{label[-24:]}"


def by_mean(found: Means) -> list[int]:
    """The topics that have a mean, lowest first."""
    return [int(k) for k in np.argsort(found.means, kind="stable") if found.bases[k]]


def means(
    coding: Coding, found: Means, numbers: np.ndarray, column: str, shown: Sequence[int]
) -> Chart:
    topics, values, margins = [coding.topics[k] for k in shown], found.means[shown], found.margins
    small, differences = found.bases < SMALL_BASE, found.differences

    def described(k: int) -> str:
        ends = (number(found.means[k] + sign * margins[k]) for sign in (-1, 1))
        interval = f" ({' to '.join(ends)})" if found.bases[k] > 1 else ""
        return hover(
            coding.topics[k].name,
            f"Mean {column}: {number(found.means[k])}{interval}",
            f"{found.bases[k]:,} texts with a number, {coding.sizes[k] - found.bases[k]:,} without",
        )

    def behind(_: int, place: int) -> Behind:
        rows = coding.rows_of(shown[place])
        rows = rows[~np.isnan(numbers[rows])]
        rows = rows[np.argsort(numbers[rows], kind="stable")]
        return rows, f"{topics[place].name} · lowest {column} first"

    colours = [NEUTRAL if small[k] else topic_colour(coding.topics[k].id) for k in shown]
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": values.tolist(),
        "y": list(range(len(shown))),
        "marker": {"color": colours, "size": 13},
        "error_x": shapes.whiskers(values, values - margins[shown], values + margins[shown]),
        "customdata": [topic.id for topic in topics],
        **shapes.hovering(map(described, shown)),
    }
    names = shapes.named_axis([topic.name for topic in topics], 44, downwards=True)
    names["ticktext"] = [
        f"{text}{MARKS[differences[k]]} (n = {found.bases[k]:,})"
        for text, k in zip(names["ticktext"], shown, strict=True)
    ]
    overall = {"type": "line", "x0": found.overall, "x1": found.overall, "y0": 0, "y1": 1}
    # The axis is too short for a question on a phone, so the column is named across the chart.
    heading = {"text": f"Mean {shapes.plain(column, 48)}", "font": {"size": 13}, "automargin": True}
    title = {"text": f"Dotted: overall, {number(found.overall)}"}
    layout = {
        "title": {**heading, "xref": "container", "x": 0, "yref": "container", "y": 1},
        "xaxis": {"side": "top", "showgrid": True, "zeroline": False, "title": title},
        "yaxis": names,
        "shapes": [{**overall, "yref": "paper", "line": {"color": NEUTRAL, "dash": "dot"}}],
    }
    data = {
        **named(coding.topics),
        "with_number": found.bases,
        "without_number": coding.sizes - found.bases,
        "mean": found.means,
        "low": found.means - margins,
        "high": found.means + margins,
        "corrected_p": found.p_values,
        "difference": [_VERDICTS[sign] for sign in differences],
    }
    height = 104 + shapes.ROW_HEIGHT * len(shown)
    return Chart("means-by-topic", [points], layout, height, lambda: data, behind)


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def waves(later: View, found: Comparison, columns: Sequence[int]) -> Chart:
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
        "waves", [bars(0), bars(1)], layout, round(height * 1.45), lambda: waves_data(later, found)
    )


def waves_data(later: View, found: Comparison) -> dict[str, Any]:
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
