"""Queries on claims, by which two reviewers get different answers."""

import time
from collections.abc import Callable, Collection

from sqlalchemy import delete, select

from pith.storage import runs
from pith.storage.database import Database
from pith.storage.tables import Claim

SECONDS = 1800  # after which a screen is taken to have been left


def of_others(db: Database, run_id: int, reviewer: str) -> set[int]:
    query = select(Claim.text).filter_by(run_id=run_id).where(Claim.reviewer != reviewer)
    with db.read() as session:
        return set(session.scalars(query.where(Claim.made > time.time() - SECONDS)))


def release(db: Database, run_id: int, has_left: Callable[[str], bool]) -> None:
    with db.read() as session:
        holders = session.scalars(select(Claim.reviewer).filter_by(run_id=run_id).distinct()).all()
    if gone := list(filter(has_left, holders)):
        with db.write() as session:
            session.execute(delete(Claim).where(Claim.reviewer.in_(gone)))


def make(db: Database, run_id: int, reviewer: str, texts: Collection[int]) -> bool:
    """In place of the reviewer's earlier ones. False, and none is made, if another has one."""
    is_over = (Claim.reviewer == reviewer) | (Claim.made <= time.time() - SECONDS)
    with db.write() as session:
        runs.require(session, run_id)
        session.execute(delete(Claim).where(is_over))
        if set(texts) & set(session.scalars(select(Claim.text).filter_by(run_id=run_id))):
            return False
        session.add_all(Claim(run_id=run_id, text=text, reviewer=reviewer) for text in set(texts))
    return True
