"""The answers of /cost-estimate and /cost-comparison."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields, replace
from datetime import UTC, date, datetime
from fractions import Fraction
from typing import Any, NamedTuple

from tokenry.api.http.context import client_check, registry, resolve
from tokenry.api.resources.cost import counting
from tokenry.api.resources.cost.counting import CLAUDE_SAMPLE_BYTES, Source
from tokenry.errors import NotFound, Notice, TokenryError
from tokenry.models.families import FAMILIES, Family
from tokenry.models.resolving import resolve_model
from tokenry.pricing.budget import Conversion, Evidence, Workload, cheapest_models, estimate
from tokenry.pricing.flores import FLORES, measurements
from tokenry.pricing.languages import language_name
from tokenry.pricing.model_prices import find_price
from tokenry.pricing.model_vocabularies import (
    assumed_family_warnings,
    known_family,
    require_family,
    stand_in_warning,
)
from tokenry.pricing.premiums import token_ratio
from tokenry.pricing.prices import GivenPrice, Price
from tokenry.pricing.starter import STARTER, STARTER_NOTICE
from tokenry.registry.database.models import Corpus
from tokenry.registry.families import belongs_to
from tokenry.registry.vocabularies.catalog import Resolved

Body = Mapping[str, Any]


class _Counted(NamedTuple):
    """A request as one vocabulary counts it."""

    source: Source
    corpus: Corpus | None
    evidence: Evidence
    input_tokens: int


def estimate_one(body: Body) -> dict[str, Any]:
    model = body.get("model")
    if "vocabulary" in body:
        resolved = resolve(body["vocabulary"])
        source = Source(resolved=resolved)
        price = _price(body, model)
    else:
        price = _price(body, model)
        source = Source(_family(body.get("model", ""), body.get("family"), "family"))
    counted = _count(body, source, _corpus(body, vocabularies=1))
    return _answer(body, counted, _workload(body, counted.input_tokens), model, price)


def compare_models(body: Body) -> dict[str, Any]:
    """The workload is stated in the first model's tokens, and converted for each of the others."""
    models, stated = body["models"], body.get("families", {})
    prices, families = [], []
    for index, model in enumerate(models):
        with _pointing_at(f"/models/{index}"):
            prices.append(_price(body, model))
            families.append(_family(model, stated.get(model), "families"))
    corpus = _corpus(body, vocabularies=len(set(families)))

    counted: dict[Family, _Counted] = {}
    estimates = []
    check = client_check()
    for index, (model, price, family) in enumerate(zip(models, prices, families, strict=True)):
        check()
        with _pointing_at(f"/models/{index}"):
            if family not in counted:
                counted[family] = _count(body, Source(family), corpus)
            own, first = counted[family], counted[families[0]]
            conversion = _conversion(body, own, first) if own is not first else Conversion()
            workload = replace(_workload(body, first.input_tokens), conversion=conversion)
            answer = _answer(body, own, workload, model, price)
        estimates.append({"model": model, "token_ratio": float(conversion.other), **answer})
        body = _with_matched_languages(body, answer["languages"])
    return {
        "estimates": estimates,
        "cheapest": cheapest_models(estimates),
        "warnings": [_conversion_warning(estimates[0])] if len(counted) > 1 else [],
    }


def today() -> date:
    return datetime.now(UTC).date()


def _with_matched_languages(body: Body, rows: Sequence[Body]) -> Body:
    """Matching a thousand names takes a while, so later models get the first one's matches."""
    matched = dict(body)
    if "languages" in body:
        matched["languages"] = [row["language"] for row in rows]
    if isinstance(body.get("requests"), Mapping):
        matched["requests"] = {row["language"]: row["requests"] for row in rows}
    return matched


@contextmanager
def _pointing_at(pointer: str) -> Iterator[None]:
    """Make an error about `model` point at one of `models`."""
    try:
        yield
    except TokenryError as error:
        if error.pointer == "/model":
            error.pointer = pointer
        raise


def _price(body: Body, model: str | None) -> Price | None:
    if model is None:
        return GivenPrice(**body["price"]) if "price" in body else None
    resolved = resolve_model(model, body.get("provider"))
    return find_price(resolved, body.get("date") or today(), body.get("processing", "standard"))


def _family(model: str, stated: str | None, field: str) -> Family:
    return FAMILIES[stated] if stated else require_family(model, field)


def _corpus(body: Body, vocabularies: int) -> Corpus | None:
    """None for `translations`, and for the built-in measurements."""
    has_vocabulary = "vocabulary" in body
    if "translations" in body or not (has_vocabulary or "corpus" in body):
        return None
    try:
        corpus = registry().corpora.get(body.get("corpus", STARTER))
    except NotFound:
        if body.get("corpus") == FLORES and not has_vocabulary:
            return None
        raise
    counting.require_usable(corpus, vocabularies)
    return corpus


def _count(body: Body, source: Source, corpus: Corpus | None) -> _Counted:
    language = body["language"]
    if "translations" in body:
        evidence = counting.translation_evidence(source, body["translations"], language)
        assert evidence.counts is not None
        return _Counted(source, None, evidence, int(evidence.counts.tokens[evidence.reference][0]))
    if corpus:
        evidence = counting.corpus_evidence(source, corpus, language, body.get("languages"))
    else:
        assert source.family is not None
        evidence = counting.built_in_evidence(source.family, language)
    tokens = counting.count_text(source, body["text"]) if "text" in body else body["input_tokens"]
    return _Counted(source, corpus, evidence, tokens)


def _workload(body: Body, input_tokens: int) -> Workload:
    given = {field.name: body[field.name] for field in fields(Workload) if field.name in body}
    given["input_tokens"] = input_tokens
    return Workload(**given)


def _conversion(body: Body, own: _Counted, first: _Counted) -> Conversion:
    """A text that both have counted gives its own ratio. All else takes that of the sentences."""
    reference = first.evidence.reference
    if own.evidence.counts and first.evidence.counts:
        ratio = token_ratio(own.evidence.counts, first.evidence.counts, reference)
    else:
        ours, theirs = (each.source.family for each in (own, first))
        assert ours is not None
        assert theirs is not None
        table = measurements()
        ratio = Fraction(table[ours.name][reference].tokens, table[theirs.name][reference].tokens)
    if "text" in body and first.input_tokens:
        return Conversion(Fraction(own.input_tokens, first.input_tokens), ratio)
    return Conversion(ratio, ratio)


def _answer(
    body: Body, counted: _Counted, workload: Workload, model: str | None, price: Price | None
) -> dict[str, Any]:
    source, corpus, evidence, _ = counted
    answer = {
        **source.provenance(),
        "corpus": corpus.name if corpus else None if evidence.counts else FLORES,
        "corpus_digest": corpus and corpus.digest,
        **estimate(workload, evidence, body.get("languages"), price, body.get("context_window")),
    }
    if model:
        answer["warnings"] += _model_warnings(source, model, answer)
    if corpus:
        answer["warnings"] += _corpus_warnings(source, corpus, evidence)
    return answer


def _model_warnings(source: Source, model: str, answer: Mapping[str, Any]) -> Iterator[Notice]:
    if source.family:
        yield from assumed_family_warnings(model, source.family)
    elif source.resolved:
        yield from _stand_in_warnings(source.resolved, model, answer["languages"])
    if answer["context_window"] is None:
        detail = f"The context window of {model} is not known. Send `context_window` to check it."
        yield Notice("unknown_context_window", detail)


def _stand_in_warnings(resolved: Resolved, model: str, rows: Sequence[Body]) -> Iterator[Notice]:
    copied = (family for family in FAMILIES.values() if belongs_to(registry(), resolved, family))
    stand_in = next(copied, None)
    if stand_in is None or stand_in != known_family(model):
        premiums = {row["language"]: row["premium"] for row in rows}
        yield stand_in_warning(resolved.reference, stand_in, model, premiums)


def _corpus_warnings(source: Source, corpus: Corpus, evidence: Evidence) -> Iterator[Notice]:
    if evidence.counts and evidence.counts.rows is not None:
        yield Notice(
            "sampled_corpus",
            f"Claude's counter is slow, so it read a sample of {len(evidence.counts.rows):,} rows "
            f"of '{corpus.name}': at most {CLAUDE_SAMPLE_BYTES:,} bytes. "
            "Name fewer `languages` to have more rows read.",
        )
    if (resolved := source.resolved) and (leaked := _count_leaked(resolved, corpus)):
        yield Notice(
            "leakage",
            f"{resolved.reference} was trained on {leaked:,} of the {corpus.document_count:,} "
            f"sentences in '{corpus.name}', so new text may have other premiums. "
            "Use a corpus that it has not seen.",
        )
    if corpus.name == STARTER:
        yield STARTER_NOTICE


def _count_leaked(resolved: Resolved, corpus: Corpus) -> int:
    return registry().cache.get(
        ("leaked", resolved.entry.id, corpus.digest),
        lambda: (registry().overlap.count_leaked(corpus, resolved.entry.id), 256),
    )


def _conversion_warning(first: Mapping[str, Any]) -> Notice:
    language = language_name(first["languages"][0]["language"])
    sentences = f"the {language} of {first['corpus']}" if first["corpus"] else f"your {language}"
    return Notice(
        "converted_tokens",
        f"Token counts are those of {first['model']}, converted for the other models by their "
        f"ratio on {sentences}. Other kinds of text, such as code, have other ratios, and models "
        "differ in how much they write.",
    )
