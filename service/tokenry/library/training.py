"""`tokenry.train`."""

from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

from tokenry.contract import limits
from tokenry.contract.corpora import ReadingOptions, UploadQuery
from tokenry.contract.declaring import fields_of, invalid
from tokenry.contract.keywords import takes
from tokenry.contract.training import TrainingOptions
from tokenry.contract.vocabularies import TrainingCorpus
from tokenry.errors import InvalidInput
from tokenry.library.corpus import LocalCorpus, Paths, Sentences, Texts, noting_firsts, rows_of
from tokenry.library.options import checked
from tokenry.library.tokenizer import Origin, Tokenizer
from tokenry.progress import Report, progress_bar
from tokenry.settings import Settings
from tokenry.tokenizer.engines.interface import Tokenizer as Engine
from tokenry.tokenizer.vocabulary.stored_form import dump_document
from tokenry.training.corpus_counts import Text
from tokenry.training.editing import edit
from tokenry.training.from_corpora import CorpusTraining, Measures
from tokenry.training.ledger import Trained
from tokenry.training.options import check_template_roles, resolve_options
from tokenry.training.pruning import check_pruning
from tokenry.training.recipe import Recipe, check_needs_no_text, check_parity, parity_columns
from tokenry.training.trainer import rehearse_targets

_CORPUS = "the text"
_PARALLEL = "parity_corpus"


@takes(TrainingOptions, ReadingOptions)
def train(
    files: Paths | None = None,
    *,
    texts: Texts | None = None,
    base: Tokenizer | None = None,
    parity_corpus: Paths | Sentences | None = None,
    threads: int = 0,
    on_progress: Report | None = None,
    **options: Any,
) -> Tokenizer:
    """Train a tokenizer in this process, with the digest that the server would give it.

    `files` are paths or folders, read as an upload is. `texts` is any iterable of texts, or of
    `{text, language}`. Neither is held in memory. `on_progress(phase, done, total)` takes the place
    of the bar that a terminal shows. docs/reference/training-options.md describes the options.

    >>> import tokenry
    >>> tokenry.train(texts=["low low lower"], max_merges=2).encode("low")
    [257]
    """
    settings = Settings.from_environment()
    settings = replace(settings, threads=threads or settings.threads)
    reading_names = {field.name for field in fields_of(ReadingOptions)}
    reading = {name: options.pop(name) for name in reading_names & options.keys()}
    corpus = _corpus(files, texts, checked(UploadQuery, reading), settings)
    if not isinstance(base, Tokenizer | None):
        raise TypeError("`base` is a Tokenizer, such as `Tokenizer.from_file` gives.")

    sent, engine = checked(TrainingOptions, options), base._engine if base else None
    resolved = resolve_options(sent, engine, has_text=corpus is not None)
    limits.VOCAB_SIZE.check(resolved.vocab_size or 0, settings, "/vocab_size")
    check_parity(sent, parity_corpus)
    if corpus is None:
        check_needs_no_text(sent, engine, resolved, "`files` or `texts`")
    if engine and resolved.prune_to is not None:
        check_pruning(engine, resolved, resolved.prune_to)
    source_settings = base._origin.source_settings if base else {}
    if engine:
        check_template_roles(resolved, engine.vocabulary, source_settings or {})
    rehearse_targets(resolved, engine, source_settings or {})

    if corpus:
        parallel = (
            {}
            if parity_corpus is None
            else LocalCorpus.of_parallel(parity_corpus, settings).sentences()
        )
        with nullcontext(on_progress) if on_progress else progress_bar() as report:
            trained = _train(_Corpora(corpus, parallel), resolved, engine, settings, report)
    else:
        assert base is not None
        trained = edit(base._as_trained(), base._engine, resolved)

    limits.VOCAB_SIZE.check(trained.vocabulary.size, settings)
    origin = Origin(
        warnings=[*(corpus.warnings if corpus else ()), *trained.warnings],
        source_settings=source_settings,
        rows=trained.ledger,
        frequencies=trained.frequencies,
        stop_reason=trained.stop_reason,
    )
    return Tokenizer("trained", dump_document(trained.vocabulary), threads, origin)


@dataclass(frozen=True)
class _Corpora:
    text: LocalCorpus
    sentences: Sentences

    def measure(self, name: str) -> Measures:
        return self.text.measures[0]

    def parallel(self, languages: Iterable[str]) -> Sentences:
        return {language: self.sentences[language] for language in languages}


def _corpus(
    files: Paths | None, texts: Texts | None, reading: UploadQuery, settings: Settings
) -> LocalCorpus | None:
    if files is not None and texts is not None:
        raise InvalidInput("conflicting_fields", "Pass `files` or `texts`, not both.", "/texts")
    if files is not None:
        return LocalCorpus.of_files(files, reading, settings)
    for field in fields_of(ReadingOptions):
        if field.name != "language" and getattr(reading, field.name) is not None:
            raise invalid(
                field.name, f"`{field.name}` says how to read files, so it needs `files`."
            )
    return None if texts is None else LocalCorpus.of_texts(texts, reading.language)


def _train(
    corpora: _Corpora,
    options: TrainingOptions,
    base: Engine | None,
    settings: Settings,
    report: Report,
) -> Trained:
    corpus, columns = corpora.text, {}
    report("counting", 0, None)
    if corpora.sentences:
        source = "The text", "/texts", corpus.measures[1]
        columns = parity_columns([source], _PARALLEL, [*corpora.sentences])
    listed = TrainingCorpus(name=_CORPUS, digest="", weight=1)
    recipe = Recipe(options, [listed], None, _PARALLEL if corpora.sentences else None, columns)
    training = CorpusTraining(recipe, base, corpora, settings)

    fragments, is_first = corpus.fragments(), None
    if options.deduplicate:
        fragments = noting_firsts(fragments, is_first := bytearray())
    text = Text(_CORPUS, rows_of(fragments, settings.corpus_row_bytes), counted=is_first)
    training.counts.add(text, lambda done: report("counting", done, None))

    def merged(done: int, total: int) -> None:
        report("merging", done, total)

    return training.merge(training.counted_here(), merged)
