"""What goes into the report."""

from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from hashlib import sha256
from pathlib import Path
from typing import IO

import numpy as np

from pith import __version__
from pith.charts import by_group, over_time
from pith.charts.shapes import Chart, to_csv, topic_colour
from pith.engine.coding import Topic
from pith.engine.errors import InputError
from pith.engine.models.registry import MODELS
from pith.engine.statistics.periods import Timeline, units_for
from pith.engine.statistics.trends import Changes
from pith.engine.tables.guessing import is_birthday
from pith.engine.topics.examples import typical_rows
from pith.exports import sheets
from pith.workspace import checks, comparisons, runs
from pith.workspace.views import View

QUOTES = 4
STACKED_TOPICS = 6
CHARTED_TOPICS = 25
MOST_GROUPS = 12  # a column with more values is left to the app, and its values stay private
GROUP_COLUMNS, NUMBER_COLUMNS = 3, 2

_FOLDER = Path(__file__).parent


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


def trend_section(view: View) -> Trend | None:
    for column in comparisons.date_columns(view):
        if is_birthday(column) and column.position != view.date_column:
            continue
        with suppress(InputError):  # no usable dates in this column
            dates, coding = comparisons.dates(view, column.position), view.coding
            timeline = comparisons.timeline(view, column.position, units_for(dates.days)[1])
            changes = comparisons.changes(view, column.position)
            chart = over_time.stacked(coding, timeline, coding.ranking[:STACKED_TOPICS])
            key = f"By {timeline.unit}. {over_time.STACKED_KEY} {_largest(view, STACKED_TOPICS)}"
            return Trend(Section(column.label, chart, dates.note, key), timeline, changes)
    return None


def group_sections(view: View) -> list[Section]:
    columns = [c for c in view.dataset.of_kind("category") if 1 < c.distinct <= MOST_GROUPS]
    columns = [column for column in columns if column.position != view.text_column]
    shown = view.coding.ranking[:CHARTED_TOPICS]
    sections: list[Section] = []
    for column in columns:
        table = comparisons.by_category(view, column.position)
        if (~table.small).sum() > 1 and len(sections) < GROUP_COLUMNS:
            every = range(len(table.labels))
            chart = by_group.heatmap(view.coding, table, column.label, shown, every)
            key = f"{by_group.GROUPS_KEY} {_largest(view, CHARTED_TOPICS)}"
            sections.append(Section(column.label, chart, comparisons.group_note(view, table), key))
    return sections


def mean_sections(view: View) -> list[Section]:
    """Of scales only: other numbers may be codes, whose mean says nothing."""
    scales = [
        c for c in comparisons.number_columns(view) if c.distinct <= comparisons.MOST_SCALE_POINTS
    ]
    largest, sections = view.coding.ranking[:CHARTED_TOPICS], []
    for column in scales[:NUMBER_COLUMNS]:
        with suppress(InputError):  # no answer has a number
            found = comparisons.means(view, column.position)
            shown = [k for k in by_group.by_mean(found) if k in largest]
            numbers = comparisons.numbers(view, column.position)
            chart = by_group.means(view.coding, found, numbers, column.label, shown)
            key = f"{by_group.MEANS_KEY} {_largest(view, CHARTED_TOPICS)}"
            sections.append(Section(column.label, chart, comparisons.means_note(view, found), key))
    return sections


def topic_cards(view: View, over: Trend | None) -> list[Card]:
    coding = view.coding
    changes = over.changes if over else None
    return [
        Card(
            coding.topics[k],
            topic_colour(coding.topics[k].id),
            by_group.share_in_words(coding.sizes[k], coding.base),
            [word.text for word in view.words()[k][:10] if word.weight],
            view.readable(typical_rows(view.coded, coding, k, QUOTES)),
            over_time.verdict_in_words(changes, k) if changes else "",
            over_time.one_topic(coding, over.timeline, k) if over else None,
            bool(changes and changes.notable[k]),
        )
        for k in coding.ranking
    ]


def _largest(view: View, count: int) -> str:
    more = len(view.coding.topics) > count
    return f"The {count} largest topics are drawn; the CSV has all." if more else ""


def write(sink: IO[bytes], view: View) -> None:
    import jinja2  # these are slow to import, and the other exports need none of them
    from plotly.io.json import to_json_plotly
    from plotly.offline import get_plotlyjs

    def figure(chart: Chart) -> str:
        """As JSON in which no "<" is left to end its script element."""
        return str(to_json_plotly(chart.figure)).replace("<", "\\u003c")

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_FOLDER), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.filters |= {"figure": figure, "csv_address": _csv_address, "n": "{:,}".format}
    scripts = [get_plotlyjs(), (_FOLDER / "report.js").read_text(encoding="utf-8")]
    trend, info, checked = trend_section(view), view.record.info, checks.measured(view)
    page = environment.get_template("report.html").render(
        policy=_policy(scripts),
        scripts=scripts,
        view=view,
        question=view.dataset.columns[view.text_column].label,
        unplaced=view.coding.base - np.count_nonzero(np.diff(view.coding.members.indptr)),
        shares=by_group.shares(view.coding, view.coding.ranking),
        accuracy=checks.sentence(checked),
        checked=list(zip(*sheets.checked_topics(view, checked).values(), strict=True)),
        trend=trend,
        nothing_found=over_time.nothing_found,
        groups=group_sections(view),
        means=mean_sections(view),
        cards=topic_cards(view, trend),
        keys={"topic": over_time.TOPIC_KEY, "verdicts": over_time.VERDICTS_KEY},
        model=MODELS[info.model].title,
        info=info,
        encoder=Path(info.encoder).name,  # never a folder of this machine
        scores=runs.measured_scores(info),
        version=__version__,
        today=date.today(),
    )
    sink.write(page.encode())


def _policy(scripts: list[str]) -> str:
    """Only these very scripts may run, and nothing may be fetched. Plotly sets styles inline."""
    hashes = (b64encode(sha256(script.encode()).digest()).decode() for script in scripts)
    allowed = " ".join(f"'sha256-{digest}'" for digest in hashes)
    return (
        f"default-src 'none'; script-src {allowed}; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'"
    )


def _csv_address(chart: Chart) -> str:
    return f"data:text/csv;base64,{b64encode(to_csv(chart.data())).decode()}"
