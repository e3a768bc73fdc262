"""What goes into the report."""

from contextlib import suppress
from dataclasses import dataclass

from pith.engine.analysis.coding import Topic
from pith.engine.analysis.colours import topic_colour
from pith.engine.analysis.examples import typical_rows
from pith.engine.analysis.periods import Timeline, units_for
from pith.engine.analysis.trends import Changes
from pith.engine.errors import InputError
from pith.services import breakdowns
from pith.services.figures import by_group, over_time
from pith.services.figures.shapes import Chart
from pith.services.views import View

QUOTES = 4
STACKED_TOPICS = 6
CHARTED_TOPICS = 25
MOST_GROUPS = 12  # a column with more values is left to the app, and its values stay private
GROUP_COLUMNS, NUMBER_COLUMNS = 3, 2


@dataclass(frozen=True)
class Section:
    column: str
    chart: Chart
    base: str
    key: str


@dataclass(frozen=True)
class Trend:
    section: Section
    timeline: Timeline
    changes: Changes | None


@dataclass(frozen=True)
class Card:
    topic: Topic
    colour: str
    size: str
    words: list[str]
    quotes: list[str]
    verdict: str
    chart: Chart | None
    notable: bool


def trend(view: View) -> Trend | None:
    for column in breakdowns.date_columns(view):
        with suppress(InputError):  # no usable dates in this column
            dates, coding = breakdowns.dates(view, column.position), view.coding
            timeline = breakdowns.timeline(view, column.position, units_for(dates.days)[1])
            changes = breakdowns.changes(view, column.position)
            chart = over_time.stacked(coding, timeline, coding.ranking[:STACKED_TOPICS])
            key = f"By {timeline.unit}. {over_time.STACKED_KEY} {_largest(view, STACKED_TOPICS)}"
            return Trend(Section(column.label, chart, dates.note, key), timeline, changes)
    return None


def groups(view: View) -> list[Section]:
    columns = [c for c in view.dataset.of_kind("category") if 1 < c.distinct <= MOST_GROUPS]
    columns = [column for column in columns if column.position != view.text_column]
    shown = view.coding.ranking[:CHARTED_TOPICS]
    sections: list[Section] = []
    for column in columns:
        table = breakdowns.by_category(view, column.position)
        if (~table.small).sum() > 1 and len(sections) < GROUP_COLUMNS:
            every = range(len(table.labels))
            chart = by_group.heatmap(view.coding, table, column.label, shown, every)
            key = f"{by_group.GROUPS_KEY} {_largest(view, CHARTED_TOPICS)}"
            sections.append(Section(column.label, chart, breakdowns.group_note(view, table), key))
    return sections


def means(view: View) -> list[Section]:
    """Of scales only: other numbers may be codes, whose mean says nothing."""
    scales = [
        c for c in breakdowns.number_columns(view) if c.distinct <= breakdowns.MOST_SCALE_POINTS
    ]
    largest, sections = view.coding.ranking[:CHARTED_TOPICS], []
    for column in scales[:NUMBER_COLUMNS]:
        with suppress(InputError):  # no answer has a number
            found = breakdowns.means(view, column.position)
            shown = [k for k in by_group.by_mean(found) if k in largest]
            numbers = breakdowns.numbers(view, column.position)
            chart = by_group.means(view.coding, found, numbers, column.label, shown)
            key = f"{by_group.MEANS_KEY} {_largest(view, CHARTED_TOPICS)}"
            sections.append(Section(column.label, chart, breakdowns.means_note(view, found), key))
    return sections


def cards(view: View, over: Trend | None) -> list[Card]:
    coding = view.coding
    changes = over.changes if over else None
    return [
        Card(
            coding.topics[k],
            topic_colour(coding.topics[k].id),
            by_group.share_in_words(coding.sizes[k], coding.base),
            [word.text for word in view.words()[k][:10] if word.weight],
            view.texts(typical_rows(view.coded, coding, k, QUOTES)),
            over_time.verdict_in_words(changes, k) if changes else "",
            over_time.one_topic(coding, over.timeline, k) if over else None,
            bool(changes and changes.notable[k]),
        )
        for k in coding.ranking
    ]


def _largest(view: View, count: int) -> str:
    more = len(view.coding.topics) > count
    return f"The {count} largest topics are drawn; the CSV has all." if more else ""
