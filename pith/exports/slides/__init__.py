"""The report as slides: a title, a summary, one slide a finding, and the appendix."""

from collections.abc import Sequence
from typing import IO

from pith.exports.report import Point, Report
from pith.exports.slides import appendix, charts, house_style
from pith.exports.slides import template as templates
from pith.exports.slides.deck import Deck, row_height
from pith.exports.slides.measures import Text
from pith.exports.slides.quoting import quote_column
from pith.workspace.analysis.findings.finding import CHANGE, DIFFERENCE
from pith.workspace.coding.views import View

FIRST_FINDING = 3  # its slide's number
COLUMN_LETTERS = 28  # of a name that can stand under a column
QUOTED = 0.31  # of a slide's width


def write(
    sink: IO[bytes],
    view: View,
    others: Sequence[View] = (),
    *,
    template: bytes | None = None,
    guess_score: bool = True,
) -> None:
    report = Report.of(view, *others, guess_score=guess_score)
    deck = Deck(
        templates.read(house_style.template() if template is None else template), report.title
    )
    deck.cover(report.title, report.subtitles)
    _summary(deck, report)
    for point in report.points:
        _finding(deck, point)
    appendix.add(deck, report)
    deck.save(sink)


def _summary(deck: Deck, report: Report) -> None:
    box = deck.slide("Summary", report.summary_note)
    said = report.summary
    widths, height = (100, box.width - 170, 70), min(box.height / len(said), 100)
    for size in range(18 if len(said) < 5 else 16, 7, -1):
        rows = [
            [
                Text(figure, min(size + 10, 24), "strong", bold=True),
                Text(sentence, size),
                Text(
                    f"Slide {FIRST_FINDING + n}" if n < len(report.points) else "Appendix",
                    10,
                    "faint",
                ),
            ]
            for n, (figure, sentence) in enumerate(said)
        ]
        if all(row_height(row, widths) <= height for row in rows):
            break
    deck.table(rows, box, widths, [height] * len(rows), worded=2, has_header=False)


def _finding(deck: Deck, point: Point) -> None:
    bars, box = point.finding.bars, deck.slide(point.sentence, point.asked, point.finding.base_note)
    if point.quotes:
        width = QUOTED * box.width
        side = box._replace(left=box.right - width, width=width)
        box = box._replace(width=box.width - width - 28)
    colours = ["accent1" if n in bars.marked else "grey" for n in range(len(bars.values))]
    is_pair = len(bars.labels) == 2 and max(map(len, bars.labels)) <= COLUMN_LETTERS
    is_pair &= point.finding.kind in (CHANGE, DIFFERENCE)
    draw = charts.columns if is_pair else charts.named_bars
    form = charts.number_format(bars.format, bars.values)
    series = [(bars.title, [charts.as_rounded(value, bars.format) for value in bars.values])]
    draw(deck, deck.heading(bars.title, box), bars.labels, series, colours, form)
    if point.quotes:
        quote_column(deck, deck.heading("In their words", side).below(8), point.quotes, 19)
