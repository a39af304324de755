"""Estimates what a workload costs in each language, with one model or with several."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from tokenry.contract import limits
from tokenry.contract.cost import (
    ComparedEstimate,
    CostComparison,
    CostComparisonRequest,
    CostEstimate,
    EstimateRequest,
    LanguageCost,
    Workload,
)
from tokenry.errors import NotFound, Notice, TokenryError
from tokenry.models.families import FAMILIES
from tokenry.models.own import OwnModels
from tokenry.models.resolving import Model, resolve_model
from tokenry.models.windows import UNKNOWN_WINDOW, Window
from tokenry.pricing.budget import Budget, Conversion
from tokenry.pricing.evidence import (
    Evidence,
    ParallelCorpus,
    Source,
    Store,
    built_in_evidence,
    corpus_evidence,
    translation_evidence,
)
from tokenry.pricing.flores import FLORES
from tokenry.pricing.languages import language_name
from tokenry.pricing.premiums import token_ratio
from tokenry.pricing.prices import Tariff, given_tariff, model_tariff
from tokenry.pricing.stand_ins import stand_in_warning, stated_family_warning
from tokenry.pricing.starter import STARTER


class _Counted(NamedTuple):
    """A workload as one vocabulary counts it."""

    source: Source
    evidence: Evidence
    input_tokens: int


class _Bid(NamedTuple):
    """What one request in one language costs with one model."""

    cost: Decimal
    low: Decimal
    high: Decimal
    model: str
    vocabulary: Hashable
    fits: bool | None


def estimate_cost(request: EstimateRequest, own_models: OwnModels, store: Store) -> CostEstimate:
    model = resolve_model(request.model, request.provider, own_models) if request.model else None
    tariff = given_tariff(request.price) if request.price else None
    if model:
        tariff = _tariff(request, model)
    source = _source(store, model, request.family, request.vocabulary)
    counted = _count(request, source, _corpus(request, store, [source]))
    estimate = _budget(request, counted, counted, model, tariff).estimate()
    if model:
        estimate.warnings.extend(_model_warnings(model, source, request.vocabulary, estimate))
    return estimate


def compare_costs(
    request: CostComparisonRequest, own_models: OwnModels, store: Store
) -> CostComparison:
    """The workload is stated in the first model's tokens, and converted for each of the others."""
    priced = []
    for index, name in enumerate(request.models):
        with _pointing_at(f"/models/{index}"):
            model = resolve_model(name, request.provider, own_models)
            tariff = _tariff(request, model)
            priced.append((model, tariff, _source(store, model, request.families.get(name))))
    corpus = _corpus(request, store, [source for *_, source in priced])

    counted: dict[Hashable, _Counted] = {}
    estimates: list[ComparedEstimate] = []
    bids: dict[str, list[_Bid]] = {}
    for index, (model, tariff, source) in enumerate(priced):
        store.check()
        with _pointing_at(f"/models/{index}"):
            if source.identity not in counted:
                counted[source.identity] = _count(request, source, corpus)
            first = next(iter(counted.values()))
            budget = _budget(request, counted[source.identity], first, model, tariff)
            estimate = budget.estimate()
        estimate.warnings.extend(_model_warnings(model, source, None, estimate))
        ratio = float(budget.conversion.other)
        estimates.append(ComparedEstimate.of(estimate, model=model.name, token_ratio=ratio))
        for row in estimate.languages:
            bids.setdefault(row.language, []).append(_bid(budget, tariff, row, model))
        request = _with_matched_languages(request, estimate.languages)
    return CostComparison(
        estimates=estimates,
        cheapest={language: _cheapest(each) for language, each in bids.items()},
        warnings=[_conversion_warning(estimates[0])] if len(counted) > 1 else [],
    )


def _tariff(workload: Workload, model: Model) -> Tariff:
    day = workload.date or datetime.now(UTC).date()
    return model_tariff(model, day, workload.processing or "standard")


def _source(
    store: Store, model: Model | None, family: str | None, vocabulary: str | None = None
) -> Source:
    """What the caller states comes before what is known of the model."""
    if family:
        return Source(store, FAMILIES[family])
    reference = model.vocabulary if model and vocabulary is None else vocabulary
    if reference is not None:
        stored = store.vocabulary(reference)
        return Source(store, stored.family, stored)
    assert model is not None
    if model.family:
        return Source(store, model.family)
    nearest = model.identity.family if model.identity else None
    return Source(store, unknown_model=model.name, nearest=nearest)


def _corpus(workload: Workload, store: Store, sources: Sequence[Source]) -> ParallelCorpus | None:
    """Return None for `translations`, and for the built-in measurements."""
    is_measured = all(source.family or not source.vocabulary for source in sources)
    if workload.translations or (is_measured and workload.corpus is None):
        return None
    try:
        corpus = store.corpus(STARTER if workload.corpus is None else workload.corpus)
    except NotFound:
        if is_measured and workload.corpus == FLORES:
            return None
        raise
    # It is counted while the caller waits, once for each vocabulary.
    times = len({source.identity for source in sources})
    limits.ESTIMATE_BYTES.check(times * corpus.size, store.settings, "/corpus")
    limits.ESTIMATE_DOCUMENTS.check(times * corpus.sentences, store.settings, "/corpus")
    return corpus


def _count(workload: Workload, source: Source, corpus: ParallelCorpus | None) -> _Counted:
    if workload.translations:
        evidence = translation_evidence(source, workload.translations, workload.language)
        assert evidence.counts is not None
        return _Counted(source, evidence, int(evidence.counts.tokens[evidence.reference][0]))
    if corpus:
        evidence = corpus_evidence(source, corpus, workload.language, workload.languages)
    else:
        evidence = built_in_evidence(source, workload.language)
    if workload.text is None:
        return _Counted(source, evidence, workload.input_tokens or 0)
    (tokens,), _ = source.counter_for([workload.text], "/text")([workload.text])
    return _Counted(source, evidence, tokens)


def _budget(
    workload: Workload, own: _Counted, first: _Counted, model: Model | None, tariff: Tariff | None
) -> Budget:
    window = model.window if model else UNKNOWN_WINDOW
    return Budget(
        workload=workload,
        input_tokens=first.input_tokens,
        source=own.source,
        evidence=own.evidence,
        conversion=Conversion() if own is first else _conversion(workload, own, first),
        tariff=tariff,
        window=Window(workload.context_window or window.context_window, window.max_input_tokens),
    )


def _conversion(workload: Workload, own: _Counted, first: _Counted) -> Conversion:
    """A text that both have counted gives its own ratio. All else takes that of the sentences."""
    if own.evidence.counts and first.evidence.counts:
        ratio = token_ratio(own.evidence.counts, first.evidence.counts, first.evidence.reference)
        conversion = Conversion(ratio, ratio)
    else:
        ours, theirs = own.evidence.size, first.evidence.size
        assert ours is not None
        assert theirs is not None
        ratio = Fraction(ours.tokens, theirs.tokens)
        least = Fraction(ours.low) / Fraction(theirs.high)
        most = Fraction(ours.high) / Fraction(theirs.low)
        conversion = Conversion(ratio, ratio, spread=(least / ratio, most / ratio))
    if workload.text is not None and first.input_tokens:
        return conversion._replace(input=Fraction(own.input_tokens, first.input_tokens))
    return conversion


def _bid(budget: Budget, tariff: Tariff, row: LanguageCost, model: Model) -> _Bid:
    """A row's own interval will not do, since it is 0 for a language with no requests."""
    likely, low, high = budget.tokens(row.language)
    costs = tariff.cost(likely), tariff.least_cost(low), tariff.cost(high)
    # Models with one vocabulary have the same tokens, whatever those are, but hours may differ.
    is_steady = tariff.cheapest.prices == tariff.dearest.prices
    vocabulary = budget.source.identity if is_steady else (model.name, "by the hour")
    return _Bid(*costs, model.name, vocabulary, row.fits)


def _cheapest(bids: Sequence[_Bid]) -> str | None:
    """Return the model that surely fits, and surely costs less than every other that may."""
    possible = sorted((bid for bid in bids if bid.fits is not False), key=lambda bid: bid.cost)
    if not possible or not possible[0].fits:
        return None
    best, *others = possible
    for other in others:
        is_comparable = other.vocabulary == best.vocabulary
        if best.cost == other.cost if is_comparable else best.high >= other.low:
            return None
    return best.model


def _with_matched_languages(
    request: CostComparisonRequest, rows: Sequence[LanguageCost]
) -> CostComparisonRequest:
    """Matching a thousand names takes a while, so later models get the first one's matches."""
    if request.languages is not None:
        request = replace(request, languages=[row.language for row in rows])
    if isinstance(request.requests, Mapping):
        request = replace(request, requests={row.language: row.requests for row in rows})
    return request


@contextmanager
def _pointing_at(pointer: str) -> Iterator[None]:
    """Make an error about `model` point at one of `models`."""
    try:
        yield
    except TokenryError as error:
        if error.pointer == "/model":
            error.pointer = pointer
        raise


def _model_warnings(
    model: Model, source: Source, named_vocabulary: str | None, estimate: CostEstimate
) -> Iterator[Notice]:
    is_own_family = source.family is not None and source.family == model.family
    stored = source.vocabulary
    if named_vocabulary and stored and not is_own_family:
        if (
            not model.vocabulary
            or source.store.vocabulary(model.vocabulary).digest != stored.digest
        ):
            premiums = {row.language: row.premium for row in estimate.languages}
            yield stand_in_warning(stored.reference, source.family, model, premiums)
    elif source.family and not is_own_family and not (model.vocabulary and stored):
        yield stated_family_warning(model, source.family)
    if estimate.context_window is None:
        yield Notice(
            "unknown_context_window",
            f"The context window of {model.name} is not known. Send `context_window` to check it.",
        )


def _conversion_warning(first: ComparedEstimate) -> Notice:
    language = language_name(first.languages[0].language)
    sentences = f"the {language} of {first.corpus}" if first.corpus else f"your {language}"
    return Notice(
        "converted_tokens",
        f"Token counts are those of {first.model}, converted for the other models by their "
        f"ratio on {sentences}. Other kinds of text, such as code, have other ratios, and models "
        "differ in how much they write.",
    )
