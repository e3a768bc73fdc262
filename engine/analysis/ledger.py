"""Which text stands under which topic id, while a codebook's edits are played over coded rows.

Every step looks at one row at a time, so a text's code never depends on the rest of its file.
"""

from dataclasses import dataclass

import numpy as np

from pith.engine.analysis import edits as e
from pith.engine.analysis.coding import NONE, strongest
from pith.engine.analysis.confidence import exact_cosines, fit_to
from pith.engine.coded import Coded, Status
from pith.engine.run import Run

NO_ID = 0
# A part has less context than its text and is easier to mistake, so it must fit at least this well.
PART_FIT = 0.5
# And to earn a further topic, it must fit that this much better than it fits its text's.
PART_LEAD = 0.25
# Below this fit it must also hold one of that topic's own words.
PLAIN_FIT = 0.8


@dataclass
class Entries:
    """Triples of a span, a topic id and a number. The spans are the whole texts, then the parts."""

    span: np.ndarray
    topic: np.ndarray
    value: np.ndarray

    @classmethod
    def none(cls) -> "Entries":
        return cls(np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.float32))

    def keep(self, kept: np.ndarray) -> None:
        self.span, self.topic, self.value = self.span[kept], self.topic[kept], self.value[kept]

    def add(self, spans: np.ndarray, topic: int, value: np.ndarray | float) -> None:
        self.span = np.concatenate([self.span, spans])
        self.topic = np.concatenate([self.topic, np.full(len(spans), topic)])
        self.value = np.concatenate([self.value, np.full(len(spans), value, np.float32)])


class Ledger:
    def __init__(self, coded: Coded, run: Run) -> None:
        self.coded, centres = coded, run.centres
        self.row = np.concatenate([np.arange(len(coded)), coded.parts.row])  # of each span
        self.status = coded.status.copy()
        self.manual = np.zeros(len(coded), bool)  # rows that no rule may change
        groups = (coded.whole, coded.parts)
        main = [strongest(spans.codes) for spans in groups]
        fit = [fit_to(spans.vectors, centres, k) for spans, k in zip(groups, main, strict=True)]
        main[1][_unfounded(coded, run, main, fit[1])] = NONE
        main[0][_outvoted(coded.parts.row, main, fit)] = NONE
        code = coded.whole.codes.tocoo()
        # The model's best topic for each span, which counts if it fits well enough.
        self.guesses = Entries(np.arange(len(self.row)), np.concatenate(main) + 1, np.hstack(fit))
        self.code = Entries(code.row.astype(np.int64), code.col + np.int64(1), code.data)
        self.given = Entries.none()  # by the analyst or a rule: these count whatever the cut-off
        self.refused = Entries.none()  # by the analyst: no rule may give these again
        self.mentions = Entries.none()  # of a word that stands for a topic
        self._all = (self.guesses, self.code, self.given, self.refused, self.mentions)
        self._find_key_words(run)

    def _find_key_words(self, run: Run) -> None:
        counts = (self.coded.whole.counts, self.coded.parts.counts)
        for word, topic_id in run.info.key_words.items():
            column = [run.words.index(word)]
            spans = np.flatnonzero(np.hstack([own[:, column].sum(axis=1) for own in counts]))
            fit = fit_to(self.vectors(spans), run.centres, np.full(len(spans), topic_id - 1))
            self.mentions.add(spans, topic_id, fit)

    def earned(self, cutoff: float) -> Entries:
        """Every span that counts under a topic, with its fit."""
        guesses, mentions = self.guesses, self.mentions
        least = np.where(guesses.span < len(self.coded), cutoff, max(cutoff, PART_FIT))
        counting = (
            (guesses, (guesses.topic != NO_ID) & (guesses.value >= least.astype(np.float32))),
            (mentions, mentions.value >= np.float32(cutoff)),
            (self.given, slice(None)),
        )
        return Entries(
            np.concatenate([entries.span[sure] for entries, sure in counting]),
            np.concatenate([entries.topic[sure] for entries, sure in counting]),
            np.concatenate([entries.value[sure] for entries, sure in counting]),
        )

    def merge(self, edit: e.Merge) -> None:
        for entries in self._all:
            entries.topic[np.isin(entries.topic, edit.others)] = edit.topic

    def split(self, edit: e.Split) -> None:
        centres = np.array(edit.centres, np.int8)
        held = np.flatnonzero(self.guesses.topic[: len(self.coded)] == edit.topic)
        piece = np.full(len(self.coded), NO_ID)
        piece[held] = edit.first_id + exact_cosines(self.vectors(held), centres).argmax(axis=1)
        for entries in self._all:
            which = np.flatnonzero(entries.topic == edit.topic)
            spans = entries.span[which]
            nearest = edit.first_id + exact_cosines(self.vectors(spans), centres).argmax(axis=1)
            # Parts follow their text, so that a row of the whole lands in one piece.
            followed = piece[self.row[spans]]
            entries.topic[which] = np.where(followed == NO_ID, nearest, followed)

    def assign(self, edit: e.Assign) -> None:
        rows = self.rows_of(edit.texts)
        self._withdraw(rows, None if edit.how == "move" else edit.topic)
        if edit.how == "untag":
            self.refused.add(rows, edit.topic, 1)
            return
        self.status[rows] = Status.CODED
        self.manual[rows] |= edit.how == "move"
        self.given.add(rows, edit.topic, 1)

    def dismiss(self, edit: e.Dismiss) -> None:
        rows = self.rows_of(edit.texts)
        self._withdraw(rows, None)
        self.status[rows], self.manual[rows] = Status.NON_ANSWER, True

    def follow(self, rule: e.Rule, fit: np.ndarray, topic: int, cutoff: float) -> None:
        """Give `topic` to the spans that a rule found (`fit` > 0), within the rule's reach."""
        free = ~self.manual & ~np.isin(self.coded.hashes, np.array(rule.unticked, np.int64))
        free[self.refused.span[self.refused.topic == topic]] = False
        earned, rows = self.earned(cutoff), len(self.coded)
        free[self.row[earned.span[earned.topic == topic]]] = False
        has_topic = np.bincount(self.row[earned.span], minlength=rows) > 0
        found = (fit > 0) & free[self.row]
        if rule.reach == "uncertain":
            found &= ~has_topic[self.row]
        elif rule.reach == "closer":
            own = self.guesses.value[:rows].copy()
            np.maximum.at(own, self.row[self.given.span], self.given.value)
            found[rows:] = False
            found[:rows] &= (fit[:rows] > own) | ~has_topic
            self._withdraw(np.flatnonzero(found), None)
        self.given.add(np.flatnonzero(found), topic, fit[found])

    def rows_of(self, texts: tuple[int, ...]) -> np.ndarray:
        chosen = np.isin(self.coded.hashes, np.array(texts, np.int64))
        return np.flatnonzero(chosen & (self.coded.status != Status.BLANK))

    def vectors(self, spans: np.ndarray) -> np.ndarray:
        return self.coded.span_vectors(spans)

    def _withdraw(self, rows: np.ndarray, topic: int | None) -> None:
        """Take one topic, or all of them, from some rows and their parts."""
        chosen = np.zeros(len(self.coded), bool)
        chosen[rows] = True

        def hit(entries: Entries) -> np.ndarray:
            within = chosen[self.row[entries.span]]
            return np.asarray(within if topic is None else within & (entries.topic == topic))

        self.guesses.topic[hit(self.guesses)] = NO_ID
        for entries in (self.code, self.given, self.mentions):
            entries.keep(~hit(entries))


def _unfounded(coded: Coded, run: Run, main: list[np.ndarray], fit: np.ndarray) -> np.ndarray:
    """Parts whose topic is not their text's, without good grounds."""
    parts, of_text = coded.parts, main[0][coded.parts.row]
    lead = fit - fit_to(parts.vectors, run.centres, of_text)
    part, word = parts.counts.nonzero()
    worded = np.bincount(part[run.word_owners[word] == main[1][part]], minlength=len(parts)) > 0
    founded = (lead >= PART_LEAD) & (worded | (fit >= PLAIN_FIT))
    return np.asarray((main[1] != of_text) & ~founded)


def _outvoted(part_row: np.ndarray, main: list[np.ndarray], fit: list[np.ndarray]) -> np.ndarray:
    """Rows with a weak guess that none of their sure parts shares: a list's mean is no topic.

    `main` and `fit` each hold the whole texts' values, then the parts'.
    """
    sure = (main[1] != NONE) & (fit[1] >= PART_FIT)
    parts, sure_parts, agreeing = (
        np.bincount(part_row[which], minlength=len(main[0]))
        for which in (slice(None), sure, sure & (main[1] == main[0][part_row]))
    )
    return np.asarray((fit[0] < PART_FIT) & (parts > 1) & (sure_parts > 0) & (agreeing == 0))
