"""Turns a request to train into a job, refusing at once whatever can be known to fail."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from tokenry.contract import limits
from tokenry.contract.json_form import to_json
from tokenry.contract.training import TrainingRequest, WeightedCorpus
from tokenry.contract.vocabularies import TrainingCorpus
from tokenry.errors import InvalidInput
from tokenry.intake import read_inline
from tokenry.registry.corpora.store import Corpora
from tokenry.registry.corpora.texts import require_parallel, require_stored
from tokenry.registry.database.models import Corpus, Job
from tokenry.registry.jobs.store import Jobs, Plan
from tokenry.registry.vocabularies.catalog import Catalog
from tokenry.registry.vocabularies.ledgers import Ledgers
from tokenry.registry.vocabularies.store import Vocabularies
from tokenry.settings import Settings
from tokenry.training.editing import check_edit
from tokenry.training.mix import ALL, MAX_WEIGHTED_BYTES, Part, check_languages, mix_weights
from tokenry.training.options import check_template_roles, resolve_options
from tokenry.training.pruning import check_pruning
from tokenry.training.recipe import (
    Recipe,
    check_needs_no_text,
    check_parity,
    parity_columns,
    shares_by_name,
)
from tokenry.training.trainer import rehearse_targets

KIND = "training"


class Trainings:
    def __init__(
        self,
        corpora: Corpora,
        catalog: Catalog,
        vocabularies: Vocabularies,
        ledgers: Ledgers,
        jobs: Jobs,
        settings: Settings,
    ) -> None:
        self._corpora = corpora
        self._catalog = catalog
        self._vocabularies = vocabularies
        self._ledgers = ledgers
        self._jobs = jobs
        self._settings = settings

    def submit(
        self, request: TrainingRequest, idempotency_key: str | None = None, by: str | None = None
    ) -> Job:
        return self._jobs.submit(
            KIND, request.as_sent(), lambda: self._plan(request, by), idempotency_key, by
        )

    def _plan(self, request: TrainingRequest, by: str | None) -> Plan:
        documents, shown = request.documents, request.as_sent()
        if documents is not None and request.corpora is not None:
            raise InvalidInput(
                "conflicting_fields", "Send `corpora` or `documents`, not both.", "/documents"
            )
        base = None if request.base is None else self._catalog.resolve(request.base, fresh=True)
        has_text = bool(request.corpora or documents)
        options = resolve_options(request, base.tokenizer if base else None, has_text=has_text)
        limits.VOCAB_SIZE.check(options.vocab_size or 0, self._settings, "/vocab_size")
        parallel = self._parity_corpus(request)
        if documents is None and not request.corpora:
            edited = base.tokenizer if base else None
            check_needs_no_text(request, edited, options, "`corpora` or `documents`")
            if base:
                check_edit(self._ledgers.trained(base), base.tokenizer, options)
        if base and options.prune_to is not None:
            check_pruning(base.tokenizer, options, options.prune_to)
        source_settings = self._vocabularies.source_settings(base.entry) if base else {}
        if base:
            check_template_roles(options, base.tokenizer.vocabulary, source_settings)
        rehearse_targets(options, base.tokenizer if base else None, source_settings)

        entries = [
            WeightedCorpus(name=each) if isinstance(each, str) else each
            for each in request.corpora or ()
        ]
        corpora = [self._corpora.get(entry.name) for entry in entries]
        _check_mix(entries, corpora)
        if options.language_temperature != 1:
            labelled = [each.get("language") for each in documents or () if isinstance(each, dict)]
            check_languages([*labelled, *(tag for each in corpora for tag in each.languages)])
        if options.deduplicate:
            for corpus in corpora:
                require_stored(corpus, "`deduplicate`", "/deduplicate")
        columns = _parity_columns(corpora, documents, parallel) if parallel else {}
        # Last, so that a request which is refused stores nothing.
        if documents is not None:
            inline, _ = self._corpora.store(
                None, read_inline(documents), by, vocabulary=request.name
            )
            corpora, entries = [inline], [WeightedCorpus(name=str(inline.name))]
            del shown["documents"]
            shown["corpora"] = [inline.name]

        pinned = [
            TrainingCorpus.of(entry, digest=corpus.digest, weight=entry.weight or 1)
            for entry, corpus in zip(entries, corpora, strict=True)
        ]
        recipe = Recipe(
            options,
            pinned,
            base.reference if base else None,
            parallel.name if parallel else None,
            columns,
        )
        needed = [*corpora, parallel] if parallel else corpora
        return Plan(to_json(recipe), request.name, needed, [base.entry] if base else [], shown)

    def _parity_corpus(self, request: TrainingRequest) -> Corpus | None:
        check_parity(request, request.parity_corpus)
        if request.parity_corpus is None:
            return None
        corpus = self._corpora.get(request.parity_corpus)
        require_parallel(corpus, "/parity_corpus")
        return corpus


def _check_mix(entries: Sequence[WeightedCorpus], corpora: Sequence[Corpus]) -> None:
    uses, sizes = Counter(entry.name for entry in entries), Counter[Part]()
    for position, (entry, corpus) in enumerate(zip(entries, corpora, strict=True)):
        sizes[Part(entry.name, ALL)] += corpus.bytes * (entry.weight or 1)
        if sizes.total() > MAX_WEIGHTED_BYTES:
            raise InvalidInput(
                "invalid_weight",
                "A weight must be small enough for counts to fit in 64 bits.",
                f"/corpora/{position}/weight",
                value=entry.weight,
            )
        if entry.share is not None and (entry.weight is not None or uses[entry.name] > 1):
            raise InvalidInput(
                "conflicting_fields",
                "List a corpus that has a `share` once, and with no `weight`.",
                f"/corpora/{position}/share",
            )
    shares = shares_by_name(entries)
    if len(shares) < len(entries) and sum(map(Decimal, map(str, shares.values()))) >= 1:
        raise InvalidInput(
            "invalid_share",
            "The shares leave nothing for the corpora that have none. Give each corpus a `share`, "
            "or make them add up to less than 1.",
            "/corpora",
        )
    mix_weights(sizes, shares, temperature=1)


def _parity_columns(
    corpora: Sequence[Corpus], documents: Sequence[Any] | None, parallel: Corpus
) -> dict[str, str]:
    sources = [
        (f"The corpus '{corpus.name}'", f"/corpora/{position}", corpus.run_languages)
        for position, corpus in enumerate(corpora)
    ]
    if documents is not None:
        languages = dict.fromkeys(each.language for each in read_inline(documents).fragments)
        sources.append(("`documents`", "/documents", list(languages)))
    return parity_columns(sources, str(parallel.name), parallel.languages)
