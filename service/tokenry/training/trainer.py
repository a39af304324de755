"""Training, from counted pieces to a vocabulary and its ledger. The kernel works on the text."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice, zip_longest

from tokenry import _kernel
from tokenry.contract.training import TrainingOptions
from tokenry.errors import InvalidInput
from tokenry.formats.exporting import NO_SETTINGS
from tokenry.tokenizer.corpus_stream import DOCUMENT_END
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.native.splitter import Preparation
from tokenry.tokenizer.vocabulary.definition import MAX_ID, AddedToken, Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.training.alphabet import with_alphabet, with_words
from tokenry.training.counting import CorpusSplitter, PieceCounter, token_frequencies
from tokenry.training.editing import finished, runnable, with_merges_of
from tokenry.training.estimation import train_unigram
from tokenry.training.ledger import LedgerRow, Trained
from tokenry.training.mix import ALL, Part, mix_weights
from tokenry.training.options import check_room, new_added_tokens
from tokenry.training.pruning import prune
from tokenry.training.split_limits import count_pieces, split_warnings, with_marks_in_words
from tokenry.training.splits import token_pattern, word_pattern
from tokenry.training.stage import Stage, StagePlan, by_frequency, by_parity
from tokenry.training.starting import (
    base_vocabulary,
    has_superwords,
    new_vocabulary,
    with_superwords,
)

Progress = Callable[[int, int], None]  # merges done, and the most there can be; raises to cancel
Counters = Mapping[str, PieceCounter]  # by language under parity, and otherwise one, under ALL
Sentences = Mapping[str, Sequence[str]]  # the same ones in each language


class Training:
    """One training. Count the corpus with `splitter`, and its sample with `sample_splitter`."""

    def __init__(
        self, options: TrainingOptions, base: Tokenizer | None = None, *, threads: int = 0
    ) -> None:
        self.options, self.base, self.threads = options, base, threads
        self.start = base_vocabulary(base) if base else new_vocabulary(options)
        if options.marks_in_words:
            self.start = with_marks_in_words(self.start)
        self.specials = new_added_tokens(options, base)
        self.room = (options.vocab_size or MAX_ID) - len(self.specials)
        # Pieces that span words are nearly all distinct, so only a sample of them is counted.
        self.needs_only_sample = has_superwords(self.start)
        self.needs_sample = options.superwords_from is not None or self.needs_only_sample

    @property
    def sample_bytes(self) -> int:
        by_size = min(max(512 * (self.options.vocab_size or 0), 2**24), 2**27)
        return self.options.superword_sample_bytes or by_size

    @cached_property
    def splitter(self) -> CorpusSplitter:
        splitter, mark = self._splitter_of(self.start), self.start.spelling.space_mark
        if mark == " ":
            return CorpusSplitter(splitter)
        # A SentencePiece model has no split, so text is cut where none of its tokens can reach.
        if self.base:
            pattern = word_pattern(self.start)
        else:
            pattern = token_pattern(self.start, split_digits=self.options.split_digits)
        return CorpusSplitter(_kernel.split_further(splitter, pattern))

    @cached_property
    def sample_splitter(self) -> CorpusSplitter:
        vocabulary = self._with_superwords(self.start) if self.needs_sample else self.start
        return CorpusSplitter(self._splitter_of(vocabulary))

    def counter(self, *, memory_bytes: int = sys.maxsize, threads: int = 0) -> PieceCounter:
        return PieceCounter(self.splitter, memory_bytes, threads)

    def sample_counter(self, *, memory_bytes: int = sys.maxsize, threads: int = 0) -> PieceCounter:
        return PieceCounter(self.sample_splitter, memory_bytes, threads)

    def count(self, documents: Iterable[str]) -> PieceCounter:
        return _counted(self.splitter, documents)

    def run(
        self,
        counter: PieceCounter,
        progress: Progress | None = None,
        sample: PieceCounter | None = None,
    ) -> Trained:
        """Train by frequency, or prune. This empties the counters."""
        return self.run_parity({ALL: counter}, None, progress, {ALL: sample} if sample else {})

    def run_parity(
        self,
        counters: Counters,
        parallel: Sentences | None,
        progress: Progress | None = None,
        samples: Counters | None = None,
    ) -> Trained:
        """Train by parity on `parallel`, or by frequency if that is None."""
        options, samples = self.options, samples or {}
        counters = samples if self.needs_only_sample else counters
        inherited = [LedgerRow(*merge) for merge in self.base.merges()] if self.base else []
        start = Trained(with_merges_of(self.start, inherited), inherited, None, None)
        if self.base and options.prune_to is not None:
            trained = prune(
                start, self.base, counters[ALL], options, options.prune_to, self.threads
            )
        elif options.mode == "unigram":
            trained = train_unigram(
                self.start,
                counters[ALL],
                options,
                self.specials,
                threads=self.threads,
                progress=progress or (lambda done, total: None),
            )
        elif self.base and options.is_bpe and not self.needs_sample:
            pieces = sum(map(count_pieces, counters.values()))
            trained = self._grow(start, counters, parallel, progress, samples)
            warnings = split_warnings(trained, pieces, self._superwords_from())
            trained = trained._replace(warnings=list(warnings))
        else:
            trained = self._grow(start, counters, parallel, progress, samples)
        first = options.special_tokens_first and not self.base
        return finished(trained, options, self.specials, first=first)

    def _grow(
        self,
        start: Trained,
        counters: Counters,
        parallel: Sentences | None,
        progress: Progress | None,
        samples: Counters,
    ) -> Trained:
        options, vocabulary, is_cut = self.options, start.vocabulary, False
        if options.mode == "word":
            vocabulary, is_cut = with_words(vocabulary, counters[ALL], self.room)
        else:
            vocabulary = with_alphabet(vocabulary, options, list(counters.values()), self.room)
        check_room(options, vocabulary.size, len(self.specials), self.base is not None)
        by_size = self.room - vocabulary.size
        by_merges = MAX_ID if options.max_merges is None else options.max_merges
        limit = min(by_size, by_merges) if options.has_ledger else 0
        # WordPiece encodes by longest match, so the merges do not tell how often a token occurs.
        searched = list(counters.values()) if options.searches else []
        pieces = [counter.pieces(self.threads) for counter in searched]

        ledger: list[LedgerRow] = []
        report = (lambda done: progress(done, limit)) if progress else lambda _: None
        for plan in self._stages(vocabulary.size, limit):
            vocabulary = self._with_superwords(vocabulary) if plan.joins_words else vocabulary
            stage = Stage(vocabulary, options, self.specials, ledger, plan, report)
            frequencies = self._merge(stage, samples if plan.joins_words else counters, parallel)
            vocabulary = stage.vocabulary
        if searched:
            vocabulary = runnable(vocabulary)
            frequencies = token_frequencies(vocabulary, pieces, searched[0].unit)

        if not options.has_ledger:
            stop_reason = "vocab_size" if is_cut else None
        elif len(ledger) < limit:
            stop_reason = "min_pair_count"
        else:
            stop_reason = "vocab_size" if limit == by_size else "max_merges"
        return Trained(vocabulary, [*start.ledger, *ledger], frequencies, stop_reason)

    def _splitter_of(self, vocabulary: Vocabulary) -> _kernel.Splitter:
        """Added tokens are only boundaries here, so their ids do not matter."""
        added = [*vocabulary.added_tokens, *(AddedToken(MAX_ID, text) for text in self.specials)]
        return Preparation(replace(vocabulary, added_tokens=added)).splitter

    def _with_superwords(self, vocabulary: Vocabulary) -> Vocabulary:
        """The steps come from the start, since merges do not change which library runs them."""
        changed = with_superwords(self.start, self.options, self.specials)
        return replace(vocabulary, pipeline=changed.pipeline, library=changed.library)

    def _superwords_from(self) -> int | None:
        """Return the size from which the start could go on with superwords, if it can."""
        with suppress(InvalidInput):
            self._with_superwords(self.start)
            return None if self.options.end_of_word else self.start.size
        return None

    def _stages(self, start_size: int, limit: int) -> list[StagePlan]:
        if not self.needs_sample:
            return [StagePlan(joins_words=False, end=limit)]
        within_words = (self.options.superwords_from or 0) - len(self.specials) - start_size
        first = StagePlan(joins_words=False, end=min(within_words, limit))
        second = StagePlan(joins_words=True, end=limit)
        return [first, second] if within_words > 0 else [second]

    def _merge(self, stage: Stage, counters: Counters, parallel: Sentences | None) -> list[int]:
        """Run the stage, and return how often each token then occurs."""
        if parallel is None:
            corpus = stage.open(counters[ALL], only_best=True)
            stage.merge(by_frequency(corpus), [corpus])
            return stage.frequencies([corpus])

        splitter = self.sample_splitter if stage.joins_words else self.splitter
        global_merges = max(self.options.global_merges - len(stage.ledger), 0)
        combined = PieceCounter(splitter, sys.maxsize, 1)
        if global_merges:
            for counter in counters.values():
                combined.absorb(counter.dump())
                combined.unit = counter.unit
        whole = stage.open(combined, only_best=True)
        sentences = {tag: stage.open(_counted(splitter, parallel[tag])) for tag in counters}
        corpora = {tag: stage.open(counter) for tag, counter in counters.items()}

        counted, followers = list(corpora.values()), list(sentences.values())
        first = islice(by_frequency(whole), min(global_merges, MAX_ID))
        stage.merge(first, counted, [whole, *followers])
        stage.merge(by_parity(corpora, sentences), counted, followers)
        return stage.frequencies(counted)


def rehearse_targets(
    options: TrainingOptions, base: Tokenizer | None, source_settings: Json = NO_SETTINGS
) -> None:
    """Refuse now what its targets would refuse: a step, an added token or the base's settings."""
    if not options.targets:
        return
    if base is None:
        train_documents(["a"], replace(options, vocab_size=None, language_temperature=1))
    else:
        start = Trained(
            with_merges_of(Training(options, base).start, base.merges()), [], None, None
        )
        finished(start, options, new_added_tokens(options, base), source_settings=source_settings)


def train_documents(
    documents: Iterable[str],
    options: TrainingOptions,
    base: Tokenizer | None = None,
    languages: Sequence[str] = (),
) -> Trained:
    """Train on texts in memory, with no sampling. `languages` has each one's, or ALL."""
    training = Training(options, base, threads=1)
    texts: dict[Part, list[bytes]] = {}
    seen = set()
    for text, language in zip_longest(documents, languages, fillvalue=ALL):
        if not (options.deduplicate and text in seen):
            texts.setdefault(Part(ALL, language), []).append(text.encode())
        seen.add(text)
    sizes = {part: sum(map(len, encoded)) for part, encoded in texts.items()}
    weights, unit = mix_weights(sizes, {}, options.language_temperature)

    def filled(counter: PieceCounter) -> PieceCounter:
        counter.unit = unit
        for part, encoded in texts.items():
            counter.add(DOCUMENT_END.join(encoded), weights[part])
        return counter

    sample = filled(training.sample_counter(threads=1)) if training.needs_sample else None
    return training.run(filled(training.counter(threads=1)), sample=sample)


def _counted(splitter: CorpusSplitter, documents: Iterable[str]) -> PieceCounter:
    counter = PieceCounter(splitter, sys.maxsize, 1)
    counter.add(DOCUMENT_END.join(document.encode() for document in documents))
    return counter
