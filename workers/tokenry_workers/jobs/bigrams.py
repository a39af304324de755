"""The job that fits a bigram model."""

from collections.abc import Iterator

from tokenry.analysis.bigrams import Bigrams
from tokenry.contract.bigrams import FittedBigrams
from tokenry.contract.common import JsonObject
from tokenry.contract.json_form import members_of
from tokenry.registry.database.connection import Transaction
from tokenry_workers.work import Work


def run(work: Work) -> None:
    registry = work.registry
    corpus = registry.corpora.get(work.details["corpus"])
    resolved = registry.catalog.resolve(work.details["vocabulary"])

    def rows() -> Iterator[bytes]:
        done = 0
        for row in registry.texts.read(corpus):
            yield row
            done += len(row)
            work.progress("counting", done, corpus.stream_bytes)

    memory_bytes = registry.settings.training_memory_bytes
    bigrams = Bigrams.fit(resolved.tokenizer, rows(), memory_bytes=memory_bytes)
    blob_id = work.store(bigrams.dump())

    def publish(session: Transaction) -> JsonObject:
        registry.bigram_models.add(session, work.job, resolved.entry, corpus, bigrams, blob_id)
        made = FittedBigrams.of(
            bigrams.summary,
            name=work.job.name,
            vocabulary=resolved.reference,
            digest=resolved.digest,
        )
        return members_of(made)

    work.finish(publish)
