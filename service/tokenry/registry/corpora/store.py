"""Named, immutable lists of documents."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict

from sqlalchemy import select
from sqlalchemy.orm import Session

from tokenry.access import current_scope, require_own
from tokenry.contract.common import DEFAULT_PAGE_SIZE, Page
from tokenry.contract.names import check_name, quoted
from tokenry.errors import Conflict, NotFound, TokenryError
from tokenry.intake import Intake
from tokenry.registry.corpora.reclaiming import reclaim
from tokenry.registry.corpora.rows import RowCutter
from tokenry.registry.corpora.staging import Staging
from tokenry.registry.database.connection import Database
from tokenry.registry.database.models import STARTER as STARTER
from tokenry.registry.database.models import Corpus, JobNeed
from tokenry.registry.database.paging import names_near, page_by
from tokenry.registry.jobs.store import refuse_if_needed
from tokenry.registry.names import suggestion
from tokenry.settings import Settings


class Corpora:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings

    def get(self, name: str) -> Corpus:
        with self._database.read() as session:
            return existing_corpus(session, name)

    def page(self, limit: int = DEFAULT_PAGE_SIZE, cursor: str | None = None) -> Page[Corpus]:
        query = select(Corpus).where(Corpus.state == "ready")
        with self._database.read() as session:
            large = (Corpus.run_languages, Corpus.warnings)
            return page_by(session, query, Corpus.name, limit, cursor, large_columns=large)

    def store(
        self,
        name: str | None,
        intake: Intake,
        by: str | None = None,
        *,
        vocabulary: str | None = None,
    ) -> tuple[Corpus, bool]:
        """Stores all of it or nothing, and also returns whether it is new.

        With no name, it is named after its digest, for the team that trains `vocabulary` on it.
        """
        if name is None:
            scope = current_scope()
            start = scope.start_for_corpus(vocabulary) if scope else ""
            return self._add(lambda digest: _inline_name(start, digest), intake, by)
        check_name(name)
        require_own(name)  # before any of it is read
        with self._database.read() as session:
            existing = find_corpus(session, name)
        if existing:
            _refuse_if_different(existing, self._digest_of(intake))
            return existing, False
        return self._add(lambda _: name, intake, by)

    def install_starter(self, intake: Intake) -> None:
        """Stores the built-in corpus, in place of an earlier release's if that differs."""
        self._add(lambda _: STARTER, intake, None, replacing=True)

    def delete(self, name: str) -> None:
        if name == STARTER:
            raise Conflict("corpus_built_in", "'starter' is built in, and cannot be deleted.")
        with self._database.write() as session:
            corpus = existing_corpus(session, name)
            refuse_if_needed(session, JobNeed.corpus_id == corpus.id, "corpus_in_use", f"'{name}'")
            corpus.name, corpus.state = None, "deleted"
        with suppress(TokenryError):
            reclaim(self._database)

    def _add(
        self,
        name_for: Callable[[str], str],
        intake: Intake,
        by: str | None,
        *,
        replacing: bool = False,
    ) -> tuple[Corpus, bool]:
        cutter = RowCutter(self._settings.corpus_row_bytes)
        with Staging(self._database, self._settings.job_lease_seconds) as staging:
            for row in cutter.full_rows(intake.fragments):
                staging.add(row)
            last_row = cutter.last_row()
            digest = cutter.digest(intake.kind, parallel=intake.parallel)
            name = name_for(digest)
            with self._database.write() as session:
                if existing := find_corpus(session, name):
                    if existing.digest == digest or not replacing:
                        _refuse_if_different(existing, digest)
                        return existing, False
                    existing.name, existing.state = None, "deleted"
                    session.flush()
                corpus = staging.complete(session, last_row)
                corpus.name, corpus.digest, corpus.created_by = name, digest, by
                corpus.kind, corpus.document_count = intake.kind, cutter.document_count
                corpus.bytes = cutter.stream_bytes - cutter.document_count
                corpus.run_languages, corpus.parallel = cutter.languages, intake.parallel
                corpus.warnings = [asdict(warning) for warning in intake.warnings]
            return corpus, True

    def _digest_of(self, intake: Intake) -> str:
        cutter = RowCutter(self._settings.corpus_row_bytes)
        for _ in cutter.full_rows(intake.fragments):
            pass
        cutter.last_row()
        return cutter.digest(intake.kind, parallel=intake.parallel)


def _inline_name(start: str, digest: str) -> str:
    name = f"{start}inline-{digest.removeprefix('sha256:')[:12]}"
    check_name(name, "/documents")
    return name


def find_corpus(session: Session, name: str) -> Corpus | None:
    return session.scalar(select(Corpus).where(Corpus.name == name))


def existing_corpus(session: Session, name: str) -> Corpus:
    if corpus := find_corpus(session, name):
        return corpus
    way_out = suggestion(name, names_near(session, Corpus.name, name)) or " Upload it first."
    raise NotFound(
        "unknown_corpus", f"No corpus is named {quoted(name)}.{way_out}", value=name[:140]
    )


def _refuse_if_different(existing: Corpus, digest: str) -> None:
    if existing.digest != digest:
        raise corpus_exists(existing)


def corpus_exists(existing: Corpus) -> Conflict:
    way_out = "" if existing.name == STARTER else ", or delete that corpus first"
    return Conflict(
        "corpus_exists",
        f"A corpus named '{existing.name}' exists with other content, and a corpus never "
        f"changes. Choose another name{way_out}.",
    )
