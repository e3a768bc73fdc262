"""What outlives a file and may quote it: runs' notes, and the examples in recipes.

In plain SQL, since the automatic copies hold these too, in the tables of any earlier release.
"""

import json
from collections.abc import Callable, Collection, Iterator
from typing import Any

from pith.storage.tables import Json

Execute = Callable[[str, tuple[Any, ...]], Any]  # a statement with its values; gives its rows

_RECIPES = (("runs", "recipe"), ("runs", "info"), ("jobs", "request"))


def examples(execute: Execute) -> set[str]:
    """Of every category of every run and job."""
    listed = (category for *_, stored in _stored(execute) for category in _categories(stored))
    return {example for category in listed for example in category["examples"]}


def remove(execute: Execute, digest: str, quoted: Collection[str]) -> None:
    """The `quoted` examples, and the notes of the runs that were trained on a dataset."""
    for table, column, row_id, stored in _stored(execute):
        changed = [c for c in _categories(stored) if any(e in quoted for e in c["examples"])]
        for category in changed:
            category["examples"] = [e for e in category["examples"] if e not in quoted]
        if changed:
            execute(f"UPDATE {table} SET {column} = ? WHERE id = ?", (json.dumps(stored), row_id))
    trained = execute(
        """SELECT DISTINCT runs.id, runs.info FROM runs
           JOIN codebooks ON codebooks.run_id = runs.id
           JOIN codings ON codings.codebook_id = codebooks.id AND codings.is_training
           JOIN datasets ON datasets.id = codings.dataset_id AND datasets.digest = ?""",
        (digest,),
    )
    for run_id, info in list(trained):
        without_notes = json.dumps({**json.loads(info), "notes": []})
        execute("UPDATE runs SET info = ? WHERE id = ?", (without_notes, run_id))


def _stored(execute: Execute) -> Iterator[tuple[str, str, int, Json]]:
    for table, column in _RECIPES:
        if column in {name for _, name, *_ in execute(f"PRAGMA table_info({table})", ())}:
            for row_id, stored in list(execute(f"SELECT id, {column} FROM {table}", ())):
                yield table, column, row_id, json.loads(stored or "null") or {}


def _categories(stored: Json) -> list[Json]:
    """A job's request holds its recipe."""
    return list(stored.get("recipe", stored).get("categories", ()))
