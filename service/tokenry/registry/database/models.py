"""The tables. Callers get these objects detached, and treat them as read-only records."""

import builtins
from datetime import datetime
from typing import Any, ClassVar

from sqlalchemy import Column, ForeignKey, Index, LargeBinary, MetaData, Table, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

from tokenry.access import Scope
from tokenry.contract.corpora import CorpusKind
from tokenry.registry.database.columns import Json, Label, Moment, Number, StoredScope

STARTER = "starter"  # the built-in corpus, which every key may read

# Caches and leases remember ids, so SQLite must not give a deleted row's id to a new one.
_IDS_NEVER_REUSED = {"sqlite_autoincrement": True}


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        int: Number,
        str: Label,
        bytes: LargeBinary,
        datetime: Moment,
        Scope: StoredScope,
    }


class Authored:
    created_at: Mapped[datetime]
    created_by: Mapped[str | None]


class Installation(Base):
    """One row. Its generation rises whenever versions, aliases, models or keys change."""

    __tablename__ = "installation"

    id: Mapped[int] = mapped_column(primary_key=True, autoincrement=False)
    generation: Mapped[int]


class Key(Authored, Base):
    """A revoked key's row stays, so a server that has had a key always requires one."""

    __tablename__ = "keys"

    id: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    role: Mapped[str]
    secret_hash: Mapped[str] = mapped_column(unique=True)
    revoked_at: Mapped[datetime | None]
    expires_at: Mapped[datetime | None]
    rate_limit: Mapped[str | None]  # in place of the server's, such as "100/second"
    scope: Mapped[Scope | None]
    generation: Mapped[int] = mapped_column(default=0, index=True)  # of its last change


class AuditEntry(Authored, Base):
    """One change. Its `name`, or for a key or an evaluation its `scope`, says whose it is."""

    __tablename__ = "audit_log"
    __table_args__ = _IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    action: Mapped[str] = mapped_column(index=True)
    object: Mapped[str] = mapped_column(index=True)
    name: Mapped[str | None]
    scope: Mapped[Scope | None]


class StoredModel(Authored, Base):
    """One of the registry's own models. A deleted one's row stays, so that each process sees it."""

    __tablename__ = "models"

    name: Mapped[str] = mapped_column(primary_key=True)
    entry: Mapped[dict[str, Any] | None] = mapped_column(Json)
    generation: Mapped[int] = mapped_column(default=0, index=True)  # of its last change


class Corpus(Authored, Base):
    """Its state is uploading, ready, deleted (rows await removal) or emptied (only hashes are
    left). It has a name only while it is ready."""

    __tablename__ = "corpora"
    __table_args__ = _IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str | None] = mapped_column(unique=True)
    state: Mapped[str] = mapped_column(index=True)
    lease_until: Mapped[datetime | None]
    digest: Mapped[str] = mapped_column(default="")
    document_count: Mapped[int] = mapped_column(default=0)
    bytes: Mapped[int] = mapped_column(default=0)
    parallel: Mapped[bool] = mapped_column(default=False)
    kind: Mapped[CorpusKind] = mapped_column(Label, default="text")
    # What a row's runs refer to by position. None stands for documents with no language.
    run_languages: Mapped[list[str | None]] = mapped_column(Json, default=list)
    warnings: Mapped[list[dict[str, str]]] = mapped_column(Json, default=list)
    # A linked corpus has these two, and a LinkedFile for each file in place of rows and hashes.
    source: Mapped[str | None]
    reading: Mapped[dict[str, Any] | None] = mapped_column(Json)

    @property
    def languages(self) -> list[str]:
        return [language for language in self.run_languages if language is not None]

    @property
    def stream_bytes(self) -> int:
        """The length of its text with the byte that ends each document."""
        return self.bytes + self.document_count


class CorpusRow(Base):
    """A stretch of a corpus's stream, cut without regard to characters or documents."""

    __tablename__ = "corpus_rows"

    corpus_id: Mapped[int] = mapped_column(ForeignKey(Corpus.id), primary_key=True)
    start: Mapped[int] = mapped_column(primary_key=True)
    documents_before: Mapped[int]  # how many end in earlier rows
    runs: Mapped[bytes]  # little-endian 32-bit pairs: a language, and how many bytes are in it
    data: Mapped[bytes]


class DocumentHashes(Base):
    """Sixteen bytes of BLAKE2b for each document that ends in the row at `start`."""

    __tablename__ = "document_hashes"

    corpus_id: Mapped[int] = mapped_column(ForeignKey(Corpus.id), primary_key=True)
    start: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class LinkedFile(Base):
    """A file of a linked corpus, and the range of the corpus's stream that its documents make."""

    __tablename__ = "linked_files"
    __table_args__ = (Index("ix_linked_files_corpus_id_start", "corpus_id", "start"),)

    corpus_id: Mapped[int] = mapped_column(ForeignKey(Corpus.id), primary_key=True)
    position: Mapped[int] = mapped_column(primary_key=True)
    url: Mapped[str]
    size: Mapped[int]
    sha256: Mapped[str]
    document_count: Mapped[int]
    start: Mapped[int]
    stream_bytes: Mapped[int]
    checksums: Mapped[bytes]  # see object_store/checked_file.py
    # The fields of each intake.sections.Section, and then its length in the stream.
    sections: Mapped[list[list[Any]]] = mapped_column(Json)


class Job(Authored, Base):
    __tablename__ = "jobs"
    __table_args__ = _IDS_NEVER_REUSED

    number: Mapped[int] = mapped_column(primary_key=True)
    id: Mapped[str] = mapped_column(unique=True)
    kind: Mapped[str]
    name: Mapped[str | None] = mapped_column(index=True)
    state: Mapped[str] = mapped_column(index=True)
    phase: Mapped[str] = mapped_column(default="queued")
    done: Mapped[int] = mapped_column(default=0)
    total: Mapped[int] = mapped_column(default=0)
    attempts: Mapped[int] = mapped_column(default=0)
    served_at: Mapped[datetime]  # a free worker takes the job that was served longest ago
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]
    idempotency_hash: Mapped[str | None] = mapped_column(unique=True)
    request_hash: Mapped[str | None]
    scope: Mapped[Scope | None]  # of the key that submitted it, which its workers keep to
    request: Mapped[dict[str, Any]] = mapped_column(Json)
    result: Mapped[dict[str, Any] | None] = mapped_column(Json)
    error: Mapped[dict[str, str] | None] = mapped_column(Json)

    @property
    def progress(self) -> dict[str, Any]:
        return {"phase": self.phase, "done": self.done, "total": self.total}


class Task(Base):
    """What a worker claims: a whole job, or a shard of one. It is waiting (for the job's shards),
    queued, running or done, and is removed when its job ends."""

    __tablename__ = "tasks"
    __table_args__ = _IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    job_number: Mapped[int] = mapped_column(ForeignKey(Job.number), index=True)
    step: Mapped[str]
    state: Mapped[str] = mapped_column(index=True)
    attempt: Mapped[int] = mapped_column(default=0)
    expired_leases: Mapped[int] = mapped_column(default=0)
    lease_until: Mapped[datetime | None]
    done: Mapped[int] = mapped_column(default=0)
    details: Mapped[dict[str, Any]] = mapped_column(Json)
    output: Mapped[dict[str, Any] | None] = mapped_column(Json)


class Blob(Base):
    """Bytes of any length. While it has a task, it goes when the task goes."""

    __tablename__ = "blobs"
    __table_args__ = _IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    task_id: Mapped[int | None] = mapped_column(ForeignKey(Task.id, ondelete="CASCADE"), index=True)
    size: Mapped[int]


class BlobPart(Base):
    __tablename__ = "blob_parts"

    blob_id: Mapped[int] = mapped_column(ForeignKey(Blob.id, ondelete="CASCADE"), primary_key=True)
    start: Mapped[int] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class Dataset(Authored, Base):
    """Its state is building, ready or deleted (files await removal). It has a name while ready."""

    __tablename__ = "datasets"
    __table_args__ = _IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str | None] = mapped_column(unique=True)
    state: Mapped[str] = mapped_column(index=True)
    job: Mapped[str] = mapped_column(unique=True)
    removal_job: Mapped[str | None]
    destination: Mapped[str | None]  # None if its files are blobs
    summary: Mapped[dict[str, Any]] = mapped_column(Json)  # its manifest, without the files


class DatasetFile(Base):
    """Recorded before it is written, so that it can be removed whatever happens to its task."""

    __tablename__ = "dataset_files"

    dataset_id: Mapped[int] = mapped_column(ForeignKey(Dataset.id), primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    split: Mapped[str | None]  # None for the manifest
    bytes: Mapped[int]
    sha256: Mapped[str]
    documents: Mapped[int]
    tokens: Mapped[int]
    blob_id: Mapped[int | None] = mapped_column(ForeignKey(Blob.id), index=True)
    # As a LinkedFile's. One that was written without them gets them when it is first read.
    checksums: Mapped[builtins.bytes | None] = mapped_column(LargeBinary)


class VocabularyName(Base):
    """Outlives its versions, so that their numbers are never reused."""

    __tablename__ = "vocabulary_names"

    name: Mapped[str] = mapped_column(primary_key=True)
    last_version: Mapped[int]
    # That of the last change to its versions or aliases.
    generation: Mapped[int] = mapped_column(default=0, index=True)


class VocabularyDocument(Base):
    """A canonical document, shared by every version with its digest."""

    __tablename__ = "vocabulary_documents"

    digest: Mapped[str] = mapped_column(primary_key=True)
    data: Mapped[bytes]


class Version(Authored, Base):
    __tablename__ = "versions"
    __table_args__ = (UniqueConstraint("name", "version"), _IDS_NEVER_REUSED)

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(ForeignKey(VocabularyName.name))
    version: Mapped[int]
    digest: Mapped[str] = mapped_column(ForeignKey(VocabularyDocument.digest), index=True)
    ledger_id: Mapped[int] = mapped_column(ForeignKey(Blob.id), index=True)
    mode: Mapped[str]
    # What ran it when it was stored. What was native stays so, and the rest may have become so.
    first_engine: Mapped[str] = mapped_column("engine")
    # From the tokenizer_config.json of its import or its base's. They are not in the digest.
    source_settings: Mapped[dict[str, Any]] = mapped_column(Json, default=dict, deferred=True)
    size: Mapped[int]
    merge_count: Mapped[int]
    base: Mapped[str | None]
    job: Mapped[str | None]
    stop_reason: Mapped[str | None]
    special_tokens: Mapped[dict[str, int]] = mapped_column(Json)
    options: Mapped[dict[str, Any] | None] = mapped_column(Json)
    corpora: Mapped[list[dict[str, Any]]] = mapped_column(Json, default=list)
    warnings: Mapped[list[dict[str, str]]] = mapped_column(Json, default=list)

    alias_rows: Mapped[list["Alias"]] = relationship(
        lazy="selectin", order_by="Alias.alias", viewonly=True
    )

    @property
    def reference(self) -> str:
        return f"{self.name}@{self.version}"

    @property
    def aliases(self) -> list[str]:
        return [row.alias for row in self.alias_rows]


class TrainedOn(Base):
    """Keeps a corpus's document hashes for as long as a version learned from it."""

    __tablename__ = "trained_on"

    version_id: Mapped[int] = mapped_column(
        ForeignKey(Version.id, ondelete="CASCADE"), primary_key=True
    )
    corpus_id: Mapped[int] = mapped_column(ForeignKey(Corpus.id), primary_key=True, index=True)


class Alias(Base):
    __tablename__ = "aliases"

    name: Mapped[str] = mapped_column(primary_key=True)
    alias: Mapped[str] = mapped_column(primary_key=True)
    version_id: Mapped[int] = mapped_column(ForeignKey(Version.id), index=True)


class AliasMove(Authored, Base):
    """`previous` is null when the alias is made, and `version` when it is deleted."""

    __tablename__ = "alias_moves"
    __table_args__ = _IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(index=True)
    alias: Mapped[str]
    version: Mapped[int | None]
    previous: Mapped[int | None]


class JobNeed(Base):
    """A corpus or a version that cannot be deleted until the job ends."""

    __tablename__ = "job_needs"

    id: Mapped[int] = mapped_column(primary_key=True)
    job_number: Mapped[int] = mapped_column(ForeignKey(Job.number), index=True)
    corpus_id: Mapped[int | None] = mapped_column(ForeignKey(Corpus.id), index=True)
    version_id: Mapped[int | None] = mapped_column(ForeignKey(Version.id), index=True)


class BigramModel(Authored, Base):
    __tablename__ = "bigram_models"
    __table_args__ = _IDS_NEVER_REUSED

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(unique=True)
    version_id: Mapped[int] = mapped_column(ForeignKey(Version.id), index=True)
    blob_id: Mapped[int] = mapped_column(ForeignKey(Blob.id), index=True)
    corpus: Mapped[str]
    corpus_digest: Mapped[str]
    job: Mapped[str | None]
    summary: Mapped[dict[str, Any]] = mapped_column(Json, default=dict)

    version: Mapped[Version] = relationship(lazy="selectin", viewonly=True)


# Only takes up room: see vacuum.py. It has no key, since emptying an index would need room.
Table("reserve", Base.metadata, Column("filler", Number))
