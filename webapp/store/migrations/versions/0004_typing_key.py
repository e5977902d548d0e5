"""A model can have a typing key."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.add_column("items", sa.Column("typing_key", sa.String(40)))
    op.create_index("ix_items_typing_key", "items", ["typing_key"], unique=True)
