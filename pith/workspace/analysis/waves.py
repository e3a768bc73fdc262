"""A question over its waves: shares, tested changes, and what is new in the answers."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from scipy import sparse

from pith.engine.coding import Topic
from pith.engine.coding.mentions import Mentions
from pith.engine.coding.predictions import Predictions, Status
from pith.engine.errors import InputError
from pith.engine.review import queue
from pith.engine.sentiment import having, judge_mentions
from pith.engine.sentiment.judge import Tone
from pith.engine.statistics import periods
from pith.engine.statistics.significance import SMALL_BASE, is_real
from pith.engine.topics.lines import NET, TONE, TOPIC, Line, Lines, leftovers
from pith.workspace.analysis import comparisons, quotes
from pith.workspace.coding import views
from pith.workspace.coding.views import View

IN_ALL = {Tone.POSITIVE: "Any praise", Tone.NEGATIVE: "Any complaint"}
LONGEST_NAME, LINES = 24, 5
GROUPS_SEARCHED, MOST_NEW, FEWEST_NEW, NEW_QUOTES = 30, 6, 3, 4
GROWTH = 2  # times its share of the last wave, from which a group of answers is new
KEY = "▲ and ▼ mark a change that holds up after correcting for the number of topics."
NEW_KEY = (
    "Topics that had no answer in the last wave, and groups of similar answers without a topic "
    "whose share has at least doubled. They are pointers to read, and are not tested."
)


class Novelty(NamedTuple):
    topic: str  # empty for a group of answers without one
    count: int  # type: ignore[assignment]
    earlier_count: int
    quotes: list[quotes.Quote]

    @property
    def title(self) -> str:
        return self.topic or "Similar answers without a topic"

    @property
    def size(self) -> str:
        return f"{self.count:,} answers, against {self.earlier_count or 'none'} before"


@dataclass(frozen=True, eq=False)
class Waves:
    """Counted alike, oldest first. A change is from the last but one to the last."""

    views: list[View]
    names: list[str]
    lines: list[Lines]  # with the same columns: those of the view's lines, then sentiment
    order: list[int]  # of the topics, nets and leftovers, as a table lists them
    change: np.ndarray  # for each line: 1 or -1 for a real rise or fall, else 0

    @property
    def now(self) -> Lines:
        return self.lines[-1]

    @cached_property
    def shares(self) -> np.ndarray:
        """Waves x lines."""
        return np.array([lines.shares for lines in self.lines])

    @property
    def changed_first(self) -> list[int]:
        """The `order`, with each net or lone topic that holds a change moved to the top."""
        parents = {k: self.now.about[k].parent for k in self.order}
        heads = {k: k if parent is None else parent for k, parent in parents.items()}
        changed = {heads[k] for k in self.order if self.change[k]}
        return sorted(self.order, key=lambda k: heads[k] not in changed)

    @cached_property
    def toned(self) -> list[int]:
        """Praise and complaints in all; then by topic, those that changed before the largest."""
        now, largest = self.now, np.nan_to_num(self.shares[-2:]).max(axis=0)
        found = [k for k in now.of_kind(TONE) if largest[k] and k not in leftovers(now)]
        return sorted(found, key=lambda k: (now.depth(k) > 0, not self.change[k], -largest[k]))

    @property
    def leading(self) -> dict[str, list[int]]:
        """For a chart each, the few lines to follow over the waves."""
        now, untested = self.now, leftovers(self.now)
        ranked = sorted(now.ranking, key=lambda k: not self.change[k])
        found = {
            name: [k for k in ranked if now.about[k].kind == kind and k not in untested][:LINES]
            for name, kind in (("Topics", TOPIC), ("Nets", NET))
        }
        found["Sentiment"] = [k for k in self.toned if not now.depth(k)]
        return {name: shown for name, shown in found.items() if shown}

    def rows_of(self, column: View, line: int) -> np.ndarray:
        """Behind a line, in one column of one of the `views`."""
        return (_with_tones(column) if self.toned else column.lines).rows_of(line)

    def tone_line(self, topic: int | None, tone: Tone) -> int | None:
        """That of a topic's praise or complaints or, without a topic, of any."""
        found = [k for k in self.now.of_kind(TONE) if self.now.about[k].parent == topic]
        return dict(zip(IN_ALL, found, strict=False)).get(tone)

    @property
    def base_note(self) -> str:
        pairs = zip(self.names, self.lines, strict=True)
        each = "; ".join(f"{name}: {lines.base:,}" for name, lines in pairs)
        return f"Base: {self.now.basis.who} ({each}){weighting(self.views)}."

    @property
    def verdict(self) -> str:
        if any(lines.tally.small for lines in self.lines[-2:]):
            return f"With fewer than {SMALL_BASE} answers in a wave, no change is tested."
        return KEY if self.change.any() else "Nothing has changed by more than chance explains."

    @cached_property
    def new(self) -> list[Novelty]:
        """The largest first."""
        (earlier, later), (before, now) = self.views[-2:], self.lines[-2:]
        if before.tally.small:  # then nearly everything would be new
            return []
        found = [
            Novelty(now.topics[k].name, int(now.sizes[k]), 0, quotes.of(later, k, NEW_QUOTES))
            for k in now.of_kind(TOPIC)
            if now.sizes[k] >= FEWEST_NEW and not before.sizes[k] and not now.topics[k].is_other
        ]
        for pair in zip(earlier.counted_columns, later.counted_columns, strict=False):
            found += _without_a_topic(*pair)
        return sorted(found, key=lambda novelty: -novelty.count)[:MOST_NEW]


def of_run(view: View) -> list[View]:
    """The question in each file that its run has coded, oldest first."""
    coded, found = views.listed(view.run_id), []
    name = view.dataset.headings[view.text_column].name
    for dataset_id in dict.fromkeys(coding.dataset_id for coding in coded):
        each = [coding for coding in coded if coding.dataset_id == dataset_id]
        same = [c for c in each if c.dataset.headings[c.text_column].name == name]
        found.append(view if dataset_id == view.dataset_id else view.beside((same or each)[-1]))
    return found


def up_to(view: View) -> list[View]:
    found = of_run(view)
    return found[: [wave.id for wave in found].index(view.id) + 1]


def last_wave(view: View) -> View | None:
    """The run's coding of the file before this one."""
    return next(reversed(up_to(view)[:-1]), None)


def compare(waves: Sequence[View], named: Sequence[str] = ()) -> Waves:
    """Two or more, on the last one's base, and weighted only if all are."""
    setup, is_weighted = waves[-1].setup, all(wave.setup.weight is not None for wave in waves)
    same = {"base": setup.base, "sentiment": setup.sentiment, "by_sentiment": False}
    same |= {"masked": setup.masked, **({} if is_weighted else {"weight": None})}
    counted = [wave.set_up(**same).with_lines() for wave in waves]
    found, lines = comparisons.of_waves(*counted[-2:]), [wave.lines for wave in counted]
    change = found.change
    # The tones of a question for likes or dislikes are its shares again.
    if all(each.tones is not None for each in lines) and not waves[-1].asks:
        lines = list(map(_with_tones, counted))
        before, after = (each.tally for each in lines[-2:])
        p_values = before.p_values(after)
        p_values[list(leftovers(lines[-1]))] = np.nan
        signs = np.sign(after.shares - before.shares)[len(change) :]
        change = np.hstack([change, np.where(is_real(p_values[len(change) :]), signs, 0)])
    return Waves(counted, list(named) or names(waves), lines, found.order, change.astype(int))


def _with_tones(view: View) -> Lines:
    lines = view.set_up(by_sentiment=True).lines
    for tone, name in IN_ALL.items():
        rows = sparse.csr_array(in_tone(view, tone)[:, None])
        lines = lines.adding(Line(TONE), Topic(0, name, np.zeros(0)), rows)
    return lines


def weighting(counted: Sequence[View]) -> str:
    """For the end of a base, of waves as they are compared."""
    if weighted := comparisons.weighted_by(counted[-1]):
        return f", {weighted}"
    has_any = any(views.get(wave.id).setup.weight is not None for wave in counted)
    return ", unweighted so that the waves compare" * has_any


def in_tone(view: View, tone: Tone) -> np.ndarray:
    """For each row, whether it has any such mention. An answer without a topic is judged whole, or
    a wave with more of those would seem to have less to say.
    """
    assert view.lines.tones is not None
    found = having(view.lines.tones, tone).sum(axis=1) > 0
    for column in view.counted_columns:
        whole = Mentions.none()
        whole.add(np.flatnonzero(column.coding.status == Status.UNCERTAIN), 0, 1)
        evidence = column.taught_judge(), column.predictions, column.cues
        found |= having(judge_mentions(*evidence, whole, column.asks, 1), tone).sum(axis=1) > 0
    return np.asarray(found)


def names(waves: Sequence[View]) -> list[str]:
    """Short, and no two alike: by the files' dates, or else by what differs in their names."""
    days = list(map(_days, waves))
    dated = [[_period(each, unit) for each in days] for unit in ("month", "day")]
    for found in (*dated, _by_file([wave.dataset.name for wave in waves])):
        if all(0 < len(name) <= LONGEST_NAME for name in found) and len({*found}) == len(found):
            return found
    files = [wave.dataset_id for wave in of_run(waves[-1])]
    return [f"Wave {files.index(wave.dataset_id) + 1}" for wave in waves]


def _days(view: View) -> np.ndarray:
    if view.date_column is not None:
        with suppress(InputError):  # no usable dates
            days = comparisons.dates(view, view.date_column).days
            return np.asarray(days[~np.isnat(days)])
    return np.zeros(0, "datetime64[D]")


def _period(days: np.ndarray, unit: str) -> str:
    span = periods.span(days, unit) if len(days) else ""
    return re.sub(r" (\d{4}) to (.+ \1)$", r" to \2", span).replace(" to ", "–")


def _by_file(file_names: Sequence[str]) -> list[str]:
    words = [re.findall(r"[^\W_]+", PurePath(name).stem) for name in file_names]
    start, end = _shared(words), _shared([each[::-1] for each in words])
    found = [" ".join(each[start : len(each) - end] or each) for each in words]
    # A bare "3" may be a month or a wave, so it keeps the word before it.
    if start and any(re.fullmatch(r"\d{1,2}( \d\d)?", name) for name in found):
        return [" ".join(each[start - 1 : len(each) - end]) for each in words]
    return found


def _shared(words: Sequence[Sequence[str]]) -> int:
    """How many words all start with."""
    return len(list(takewhile(lambda each: len(set(each)) == 1, zip(*words, strict=False))))


def _without_a_topic(earlier: View, later: View) -> list[Novelty]:
    """Both waves' answers are grouped together, so that an old leftover does not pass for new."""
    before, now = (np.flatnonzero(wave.coding.uncoded) for wave in (earlier, later))
    if len(now) < FEWEST_NEW:
        return []
    both, offset = Predictions.join([later.predictions, earlier.predictions]), later.dataset.rows
    scale, found = later.coding.answers / max(earlier.coding.answers, 1), []
    for group in queue.groups(both, np.hstack([now, offset + before]), GROUPS_SEARCHED):
        count, was = (
            int(np.isin(both.hashes[rows], both.hashes[group]).sum())
            for rows in (now, offset + before)
        )
        is_new = count >= max(FEWEST_NEW, GROWTH * was * scale)
        if is_new and (said := quotes.of_rows(later, group[group < offset], NEW_QUOTES)):
            found.append(Novelty("", count, was, said))
    return found
