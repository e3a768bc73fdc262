"""A run's recipe, edits that form one change, and who is writing an unpublished row."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("runs", sa.Column("recipe", sa.JSON(), nullable=True))
    op.add_column("edits", sa.Column("joined", sa.Boolean(), nullable=False, server_default="0"))
    op.add_column("datasets", sa.Column("writer", sa.String(), nullable=True))
    op.add_column("codings", sa.Column("writer", sa.String(), nullable=True))
    # Until now only the job that trained a run knew its categories.
    op.execute(
        """UPDATE runs SET recipe = (
               SELECT json_extract(jobs.request, '$.recipe') FROM jobs
               JOIN codings ON codings.id = jobs.coding_id
               JOIN codebooks ON codebooks.id = codings.codebook_id
               WHERE jobs.kind = 'train' AND codebooks.run_id = runs.id)"""
    )
    op.execute("DELETE FROM jobs WHERE status = 'done' AND coding_id IS NULL")  # of deleted runs
