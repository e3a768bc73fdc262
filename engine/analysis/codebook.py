"""Apply a run and its edits to coded rows."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from scipy import sparse

from pith.engine.analysis import edits as e
from pith.engine.analysis.coding import NONE, Coding, Topic, one_hot, strongest
from pith.engine.analysis.confidence import exact_cosines
from pith.engine.analysis.ledger import Entries, Ledger
from pith.engine.analysis.outline import Outline
from pith.engine.analysis.rules import rule_fit
from pith.engine.coded import Coded, Status
from pith.engine.run import Run
from pith.engine.text.vectors import to_bytes

FURTHER_WEIGHT = 0.9  # of a further topic in the document code, beside the main topic's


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
