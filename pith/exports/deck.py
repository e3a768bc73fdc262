"""A PowerPoint deck in Pith's style, of text, tables and charts that can all be edited."""

import io
import re
from collections.abc import Mapping, Sequence
from textwrap import wrap
from typing import IO, Any, NamedTuple

import numpy as np
import xlsxwriter
from pptx import Presentation
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import (
    XL_CHART_TYPE,
    XL_LABEL_POSITION,
    XL_LEGEND_POSITION,
    XL_MARKER_STYLE,
    XL_TICK_LABEL_POSITION,
)
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.util import Inches, Pt

WIDTH, HEIGHT, MARGIN = 13.333, 7.5, 0.6  # inches
BODY = (MARGIN, 1.5, WIDTH - 2 * MARGIN, 5.2)
INK, FAINT, RULE, ACCENT = "#1c2524", "#63706d", "#dce2e0", "#0f766e"
_TITLE_LAYOUT, _HEADING_LAYOUT = 0, 5  # of python-pptx's template
BAR_LETTERS = 56  # of a bar's name, on one line
SHAPES = "●◆■▲"
_MARKERS = [XL_MARKER_STYLE[name] for name in ("CIRCLE", "DIAMOND", "SQUARE", "TRIANGLE")]
_SIDES = {
    "middle right": XL_LABEL_POSITION.RIGHT,
    "top center": XL_LABEL_POSITION.ABOVE,
    "bottom center": XL_LABEL_POSITION.BELOW,
    "middle left": XL_LABEL_POSITION.LEFT,
}


class Text(NamedTuple):
    words: str
    size: float = 14
    colour: str = INK
    bold: bool = False
    fill: str = "#ffffff"  # of a table's cell
    indent: int = 0


class Point(NamedTuple):
    x: float
    y: float
    colour: str
    label: str = ""
    side: str = "middle right"
    shape: int = 0  # among SHAPES


class Deck:
    def __init__(self, title: str, subtitle: str) -> None:
        self._file: Any = Presentation()
        file, layouts = self._file, self._file.slide_layouts
        stretch = Inches(WIDTH) / file.slide_width  # the template is 4:3
        for shape in (s for page in (*layouts, file.slide_master) for s in page.placeholders):
            left, top, width, height = shape.left, shape.top, shape.width, shape.height
            shape.left, shape.top = round(left * stretch), top
            shape.width, shape.height = round(width * stretch), height
        file.slide_width, file.slide_height = Inches(WIDTH), Inches(HEIGHT)
        _place(layouts[_HEADING_LAYOUT].placeholders[0], MARGIN, 0.3, BODY[2], 0.75)
        file.core_properties.title = _printable(title)[:255]
        file.core_properties.author = file.core_properties.last_modified_by = ""
        file.core_properties.comments = ""
        first, second = file.slides.add_slide(layouts[_TITLE_LAYOUT]).placeholders
        _place(first, 1, 2, WIDTH - 2, 2)
        _place(second, 1, 4.1, WIDTH - 2, 2)
        _write(first.text_frame, [Text(title, 40 if len(title) < 90 else 28, ACCENT, bold=True)])
        first.text_frame.vertical_anchor = MSO_ANCHOR.BOTTOM
        _write(second.text_frame, [Text(line, 18, FAINT) for line in subtitle.splitlines()])

    def slide(self, title: str, subtitle: str, footnote: str) -> None:
        """Starts a slide. What is added next goes on it."""
        slide = self._file.slides.add_slide(self._file.slide_layouts[_HEADING_LAYOUT])
        self._shapes = slide.shapes
        size = 26 if len(title) < 75 else 19 if len(title) < 190 else 13
        _write(slide.shapes.title.text_frame, [Text(title, size, ACCENT, bold=True)])
        self.text([Text(subtitle, 16 if len(subtitle) < 120 else 12)], (MARGIN, 1, BODY[2], 0.45))
        self.text(
            [Text(footnote, 10 if len(footnote) < 520 else 8, FAINT)], (MARGIN, 6.75, BODY[2], 0.6)
        )

    def text(self, paragraphs: Sequence[Text], place: Sequence[float] = BODY, gap: int = 0) -> None:
        _write(self._shapes.add_textbox(*map(Inches, place)).text_frame, paragraphs, gap=gap)

    def table(self, rows: Sequence[Sequence[Text]]) -> None:
        """The first row is the header, and the first column names the rows."""
        others = len(rows[0]) - 1
        first, width = column_widths(others)
        table = self._shapes.add_table(len(rows), others + 1, *map(Inches, BODY)).table
        table.horz_banding = False
        for place, column in enumerate(table.columns):
            column.width = Inches(width if place else first)
        for number, (row, texts) in enumerate(zip(table.rows, rows, strict=True)):
            row.height = Inches(0.3 if number else 0.55)
            for place, (cell, text) in enumerate(zip(row.cells, texts, strict=True)):
                _write(cell.text_frame, [text], PP_ALIGN.CENTER if place else PP_ALIGN.LEFT)
                _paint(cell.fill, text.fill)
                cell.vertical_anchor = MSO_ANCHOR.MIDDLE
                cell.margin_top = cell.margin_bottom = cell.margin_right = Inches(0.02)
                cell.margin_left = Inches(0.02 if place else 0.08 + 0.2 * text.indent)

    def bars(
        self,
        names: Sequence[str],
        heading: str,
        values: np.ndarray,
        colours: Sequence[str],
        form: str,
        most: float | None = None,
    ) -> None:
        height = min(BODY[3], 0.6 + 0.5 * len(names))
        chart = self._by_category(
            XL_CHART_TYPE.BAR_CLUSTERED, names, {heading: values}, form, height
        )
        chart.category_axis.reverse_order = True
        chart.category_axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
        chart.value_axis.visible = chart.value_axis.has_major_gridlines = False
        if values.min() >= 0:
            chart.value_axis.minimum_scale, chart.value_axis.maximum_scale = 0, most or None
        plot = chart.plots[0]
        plot.gap_width, plot.vary_by_categories, plot.has_data_labels = 45, False, True
        plot.data_labels.number_format, plot.data_labels.show_value = form, True
        plot.data_labels.number_format_is_linked = plot.series[0].invert_if_negative = False
        for point, colour in zip(plot.series[0].points, colours, strict=True):
            _paint(point.format.fill, colour)
        # A point with a fill of its own does not inherit this, and a negative bar would be white.
        for xml in plot.series[0]._element.dPt_lst:
            xml.insert(1, xml.makeelement(xml.tag.replace("dPt", "invertIfNegative"), val="0"))

    def stacked(
        self, names: Sequence[str], series: Mapping[str, np.ndarray], colours: Sequence[str]
    ) -> None:
        height = min(BODY[3], 1.2 + 0.5 * len(names))
        chart = self._by_category(XL_CHART_TYPE.BAR_STACKED_100, names, series, "0%", height)
        chart.has_legend = chart.category_axis.reverse_order = True
        chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.BOTTOM, False
        chart.plots[0].gap_width = 45
        for drawn, colour in zip(chart.plots[0].series, colours, strict=True):
            _paint(drawn.format.fill, colour)

    def lines(
        self, names: Sequence[str], series: Mapping[str, np.ndarray], colours: Sequence[str]
    ) -> None:
        chart = self._by_category(XL_CHART_TYPE.LINE_MARKERS, names, series, "0%", BODY[3])
        chart.has_legend = True
        chart.legend.position, chart.legend.include_in_layout = XL_LEGEND_POSITION.TOP, False
        chart.value_axis.minimum_scale, chart.value_axis.tick_labels.number_format = 0, "0%"
        for drawn, colour in zip(chart.plots[0].series, colours, strict=True):
            drawn.smooth = False
            drawn.format.line.width = Pt(2)
            drawn.format.line.color.rgb = _rgb(colour)
            _mark(drawn.marker, colour, 5)

    def scatter(self, points: Mapping[str, Point], x_title: str, y_title: str) -> None:
        """A series for each point, so that the chart's data has its name."""
        data: Any = _Points()  # type: ignore[no-untyped-call]
        for name, point in points.items():
            data.add_series(_printable(name)).add_data_point(point.x, point.y)
        chart = self._chart(XL_CHART_TYPE.XY_SCATTER, data, BODY[3])
        for axis, title in ((chart.category_axis, x_title), (chart.value_axis, y_title)):
            _write(axis.axis_title.text_frame, [Text(title, 12, FAINT)], PP_ALIGN.CENTER)
            axis.tick_label_position = XL_TICK_LABEL_POSITION.LOW
            axis.tick_labels.number_format_is_linked = False
        chart.category_axis.tick_labels.number_format = "0%"
        chart.category_axis.minimum_scale = 0
        for series, point in zip(chart.plots[0].series, points.values(), strict=True):
            _mark(series.marker, point.colour, 11, point.shape)
            if point.label:
                label = series.points[0].data_label
                _write(label.text_frame, [Text(line, 11) for line in point.label.splitlines()])
                label.text_frame.word_wrap, label.position = False, _SIDES[point.side]

    def save(self, sink: IO[bytes]) -> None:
        self._file.save(sink)

    def _by_category(
        self,
        kind: Any,
        names: Sequence[str],
        series: Mapping[str, np.ndarray],
        form: str,
        height: float,
    ) -> Any:
        data: Any = _Categories(form)  # type: ignore[no-untyped-call]
        data.categories = (
            "\n".join(wrap(name, BAR_LETTERS)) if len(name) > BAR_LETTERS else name
            for name in map(_printable, names)
        )
        for name, values in series.items():
            data.add_series(_printable(name), [None if np.isnan(v) else v for v in values.tolist()])
        return self._chart(kind, data, height)

    def _chart(self, kind: Any, data: Any, height: float) -> Any:
        chart = self._shapes.add_chart(kind, *map(Inches, (*BODY[:3], height)), data).chart
        chart.has_title = chart.has_legend = False
        chart.font.size, chart.font.color.rgb = Pt(12), _rgb(INK)
        chart.value_axis.major_gridlines.format.line.color.rgb = _rgb(RULE)
        chart.value_axis.format.line.fill.background()
        chart.category_axis.format.line.color.rgb = _rgb(FAINT)
        return chart


def column_widths(others: int) -> tuple[float, float]:
    """Of a table's first column, and of each of the others."""
    width = min((BODY[2] - 3) / others, 1.8)
    return min(BODY[2] - width * others, 4.5), width


def row_height(text: str, width: float) -> float:
    """In inches, of a table's row with this in a cell."""
    return max(
        0.3, 0.04 + 0.185 * sum(len(wrap(part, int(10.5 * width))) for part in text.split("\n"))
    )


# python-pptx would write a name that starts with = into a chart's workbook as a formula.
class _Categories(CategoryChartData):
    @property
    def xlsx_blob(self) -> bytes:
        names = (category.label for category in self.categories)
        rows = zip(names, *(series.values for series in self), strict=True)
        return _workbook([(None, *(series.name for series in self)), *rows])


class _Points(XyChartData):
    @property
    def xlsx_blob(self) -> bytes:
        blocks = ([(None, s.name), (*s.x_values, *s.y_values), ()] for s in self)
        return _workbook([row for block in blocks for row in block])


def _workbook(rows: Sequence[Sequence[object]]) -> bytes:
    """Laid out as the chart refers to it."""
    sink = io.BytesIO()
    with xlsxwriter.Workbook(sink, {"in_memory": True}) as book:
        page = book.add_worksheet()
        page.add_write_handler(str, type(page).write_string)
        for number, row in enumerate(rows):
            page.write_row(number, 0, row)
    return sink.getvalue()


def _write(
    frame: Any, paragraphs: Sequence[Text], align: Any = PP_ALIGN.LEFT, gap: int = 0
) -> None:
    frame.word_wrap = True
    for number, text in enumerate(paragraphs):
        paragraph = frame.add_paragraph() if number else frame.paragraphs[0]
        paragraph.text = "\n".join(map(_printable, text.words.splitlines()))
        paragraph.alignment, paragraph.space_after = align, Pt(gap)
        for font in (paragraph.font, *(run.font for run in paragraph.runs)):
            font.size, font.bold, font.color.rgb = Pt(text.size), text.bold, _rgb(text.colour)


def _printable(text: str) -> str:
    """XML has no way to hold a control character."""
    return re.sub("[\x00-\x1f\ufffe\uffff]", " ", text)


def _place(shape: Any, *inches: float) -> None:
    shape.left, shape.top, shape.width, shape.height = map(Inches, inches)


def _mark(marker: Any, colour: str, size: int, shape: int = 0) -> None:
    marker.style = _MARKERS[shape % len(_MARKERS)]
    marker.size = size
    marker.format.line.color.rgb = _rgb(colour)
    _paint(marker.format.fill, colour)


def _paint(fill: Any, colour: str) -> None:
    fill.solid()
    fill.fore_color.rgb = _rgb(colour)


def _rgb(colour: str) -> RGBColor:
    return RGBColor(*bytes.fromhex(colour[1:]))  # type: ignore[no-untyped-call]
