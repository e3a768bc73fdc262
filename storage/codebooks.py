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


def joined(session: Session, codebook: Codebook) -> list[int]:
    """The positions of the edits in force that form one change with the edit before them."""
    query = select(Edit.position).filter_by(codebook_id=codebook.id, undone=False, joined=True)
    return list(session.scalars(query))


def changes(session: Session, codebook: Codebook) -> list[list[Edit]]:
    """The history, with the edits of one click together."""
    found: list[list[Edit]] = []
    for edit in history(session, codebook):
        if edit.joined:
            found[-1].append(edit)
        else:
            found.append([edit])
    return found


def append(
    session: Session, codebook: Codebook, content: Json, summary: str, *, joined: bool = False
) -> None:
    session.execute(delete(Edit).filter_by(codebook_id=codebook.id, undone=True))
    position = session.scalar(select(func.count(Edit.id)).filter_by(codebook_id=codebook.id))
    place = {"codebook_id": codebook.id, "position": position, "joined": joined}
    session.add(Edit(**place, summary=summary, content=content))
    session.flush()
    codebook.revision += 1


def step(session: Session, codebook: Codebook, *, back: bool) -> Edit | None:
    """Undo the last change in force, or redo the first undone one. Returns its first edit."""
    open_to_it = [change for change in changes(session, codebook) if change[0].undone != back]
    if not open_to_it:
        return None
    change = open_to_it[-1 if back else 0]
    for edit in change:
        edit.undone = back
    codebook.revision += 1
    return change[0]
