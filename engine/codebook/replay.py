"""Apply a run and its edits to coded rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from pith.engine.codebook import edits as e
from pith.engine.codebook.outline import Outline
from pith.engine.codebook.rules import rule_fit
from pith.engine.coding import Coding, Topic
from pith.engine.coding.predictions import Coded, Status
from pith.engine.training.run import Run
from pith.engine.vectors import NONE, exact_cosines, fit_to, one_hot, strongest, to_bytes

FURTHER_WEIGHT = 0.9  # of a further topic in the document code, beside the main topic's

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


def apply_codebook(
    run: Run,
    coded: Coded,
    edits: Sequence[e.Edit] = (),
    cells: pa.ChunkedArray | None = None,
    found: dict[e.Rule, np.ndarray] | None = None,
) -> Coding:
    """`cells` are the rows' texts, which only keywords need. `found` remembers what rules found
    in these same rows, and is filled as they are met.
    """
    outline, ledger = Outline(run), Ledger(coded, run)
    found = {} if found is None else found
    for edit in edits:
        outline.apply(edit)
        match edit:
            case e.Merge():
                ledger.merge(edit)
            case e.Split():
                ledger.split(edit)
            case e.Assign():
                ledger.assign(edit)
            case e.Dismiss():
                ledger.dismiss(edit)
            case e.Add() | e.Extend():
                if (fit := found.get(edit.rule)) is None:
                    clean = run.info.preprocessing.clean
                    fit = found[edit.rule] = rule_fit(edit.rule, coded, cells, clean)
                topic = edit.first_id if isinstance(edit, e.Add) else edit.topic
                ledger.follow(edit.rule, fit, topic, outline.cutoff)
    return _settle(outline, ledger)


def _settle(outline: Outline, ledger: Ledger) -> Coding:
    topics, rows = outline.shown, len(ledger.coded)
    shape = (rows, len(topics))
    earned = ledger.earned(outline.cutoff)
    had_topic = np.bincount(ledger.row[earned.span], minlength=rows) > 0
    earned.topic = _columns(earned.topic, topics)
    earned.keep(earned.topic != NONE)
    members = one_hot(ledger.row[earned.span], earned.topic, shape)
    counted = np.diff(members.indptr) > 0

    main, confidence = _main_topics(ledger, earned, topics)
    status = np.where((ledger.status == Status.CODED) & ~counted, Status.UNCERTAIN, ledger.status)
    part_topic, parts = np.full(len(ledger.coded.parts), NONE), earned.span >= rows
    # A part with two topics shows the later: the analyst's before the model's.
    part_topic[earned.span[parts] - rows] = earned.topic[parts]
    return Coding(
        topics=topics,
        weights=_document_codes(ledger.code, topics, members, main),
        members=members,
        main=main,
        confidence=confidence,
        status=status.astype(np.int8),
        part_topic=part_topic,
        cutoff=outline.cutoff,
        hidden=[topic for topic in outline.topics if topic.id in outline.hidden],
        set_aside=had_topic & ~counted,
    )


def _columns(ids: np.ndarray, topics: list[Topic]) -> np.ndarray:
    """Each id's place among `topics`, or NONE."""
    own = np.array([topic.id for topic in topics])
    order = np.argsort(own)
    places = order[np.searchsorted(own, ids, sorter=order).clip(max=len(own) - 1)]
    return np.where(own[places] == ids, places, NONE)


def _main_topics(
    ledger: Ledger, earned: Entries, topics: list[Topic]
) -> tuple[np.ndarray, np.ndarray]:
    """The model's choice if it counts; else the best that does count; else a best guess."""
    rows = len(ledger.coded)
    main = _columns(ledger.guesses.topic[:rows], topics)
    confidence = np.where(main == NONE, 0, ledger.guesses.value[:rows]).astype(np.float32)
    row = ledger.row[earned.span]
    order = np.lexsort(
        (earned.topic, -earned.value, earned.span != row, earned.topic != main[row], row)
    )
    best = order[np.unique(row[order], return_index=True)[1]]
    main[row[best]], confidence[row[best]] = earned.topic[best], earned.value[best]

    lost = np.flatnonzero((main == NONE) & (ledger.status == Status.CODED))
    if len(lost):
        centres = to_bytes(np.stack([topic.centre for topic in topics]))
        fit = exact_cosines(ledger.vectors(lost), centres)
        refused = _columns(ledger.refused.topic, topics)
        fit -= 2 * one_hot(ledger.refused.span, refused, (rows, len(topics)))[lost].toarray()
        main[lost], confidence[lost] = fit.argmax(axis=1), fit.max(axis=1).clip(0, 1).round(3)
    return main, confidence


def _document_codes(
    code: Entries, topics: list[Topic], members: sparse.csr_array, main: np.ndarray
) -> sparse.csr_array:
    """The model's code, with a place for each topic that a row counts under, the main one first.

    These places are taken from the weakest of the other topics, so the code stays as sparse.
    """
    columns = _columns(code.topic, topics)
    kept = columns != NONE
    own = sparse.csr_array((code.value[kept], (code.span[kept], columns[kept])), members.shape)
    rows = np.arange(len(main))
    first = one_hot(rows, main, members.shape)
    top = own.max(axis=1).toarray()
    top = np.where(top > 0, top, 1)
    lead = top * np.where(strongest(own) == main, 1, 1 / FURTHER_WEIGHT)
    floors = (FURTHER_WEIGHT * members * top[:, None]).maximum(first * lead[:, None])
    weights = sparse.csr_array(own.maximum(floors), dtype=np.float32)
    _keep_strongest(weights, floors, np.maximum(np.diff(own.indptr), np.diff(floors.indptr)))
    totals = weights.sum(axis=1)
    totals[np.abs(totals - 1) < 1e-5] = 1  # an untouched code keeps its exact value
    weights.data /= np.repeat(totals, np.diff(weights.indptr))
    return weights


def _keep_strongest(weights: sparse.csr_array, needed: sparse.csr_array, most: np.ndarray) -> None:
    """Cut each row down to its `most` entries, in place, keeping those that are `needed`."""
    row = np.repeat(np.arange(len(most)), np.diff(weights.indptr))
    crowded = np.flatnonzero((np.diff(weights.indptr) > most)[row])
    if not len(crowded):
        return
    spare = needed[row[crowded], weights.indices[crowded]] == 0
    order = crowded[np.lexsort((-weights.data[crowded], spare, row[crowded]))]
    rank = crowded - weights.indptr[row[crowded]]
    weights.data[order[rank >= most[row[crowded]]]] = 0
    weights.eliminate_zeros()
