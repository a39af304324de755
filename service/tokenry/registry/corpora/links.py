"""Corpora whose text stays in outside files. The database holds only what identifies the files."""

import hashlib
import json
from collections.abc import Sequence

from sqlalchemy import select

from tokenry.contract.common import DEFAULT_PAGE_SIZE, Page
from tokenry.contract.corpora import CorpusRequest, ReadingOptions
from tokenry.intake.sections import LinkedReading
from tokenry.intake.streams import check_charset
from tokenry.object_store import Storage
from tokenry.pricing.languages import check_language
from tokenry.registry.corpora.store import corpus_exists, find_corpus
from tokenry.registry.database.connection import Database
from tokenry.registry.database.models import Corpus, Job, LinkedFile
from tokenry.registry.database.paging import page_by
from tokenry.registry.jobs.store import Jobs, Plan

KIND = "corpus_link"


class Links:
    def __init__(self, database: Database, storage: Storage, jobs: Jobs) -> None:
        self._database, self._storage, self._jobs = database, storage, jobs

    def submit(
        self, request: CorpusRequest, idempotency_key: str | None = None, by: str | None = None
    ) -> Job:
        return self._jobs.submit(KIND, request, lambda: self._plan(request), idempotency_key, by)

    def files(
        self, corpus: Corpus, limit: int = DEFAULT_PAGE_SIZE, cursor: str | None = None
    ) -> Page[LinkedFile]:
        query = select(LinkedFile).filter_by(corpus_id=corpus.id)
        large = (LinkedFile.checksums, LinkedFile.sections)
        with self._database.read() as session:
            return page_by(session, query, LinkedFile.position, limit, cursor, large_columns=large)

    def _plan(self, request: CorpusRequest) -> Plan:
        source = self._storage.locate(request.source or "", "/source").url
        if request.charset:
            check_charset(request.charset)
        if request.language:
            check_language(request.language, "/language")
        with self._database.read() as session:
            existing = find_corpus(session, request.name)
        if existing and existing.source != source:
            raise corpus_exists(existing)
        reading = LinkedReading(request).to_json()
        return Plan({"source": source, "reading": reading}, name=request.name)


def linked_digest(files: Sequence[tuple[str, list[str]]], options: ReadingOptions) -> str:
    """Cover each file's hash and formats, in order, and the options. The names are no part."""
    charset = (options.charset or "utf-8").lower()
    reading = [options.text_field, options.document_per or "file", charset, options.language]
    content = ["linked", files, reading]
    canonical = json.dumps(content, separators=(",", ":"))
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"
