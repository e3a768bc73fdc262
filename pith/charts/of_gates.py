"""Charts of CRNTM's controller. Topics here are the run's own, by their place in it."""

from collections.abc import Sequence

import numpy as np
from scipy.special import betainc

from pith.charts import by_group, shapes
from pith.charts.shapes import MORE, Behind, Chart, Json, hover, tint
from pith.engine.models.result import Controller
from pith.engine.statistics.significance import proportion_interval
from pith.workspace.explorer import GateSample

HEATMAP_TOPICS = 24
BETA_BINS = 40


def heatmap(sample: GateSample, places: Sequence[int], texts: list[str], names: list[str]) -> Chart:
    """Some of the sample's texts, against the topics whose gates they open most."""
    gates = sample.controller.gates
    leading = gates[places].argmax(axis=1)
    widest = np.argsort(-gates[places].max(axis=0), kind="stable")
    topics = list(dict.fromkeys([*leading, *widest]))[:HEATMAP_TOPICS]
    cells = [(place, topic) for place in places for topic in topics]
    drawn = shapes.grid(
        [texts[place] for place in places],
        [names[topic] for topic in topics],
        [tint(MORE, 0.04 + 0.96 * gates[cell]) for cell in cells],
        (hover(texts[p][:200], f"{names[k]}: gate {gates[p, k]:.2f}") for p, k in cells),
    )

    def behind(_: int, cell: int) -> Behind:
        return sample.rows[[cells[cell][0]]], names[cells[cell][1]]

    def data() -> Json:
        columns = {f"{k + 1}: {name}": gates[:, k] for k, name in enumerate(names)}
        return {"row": sample.rows + 1, "text": texts, **columns}

    return Chart("gates-heatmap", *drawn, data, behind)


def openings(
    sample: GateSample, threshold: float, shown: Sequence[int], names: list[str], colours: list[str]
) -> Chart:
    gates, size = sample.controller.gates, len(sample.rows)
    counts = (gates >= threshold).sum(axis=0)
    low, high = proportion_interval(counts, size)
    bars, layout, height = shapes.ranked(
        [names[k] for k in shown],
        counts[shown] / size,
        [colours[k] for k in shown],
        (hover(names[k], by_group.share_in_words(counts[k], size)) for k in shown),
    )
    bars["error_x"] = shapes.whiskers(counts[shown] / size, low[shown], high[shown])

    def behind(_: int, place: int) -> Behind:
        topic = shown[place]
        widest = np.argsort(-gates[:, topic], kind="stable")[: counts[topic]]
        return sample.rows[widest], f"{names[topic]} · gate open in the sample"

    data = {
        "name": names,
        "open": counts,
        "sample": np.full(len(names), size),
        **{"share": counts / size, "low": low, "high": high},
        "mean_gate": gates.mean(axis=0),
    }
    return Chart("gate-openings", [bars], layout, height, lambda: data, behind)


def one_text(text: Controller, shown: Sequence[int], names: list[str], colours: list[str]) -> Chart:
    """Theta prime, lambda and their product, side by side."""
    before, gates = text.proportions[0], text.gates[0]
    panels = {"Before (θ′)": before, "× Gate (λ)": gates, "= After (θ′ × λ)": before * gates}
    traces, axes = [], {}
    for place, (title, values) in enumerate(panels.items()):
        hovers = (hover(names[k], f"{title.lstrip('×= ')}: {values[k]:.3f}") for k in shown)
        bars, layout, height = shapes.ranked(
            [names[k] for k in shown], values[shown], [colours[k] for k in shown], hovers
        )
        number = str(place + 1) if place else ""
        traces.append(bars | {"xaxis": f"x{number}"})
        axes[f"xaxis{number}"] = {
            "domain": [0.35 * place, 0.35 * place + 0.3],
            "range": [0, 1 if values is gates else 1.05 * float(before.max())],
            "title": {"text": title},
            "side": "top",
            "showgrid": True,
            "nticks": 4,
        }
    data = {"name": names, "theta_prime": before, "lambda": gates, "product": before * gates}
    return Chart("gates-of-one-text", traces, layout | axes, height + 30, lambda: data)


def betas(text: Controller, shown: Sequence[int], names: list[str], colours: list[str]) -> Chart:
    """The mean density in each of many narrow bins, since at 0 and 1 it can be infinite."""
    edges = np.linspace(0, 1, BETA_BINS + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    alpha, beta = text.alpha[0], text.beta[0]
    density = np.diff(betainc(alpha[shown, None], beta[shown, None], edges)) * BETA_BINS
    traces = []
    for k, curve in zip(shown, density, strict=True):
        about = hover(names[k], f"Beta({alpha[k]:.2f}, {beta[k]:.2f}), mean {text.gates[0, k]:.2f}")
        trace = shapes.line(
            names[k], middles.tolist(), curve.tolist(), colours[k], [about] * BETA_BINS
        )
        traces.append(
            trace | {"mode": "lines", "fill": "tozeroy", "fillcolor": tint(colours[k], 0.1)}
        )
    tallest = float(max(density[:, 2:-2].max(), 1)) * 1.25  # the spike of a shut gate is cut off
    layout = {
        "xaxis": {"title": {"text": "Gate, from shut (0) to open (1)"}, "range": [0, 1]},
        "yaxis": {"title": {"text": "Density"}, "range": [0, tallest]},
    }
    data = {
        "name": [names[k] for k in shown for _ in middles],
        "alpha": np.repeat(alpha[shown], BETA_BINS),
        "beta": np.repeat(beta[shown], BETA_BINS),
        "gate": np.tile(middles, len(shown)),
        "density": density.ravel(),
    }
    return Chart("gate-distributions", traces, layout, 300, lambda: data)
