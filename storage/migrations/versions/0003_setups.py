"""How a coding is counted and handed on: its base, weight, score and groups."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("codings", sa.Column("setup", sa.JSON(), nullable=True))
