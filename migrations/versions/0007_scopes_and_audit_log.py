"""The scopes of keys and of their jobs, and the audit log."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")
LABEL = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.add_column("keys", sa.Column("scope", sa.Text))
    op.add_column("jobs", sa.Column("scope", sa.Text))
    op.create_table(
        "audit_log",
        sa.Column("id", NUMBER, primary_key=True),
        sa.Column("action", LABEL, nullable=False, index=True),
        sa.Column("object", LABEL, nullable=False, index=True),
        sa.Column("name", LABEL),
        sa.Column("scope", sa.Text),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("created_by", LABEL),
        sqlite_autoincrement=True,
    )
