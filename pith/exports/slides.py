"""The report as slides."""

from collections.abc import Iterable, Sequence
from datetime import date
from itertools import accumulate, pairwise
from textwrap import wrap
from typing import IO

import numpy as np

from pith.charts import by_group, of_drivers, over_time
from pith.charts.shapes import (
    NEUTRAL,
    TONE_COLOURS,
    bar_colour,
    name_lines,
    shortened,
    topic_colour,
)
from pith.engine.topics.lines import NET, TONE, Lines, leftovers
from pith.exports import tables
from pith.exports.deck import (
    ACCENT,
    BAR_LETTERS,
    BODY,
    FAINT,
    INK,
    SHAPES,
    Deck,
    Point,
    Text,
    column_widths,
    row_height,
)
from pith.exports.report import Question, Report, Trend, leading
from pith.workspace.analysis import drivers, quotes
from pith.workspace.analysis.crosstabs import Across, Crosstab
from pith.workspace.coding.views import View

# What one slide has room for.
BARS, TREND_LINES, TABLE_ROWS, TABLE_COLUMNS, QUOTED_TOPICS, QUOTES = 18, 5, 12, 8, 3, 3
QUOTE_SLIDES, QUOTED_CHARACTERS = 2, 620


def write(sink: IO[bytes], view: View, others: Sequence[View] = ()) -> None:
    report, dataset = Report.of(view, *others), view.dataset
    about = f"{dataset.name} · {dataset.rows:,} rows{' of a synthetic sample' * dataset.synthetic}"
    deck = Deck(report.title, f"{about}\n{date.today():%B %Y}")
    for question in report.questions:
        if question.has("shares"):
            _shares(deck, question)
        toned = [question.total.name(k) + " (−100)" for k in question.toned]
        for shown in tables.pages(question.toned, _room(toned)):
            _sentiment(deck, question, shown)
        if question.trend:
            _trend(deck, question, question.trend)
        for table in question.tables:
            _table(deck, table)
        if question.has("quotes"):
            _quotes(deck, question, report.about_quotes)
    if report.drivers:
        _drivers(deck, report.drivers)
    if report.questions[0].has("method"):
        for questions in tables.pages(report.questions, 3):
            deck.slide(
                "Method",
                " ".join(report.notes),
                "Shares allow for sampling, not for who chose to write.",
            )
            deck.text([text for one in questions for text in _method(one)], gap=6)
    deck.save(sink)


def _shares(deck: Deck, question: Question) -> None:
    view, lines = question.view, question.view.lines
    pages = _whole_nets(question.charted, lines, _room(map(question.total.name, question.charted)))
    finding = "".join(
        f"Raised most: {question.total.name(k)}, by {lines.shares[k]:.0%}" for k in leading(view, 1)
    )
    for number, shown in enumerate(pages):
        note = f"{question.total.base_note} An answer can count under several topics."
        note += " A net and its topics have one colour." * bool(lines.of_kind(NET))
        note += f" {question.total.check_note}"
        deck.slide(view.question, "More topics" if number else finding, note)
        names = list(map(question.total.name, shown))
        colours = [bar_colour(lines.topics[k]) for k in shown]
        most = 1.1 * float(np.nan_to_num(lines.shares).max())  # one scale for all its slides
        deck.bars(names, "Share", lines.shares[list(shown)], colours, "0.0%", most)


def _room(names: Iterable[str]) -> int:
    """How many bars fit on a slide, if each is as tall as the longest name needs."""
    lines = max((len(wrap(name, BAR_LETTERS)) for name in names), default=1)
    return min(BARS, max(22 // max(lines, 1), 1))


def _whole_nets(charted: Sequence[int], lines: Lines, most: int = BARS) -> list[Sequence[int]]:
    """Pages of bars. A net is parted from its topics only if they fill more than a page."""
    starts = [at for at, k in enumerate(charted) if not lines.depth(k)]
    size, pages = len(tables.pages(charted, most)[0]), [list[int]()]
    for start, end in pairwise([*starts, len(charted)]):
        if len(pages[-1]) >= size or len(pages[-1]) + end - start > most:
            pages.append([])
        pages[-1] += charted[start:end]
    return [page for some in pages for page in tables.pages(some, most)]


def _sentiment(deck: Deck, question: Question, shown: Sequence[int]) -> None:
    lines = question.view.lines
    deck.slide(
        question.view.question,
        "Praise and blame",
        f"{by_group.SENTIMENT_KEY} {question.total.base_note}",
    )
    names = [f"{lines.topics[k].name} ({by_group.net_tone(lines, k)})" for k in shown]
    series = {t.label.capitalize(): lines.by_tone[t - 1, list(shown)] for t in TONE_COLOURS}
    deck.stacked(names, series, list(TONE_COLOURS.values()))


def _trend(deck: Deck, question: Question, trend: Trend) -> None:
    view, table = question.view, trend.timeline.table
    if np.count_nonzero(table.bases) < 2:
        return
    finding = over_time.nothing_found(trend.changes)
    if question.findings:
        topic, verdict = question.findings[0]
        finding = f"{topic.name}. {verdict}"
    changed = [view.lines.topics.index(topic) for topic, _ in question.findings[:1]]
    shown = list(dict.fromkeys([*changed, *leading(view, TREND_LINES)]))[:TREND_LINES]
    if not shown:
        return
    least = table.bases[table.bases > 0].min()
    note = f"{trend.section.base}. The smallest {trend.timeline.unit} has a base of {least:,}."
    deck.slide(f"{view.question}, by {trend.timeline.unit}", finding, note)
    series = {view.lines.topics[k].name: table.shares[k] for k in shown}
    deck.lines(table.labels, series, [topic_colour(n + 1) for n in range(len(shown))])


def _table(deck: Deck, table: Crosstab) -> None:
    lines, (values,), bases = table.lines, table.variables, tables.bases(table)
    always = [k for k in leftovers(lines) if k in table.shown and lines.about[k].kind != TONE]
    by_worth = sorted(
        table.shown,
        key=lambda k: (k not in always, not any(c.above[k] for c in values), -lines.shares[k]),
    )
    pages = tables.in_parts(table, TABLE_COLUMNS)
    first, other = column_widths(len(pages[0].columns))
    header = max(0.55, *(row_height(f"{column.value}\nA", other) for column in values))
    room = BODY[3] - header - 0.3 * len(bases)
    heights = accumulate(row_height(table.name(k), first) for k in by_worth)
    fitting = min(sum(used <= room for used in heights), TABLE_ROWS + 1 - len(bases) + len(always))
    shown = [k for k in table.shown if k in by_worth[: max(fitting, len(always) + 1)]]
    cut = f" {len(shown)} rows are shown: those with a difference, then the largest." * (
        len(shown) < len(table.shown)
    )

    def figure(column: Across, k: int) -> Text:
        above = " ".join(column.above[k])
        return Text(
            f"{tables.percent(column, k)} {above}".strip(),
            11 if len(above) < 8 else 8,
            NEUTRAL if column.tally.small else INK,
            lines.about[k].kind == NET,
            "#dfe8f7" if above else "#ffffff",
        )

    for number, page in enumerate(pages, 1):
        part = f" ({number} of {len(pages)})" * (len(pages) > 1)
        note = f"{table.base_note}{cut} {table.test_note}"
        deck.slide(table.view.question, f"By {values[0].variable}{part}", note)
        columns = page.columns
        headers = ["", *(f"{column.value}\n{tables.letter(column)}" for column in columns)]
        rows = [[Text(header, 11, "#ffffff", True, ACCENT) for header in headers]]
        for name, sizes in tables.bases(table, columns).items():
            cells = [name, *(f"{size:,.0f}" for size in sizes)]
            rows.append([Text(cell, 10, FAINT, fill="#f3f5f4") for cell in cells])
        for k in shown:
            is_net = lines.about[k].kind == NET
            heading = Text(table.name(k), 11, bold=is_net, indent=lines.depth(k))
            rows.append([heading, *(figure(column, k) for column in columns)])
        deck.table(rows)


def _quotes(deck: Deck, question: Question, about: str) -> None:
    view, lines = question.view, question.view.lines
    topics = [k for k in leading(view, QUOTE_SLIDES * QUOTED_TOPICS) if lines.sizes[k]]
    width, quoted = BODY[2] / QUOTED_TOPICS, set[str]()
    for page in tables.pages(topics, QUOTED_TOPICS):
        total = question.total
        deck.slide(
            view.question, "In their own words", f"{total.base_note} {about} {total.check_note}"
        )
        for place, k in enumerate(page):
            texts = [Text(f"{total.name(k)} ({lines.shares[k]:.0%})", 17, ACCENT, bold=True)]
            room = QUOTED_CHARACTERS
            for quote in quotes.of(view, k, QUOTES, quoted):
                if len(texts) == 1 or len(quote.text) + len(quote.who) <= room:
                    quoted.add(quote.text)
                    texts.append(Text(f"“{' '.join(shortened(quote.text, room).split())}”", 15))
                    texts += [Text(quote.who, 11, FAINT)] * bool(quote.who)
                    room -= len(quote.text) + len(quote.who) + 40
            deck.text(texts, (BODY[0] + place * width, BODY[1] + 0.1, width - 0.2, BODY[3]), gap=7)


def _drivers(deck: Deck, found: drivers.Drivers) -> None:
    title, note = "What goes with the score", f"{drivers.CAUTION} {found.note}"
    drawn, named = of_drivers.mapped(found)
    sides = dict(zip(named, of_drivers.label_places(drawn, named), strict=True))
    asked = of_drivers.questions(found)
    key = (f"{SHAPES[n % len(SHAPES)]} {question}" for n, question in enumerate(asked.values()))
    points = {
        of_drivers.name(found, driver): Point(
            driver.share_of_all,
            driver.effect,
            of_drivers.colour(driver),
            "\n".join(name_lines(driver.topic.name)) * bool(sides.get(driver)),
            sides.get(driver, ""),
            list(asked).index(driver.view.id),
        )
        for driver in drawn
    }
    deck.slide(title, "     ".join([found.headline, *key]), note)
    deck.scatter(points, "Share of all respondents who raise it", f"Effect, in {found.unit}")
    room = _room(f"{of_drivers.name(found, driver)} (+10.0 to +10.0)" for driver in drawn)
    largest = sorted(drawn, key=lambda driver: -abs(driver.impact))[:room]
    shown = sorted(largest, key=lambda driver: driver.effect)
    subtitle = f"Effect in {found.unit}, with its 95% interval. Grey effects may be chance."
    deck.slide(title, subtitle, note)
    digits = 0 if found.as_nps else 1
    names = [
        f"{of_drivers.name(found, driver)} ({driver.low:+.{digits}f} to {driver.high:+.{digits}f})"
        for driver in shown
    ]
    values = np.array([driver.effect for driver in shown])
    colours = list(map(of_drivers.colour, shown))
    deck.bars(names, "Effect", values, colours, "+0;-0;0" if found.as_nps else "+0.0;-0.0;0")


def _method(question: Question) -> list[Text]:
    heading = Text(shortened(question.view.question, 200), 15, bold=True)
    return [heading, Text(f"{question.method} {question.accuracy}", 13)]
