"""Which text stands under which topic id, while a codebook's edits are played over coded rows.

Every step looks at one row at a time, so a text's code never depends on the rest of its file.
"""

from dataclasses import dataclass

import numpy as np

from pith.engine.analysis import edits as e
from pith.engine.analysis.coding import NONE, strongest
from pith.engine.analysis.confidence import exact_cosines, fit_to
from pith.engine.coded import Coded, Status

NO_ID = 0
# A part has less context than its text and is easier to mistake, so it must fit at least this well.
PART_FIT = 0.55
# And to earn a further topic, it must fit that this much better than it fits its text's.
PART_LEAD = 0.25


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
    def __init__(self, coded: Coded, centres: np.ndarray) -> None:
        self.coded = coded
        self.row = np.concatenate([np.arange(len(coded)), coded.parts.row])  # of each span
        self.status = coded.status.copy()
        self.manual = np.zeros(len(coded), bool)  # rows that no rule may change
        groups = (coded.whole, coded.parts)
        main = [strongest(spans.codes) for spans in groups]
        fit = [fit_to(spans.vectors, centres, k) for spans, k in zip(groups, main, strict=True)]
        of_text = main[0][coded.parts.row]
        lead = fit[1] - fit_to(coded.parts.vectors, centres, of_text)
        main[1][(main[1] != of_text) & (lead < PART_LEAD)] = NONE
        code = coded.whole.codes.tocoo()
        # The model's best topic for each span, which counts if it fits well enough.
        self.guesses = Entries(np.arange(len(self.row)), np.concatenate(main) + 1, np.hstack(fit))
        self.code = Entries(code.row.astype(np.int64), code.col + np.int64(1), code.data)
        self.given = Entries.none()  # by the analyst or a rule: these count whatever the cut-off
        self.refused = Entries.none()  # by the analyst: no rule may give these again

    def earned(self, cutoff: float) -> Entries:
        """Every span that counts under a topic, with its fit."""
        guesses, given = self.guesses, self.given
        least = np.where(guesses.span < len(self.coded), cutoff, max(cutoff, PART_FIT))
        sure = (guesses.topic != NO_ID) & (guesses.value >= least.astype(np.float32))
        return Entries(
            np.concatenate([guesses.span[sure], given.span]),
            np.concatenate([guesses.topic[sure], given.topic]),
            np.concatenate([guesses.value[sure], given.value]),
        )

    def merge(self, edit: e.Merge) -> None:
        for entries in (self.guesses, self.code, self.given, self.refused):
            entries.topic[np.isin(entries.topic, edit.others)] = edit.topic

    def split(self, edit: e.Split) -> None:
        centres = np.array(edit.centres, np.int8)
        held = np.flatnonzero(self.guesses.topic[: len(self.coded)] == edit.topic)
        piece = np.full(len(self.coded), NO_ID)
        piece[held] = edit.first_id + exact_cosines(self.vectors(held), centres).argmax(axis=1)
        for entries in (self.guesses, self.code, self.given, self.refused):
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

    def follow(self, rule: e.Rule, fit: np.ndarray, topic: int, has_topic: np.ndarray) -> None:
        """Give `topic` to the spans that a rule found (`fit` > 0), within the rule's reach."""
        free = ~self.manual & ~np.isin(self.coded.hashes, np.array(rule.unticked, np.int64))
        free[self.refused.span[self.refused.topic == topic]] = False
        found = (fit > 0) & free[self.row]
        rows = len(self.coded)
        if rule.reach == "uncertain":
            found &= ~has_topic[self.row]
        elif rule.reach == "closer":
            own = self.guesses.value[:rows].copy()
            np.maximum.at(own, self.row[self.given.span], self.given.value)
            found[rows:] = False
            found[:rows] &= (fit[:rows] > own) & (self.guesses.topic[:rows] != topic) | ~has_topic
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
        self.code.keep(~hit(self.code))
        self.given.keep(~hit(self.given))
