"""How a coding is counted and handed on: its setup, and its judge of sentiment."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("codings", sa.Column("setup", sa.JSON(), nullable=True))
    op.add_column("codings", sa.Column("judge", sa.LargeBinary(), nullable=True))
