"""Turns a request to train into a job, refusing at once whatever can be known to fail."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from decimal import Decimal
from typing import Any

from tokenry.errors import InvalidInput
from tokenry.intake import read_inline
from tokenry.pricing.languages import match_language
from tokenry.registry.corpora.store import Corpora
from tokenry.registry.corpora.texts import require_parallel, require_stored
from tokenry.registry.database.models import Corpus, Job
from tokenry.registry.jobs.store import Jobs, Plan
from tokenry.registry.names import check_name
from tokenry.registry.vocabularies.catalog import Catalog, Resolved
from tokenry.registry.vocabularies.ledgers import Ledgers
from tokenry.settings import Settings
from tokenry.training.editing import check_edit
from tokenry.training.mix import MAX_WEIGHTED_BYTES, Part, check_languages, mix_weights
from tokenry.training.options import EDITS, TrainingOptions, resolve_options
from tokenry.training.pruning import check_pruning

KIND = "training"

Request = Mapping[str, Any]


@dataclass(frozen=True)
class Recipe:
    """What a worker is told. Its names cannot change their meaning while the job lasts."""

    options: dict[str, Any]
    corpora: list[dict[str, Any]]  # name, digest, weight and any share; none for an edit
    base: str | None
    parity_corpus: str | None
    parity_columns: dict[str, str]  # for each language of the corpora, the parallel corpus's

    @property
    def shares(self) -> dict[str, float]:
        return _shares_by_name(self.corpora)


class Trainings:
    def __init__(
        self, corpora: Corpora, catalog: Catalog, ledgers: Ledgers, jobs: Jobs, settings: Settings
    ) -> None:
        self._corpora = corpora
        self._catalog = catalog
        self._ledgers = ledgers
        self._jobs = jobs
        self._max_vocab_size = settings.max_vocab_size

    def submit(
        self, request: Request, idempotency_key: str | None = None, by: str | None = None
    ) -> Job:
        """`request` holds only the fields that were sent."""
        return self._jobs.submit(
            KIND, request, lambda: self._plan(request, by), idempotency_key, by
        )

    def _plan(self, request: Request, by: str | None) -> Plan:
        check_name(request["name"], "/name")
        shown = dict(request)
        documents, listed = shown.pop("documents", None), request.get("corpora")
        if documents is not None and listed is not None:
            raise InvalidInput(
                "conflicting_fields", "Send `corpora` or `documents`, not both.", "/documents"
            )
        reference = request.get("base")
        base = None if reference is None else self._catalog.resolve(reference, fresh=True)
        options = resolve_options(request, base.tokenizer if base else None)
        self.check_size(options)
        parallel = self._parity_corpus(request, options)

        if documents is None and not listed:
            self._check_edit(request, base, options)
        if base and options.prune_to is not None:
            check_pruning(base.tokenizer, options, options.prune_to)
        entries: list[Request] = [
            {"name": each} if isinstance(each, str) else each for each in listed or ()
        ]
        weighted = [(self._corpora.get(each["name"]), each.get("weight", 1)) for each in entries]
        _check_weights(weighted)
        _check_shares(entries, weighted)
        if options.language_temperature != 1:
            labelled = [each.get("language") for each in documents or () if isinstance(each, dict)]
            check_languages([*labelled, *(tag for c, _ in weighted for tag in c.languages)])
        for corpus, _ in weighted if options.deduplicate else ():
            require_stored(corpus, "`deduplicate`", "/deduplicate")
        columns = _parity_columns(weighted, documents, parallel) if parallel else {}
        # Last, so that a request which is refused stores nothing.
        if documents is not None:
            inline, _ = self._corpora.store(None, read_inline(documents), by)
            weighted, shown["corpora"] = [(inline, 1)], [inline.name]

        corpora = [{"name": c.name, "digest": c.digest, "weight": weight} for c, weight in weighted]
        for corpus_entry, entry in zip(corpora, entries, strict=False):
            corpus_entry |= {"share": entry["share"]} if "share" in entry else {}
        recipe = Recipe(
            asdict(options),
            corpora,
            base.reference if base else None,
            parallel.name if parallel else None,
            columns,
        )
        needed = [corpus for corpus, _ in weighted] + ([parallel] if parallel else [])
        return Plan(asdict(recipe), request["name"], needed, [base.entry] if base else [], shown)

    def check_size(self, options: TrainingOptions) -> None:
        if options.vocab_size is not None and options.vocab_size > self._max_vocab_size:
            raise InvalidInput(
                "vocab_size_too_large",
                f"vocab_size may be at most {self._max_vocab_size:,} (TOKENRY_MAX_VOCAB_SIZE).",
                "/vocab_size",
            )

    def _check_edit(
        self, request: Request, base: Resolved | None, options: TrainingOptions
    ) -> None:
        cuts = base and options.vocab_size is not None and options.vocab_size <= base.tokenizer.size
        if base is None or not (cuts or any(name in request for name in EDITS)):
            way_out = ", or a smaller `vocab_size` to cut the base down" if base else ""
            raise InvalidInput(
                "no_corpus",
                f"There is nothing to train on. Send `corpora` or `documents`{way_out}.",
                "/corpora",
            )
        check_edit(self._ledgers.trained(base), base.tokenizer, options)

    def _parity_corpus(self, request: Request, options: TrainingOptions) -> Corpus | None:
        name = request.get("parity_corpus")
        if (options.objective == "parity") != (name is not None):
            raise InvalidInput(
                "conflicting_fields",
                'The objective "parity" and `parity_corpus` go together. Send both or neither.',
                "/parity_corpus",
            )
        if name is None:
            return None
        corpus = self._corpora.get(name)
        require_parallel(corpus, "/parity_corpus")
        return corpus


def _check_weights(weighted: Sequence[tuple[Corpus, int]]) -> None:
    total = 0
    for position, (corpus, weight) in enumerate(weighted):
        total += corpus.bytes * weight
        if weight < 1 or total > MAX_WEIGHTED_BYTES:
            raise InvalidInput(
                "invalid_weight",
                "A weight is at least 1, and small enough for counts to fit in 64 bits.",
                f"/corpora/{position}/weight",
            )


def _shares_by_name(entries: Sequence[Request]) -> dict[str, float]:
    return {entry["name"]: entry["share"] for entry in entries if "share" in entry}


def _check_shares(entries: Sequence[Request], weighted: Sequence[tuple[Corpus, int]]) -> None:
    if not (shares := _shares_by_name(entries)):
        return
    uses = Counter(entry["name"] for entry in entries)
    for position, entry in enumerate(entries):
        if "share" in entry and ("weight" in entry or uses[entry["name"]] > 1):
            raise InvalidInput(
                "conflicting_fields",
                "List a corpus that has a `share` once, and with no `weight`.",
                f"/corpora/{position}/share",
            )
    if len(shares) < len(entries) and sum(map(Decimal, map(str, shares.values()))) >= 1:
        raise InvalidInput(
            "invalid_share",
            "The shares leave nothing for the corpora that have none. Give each corpus a `share`, "
            "or make them add up to less than 1.",
            "/corpora",
        )
    mix_weights({Part(str(c.name), ""): c.bytes * weight for c, weight in weighted}, shares, 1)


def _parity_columns(
    weighted: Sequence[tuple[Corpus, int]], documents: Sequence[Any] | None, parallel: Corpus
) -> dict[str, str]:
    sources = [
        (f"The corpus '{corpus.name}'", f"/corpora/{position}", corpus.run_languages)
        for position, (corpus, _) in enumerate(weighted)
    ]
    if documents is not None:
        languages = dict.fromkeys(each.language for each in read_inline(documents).fragments)
        sources.append(("`documents`", "/documents", list(languages)))
    columns = {}
    for source, pointer, labels in sources:
        for language in labels:
            if language is None:
                raise InvalidInput(
                    "language_required",
                    f"{source} has documents with no language, and parity must know each one's. "
                    "Give them a `language`.",
                    pointer,
                )
            try:
                columns[language] = match_language(language, parallel.languages)
            except InvalidInput as error:
                detail = f"parity_corpus '{parallel.name}' must have every language trained on."
                raise InvalidInput(error.code, f"{detail} {error}", "/parity_corpus") from None
    return columns
