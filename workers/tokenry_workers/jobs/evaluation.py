"""The job that evaluates vocabularies and bigram models on corpora."""

from collections.abc import Iterator, Sequence
from functools import partial

from tokenry.analysis.quality.evaluation import (
    Entrant,
    Sample,
    curve_point,
    evaluate,
    measure_text,
    score,
)
from tokenry.analysis.quality.measures import naming_vocabulary
from tokenry.contract.evaluations import CurvePoint, EvaluationRequest
from tokenry.contract.json_form import from_json, to_json
from tokenry.errors import InvalidInput, NotFound, Notice
from tokenry.registry.corpora.store import STARTER
from tokenry.registry.database.models import BigramModel, Corpus
from tokenry.registry.vocabularies.catalog import Resolved
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.training.editing import cut_to_size
from tokenry_workers.work import Work


def run(work: Work) -> None:
    """The details are the request, with exact versions and each bigram model's name and id."""
    registry = work.registry
    request = from_json(EvaluationRequest, {**work.details, "bigram_models": None})
    corpora = [registry.corpora.get(name) for name in request.corpus_names]
    candidates = [registry.catalog.resolve(reference) for reference in request.vocabularies]
    models = [_pinned_model(work, *pinned) for pinned in work.details["bigram_models"]]
    sizes = sorted(set(request.sizes or ()))
    reader = _Reader(work, corpora, passes=1 + len(candidates) * (1 + len(sizes)) + len(models))
    samples = [_sample(corpus, reader) for corpus in corpora]
    warnings = [_MODEL_WRITTEN] if STARTER in request.corpus_names else []

    entrants = []
    for candidate in candidates:
        leaked, leak_warnings = _leaked_documents(work, candidate, corpora)
        curve, curve_warnings = _curve(work, candidate, sizes, samples)
        reader.skip(len(sizes) - len(curve))
        entrants.append(Entrant(candidate, leaked, curve))
        warnings += leak_warnings + curve_warnings

    scores = []
    for model in models:
        candidate = registry.catalog.resolve(model.version.reference)
        scores.append(score(model.name, registry.bigram_models.counts(model), candidate, samples))
        warnings += _bigram_warnings(model, corpora)

    result = to_json(evaluate(entrants, samples, request, scores, warnings))
    work.finish(lambda _: result)


class _Reader:
    """Reads the corpora, and reports progress over all the passes."""

    def __init__(self, work: Work, corpora: Sequence[Corpus], passes: int) -> None:
        self._work = work
        self._pass_bytes = sum(corpus.stream_bytes for corpus in corpora)
        self._done, self._total = 0, passes * self._pass_bytes

    def read(self, corpus: Corpus) -> Iterator[tuple[str | None, Iterator[bytes]]]:
        for language, rows in self._work.registry.texts.by_language(corpus):
            yield language, self._reported(rows)

    def skip(self, passes: int) -> None:
        self._advance(passes * self._pass_bytes)

    def _reported(self, rows: Iterator[bytes]) -> Iterator[bytes]:
        for row in rows:
            yield row
            self._advance(len(row))

    def _advance(self, size: int) -> None:
        self._done += size
        self._work.progress("evaluating", self._done, self._total)


def _sample(corpus: Corpus, reader: _Reader) -> Sample:
    read = partial(reader.read, corpus)
    return Sample(
        name=str(corpus.name),
        digest=str(corpus.digest),
        documents=corpus.document_count,
        is_parallel=corpus.parallel,
        read=read,
        sizes=measure_text(read),
    )


def _curve(
    work: Work, candidate: Resolved, sizes: Sequence[int], samples: Sequence[Sample]
) -> tuple[list[CurvePoint], list[Notice]]:
    """Return a point for each size that the version can be cut down to, and why others lack one."""
    points: list[CurvePoint] = []
    missing: dict[str, list[int]] = {}
    if not sizes:
        return points, []
    whole, trained = candidate.tokenizer, work.registry.ledgers.trained(candidate)
    for size in sizes:
        if size > whole.size:
            missing.setdefault(f"It has only {whole.size:,} ids.", []).append(size)
            continue
        try:
            smaller = cut_to_size(trained, whole, size)
        except InvalidInput as error:
            missing.setdefault(error.detail, []).append(size)
            continue
        tokenizer = load_tokenizer(smaller.vocabulary, threads=work.registry.settings.threads)
        with naming_vocabulary(candidate):
            points.append(curve_point(tokenizer, samples))
    return points, [
        Notice(
            "curve_incomplete",
            f"The curve of {candidate.reference} leaves out {', '.join(map(str, left_out))}. {why}",
        )
        for why, left_out in missing.items()
    ]


def _leaked_documents(
    work: Work, candidate: Resolved, corpora: Sequence[Corpus]
) -> tuple[dict[str, int], list[Notice]]:
    """Count the documents of each corpus that a version was trained on, where that is known."""
    if not work.registry.vocabularies.get(candidate.reference).job:  # imported: its text is unknown
        return {}, []
    overlap = work.registry.overlap
    leaks = {str(each.name): overlap.count_leaked(each, candidate.entry.id) for each in corpora}
    leaked, documents = sum(leaks.values()), sum(corpus.document_count for corpus in corpora)
    detail = (
        f"{candidate.reference} was trained on {leaked:,} of these {documents:,} documents "
        f"({100 * leaked / documents:.3g}%), so it looks better here than it will on new text. "
        "Evaluate on documents that it has not seen."
    )
    warnings = [Notice("leakage", detail)] if leaked else []
    known = [
        str(each.name) for each in corpora if overlap.can_count_leaked(each, candidate.entry.id)
    ]
    if len(known) < len(corpora):
        detail = (
            f"It is not known how many of these documents {candidate.reference} was trained on. "
            "A linked corpus has no document hashes, so it is only recognised as a whole, and "
            "a scoped key's evaluation is not compared with other teams' corpora."
        )
        warnings.append(Notice("leakage_unknown", detail))
    if "details_version" not in work.details:  # release 0.1.0 queued it, and gave what it found
        return leaks, warnings
    return {name: leaks[name] for name in known}, warnings


def _pinned_model(work: Work, name: str, model_id: int) -> BigramModel:
    model = work.registry.bigram_models.get(name)
    if model.id != model_id:
        raise NotFound(
            "unknown_bigram_model",
            f"The bigram model '{name}' was replaced while this job waited. Evaluate again.",
            value=name,
        )
    return model


_MODEL_WRITTEN = Notice(
    "starter_corpus",
    "The starter corpus is small and model-written. Your own text is the better source.",
)


def _bigram_warnings(model: BigramModel, corpora: Sequence[Corpus]) -> Iterator[Notice]:
    if any(model.corpus_digest == corpus.digest for corpus in corpora):
        yield Notice(
            "bigram_leakage",
            f"The bigram model '{model.name}' was fitted on this same text, so its bits per "
            "byte are lower here than they will be on new text.",
        )
