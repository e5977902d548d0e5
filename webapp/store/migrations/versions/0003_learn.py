"""A corpus has learned texts; a model has words that it never offers; any item's upload can be replaced."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("items", sa.Column("revision", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("items", sa.Column("never", sa.JSON(none_as_null=True)))
    op.add_column("items", sa.Column("upload_edition", sa.BigInteger, nullable=False, server_default="0"))
    op.execute("UPDATE items SET upload_edition = edition WHERE kind = 'corpus'")
