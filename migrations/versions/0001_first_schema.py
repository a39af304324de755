"""The first schema. Constraints and indexes are named by the models' convention."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

NUMBER = sa.BigInteger().with_variant(sa.Integer, "sqlite")
LABEL = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
JSON = sa.Text()
MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    _create_access()
    _create_corpora()
    _create_jobs()
    _create_vocabularies()
    _create_dependents()
    op.execute("INSERT INTO installation (id, generation) VALUES (1, 0)")


def _create_access() -> None:
    op.create_table(
        "installation",
        sa.Column("id", NUMBER, primary_key=True, autoincrement=False),
        sa.Column("generation", NUMBER, nullable=False),
    )
    op.create_table(
        "keys",
        sa.Column("id", LABEL, primary_key=True),
        sa.Column("name", LABEL, nullable=False),
        sa.Column("role", LABEL, nullable=False),
        sa.Column("secret_hash", LABEL, nullable=False, unique=True),
        sa.Column("revoked_at", MOMENT),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("created_by", LABEL),
    )


def _create_corpora() -> None:
    op.create_table(
        "corpora",
        sa.Column("id", NUMBER, primary_key=True),
        sa.Column("name", LABEL, unique=True),
        sa.Column("state", LABEL, nullable=False, index=True),
        sa.Column("lease_until", MOMENT),
        sa.Column("digest", LABEL, nullable=False),
        sa.Column("document_count", NUMBER, nullable=False),
        sa.Column("bytes", NUMBER, nullable=False),
        sa.Column("parallel", sa.Boolean, nullable=False),
        sa.Column("run_languages", JSON, nullable=False),
        sa.Column("warnings", JSON, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("created_by", LABEL),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "corpus_rows",
        sa.Column("corpus_id", NUMBER, sa.ForeignKey("corpora.id"), primary_key=True),
        sa.Column("start", NUMBER, primary_key=True),
        sa.Column("documents_before", NUMBER, nullable=False),
        sa.Column("runs", sa.LargeBinary, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "document_hashes",
        sa.Column("corpus_id", NUMBER, sa.ForeignKey("corpora.id"), primary_key=True),
        sa.Column("start", NUMBER, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table("reserve", sa.Column("filler", NUMBER))
    _store_uncompressed("corpus_rows", "document_hashes")


def _create_jobs() -> None:
    op.create_table(
        "jobs",
        sa.Column("number", NUMBER, primary_key=True),
        sa.Column("id", LABEL, nullable=False, unique=True),
        sa.Column("kind", LABEL, nullable=False),
        sa.Column("name", LABEL, index=True),
        sa.Column("state", LABEL, nullable=False, index=True),
        sa.Column("phase", LABEL, nullable=False),
        sa.Column("done", NUMBER, nullable=False),
        sa.Column("total", NUMBER, nullable=False),
        sa.Column("attempts", NUMBER, nullable=False),
        sa.Column("served_at", MOMENT, nullable=False),
        sa.Column("started_at", MOMENT),
        sa.Column("finished_at", MOMENT),
        sa.Column("idempotency_hash", LABEL, unique=True),
        sa.Column("request_hash", LABEL),
        sa.Column("request", JSON, nullable=False),
        sa.Column("result", JSON),
        sa.Column("error", JSON),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("created_by", LABEL),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "tasks",
        sa.Column("id", NUMBER, primary_key=True),
        sa.Column("job_number", NUMBER, sa.ForeignKey("jobs.number"), nullable=False, index=True),
        sa.Column("step", LABEL, nullable=False),
        sa.Column("state", LABEL, nullable=False, index=True),
        sa.Column("attempt", NUMBER, nullable=False),
        sa.Column("expired_leases", NUMBER, nullable=False),
        sa.Column("lease_until", MOMENT),
        sa.Column("done", NUMBER, nullable=False),
        sa.Column("details", JSON, nullable=False),
        sa.Column("output", JSON),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "blobs",
        sa.Column("id", NUMBER, primary_key=True),
        sa.Column("task_id", NUMBER, sa.ForeignKey("tasks.id", ondelete="CASCADE"), index=True),
        sa.Column("size", NUMBER, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "blob_parts",
        sa.Column(
            "blob_id", NUMBER, sa.ForeignKey("blobs.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("start", NUMBER, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    _store_uncompressed("blob_parts")


def _create_vocabularies() -> None:
    op.create_table(
        "vocabulary_names",
        sa.Column("name", LABEL, primary_key=True),
        sa.Column("last_version", NUMBER, nullable=False),
    )
    op.create_table(
        "vocabulary_documents",
        sa.Column("digest", LABEL, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "versions",
        sa.Column("id", NUMBER, primary_key=True),
        sa.Column("name", LABEL, sa.ForeignKey("vocabulary_names.name"), nullable=False),
        sa.Column("version", NUMBER, nullable=False),
        sa.Column(
            "digest",
            LABEL,
            sa.ForeignKey("vocabulary_documents.digest"),
            nullable=False,
            index=True,
        ),
        sa.Column("ledger_id", NUMBER, sa.ForeignKey("blobs.id"), nullable=False, index=True),
        sa.Column("mode", LABEL, nullable=False),
        sa.Column("engine", LABEL, nullable=False),
        sa.Column("size", NUMBER, nullable=False),
        sa.Column("merge_count", NUMBER, nullable=False),
        sa.Column("base", LABEL),
        sa.Column("job", LABEL),
        sa.Column("stop_reason", LABEL),
        sa.Column("special_tokens", JSON, nullable=False),
        sa.Column("options", JSON),
        sa.Column("corpora", JSON, nullable=False),
        sa.Column("warnings", JSON, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("created_by", LABEL),
        sa.UniqueConstraint("name", "version"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "aliases",
        sa.Column("name", LABEL, primary_key=True),
        sa.Column("alias", LABEL, primary_key=True),
        sa.Column("version_id", NUMBER, sa.ForeignKey("versions.id"), nullable=False, index=True),
    )
    op.create_table(
        "alias_moves",
        sa.Column("id", NUMBER, primary_key=True),
        sa.Column("name", LABEL, nullable=False, index=True),
        sa.Column("alias", LABEL, nullable=False),
        sa.Column("version", NUMBER),
        sa.Column("previous", NUMBER),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("created_by", LABEL),
        sqlite_autoincrement=True,
    )


def _create_dependents() -> None:
    op.create_table(
        "trained_on",
        sa.Column(
            "version_id", NUMBER, sa.ForeignKey("versions.id", ondelete="CASCADE"), primary_key=True
        ),
        sa.Column("corpus_id", NUMBER, sa.ForeignKey("corpora.id"), primary_key=True, index=True),
    )
    op.create_table(
        "job_needs",
        sa.Column("id", NUMBER, primary_key=True),
        sa.Column("job_number", NUMBER, sa.ForeignKey("jobs.number"), nullable=False, index=True),
        sa.Column("corpus_id", NUMBER, sa.ForeignKey("corpora.id"), index=True),
        sa.Column("version_id", NUMBER, sa.ForeignKey("versions.id"), index=True),
    )
    op.create_table(
        "bigram_models",
        sa.Column("id", NUMBER, primary_key=True),
        sa.Column("name", LABEL, nullable=False, unique=True),
        sa.Column("version_id", NUMBER, sa.ForeignKey("versions.id"), nullable=False, index=True),
        sa.Column("blob_id", NUMBER, sa.ForeignKey("blobs.id"), nullable=False, index=True),
        sa.Column("corpus", LABEL, nullable=False),
        sa.Column("corpus_digest", LABEL, nullable=False),
        sa.Column("job", LABEL),
        sa.Column("summary", JSON, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("created_by", LABEL),
        sqlite_autoincrement=True,
    )


def _store_uncompressed(*tables: str) -> None:
    """PostgreSQL's default compression is many times slower than the disk."""
    if op.get_bind().dialect.name == "postgresql":
        for table in tables:
            op.execute(f"ALTER TABLE {table} ALTER COLUMN data SET STORAGE EXTERNAL")
