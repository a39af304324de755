"""The training job: count pieces, here or in shards, then merge and publish a version."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, partial
from itertools import compress
from typing import Any

from tokenry.contract import limits
from tokenry.contract.json_form import to_json
from tokenry.errors import InvalidInput
from tokenry.garbage import collection_paused
from tokenry.pricing.languages import language_name
from tokenry.registry.database import blobs
from tokenry.registry.database.connection import Transaction
from tokenry.registry.database.models import Corpus, Version
from tokenry.registry.jobs.tasks import Progress
from tokenry.registry.jobs.training import Recipe
from tokenry.registry.vocabularies.ledger_columns import LedgerColumns
from tokenry.registry.vocabularies.store import columns_of, corpora_behind, publish
from tokenry.tokenizer.corpus_stream import DOCUMENT_END
from tokenry.tokenizer.engines.loading import load_stored
from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.tokenizer.vocabulary.stored_form import digest_of, dump_document
from tokenry.training.counting import PieceCounter
from tokenry.training.editing import edit
from tokenry.training.ledger import Trained
from tokenry.training.mix import ALL, FRACTION_UNIT, MAX_WEIGHTED_BYTES, Part, mix_weights
from tokenry.training.trainer import Training
from tokenry_workers.jobs.counting import Counts
from tokenry_workers.jobs.sample import Windows, plan_windows
from tokenry_workers.jobs.shards import Span, divide, whole_corpora
from tokenry_workers.work import Work

COUNT_STEP = "training.count"
MERGE_STEP = "training.merge"


def run(work: Work) -> None:
    job = _TrainingJob(work, work.details)
    if job.base and not job.recipe.corpora:
        trained = work.registry.ledgers.trained(job.base)
        return job.publish(edit(trained, job.base.tokenizer, job.options))
    spans = whole_corpora(work.registry, job.recipe.corpora, deduplicate=job.options.deduplicate)
    shards = divide(work.registry, spans, job.training.splitter)
    if len(shards) == 1:
        job.count(spans)
        return job.publish(job.merge(job.counted_here()))
    return work.fan_out(
        COUNT_STEP,
        [{"recipe": work.details, "spans": [span.to_json() for span in each]} for each in shards],
        MERGE_STEP,
        Progress("counting", 0, sum(span.size for span in spans)),
    )


def count_shard(work: Work) -> None:
    job = _TrainingJob(work, work.details["recipe"])
    spans = [Span.from_json(work.registry, fields) for fields in work.details["spans"]]
    job.count(spans)
    counts = job.counts
    output = {
        "counts": [
            [*part, work.store(counter.dump())] for part, counter in counts.counters.items()
        ],
        "sizes": [[*part, size] for part, size in counts.sizes.items()],
        "sample": work.store(counts.sample.dump()) if job.training.needs_sample else None,
    }
    work.finish_shard(output, sum(span.size for span in spans))


def train_from_shards(work: Work) -> None:
    job, read = _TrainingJob(work, work.details), partial(blobs.read, work.registry.database)
    outputs = list(map(_in_current_form, work.shard_outputs()))
    for output in outputs:
        job.counts.sizes.update({Part(*part): size for *part, size in output["sizes"]})
        if output["sample"] is not None:
            job.counts.sample.absorb(read(output["sample"]))

    def dumps() -> Iterator[tuple[Part, bytes]]:
        for position, output in enumerate(outputs):
            work.progress("combining", position, len(outputs))
            yield from ((Part(*part), read(blob_id)) for *part, blob_id in output["counts"])

    job.publish(job.merge(job.combined(dumps())))


def _in_current_form(output: Mapping[str, Any]) -> Mapping[str, Any]:
    """A shard that was counted before an upgrade has only a blob for each language."""
    if "sizes" in output:
        return output
    return {"counts": [[ALL, *each] for each in output.items()], "sizes": [], "sample": None}


class _TrainingJob:
    def __init__(self, work: Work, recipe: Mapping[str, Any]) -> None:
        self.work = work
        self.registry = work.registry
        self.recipe = Recipe.read(dict(recipe))
        self.options = self.recipe.options
        self.base = self.registry.catalog.resolve(self.recipe.base) if self.recipe.base else None

    @cached_property
    def training(self) -> Training:
        base = self.base.tokenizer if self.base else None
        return Training(self.options, base, threads=self.registry.settings.threads)

    @cached_property
    def counts(self) -> Counts:
        by_corpus = bool(self.recipe.shares)
        return Counts(
            self.registry, self.training, self._groups, self._windows, by_corpus=by_corpus
        )

    def count(self, spans: Sequence[Span]) -> None:
        total = sum(span.size for span in spans)
        self.counts.add(spans, lambda done: self.work.progress("counting", done, total))

    def counted_here(self) -> dict[str, PieceCounter]:
        counters = self.counts.counters
        if self.recipe.shares or self.options.language_temperature != 1:
            return self.combined((part, counters.pop(part).dump()) for part in list(counters))
        return {part.language: counter for part, counter in counters.items()}

    def combined(self, dumps: Iterable[tuple[Part, bytes]]) -> dict[str, PieceCounter]:
        """Add counts up by the mix's weights: for each language under parity, or else for all."""
        weights, unit = self._mix
        counters: dict[str, PieceCounter] = defaultdict(
            partial(self._new_counter, self.training.counter, unit)
        )
        for part, dumped in dumps:
            counters[self._competitor(part)].absorb(dumped, weights.get(part, unit))
        return dict(counters)

    @collection_paused()
    def merge(self, counters: dict[str, PieceCounter]) -> Trained:
        samples = self._counted_sample() if self.training.needs_sample else {}
        sentences, competitors = None, [ALL]
        if self.recipe.parity_corpus is not None:
            competitors = sorted(counters or samples)
            sentences = self._shared_sentences(self.recipe.parity_corpus, competitors)
        return self.training.run_parity(
            {each: counters.get(each) or self.training.counter() for each in competitors},
            sentences,
            partial(self.work.progress, "merging"),
            {each: samples.get(each) or self.training.sample_counter() for each in competitors},
        )

    @collection_paused()
    def publish(self, trained: Trained) -> None:
        registry, recipe, base = self.registry, self.recipe, self.base
        document = dump_document(trained.vocabulary)
        columns = _columns_of(trained.vocabulary, document)
        limits.VOCAB_SIZE.check(columns["size"], registry.settings)
        digest = digest_of(document)
        ledger_id = self.work.store(LedgerColumns.of(trained.ledger, trained.frequencies).pack())
        corpus_ids = [corpus.id for corpus in self._corpora]
        # A vocabulary that was cut down or edited is what its base's corpora would have given.
        corpora = to_json(recipe.corpora) or registry.vocabularies.get(str(recipe.base)).corpora
        options = self.options.in_full() | {"parity_corpus": recipe.parity_corpus}

        def add_version(session: Transaction) -> dict[str, str]:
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
                created_by=self.work.job.created_by,
                **columns,
            )
            inherited = corpora_behind(session, base.entry.id) if base else []
            blobs.keep(session, ledger_id)
            publish(session, version, document, corpus_ids + inherited)
            return {"vocabulary": version.reference, "digest": digest}

        self.work.finish(add_version)

    @cached_property
    def _corpora(self) -> list[Corpus]:
        return [self.registry.corpora.get(each.name) for each in self.recipe.corpora]

    @cached_property
    def _groups(self) -> dict[str, str]:
        """Two spellings of one language, such as ja and jpn, are one group."""
        if columns := self.recipe.parity_columns:
            smallest = {column: tag for tag, column in sorted(columns.items(), reverse=True)}
            return {tag: smallest[column] for tag, column in columns.items()}
        if self.options.language_temperature == 1:
            return {}
        return {tag: language_name(tag) for corpus in self._corpora for tag in corpus.languages}

    @cached_property
    def _mix(self) -> tuple[dict[Part, int], int]:
        sizes: Counter[Part] = Counter()
        for part, size in self.counts.sizes.items():
            sizes[self.counts.part(*part)] += size
        return mix_weights(sizes, self.recipe.shares, self.options.language_temperature)

    @cached_property
    def _windows(self) -> dict[str, Windows]:
        """Planned before any text is read, from what is known of each corpus as a whole."""
        if not self.training.needs_sample:
            return {}
        sizes: Counter[Part] = Counter()
        for corpus, listed in zip(self._corpora, self.recipe.corpora, strict=True):
            group = self._groups.get(min(corpus.languages, default=ALL), ALL)
            sizes[Part(listed.name, group)] += corpus.bytes * listed.weight
        weights, _ = mix_weights(sizes, self.recipe.shares, self.options.language_temperature)
        return plan_windows(
            {str(corpus.name): corpus.stream_bytes for corpus in self._corpora},
            {part.corpus: size * weights[part] for part, size in sizes.items()},
            self.training.sample_bytes,
        )

    def _counted_sample(self) -> dict[str, PieceCounter]:
        """The sample's counts are scaled up, so that they estimate the whole corpus's."""
        weights, unit = self._mix
        sizes, sampled = self.counts.sizes, self.counts.sample.sizes()
        is_whole = all(each.length == each.stream_bytes for each in self._windows.values())
        has_room = sizes.total() * FRACTION_UNIT <= MAX_WEIGHTED_BYTES
        sample_unit = FRACTION_UNIT if has_room and not is_whole else unit
        counters: dict[str, PieceCounter] = defaultdict(
            partial(self._new_counter, self.training.sample_counter, sample_unit)
        )
        for part, text in self.counts.sample.drain():
            if text.strip(DOCUMENT_END):
                scale = Fraction(sizes[part] * sample_unit, sampled[part] * unit)
                weight = round(weights[self.counts.part(*part)] * scale)
                counters[self._competitor(part)].add(text, weight)
        return dict(counters)

    def _new_counter(self, make: Callable[..., PieceCounter], unit: int) -> PieceCounter:
        counter = make(memory_bytes=self.registry.settings.training_memory_bytes, threads=1)
        counter.unit = unit
        return counter

    def _competitor(self, part: Part) -> str:
        return ALL if self.recipe.parity_corpus is None else part.language

    def _shared_sentences(self, parity_corpus: str, groups: Iterable[str]) -> dict[str, list[str]]:
        """For each language with training text, the sentences that all such languages have."""
        columns = {group: self.recipe.parity_columns[group] for group in groups}
        parallel = self.registry.corpora.get(parity_corpus)
        sentences = self.registry.texts.parallel(parallel, columns.values())
        shared = [all(row) for row in zip(*sentences.values(), strict=True)]
        if not any(shared):
            raise InvalidInput(
                "no_shared_sentences",
                f"No sentence of '{parity_corpus}' is there in all of {', '.join(sentences)}. "
                "Fill in its empty cells.",
            )
        return {
            group: list(compress(sentences[column], shared)) for group, column in columns.items()
        }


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
