"""What was sent to a language model, what it replied, and what came of a job."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("result", sa.JSON(), nullable=True))
    op.create_table(
        "transfers",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=False),
        sa.Column("host", sa.String(), nullable=False),
        sa.Column("model", sa.String(), nullable=False),
        sa.Column("task", sa.String(), nullable=False),
        sa.Column("answers", sa.JSON(), nullable=False),
        sa.Column("tokens", sa.Integer(), nullable=False),
        sa.Column("created", sa.Double(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_transfers"),
        sa.ForeignKeyConstraint(
            ["run_id"], ["runs.id"], name="fk_transfers_run_id", ondelete="CASCADE"
        ),
    )
    op.create_index("ix_transfers_run_id", "transfers", ["run_id"])
    op.create_table(
        "replies",
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("content", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("dataset_id", "key", name="pk_replies"),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name="fk_replies_dataset_id", ondelete="CASCADE"
        ),
    )
