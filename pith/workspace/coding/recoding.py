"""What a learning makes of a coded file: worked out once for each chunk, and then stored."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from pith.engine.codebook import edits as e
from pith.engine.coding.coder import Coder
from pith.engine.coding.predictions import Predictions, Rows
from pith.engine.review import learning
from pith.storage import codings
from pith.storage.database import Database

Worker = Callable[[Callable[[Coder], Any]], Any]  # has a run's coder do something
KEPT_FOR_UNDO = 3  # learnings; what an earlier one gave is worked out again if it is needed


def here(coder: Coder) -> Worker:
    return lambda work: work(coder)


def recoded(
    db: Database, coding_id: int, position: int, rows: Rows, edits: Sequence[e.Edit], worker: Worker
) -> Predictions:
    """One chunk, with the codes of the latest learning among `edits` if there is one."""
    if not (latest := e.latest_learning(edits)):
        return rows[0]
    learned, before = latest
    if (data := codings.learned_chunk(db, coding_id, learned.key, position)) is None:
        found = worker(partial(learning.recode, learning=learned, before=before, rows=rows))
        data = found.to_parquet()
        codings.put_chunk(db, coding_id, codings.LEARNED + learned.key, position, data)
    return rows[0].recoded(Predictions.from_parquet(data), learned.key)


def prune(db: Database, run_id: int, edits: Sequence[e.Edit]) -> None:
    """Keep what the latest learnings gave, and those that a check has measured."""
    keys = [edit.key for edit in edits if isinstance(edit, e.Learn)][-KEPT_FOR_UNDO:]
    checked = (e.latest_learning(edits[: draw.since]) for draw in edits if isinstance(draw, e.Draw))
    codings.keep_learned(db, run_id, [*keys, *(found[0].key for found in checked if found)])
