"""The tables. They hold names and numbers; users' text is in blobs, where deleting it is certain."""

import sqlalchemy as sa

metadata = sa.MetaData()

installation = sa.Table(
    "installation",
    metadata,
    sa.Column("id", sa.String(40), primary_key=True),
    sa.Column("secret", sa.String(100), nullable=False),
    sa.Column("hosted", sa.Double),  # when it was last seen to be open to visitors
)

workspaces = sa.Table(
    "workspaces",
    metadata,
    sa.Column("id", sa.String(40), primary_key=True),
    sa.Column("address", sa.String(40), nullable=False, index=True),  # a keyed hash of where it last sent work from
    sa.Column("seen", sa.Double, nullable=False),
    sa.Column("served", sa.Double, nullable=False),  # when one of its jobs last started
)

keys = sa.Table(
    "keys",
    metadata,
    sa.Column("hash", sa.String(64), primary_key=True),
    sa.Column("workspace", sa.ForeignKey("workspaces.id", ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("created", sa.Double, nullable=False),
)

# A corpus, a model or a report, together with the one job that makes it; or a learned text.
items = sa.Table(
    "items",
    metadata,
    sa.Column("id", sa.String(40), primary_key=True),
    sa.Column("kind", sa.String(10), nullable=False),
    sa.Column("workspace", sa.ForeignKey("workspaces.id", ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("parent", sa.ForeignKey("items.id", ondelete="CASCADE"), index=True),  # what it is made from
    sa.Column("name", sa.String(200), nullable=False),
    sa.Column("created", sa.Double, nullable=False),
    sa.Column("task", sa.String(20), nullable=False),
    sa.Column("options", sa.JSON, nullable=False),
    sa.Column("lane", sa.String(10), nullable=False),
    sa.Column("state", sa.String(10), nullable=False, index=True),
    sa.Column("attempt", sa.Integer, nullable=False),  # a worker's writes count only while this is the one it claimed
    sa.Column("crashes", sa.Integer, nullable=False),
    sa.Column("heartbeat", sa.Double),
    sa.Column("finish_early", sa.Boolean, nullable=False),
    sa.Column("progress", sa.JSON(none_as_null=True)),
    sa.Column("error", sa.JSON(none_as_null=True)),
    sa.Column("summary", sa.JSON(none_as_null=True)),
    sa.Column("upload_bytes", sa.BigInteger, nullable=False),
    sa.Column("result_bytes", sa.BigInteger, nullable=False),
    sa.Column("share_key", sa.String(40), unique=True),
    sa.Column("widget_key", sa.String(40), unique=True),
    sa.Column("downloadable", sa.Boolean, nullable=False),
    sa.Column("exact_link", sa.Boolean, nullable=False, server_default=sa.false()),  # the link is not screened
    sa.Column("result_attempt", sa.Integer),  # the attempt whose result is stored; it outlasts a later one that fails
    sa.Column("next_options", sa.JSON(none_as_null=True)),  # of a job that is making a stored result again
    # The version of a corpus's files: it rises when text is added. A model has the edition that it was trained on.
    sa.Column("edition", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("next_upload", sa.JSON(none_as_null=True)),  # the edition and size of a text that is still being read
    sa.Column("resting_widget_key", sa.String(40)),  # while the widget is switched off
    # The version of a corpus's learned texts: it rises when one comes or goes. A text has the revision that it came
    # with, and a model the revision that it was trained on.
    sa.Column("revision", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("never", sa.JSON(none_as_null=True)),  # what a model does not offer, if not what its file says
    sa.Column("upload_edition", sa.BigInteger, nullable=False, server_default="0"),  # names its upload's blob
    sa.Column("typing_key", sa.String(40), unique=True, index=True),
)

# Items and blobs that a person deleted. Only those may be destroyed: any other that no row accounts for is set aside.
deletions = sa.Table(
    "deletions",
    metadata,
    sa.Column("item", sa.String(40), nullable=False),
    sa.Column("at", sa.Double, nullable=False),
)
