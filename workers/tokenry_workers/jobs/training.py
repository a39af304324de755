"""The training job: count pieces, here or in shards, then merge and publish a version."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

from tokenry.contract import limits
from tokenry.contract.json_form import to_json
from tokenry.garbage import collection_paused
from tokenry.registry import Registry
from tokenry.registry.database import blobs
from tokenry.registry.database.connection import Transaction
from tokenry.registry.database.models import Version
from tokenry.registry.jobs.tasks import Progress
from tokenry.registry.vocabularies.ledger_columns import LedgerColumns
from tokenry.registry.vocabularies.store import columns_of, corpora_behind, publish
from tokenry.tokenizer.corpus_stream import Run
from tokenry.tokenizer.engines.loading import load_stored
from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.tokenizer.vocabulary.stored_form import digest_of, dump_document
from tokenry.training.corpus_counts import Text
from tokenry.training.counting import PieceCounter
from tokenry.training.editing import edit
from tokenry.training.from_corpora import CorpusTraining, Measures
from tokenry.training.ledger import Trained
from tokenry.training.mix import ALL, Part
from tokenry.training.recipe import Recipe
from tokenry_workers.jobs.shards import Span, divide, whole_corpora
from tokenry_workers.reading import read_ahead
from tokenry_workers.sizing import threads_per_task
from tokenry_workers.work import Work

COUNT_STEP = "training.count"
MERGE_STEP = "training.merge"


def run(work: Work) -> None:
    job = _TrainingJob(work, work.details)
    if job.base and not job.recipe.corpora:
        trained = work.registry.ledgers.trained(job.base)
        return job.publish(edit(trained, job.base.tokenizer, job.options))
    spans = whole_corpora(work.registry, job.recipe.corpora, deduplicate=job.options.deduplicate)
    shards = divide(work.registry, spans, job.training.trainer.splitter)
    if len(shards) == 1:
        job.count(spans)
        return job.publish(job.merge(job.training.counted_here()))
    shared = {"recipe": work.details, "shard_count": len(shards)}
    return work.fan_out(
        COUNT_STEP,
        [shared | {"spans": [span.to_json() for span in each]} for each in shards],
        MERGE_STEP,
        Progress("counting", 0, sum(span.size for span in spans)),
    )


def count_shard(work: Work) -> None:
    job = _TrainingJob(work, work.details["recipe"], work.details.get("shard_count", 1))
    spans = [Span.from_json(work.registry, fields) for fields in work.details["spans"]]
    job.count(spans)
    counts = job.training.counts
    output = {
        "counts": [
            [*part, work.store(counter.dump())] for part, counter in counts.counters.items()
        ],
        "sizes": [[*part, size] for part, size in counts.sizes.items()],
        "sample": work.store(counts.sample.dump()) if job.training.trainer.needs_sample else None,
    }
    work.finish_shard(output, sum(span.size for span in spans))


def train_from_shards(work: Work) -> None:
    job, read = _TrainingJob(work, work.details), partial(blobs.read, work.registry.database)
    outputs = list(map(_in_current_form, work.shard_outputs()))
    for output in outputs:
        job.training.counts.sizes.update({Part(*part): size for *part, size in output["sizes"]})
        if output["sample"] is not None:
            job.training.counts.sample.absorb(read(output["sample"]))

    def dumps() -> Iterator[tuple[Part, bytes]]:
        for position, output in enumerate(outputs):
            work.progress("combining", position, len(outputs))
            yield from ((Part(*part), read(blob_id)) for *part, blob_id in output["counts"])

    with closing(read_ahead(dumps())) as coming:
        counters = job.training.combined(coming)
    job.publish(job.merge(counters))


def _in_current_form(output: Mapping[str, Any]) -> Mapping[str, Any]:
    """A shard that was counted before an upgrade has only a blob for each language."""
    if "sizes" in output:
        return output
    return {"counts": [[ALL, *each] for each in output.items()], "sizes": [], "sample": None}


class _Corpora(NamedTuple):
    registry: Registry
    recipe: Recipe

    def measure(self, name: str) -> Measures:
        corpus = self.registry.corpora.get(name)
        return Measures(corpus.bytes, corpus.stream_bytes, corpus.languages)

    def parallel(self, languages: Iterable[str]) -> dict[str, list[str]]:
        corpus = self.registry.corpora.get(str(self.recipe.parity_corpus))
        return self.registry.texts.parallel(corpus, languages)


class _TrainingJob:
    def __init__(self, work: Work, recipe: Mapping[str, Any], task_count: int = 1) -> None:
        self.work = work
        self.registry = work.registry
        self._threads = threads_per_task(self.registry.settings, task_count)
        self.recipe = Recipe.read(dict(recipe))
        self.options = self.recipe.options
        self.base = self.registry.catalog.resolve(self.recipe.base) if self.recipe.base else None

    @cached_property
    def training(self) -> CorpusTraining:
        base = self.base.tokenizer if self.base else None
        settings = replace(self.registry.settings, threads=self._threads)
        return CorpusTraining(self.recipe, base, _Corpora(self.registry, self.recipe), settings)

    def count(self, spans: Sequence[Span]) -> None:
        total = sum(span.size for span in spans)
        for span in spans:
            rows = self._rows(span)
            text = Text(span.name, rows, span.weight, span.start, span.counted, span.continues)
            self.training.counts.add(
                text, lambda done: self.work.progress("counting", done, total), read_ahead
            )

    def merge(self, counters: dict[str, PieceCounter]) -> Trained:
        return self.training.merge(counters, partial(self.work.progress, "merging"))

    @collection_paused()
    def publish(self, trained: Trained) -> None:
        registry, recipe, base = self.registry, self.recipe, self.base
        document = dump_document(trained.vocabulary)
        columns = _columns_of(trained.vocabulary, document)
        limits.VOCAB_SIZE.check(columns["size"], registry.settings)
        digest = digest_of(document)
        ledger_id = self.work.store(LedgerColumns.of(trained.ledger, trained.frequencies).pack())
        corpus_ids = [registry.corpora.get(each.name).id for each in recipe.corpora]
        # A vocabulary that was cut down or edited is what its base's corpora would have given.
        corpora = to_json(recipe.corpora) or registry.vocabularies.get(str(recipe.base)).corpora
        options = self.options.in_full() | {"parity_corpus": recipe.parity_corpus}
        source_settings = registry.vocabularies.source_settings(base.entry) if base else {}
        warnings = list(map(asdict, trained.warnings))

        def add_version(session: Transaction) -> dict[str, Any]:
            version = Version(
                name=self.work.job.name,
                digest=digest,
                ledger_id=ledger_id,
                merge_count=len(trained.ledger),
                options=options,
                corpora=corpora,
                base=recipe.base,
                job=self.work.job.id,
                stop_reason=trained.stop_reason,
                warnings=warnings,
                source_settings=source_settings,
                created_by=self.work.job.created_by,
                **columns,
            )
            inherited = corpora_behind(session, base.entry.id) if base else []
            blobs.keep(session, ledger_id)
            publish(session, version, document, corpus_ids + inherited)
            result = {"vocabulary": version.reference, "digest": digest}
            return {**result, "warnings": warnings} if warnings else result

        self.work.finish(add_version)

    def _rows(self, span: Span) -> Iterator[list[Run]]:
        texts, where = self.registry.texts, (span.corpus, span.start, span.end)
        if self.training.tells_languages_apart or span.corpus.kind != "text":
            yield from texts.runs(*where)
        else:  # languages may alternate by the line
            yield from ([Run(None, row)] for row in texts.read(*where))


def _columns_of(vocabulary: Vocabulary, document: bytes) -> dict[str, Any]:
    if vocabulary.library != "tokenry":
        return columns_of(load_stored(document))
    # Building an encoder only to ask it these would add to every job's time.
    special = {token.text: token.id for token in vocabulary.added_tokens if token.special}
    return {
        "mode": vocabulary.mode,
        "first_engine": "native",
        "size": vocabulary.size,
        "special_tokens": special,
    }
