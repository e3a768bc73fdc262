"""Queries on a codebook's edits. Undone edits stay, for a redo, until the next new one."""

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session, defer

from pith.storage.tables import Codebook, Edit, Json


def contents(session: Session, codebook: Codebook) -> list[Json]:
    """The edits in force, in order."""
    query = select(Edit.content).filter_by(codebook_id=codebook.id, undone=False)
    return list(session.scalars(query.order_by(Edit.position)))


def history(session: Session, codebook: Codebook) -> list[Edit]:
    query = select(Edit).filter_by(codebook_id=codebook.id).options(defer(Edit.content))
    return list(session.scalars(query.order_by(Edit.position)))


def append(session: Session, codebook: Codebook, content: Json, summary: str) -> None:
    session.execute(delete(Edit).filter_by(codebook_id=codebook.id, undone=True))
    position = session.scalar(select(func.count(Edit.id)).filter_by(codebook_id=codebook.id))
    session.add(Edit(codebook_id=codebook.id, position=position, summary=summary, content=content))
    session.flush()
    codebook.revision += 1


def step(session: Session, codebook: Codebook, *, back: bool) -> Edit | None:
    """Undo the last edit in force, or redo the first undone one. None if there is no such edit."""
    query = select(Edit).filter_by(codebook_id=codebook.id, undone=not back)
    edit = session.scalar(query.order_by(-Edit.position if back else Edit.position).limit(1))
    if edit:
        edit.undone = back
        codebook.revision += 1
    return edit
