"""Corpora of chats, and the checksums of a dataset's files."""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

LABEL = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("corpora", sa.Column("kind", LABEL, nullable=False, server_default="text"))
    op.add_column("dataset_files", sa.Column("checksums", sa.LargeBinary))
