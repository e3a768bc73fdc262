"""PowerPoint's own charts, with their data, in the template's colours and font."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
import xlsxwriter
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
    XL_TICK_MARK,
)
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls

from pith.exports.slides.deck import Deck, printable
from pith.exports.slides.measures import LEADING, SMALLEST, Box, Text, fitted, width_of, wrapped

TALLEST_BAR = 80
NAMES = 0.46  # of a chart's width, at most
MOST_TICKS = 8
Series = Sequence[tuple[str, Sequence[float] | np.ndarray]]


def number_format(form: str, values: Sequence[float]) -> str:
    """Excel's, for one of Python's."""
    if form.endswith("%"):
        return "[=0]0%;[<0.0095]0.0%;0%"  # as a sentence has it
    digits = max(len(format(value, form).partition(".")[2]) for value in values)
    figure = "0" + ("." + "0" * digits) * bool(digits)
    return f"+{figure};-{figure};0"


def as_rounded(value: float, form: str) -> float:
    """Moved by a hair to what the sentence says: PowerPoint rounds a half up, Python to even."""
    shown = format(value, form)
    return value + 1e-6 * (float(shown.rstrip("%")) / (100 if "%" in shown else 1) - value)


def named_bars(
    deck: Deck, box: Box, names: Sequence[str], series: Series, colours: Sequence[str], form: str
) -> None:
    """With their names on the axis, wrapped here: each program would cut them differently."""
    box = box._replace(height=min(box.height, TALLEST_BAR * len(names)))
    slot, texts = Box(0, 0, NAMES * box.width - 12, box.height / len(names)), []
    for size in range(13, SMALLEST, -1):
        texts = [fitted([Text(printable(name), size)], slot, SMALLEST + 1)[0] for name in names]
        if all(text.size == size for text in texts):
            break
    lines = [wrapped(text.words, size, slot.width) for text in texts]
    left = 14 + max(width_of(line, size) for name in lines for line in name)
    chart = bars(deck, box, list(map("\n".join, lines)), series, colours, form, size=13, left=left)
    axis = chart.category_axis
    axis.visible, axis.tick_labels.font.size = True, deck.font_size(size)
    axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW


def bars(
    deck: Deck,
    box: Box,
    names: Sequence[str],
    series: Series,
    colours: Sequence[str],
    form: str,
    *,
    size: float,
    left: float = 0,
    scale: Sequence[float] = (),
) -> Any:
    """They fill the box's height evenly, so that a table beside them can name them. `scale` holds
    the values of other slides that are to be drawn alike.
    """
    chart = _chart(deck, XL_CHART_TYPE.BAR_CLUSTERED, box, names, series, form, size)
    _beside_a_table(chart, box, left)
    values = np.nan_to_num([*series[0][1], *scale, 0.0])
    low, high = float(values.min()), float(values.max())
    sides = (low < 0) + (high > 0)
    label = width_of("+00.0%", size) + 6  # which stands beyond its bar's end
    room = (high - low or 1) * label / max(box.width - left - sides * label, label)
    chart.value_axis.minimum_scale = low - room * (low < 0)
    chart.value_axis.maximum_scale = high + room * (high > 0 or not sides)
    _label_and_colour(deck, chart, colours, form)
    return chart


def columns(
    deck: Deck, box: Box, names: Sequence[str], series: Series, colours: Sequence[str], form: str
) -> None:
    chart = _chart(deck, XL_CHART_TYPE.COLUMN_CLUSTERED, box, names, series, form, 14)
    chart.value_axis.visible = chart.value_axis.has_major_gridlines = False
    chart.value_axis.minimum_scale = 0
    chart.value_axis.maximum_scale = 1.15 * max(series[0][1])
    _label_and_colour(deck, chart, colours, form)
    chart.plots[0].gap_width = 90


def stacked(
    deck: Deck, box: Box, names: Sequence[str], series: Series, colours: Sequence[str], size: float
) -> None:
    chart = _chart(deck, XL_CHART_TYPE.BAR_STACKED_100, box, names, series, "0%", size)
    _beside_a_table(chart, box, 0)
    for drawn, colour in zip(chart.plots[0].series, colours, strict=True):
        deck.paint(drawn.format.fill, colour)


def lines(deck: Deck, box: Box, names: Sequence[str], series: Series) -> None:
    """With a key below them, or beside them in a wide box."""
    colours = [f"accent{number}" for number in range(1, len(series) + 1)]
    if box.width > 1.6 * box.height:
        key = Box(box.right - 0.26 * box.width, box.top + 8, 0.26 * box.width, 0.7 * box.height)
        box = box._replace(width=0.72 * box.width)
    else:
        key = box.below(0.66 * box.height)
        box = box._replace(height=0.64 * box.height)
    chart = _chart(deck, XL_CHART_TYPE.LINE_MARKERS, box, names, series, "0%", 11)
    axis = chart.value_axis
    highest = np.nan_to_num([values for _, values in series]).max()
    axis.maximum_scale = 1 if highest > 0.85 else None
    axis.minimum_scale, axis.tick_labels.number_format = 0, "0.0%" if highest < 0.08 else "0%"
    axis.tick_labels.number_format_is_linked = False
    deck.paint(axis.major_gridlines.format.line.fill, "rule")
    if len(names) > MOST_TICKS:
        step = f'<c:tickLblSkip {nsdecls("c")} val="{-(-len(names) // MOST_TICKS)}"/>'
        chart.category_axis._element.xpath("c:lblOffset")[0].addnext(parse_xml(step))
    for drawn, colour in zip(chart.plots[0].series, colours, strict=True):
        drawn.smooth, (drawn.format.line.width,) = False, deck.emu([2.25])
        drawn.marker.style, drawn.marker.size = XL_MARKER_STYLE.CIRCLE, 6
        for fill in (drawn.format.line, drawn.marker.format, drawn.marker.format.line):
            deck.paint(fill.fill, colour)
    slot = key._replace(height=min(key.height / 5, 44))
    for number, ((name, _), colour) in enumerate(zip(series, colours, strict=True)):
        legend(deck, slot._replace(top=key.top + number * slot.height), name, colour)


def legend(deck: Deck, box: Box, name: str, colour: str) -> None:
    """One entry. A chart's own legend drops the names that it has no room for."""
    deck.block(Box(box.left, box.top + 11 * LEADING / 2 - 4.5, 9, 9), colour)
    deck.text([Text(name, 11)], box._replace(left=box.left + 14, width=box.width - 14))


def _beside_a_table(chart: Any, box: Box, left: float) -> None:
    chart.category_axis.reverse_order, chart.plots[0].gap_width = True, 45
    chart.category_axis.visible = False
    chart.value_axis.visible = chart.value_axis.has_major_gridlines = False
    area = chart._chartSpace.chart.plotArea
    for old in area.xpath("c:layout"):
        area.remove(old)
    area.insert(
        0,
        parse_xml(
            f'<c:layout {nsdecls("c")}><c:manualLayout><c:layoutTarget val="inner"/>'
            f'<c:xMode val="edge"/><c:yMode val="edge"/><c:x val="{left / box.width:.4f}"/>'
            f'<c:y val="0"/><c:w val="{1 - left / box.width:.4f}"/><c:h val="1"/>'
            "</c:manualLayout></c:layout>"
        ),
    )


def _label_and_colour(deck: Deck, chart: Any, colours: Sequence[str], form: str) -> None:
    plot = chart.plots[0]
    (drawn,) = plot.series
    plot.vary_by_categories = drawn.invert_if_negative = False
    labels = drawn.data_labels
    labels.number_format, labels.number_format_is_linked = form, False
    labels.show_value, labels.position = True, XL_LABEL_POSITION.OUTSIDE_END
    labels.font.size = chart.font.size
    deck.tint(labels.font.color, "ink")
    deck.paint(drawn.format.fill, "grey")
    for point, colour in zip(drawn.points, colours, strict=True):
        if colour != "grey":
            deck.paint(point.format.fill, colour)
    # A point with a fill of its own does not inherit this, and a negative bar would be white.
    for xml in drawn._element.dPt_lst:
        xml.insert(1, parse_xml(f'<c:invertIfNegative {nsdecls("c")} val="0"/>'))


def _chart(
    deck: Deck, kind: Any, box: Box, names: Sequence[str], series: Series, form: str, size: float
) -> Any:
    data: Any = _Categories("0.0%" if "%" in form else form)  # type: ignore[no-untyped-call]
    data.categories = ("\n".join(map(printable, name.split("\n"))) for name in names)
    for name, values in series:
        data.add_series(printable(name), [None if np.isnan(v) else float(v) for v in values])
    frame = deck.shapes.add_chart(kind, *deck.emu(box), data)
    frame.element.xpath(".//p:cNvPr")[0].set("descr", deck.title.text)
    chart = frame.chart
    chart.has_title = chart.has_legend = False
    chart.font.size = deck.font_size(size)
    deck.tint(chart.font.color, "ink")
    chart.value_axis.format.line.fill.background()
    deck.paint(chart.category_axis.format.line.fill, "grey")
    chart.category_axis.major_tick_mark = chart.value_axis.major_tick_mark = XL_TICK_MARK.NONE
    return chart


class _Categories(CategoryChartData):
    @property
    def xlsx_blob(self) -> bytes:
        """python-pptx would write a name that starts with = as a formula."""
        names = (category.label for category in self.categories)
        rows = zip(names, *(series.values for series in self), strict=True)
        sink = io.BytesIO()
        with xlsxwriter.Workbook(sink, {"in_memory": True}) as book:
            page = book.add_worksheet()
            page.add_write_handler(str, type(page).write_string)
            for number, row in enumerate([(None, *(series.name for series in self)), *rows]):
                page.write_row(number, 0, row)
        return sink.getvalue()
