"""Queries on the template of the slides."""

from sqlalchemy import delete, select

from pith.storage.database import Database
from pith.storage.tables import Template


def name(db: Database) -> str | None:
    with db.read() as session:
        return session.scalar(select(Template.name))


def data(db: Database) -> bytes | None:
    with db.read() as session:
        return session.scalar(select(Template.data))


def put(db: Database, template: Template | None) -> None:
    """In place of any other."""
    with db.write() as session:
        session.execute(delete(Template))
        session.add_all([template] if template else [])
