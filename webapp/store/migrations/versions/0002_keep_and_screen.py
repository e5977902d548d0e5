"""A result outlasts a failed job; a corpus can grow; deletions are recorded; links are screened by default."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("installation", sa.Column("hosted", sa.Double))
    op.add_column("items", sa.Column("exact_link", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("items", sa.Column("result_attempt", sa.Integer))
    op.add_column("items", sa.Column("next_options", sa.JSON(none_as_null=True)))
    op.add_column("items", sa.Column("edition", sa.BigInteger, nullable=False, server_default="0"))
    op.add_column("items", sa.Column("next_upload", sa.JSON(none_as_null=True)))
    op.add_column("items", sa.Column("resting_widget_key", sa.String(40)))
    op.execute("UPDATE items SET result_attempt = attempt WHERE state = 'ready'")
    op.create_table(
        "deletions", sa.Column("item", sa.String(40), nullable=False), sa.Column("at", sa.Double, nullable=False)
    )
