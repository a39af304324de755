"""Numbered versions of named vocabularies. A version never changes."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

import orjson
from sqlalchemy import Select, delete, exists, select
from sqlalchemy.orm import InstrumentedAttribute, Session, aliased

from tokenry.access import SERVER, acting_as, require_own
from tokenry.cache import Cache
from tokenry.contract import vocabularies as contract
from tokenry.contract.common import DEFAULT_PAGE_SIZE, Page
from tokenry.contract.json_form import from_json
from tokenry.contract.names import RESERVED_ALIASES, check_name
from tokenry.errors import Conflict, InvalidInput, Notice
from tokenry.formats.packed import Packed
from tokenry.registry.database import blobs
from tokenry.registry.database.connection import Database, Transaction
from tokenry.registry.database.models import (
    BigramModel,
    JobNeed,
    StoredModel,
    TrainedOn,
    Version,
    VocabularyDocument,
    VocabularyName,
)
from tokenry.registry.database.paging import page_by
from tokenry.registry.jobs.store import refuse_if_needed
from tokenry.registry.vocabularies.catalog import Catalog, deleted_meanwhile
from tokenry.registry.vocabularies.ledger_columns import LedgerColumns
from tokenry.registry.vocabularies.snapshot import Entry, announce_change
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.loading import engine_reason
from tokenry.tokenizer.vocabulary.stored_form import digest_of, load_document

_LARGE_COLUMNS = (Version.special_tokens, Version.options, Version.corpora)
_REASON_BYTES = 1024  # what the reason for an engine counts for in the cache
_BYTES_PER_JSON_BYTE = 10  # about what parsed settings take


class Vocabularies:
    def __init__(self, database: Database, catalog: Catalog, cache: Cache) -> None:
        self._database = database
        self._catalog = catalog
        self._cache = cache

    def get(self, reference: str) -> Version:
        entry = self._catalog.find(reference, fresh=True)
        with self._database.read() as session:
            return _existing(session, entry)

    def describe(self, version: Version) -> contract.Version:
        """Return a version as it is shown, with the engine that runs it now."""
        reason = None if version.first_engine == "native" else self._engine_reason(version)
        return contract.Version.of(
            version,
            vocabulary=version.reference,
            corpora=[from_json(contract.TrainingCorpus, each) for each in version.corpora],
            warnings=[Notice(**each) for each in version.warnings],
            engine="tokenizers" if reason else "native",
            engine_reason=reason,
        )

    def _engine_reason(self, version: Version) -> str | None:
        def find() -> tuple[str, int]:
            entry = Entry(
                version.id, version.name, version.version, version.digest, version.reference
            )
            return engine_reason(load_document(self.document(entry))) or "", _REASON_BYTES

        return self._cache.get(("engine", version.digest), find) or None

    def document(self, entry: Entry) -> bytes:
        return self._catalog.document(entry)

    def source_settings(self, entry: Entry | Version) -> dict[str, Any]:
        """Return what the version keeps of its source's tokenizer_config.json."""

        def read() -> tuple[dict[str, Any], int]:
            with self._database.read() as session:
                settings = _existing(session, entry).source_settings
            return settings, _BYTES_PER_JSON_BYTE * len(orjson.dumps(settings))

        return self._cache.get(("source settings", entry.id), read)

    def page(self, limit: int = DEFAULT_PAGE_SIZE, cursor: str | None = None) -> Page[Version]:
        """Each name's highest version."""
        other = aliased(Version)
        has_higher = exists().where(other.name == Version.name, other.version > Version.version)
        return self._page(select(Version).where(~has_higher), Version.name, limit, cursor)

    def versions(
        self, name: str, limit: int = DEFAULT_PAGE_SIZE, cursor: str | None = None
    ) -> Page[Version]:
        self._catalog.versions(name)
        return self._page(select(Version).filter_by(name=name), Version.version, limit, cursor)

    def _page(
        self, query: Select[Any], order: InstrumentedAttribute[Any], limit: int, cursor: str | None
    ) -> Page[Version]:
        with self._database.read() as session:
            return page_by(session, query, order, limit, cursor, large_columns=_LARGE_COLUMNS)

    def history(self, entry: Entry, limit: int, cursor: str | None) -> Page[Version]:
        """This version and the lower ones of its name, highest first."""
        query = select(Version).where(Version.name == entry.name, Version.version <= entry.version)
        with self._database.read() as session:
            return page_by(session, query, Version.version, limit, cursor, descending=True)

    def add_import(self, name: str, packed: Packed, by: str | None = None) -> tuple[Version, bool]:
        """Also returns whether it is new, which it is not if the highest version is the same."""
        check_name(name)
        require_own(name)
        digest, settings = digest_of(packed.document), orjson.loads(packed.source_settings)
        merges = LedgerColumns.of_merges(memoryview(packed.merges).cast("i"))
        ledger = merges.pack()
        highest = select(Version).where(Version.name == name).order_by(Version.version.desc())
        with self._database.write() as session:
            version = session.scalar(highest.limit(1))
            if version and version.digest == digest and settings in ({}, version.source_settings):
                return version, False
            version = Version(
                name=name,
                digest=digest,
                ledger_id=blobs.add(session, ledger),
                merge_count=len(merges),
                warnings=[asdict(warning) for warning in packed.warnings],
                source_settings=settings,
                created_by=by,
                **columns_of(packed),
            )
            publish(session, version, packed.document)
        self._catalog.catch_up()
        return version, True

    def delete(self, reference: str) -> None:
        entry = self._catalog.find(reference, fresh=True)
        require_own(entry.name)
        if reference != entry.reference:
            raise InvalidInput(
                "version_required",
                f"Name the version to delete by number, as {entry.reference}.",
                reference=entry.reference,
            )
        with self._database.write() as session:
            version = _existing(session, entry)
            _refuse_if_in_use(session, version)
            session.delete(version)
            session.flush()
            blobs.remove(session, version.ledger_id)
            session.execute(
                delete(VocabularyDocument).where(
                    VocabularyDocument.digest == entry.digest,
                    ~exists().where(Version.digest == entry.digest),
                )
            )
            announce_change(session, session.get_one(VocabularyName, entry.name))
        self._catalog.catch_up()


def columns_of(tokenizer: Tokenizer | Packed) -> dict[str, Any]:
    """The columns of a version that follow from its vocabulary."""
    return {
        "mode": tokenizer.mode,
        "size": tokenizer.size,
        "special_tokens": dict(tokenizer.special_tokens),
        "first_engine": tokenizer.engine,
    }


def publish(
    session: Transaction, version: Version, document: bytes, trained_on: Iterable[int] = ()
) -> None:
    """Adds `version` under its name's next number."""
    name = session.get(VocabularyName, version.name)
    if name is None:
        name = VocabularyName(name=version.name, last_version=0)
        session.add(name)
    name.last_version += 1
    if not session.scalar(select(exists().where(VocabularyDocument.digest == version.digest))):
        session.add(VocabularyDocument(digest=version.digest, data=document))
    session.flush()

    version.version = name.last_version
    version.created_at = session.now
    session.add(version)
    session.flush()
    session.refresh(version)
    session.add_all(TrainedOn(version_id=version.id, corpus_id=each) for each in set(trained_on))
    announce_change(session, name)


def corpora_behind(session: Session, version_id: int) -> list[int]:
    """The ids of the corpora that a version and its bases learned from."""
    return list(session.scalars(select(TrainedOn.corpus_id).filter_by(version_id=version_id)))


def _existing(session: Session, entry: Entry | Version) -> Version:
    if version := session.get(Version, entry.id):
        return version
    raise deleted_meanwhile(entry)


def _refuse_if_in_use(session: Session, version: Version) -> None:
    if version.aliases:
        raise Conflict(
            "vocabulary_in_use",
            f"The alias '{version.aliases[0]}' points at {version.reference}. "
            "Move or delete the alias first.",
            alias=version.aliases[0],
        )
    dependant = select(BigramModel.name).filter_by(version_id=version.id).limit(1)
    if model := session.scalar(dependant):
        raise Conflict(
            "vocabulary_in_use",
            f"The bigram model '{model}' depends on {version.reference}. Delete the model first.",
            bigram_model=model,
        )
    with acting_as(SERVER):
        if session.scalar(dependant):
            raise Conflict(
                "vocabulary_in_use",
                f"Another team's bigram model depends on {version.reference}. "
                "An admin with no scope can find and delete it.",
            )
        _refuse_if_a_model_needs(session, version)
    refuse_if_needed(
        session, JobNeed.version_id == version.id, "vocabulary_in_use", version.reference
    )


def _refuse_if_a_model_needs(session: Session, version: Version) -> None:
    """Refuse if one of the registry's own models would be left with no version to count with."""
    others = select(Version.digest).where(Version.name == version.name, Version.id != version.id)
    digests = set(session.scalars(others))
    lost = {version.reference}
    if version.digest not in digests:
        lost.add(f"{version.name}@{version.digest}")
    if not digests:
        lost |= {version.name, *(f"{version.name}@{alias}" for alias in RESERVED_ALIASES)}
    if any(
        entry and entry.get("vocabulary") in lost
        for entry in session.scalars(select(StoredModel.entry))
    ):
        raise Conflict(
            "vocabulary_in_use",
            f"One of the registry's own models counts with {version.reference}. "
            "Give that model another `vocabulary` first.",
        )
