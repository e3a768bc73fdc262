"""Alembic's entry point. `database.py` supplies the connection and its transaction."""

from alembic import context

from pith.storage.tables import Base

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=Base.metadata,
    render_as_batch=True,
)
context.run_migrations()
