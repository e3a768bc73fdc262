"""How a coding is counted and handed on, and a codebook's judge of sentiment."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("codings", sa.Column("setup", sa.JSON(), nullable=True))
    op.add_column(
        "codings", sa.Column("has_cues", sa.Boolean(), nullable=False, server_default="0")
    )
    op.add_column("codebooks", sa.Column("judge", sa.LargeBinary(), nullable=True))
