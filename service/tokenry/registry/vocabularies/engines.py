"""Keeps each version's `engine` true as the kernel learns to run more vocabularies.

Finding the engine means loading the vocabulary, so the answer is stored with the kernel revision
that gave it, and found again only under another revision. A native version stays native.
"""

import logging
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from sqlalchemy import select, update

from tokenry.cache import Cache
from tokenry.errors import TokenryError
from tokenry.formats.packed import Packed
from tokenry.registry.database.connection import Database
from tokenry.registry.database.models import Version, VocabularyDocument
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.loading import ENGINE_REVISION, load_stored

_OUTDATED = (Version.engine != "native") & (Version.engine_revision != ENGINE_REVISION)
_ANSWER_BYTES = 1024  # what one answer counts for in the cache

log = logging.getLogger(__name__)


def engine_columns(tokenizer: Tokenizer | Packed) -> dict[str, Any]:
    return {
        "engine": tokenizer.engine,
        "engine_reason": tokenizer.engine_reason,
        "engine_revision": ENGINE_REVISION,
    }


class Engines:
    def __init__(self, database: Database, cache: Cache) -> None:
        self._database = database
        self._cache = cache

    def refresh_all(self) -> None:
        """Do the work once after an upgrade, so that no request has to."""
        with self._database.read() as session:
            outdated = session.scalars(select(Version).where(_OUTDATED)).all()
        if outdated:
            log.info("Checking which engine runs %d stored versions.", len(outdated))
        self.refresh(outdated)

    def refresh(self, versions: Iterable[Version]) -> None:
        """Correct these records, and their rows. One that cannot be loaded is left as stored."""
        for version in versions:
            if version.engine != "native" and version.engine_revision != ENGINE_REVISION:
                with suppress(TokenryError):
                    self._refresh(version)

    def _refresh(self, version: Version) -> None:
        # Through the cache, so that requests which arrive together share one load.
        columns = self._cache.get(("engine", version.digest), partial(self._find, version.digest))
        for name, value in columns.items():
            setattr(version, name, value)
        if columns:
            with self._database.write(durable=False) as session:
                session.execute(update(Version).filter_by(id=version.id).values(columns))

    def _find(self, digest: str) -> tuple[dict[str, Any], int]:
        with self._database.read() as session:
            document = session.scalar(select(VocabularyDocument.data).filter_by(digest=digest))
        if document is None:  # deleted a moment ago
            return {}, _ANSWER_BYTES
        return engine_columns(load_stored(document)), _ANSWER_BYTES
