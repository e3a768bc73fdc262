"""Charts of what drives a score."""

from collections.abc import Sequence

import numpy as np

from pith.charts import shapes
from pith.charts.shapes import HIGHER, LESS, NEUTRAL, Chart, Json, hover, tint
from pith.workspace.analysis.drivers import FEW, Driver, Drivers

NAMED = 16  # points; more names would cover each other
MAP_PIXELS = 800  # the width at which names are kept apart
MAP_KEY = "Further right is raised more often; further from the line goes with a larger difference."
EFFECTS_KEY = (
    f"Lines are 95% intervals. Grey effects may be chance, or rest on under {FEW} respondents."
)


def colour(driver: Driver) -> str:
    return NEUTRAL if not driver.is_clear else HIGHER if driver.effect > 0 else LESS


def questions(found: Drivers) -> dict[int, str]:
    """By each one's coding, a short name that tells it from the others."""
    views = {driver.view.id: driver.view for driver in found.found}
    short = {key: shapes.shortened(view.question, 20) for key, view in views.items()}
    if len(set(short.values())) == len(short):
        return short
    columns = {key: view.dataset.headings[view.text_column] for key, view in views.items()}
    return {key: c.variable or f"Column {c.position + 1}" for key, c in columns.items()}


def name(found: Drivers, driver: Driver) -> str:
    """With its question, if there are several."""
    asked = questions(found)
    return f"{asked[driver.view.id]}: " * (len(asked) > 1) + driver.topic.name


def measured(found: Drivers) -> list[Driver]:
    return [driver for driver in found.found if np.isfinite(driver.effect)]


def mapped(found: Drivers) -> tuple[list[Driver], list[Driver]]:
    """Those with enough rows to draw, and those of them that are worth naming."""
    drawn = [driver for driver in measured(found) if driver.rows >= FEW] or measured(found)
    ranked = sorted(drawn, key=lambda driver: (not driver.is_clear, -driver.share_of_all))
    return drawn, ranked[:NAMED]


def label_places(drawn: Sequence[Driver], named: Sequence[Driver]) -> list[str]:
    """For each name, a side of its point where it covers nothing, or else ""."""
    points = np.array([(driver.share_of_all, driver.effect) for driver in drawn])
    scale = np.maximum(np.ptp(np.vstack([points, [0, 0]]), axis=0), 1e-9)
    taken = [(*(point / scale), 0.012, 0.02) for point in points]  # centres and half sizes
    places = []
    for driver in named:
        x, y = driver.share_of_all / scale[0], driver.effect / scale[1]
        across, lines = shapes.extent([shapes.label(driver.topic.name)])
        half, tall = 0.005 + 0.58 * across / MAP_PIXELS, 0.022 * lines
        sides = {
            "middle right": (x + half + 0.014, y),
            "top center": (x, y + tall + 0.028),
            "bottom center": (x, y - tall - 0.028),
            "middle left": (x - half - 0.013, y),
        }
        covered = {
            side: sum(abs(a - u) < half + w and abs(b - v) < tall + h for u, v, w, h in taken)
            + (a < half or a + half > 1.2)
            for side, (a, b) in sides.items()
        }
        places.append(next((side for side in sides if not covered[side]), ""))
        taken += [(*sides[places[-1]], half, tall)] if places[-1] else []
    return places


def how_often_and_how_much(found: Drivers) -> Chart:
    drawn, named = mapped(found)
    places = dict(zip(named, label_places(drawn, named), strict=True))
    traces = []
    for number, (coding_id, question) in enumerate(questions(found).items()):
        drivers = [driver for driver in drawn if driver.view.id == coding_id]
        symbol = ("circle", "diamond", "square", "triangle-up", "cross")[number % 5]
        points = {
            "type": "scatter",
            "mode": "markers+text",
            "x": [driver.share_of_all for driver in drivers],
            "y": [driver.effect for driver in drivers],
            "text": [shapes.label(d.topic.name) * bool(places.get(d)) for d in drivers],
            "textposition": [places.get(driver) or "top center" for driver in drivers],
            "marker": {"color": list(map(colour, drivers)), "size": 12, "symbol": symbol},
            "cliponaxis": False,
            "showlegend": False,
            **shapes.hovering(_described(found, driver) for driver in drivers),
        }
        key: Json = {"type": "scatter", "mode": "markers", "x": [None], "y": [None]}
        key |= {"name": shapes.plain(question, 50), "marker": {"color": NEUTRAL, "symbol": symbol}}
        traces += [points, key]
    widest = max(driver.share_of_all for driver in drawn)
    layout: Json = {
        "showlegend": len(questions(found)) > 1,
        "xaxis": {
            "title": {"text": "Share of all respondents"},
            "tickformat": ".3~%",
            "range": [0, 1.2 * widest],
        },
        "yaxis": {"title": {"text": f"Effect, in {found.unit}"}, "rangemode": "tozero"},
    }
    layout["yaxis"] |= {"zeroline": True, "zerolinecolor": tint(NEUTRAL, 0.9)}
    return Chart("drivers", traces, layout, 460, found.as_rows, least_width=MAP_PIXELS)


def effects(found: Drivers, shown: Sequence[Driver]) -> Chart:
    values, low, high = np.array([(driver.effect, driver.low, driver.high) for driver in shown]).T
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": values.tolist(),
        "y": list(range(len(shown))),
        "marker": {"color": list(map(colour, shown)), "size": 12},
        "error_x": shapes.whiskers(values, low, high),
        **shapes.hovering(_described(found, driver) for driver in shown),
    }
    sized = [f"{name(found, driver)} ({driver.share_of_all:.1%})" for driver in shown]
    names = shapes.named_axis(sized, downwards=True)
    axis = {"side": "top", "showgrid": True, "title": {"text": f"Effect, in {found.unit}"}}
    zero = {"zeroline": True, "zerolinecolor": tint(NEUTRAL, 0.9), "rangemode": "tozero"}
    layout = {"xaxis": axis | zero, "yaxis": names}
    height, width = 80 + shapes.rows_height(names), shapes.least_width(layout)
    return Chart("effects", [points], layout, height, found.as_rows, least_width=width)


def _described(found: Drivers, driver: Driver) -> str:
    return hover(
        name(found, driver),
        f"Raised by {driver.share_of_all:.1%} of all ({driver.rows:,} with a score)",
        f"Effect: {driver.effect:+.2f} {found.unit} ({driver.low:+.2f} to {driver.high:+.2f})",
        f"Impact on the mean: {driver.impact:+.2f}",
    )
