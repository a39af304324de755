"""Stored bigram models. A model never changes, and its name can be reused once it is deleted."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from tokenry.analysis.bigrams import Bigrams
from tokenry.cache import Cache
from tokenry.contract import bigrams as contract
from tokenry.contract.common import Page, PageQuery
from tokenry.contract.json_form import to_json
from tokenry.contract.names import MAX_NAME_LENGTH, quoted
from tokenry.errors import Conflict, NotFound
from tokenry.registry.database import blobs
from tokenry.registry.database.connection import Database, Transaction
from tokenry.registry.database.models import BigramModel, Corpus, Job
from tokenry.registry.database.paging import page_by
from tokenry.registry.vocabularies.snapshot import Entry


class BigramModels:
    def __init__(self, database: Database, cache: Cache) -> None:
        self._database = database
        self._cache = cache

    def get(self, name: str) -> BigramModel:
        with self._database.read() as session:
            return _existing(session, name)

    def page(self, entry: Entry | None, page: PageQuery) -> Page[contract.BigramModel]:
        """List models by name. With `entry`, only those fitted with that version."""
        query = select(BigramModel).filter_by(**({"version_id": entry.id} if entry else {}))
        with self._database.read() as session:
            return page_by(session, query, BigramModel.name, page.limit, page.cursor).map(describe)

    def counts(self, model: BigramModel) -> Bigrams:
        def load() -> tuple[Bigrams, int]:
            bigrams = Bigrams.load(blobs.read(self._database, model.blob_id))
            return bigrams, bigrams.memory_bytes

        return self._cache.get(("bigrams", model.id), load)

    def check_name(self, name: str, entry: Entry, corpus: Corpus) -> None:
        with self._database.read() as session:
            _same_model(session, name, entry, corpus)

    def add(
        self,
        session: Transaction,
        job: Job,
        entry: Entry,
        corpus: Corpus,
        bigrams: Bigrams,
        blob_id: int,
    ) -> None:
        """Store a model in the job's last transaction. Adding it again changes nothing."""
        name = job.request["name"]
        if _same_model(session, name, entry, corpus):
            return
        blobs.keep(session, blob_id)
        session.add(
            BigramModel(
                name=name,
                version_id=entry.id,
                blob_id=blob_id,
                corpus=corpus.name,
                corpus_digest=corpus.digest,
                job=job.id,
                summary=to_json(bigrams.summary),
                created_at=session.now,
                created_by=job.created_by,
            )
        )

    def delete(self, name: str) -> None:
        with self._database.write() as session:
            model = _existing(session, name)
            session.delete(model)
            session.flush()
            blobs.remove(session, model.blob_id)


def describe(model: BigramModel) -> contract.BigramModel:
    version = model.version
    return contract.BigramModel.of(
        model, vocabulary=version.reference, digest=version.digest, **model.summary
    )


def _existing(session: Session, name: str) -> BigramModel:
    if name.isprintable() and (model := session.scalar(select(BigramModel).filter_by(name=name))):
        return model
    raise NotFound(
        "unknown_bigram_model",
        f"No bigram model is named {quoted(name)}. List the bigram models to find it.",
        value=name[:MAX_NAME_LENGTH],
    )


def _same_model(session: Session, name: str, entry: Entry, corpus: Corpus) -> bool:
    """Whether this same model is stored already. Raises if another has its name."""
    model = session.scalar(select(BigramModel).filter_by(name=name))
    if model and (model.version_id, model.corpus_digest) != (entry.id, corpus.digest):
        raise Conflict(
            "bigram_model_exists",
            f"The bigram model '{name}' exists, on {model.version.reference} and the corpus "
            f"'{model.corpus}'. Delete it, or choose another name.",
            "/name",
            value=name,
        )
    return model is not None
