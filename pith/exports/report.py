"""What goes into the report."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from typing import IO, Any

from pith import __version__
from pith.charts import by_group, of_drivers, over_time
from pith.charts.shapes import Chart, bar_colour, shortened, to_csv
from pith.engine.coding import Topic
from pith.engine.errors import InputError
from pith.engine.models.registry import MODELS
from pith.engine.statistics.periods import Timeline, units_for
from pith.engine.statistics.trends import Changes
from pith.engine.tables.guessing import is_birthday
from pith.engine.topics.lines import NO_FIT, TONE, TOPIC, UNCODED, leftovers
from pith.exports import sheets, tables
from pith.workspace.analysis import comparisons, drivers, quotes
from pith.workspace.analysis.crosstabs import Crosstab, chosen_groups, crosstab
from pith.workspace.coding import runs
from pith.workspace.coding.views import View
from pith.workspace.review import checks

QUOTES = 4
STACKED_TOPICS = 6
CHARTED_TOPICS = 25
NUMBER_COLUMNS = 2
SENTIMENT_METHOD = (
    " A mention's sentiment is judged automatically from its own part of the answer, by a judge "
    "that starts from model-labelled phrases and follows any corrections by the analyst."
)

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
    speakers: Sequence[str] = ()  # of each quote


@dataclass(frozen=True)
class Question:
    """All that the report and the slides may say of one. Each part is worked out when asked for."""

    view: View  # with lines

    def has(self, section: str) -> bool:
        return section in self.view.setup.sections

    @cached_property
    def total(self) -> Crosstab:
        return crosstab(self.view, by=())

    @property
    def charted(self) -> list[int]:
        """The lines of the chart of shares. Sentiment has a chart of its own."""
        return [k for k in self.total.shown if self.view.lines.about[k].kind != TONE]

    @property
    def toned(self) -> list[int]:
        """The topics whose sentiment is shown."""
        lines = self.view.lines
        if lines.tones is None or not self.has("sentiment"):
            return []
        return [k for k in lines.order if lines.about[k].kind == TOPIC and lines.sizes[k]]

    @cached_property
    def trend(self) -> Trend | None:
        return trend_section(self.view) if self.has("trends") else None

    @property
    def findings(self) -> list[tuple[Topic, str]]:
        """The lines that changed, have a season or had a peak."""
        if not (changes := self.trend and self.trend.changes):
            return []
        lines = self.view.lines
        notable = (k for k in lines.order if changes.notable[k])
        return [(lines.topics[k], over_time.verdict_in_words(changes, k)) for k in notable]

    @cached_property
    def tables(self) -> list[Crosstab]:
        chosen = chosen_groups(self.view) if self.has("tables") else ()
        found = (
            crosstab(self.view, by=[position], mask=self.view.setup.masked) for position in chosen
        )
        return [table for table in found if table.variables]

    @cached_property
    def means(self) -> list[Section]:
        """A chosen score has its drivers instead."""
        is_wanted = self.has("drivers") and self.view.setup.score is None
        return mean_sections(self.view) if is_wanted else []

    @cached_property
    def cards(self) -> list[Card]:
        return topic_cards(self.view, self.trend) if self.has("quotes") else []

    @cached_property
    def checked(self) -> checks.Accuracy | None:
        return checks.measured(self.view)

    @property
    def accuracy(self) -> str:
        return checks.sentence(self.view)

    @property
    def unplaced(self) -> int:
        lines = self.view.lines
        return lines.answers - lines.under_any(lines.of_kind(TOPIC)).nnz

    @property
    def method(self) -> str:
        view, info = self.view, self.view.record.info
        edited = "The topics, their names and the codes are the model's own, unedited."
        if view.revision:
            edited = f"An analyst edited the codebook; this is revision {view.revision}."
        elif info.categories:
            edited = "It started from an analyst's categories and their keywords."
        lines = view.lines
        meanings = {
            TOPIC: "holds the answers that fit no other topic",
            NO_FIT: "holds the answers of which a reviewer said that no topic fits",
            UNCODED: "holds the answers that no topic fits well enough, and that nobody has coded",
        }
        rest = "".join(
            f" “{lines.topics[k].name}” {meanings[lines.about[k].kind]}."
            for k in leftovers(lines)
            if lines.sizes[k] and lines.about[k].kind != TONE
        )
        rest += " These stay in the base, and are not tested." * bool(rest)
        return (
            f"The topic model {MODELS[info.model].title} found {info.topics} topics in "
            f"{info.trained_on:,} distinct answers of {view.record.source}, and then coded every "
            f"row. {edited} An answer counts under each topic that fits it well enough.{rest}"
        ) + SENTIMENT_METHOD * view.has_sentiment


@dataclass(frozen=True)
class Report:
    questions: list[Question]
    notes: list[str] = field(default_factory=list)  # on what had to be left out

    @classmethod
    def of(cls, *views: View) -> "Report":
        return cls([Question(view.with_lines()) for view in views])

    @property
    def view(self) -> View:
        return self.questions[0].view

    @property
    def title(self) -> str:
        about = self.view.dataset.name if len(self.questions) > 1 else f"“{self.view.question}”"
        return self.view.setup.title.strip() or f"Topics in {shortened(about, 200)}"

    @cached_property
    def drivers(self) -> drivers.Drivers | None:
        setup = self.view.setup
        if setup.score is None or "drivers" not in setup.sections:
            return None
        try:
            return drivers.of(
                [question.view for question in self.questions], setup.score, as_nps=setup.as_nps
            )
        except InputError as error:
            self.notes.append(f"There are no drivers. {error}")
            return None

    @property
    def about_quotes(self) -> str:
        masks = " E-mail addresses, phone numbers and long numbers are masked."
        said = "Quotes are sentences that fit a topic well and seem to name nobody"
        said += ", or that the analyst pinned."
        return said + masks * self.view.setup.masked


def trend_section(view: View) -> Trend | None:
    for column in comparisons.date_columns(view):
        if is_birthday(column) and column.position != view.date_column:
            continue
        with suppress(InputError):  # no usable dates in this column
            dates, coding = comparisons.dates(view, column.position), view.counted
            timeline = comparisons.timeline(view, column.position, units_for(dates.days)[1])
            changes = comparisons.changes(view, column.position)
            chart = over_time.stacked(coding, timeline, leading(view, STACKED_TOPICS))
            key = f"By {timeline.unit}. {over_time.STACKED_KEY} {_largest(view, STACKED_TOPICS)}"
            return Trend(Section(column.label, chart, dates.note, key), timeline, changes)
    return None


def leading(view: View, count: int) -> list[int]:
    """The largest topics, without the catch-all. A net would outrank its own topics."""
    lines = view.lines
    topics = (k for k in lines.ranking if lines.about[k].kind == TOPIC)
    return [k for k in topics if not lines.topics[k].is_other][:count]


def mean_sections(view: View) -> list[Section]:
    """Of scales only: other numbers may be codes, whose mean says nothing."""
    scales = [
        c for c in comparisons.number_columns(view) if c.distinct <= comparisons.MOST_SCALE_POINTS
    ]
    largest, sections = view.ranking_without_nets[:CHARTED_TOPICS], []
    for column in scales[:NUMBER_COLUMNS]:
        with suppress(InputError):  # no answer has a number
            found = comparisons.means(view, column.position)
            shown = [k for k in by_group.by_mean(found) if k in largest]
            numbers = comparisons.numbers(view, column.position)
            chart = by_group.means(view.counted, found, numbers, column.label, shown)
            key = f"{by_group.MEANS_KEY} {_largest(view, CHARTED_TOPICS)}"
            sections.append(Section(column.label, chart, comparisons.means_note(view, found), key))
    return sections


def topic_cards(view: View, over: Trend | None) -> list[Card]:
    counted, changes = view.lines, over.changes if over else None
    quoted = {k: quotes.of(view, k, QUOTES) for k in counted.order if counted.ids[k] > 0}
    return [
        Card(
            counted.topics[k],
            bar_colour(counted.topics[k]),
            by_group.tally_in_words(counted.tally.cell(k), counted.basis.noun),
            [word.text for word in view.words()[k][:10] if word.weight],
            [quote.text for quote in chosen],
            over_time.verdict_in_words(changes, k) if changes else "",
            over_time.one_topic(counted, over.timeline, k) if over else None,
            bool(changes and changes.notable[k]),
            [quote.who for quote in chosen],
        )
        for k, chosen in quoted.items()
    ]


def _largest(view: View, count: int) -> str:
    more = len(view.coding.topics) > count
    return f"The {count} largest topics are drawn; the CSV has all." if more else ""


def write(sink: IO[bytes], view: View, others: Sequence[View] = ()) -> None:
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
    environment.filters["file_name"] = lambda path: Path(path).name  # no folder of this machine
    environment.globals["zip"] = zip
    scripts = [get_plotlyjs(), (_FOLDER / "report.js").read_text(encoding="utf-8")]
    page = environment.get_template("report.html").render(
        policy=_policy(scripts),
        scripts=scripts,
        report=Report.of(view, *others),
        by_group=by_group,
        over_time=over_time,
        of_drivers=of_drivers,
        tables=tables,
        caution=drivers.CAUTION,
        checked_topics=sheets.checked_topics,
        scores=runs.measured_scores,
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


def _csv_address(columns: Mapping[str, Any]) -> str:
    return f"data:text/csv;base64,{b64encode(to_csv(columns)).decode()}"
