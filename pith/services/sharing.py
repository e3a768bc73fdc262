"""Take a codebook, with its model, to another machine."""

from pathlib import Path

from pith.engine import codebook_file
from pith.engine.analysis import edits as e
from pith.engine.analysis.outline import Outline
from pith.engine.analysis.summaries import summarise
from pith.engine.codebook_file import SUFFIX
from pith.engine.errors import InputError
from pith.services import codebooks, encoders, runs
from pith.services.home import database
from pith.storage import codebooks as stored_codebooks
from pith.storage import files, tables
from pith.storage import runs as stored_runs

__all__ = ["SUFFIX", "load", "save", "save_as"]


def save(codebook: codebooks.Codebook) -> bytes:
    record = runs.get(codebook.run_id)
    with database().read() as session:
        next_id = stored_runs.codebook_of(session, record.id).next_topic_id
    book = codebook_file.Portable(
        runs.load(record.id),
        codebook.edits,
        record.source,
        record.question,
        next_id,
        codebook.joined,
        record.recipe.categories,
        record.recipe.keep_to_list,
    )
    return codebook_file.to_bytes(book)


def save_as(codebook: codebooks.Codebook, target: Path) -> None:
    data = save(codebook)
    with files.writing(target) as sink:
        sink.write(data)


def load(data: bytes) -> int:
    """Store a saved codebook as a new run, and return the run's id."""
    book = codebook_file.from_bytes(data)
    run = book.run
    # Any other name would make Pith fetch whatever a stranger's file asked for.
    if run.info.encoder not in encoders.encoder_names():
        raise InputError(
            f"This codebook needs the encoder “{run.info.encoder[:100]}”. Put a folder of that "
            "name in the data folder's `encoders`, and import it again."
        )
    asked = runs.Recipe(categories=book.categories, keep_to_list=book.keep_to_list)
    row = tables.Run(
        source=book.source,
        question=book.question,
        info=run.info.to_json(),
        recipe=run.info.settled(asked).to_json(),
        arrays=run.arrays_to_bytes(),
    )
    outline = Outline(run)
    with database().write() as session:
        codebook = stored_runs.add(session, row, run.names)
        codebook.next_topic_id = book.next_topic_id
        for position, edit in enumerate(book.edits):
            summary, joined = summarise(edit, outline), position in book.joined
            stored_codebooks.append(session, codebook, e.to_json(edit), summary, joined=joined)
            outline.apply(edit)
    return row.id
