"""Corpora whose text stays in outside files. The database holds only what identifies the files."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from sqlalchemy import select

from tokenry.intake import ReadingOptions
from tokenry.intake.uploads import check_options
from tokenry.object_store import Storage
from tokenry.pricing.languages import check_language
from tokenry.registry.corpora.store import corpus_exists, find_corpus
from tokenry.registry.database.connection import Database
from tokenry.registry.database.models import Corpus, Job, LinkedFile
from tokenry.registry.database.paging import DEFAULT_LIMIT, Page, page_by
from tokenry.registry.jobs.store import Jobs, Plan
from tokenry.registry.names import check_name

KIND = "corpus_link"


class Links:
    def __init__(self, database: Database, storage: Storage, jobs: Jobs) -> None:
        self._database, self._storage, self._jobs = database, storage, jobs

    def submit(
        self, request: Mapping[str, Any], idempotency_key: str | None = None, by: str | None = None
    ) -> Job:
        """`request` has `name`, `source` and any of `ReadingOptions`."""
        return self._jobs.submit(KIND, request, lambda: self._plan(request), idempotency_key, by)

    def files(
        self, corpus: Corpus, limit: int = DEFAULT_LIMIT, cursor: str | None = None
    ) -> Page[LinkedFile]:
        query = select(LinkedFile).filter_by(corpus_id=corpus.id)
        large = (LinkedFile.checksums, LinkedFile.sections)
        with self._database.read() as session:
            return page_by(session, query, LinkedFile.position, limit, cursor, large_columns=large)

    def _plan(self, request: Mapping[str, Any]) -> Plan:
        check_name(request["name"], "/name")
        source = self._storage.locate(request["source"], "/source").url
        names = ("format", "field", "document_per", "charset", "language")
        given: dict[str, Any] = {name: request.get(name) or None for name in names}
        options = ReadingOptions(**given)
        check_options(options)
        if options.language:
            check_language(options.language, "/language")
        with self._database.read() as session:
            existing = find_corpus(session, request["name"])
        if existing and existing.source != source:
            raise corpus_exists(existing)
        return Plan({"source": source, "reading": asdict(options)}, name=request["name"])


def linked_digest(files: Sequence[Mapping[str, Any]], options: ReadingOptions) -> str:
    """Covers each file's hash and formats, in order, and the options. The names are no part."""
    stated = replace(
        options,
        format=None,  # it shows in each file's formats
        field=options.text_field,
        document_per=options.document_per or "file",
        charset=(options.charset or "utf-8").lower(),
    )
    reading = [stated.field, stated.document_per, stated.charset, stated.language]
    content = ["linked", [[file["sha256"], file["formats"]] for file in files], reading]
    canonical = json.dumps(content, separators=(",", ":"))
    return f"sha256:{hashlib.sha256(canonical.encode()).hexdigest()}"
