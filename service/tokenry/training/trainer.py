"""Training, from counted pieces to a vocabulary and its ledger. The kernel works on the text."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import islice, zip_longest

from tokenry import _kernel
from tokenry.tokenizer.corpus_stream import DOCUMENT_END
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import MAX_ID
from tokenry.training.alphabet import with_alphabet, with_words
from tokenry.training.counting import CorpusSplitter, PieceCounter
from tokenry.training.editing import finished, with_special_tokens_first
from tokenry.training.forms.choosing import form_of, new_form
from tokenry.training.forms.draft import Draft, in_kernel
from tokenry.training.ledger import LedgerRow, Trained
from tokenry.training.mix import ALL, Part, mix_weights
from tokenry.training.objectives import by_frequency, by_parity
from tokenry.training.options import TrainingOptions, check_room, new_special_tokens
from tokenry.training.pruning import prune
from tokenry.training.stage import Stage, StagePlan

Progress = Callable[[int, int], None]  # merges done, and the most there can be; raises to cancel
Counters = Mapping[str, PieceCounter]  # by language under parity, and otherwise one, under ALL
Sentences = Mapping[str, Sequence[str]]  # the same ones in each language


class Training:
    """One training. Count the corpus with `splitter`, and its sample with `sample_splitter`."""

    def __init__(self, options: TrainingOptions, base: Tokenizer | None = None) -> None:
        self.options, self.base = options, base
        self.form = form_of(base) if base else new_form(options)
        self.specials = new_special_tokens(options, base)
        self.room = (options.vocab_size or MAX_ID) - len(self.specials)
        # Pieces that span words are nearly all distinct, so only a sample of them is counted.
        self.needs_sample = options.superwords_from is not None or self.form.has_superwords
        self.final_form = self.form.with_superwords() if self.needs_sample else self.form

    @property
    def sample_bytes(self) -> int:
        by_size = min(max(512 * (self.options.vocab_size or 0), 2**24), 2**27)
        return int(self.options.superword_sample_bytes or by_size)

    @cached_property
    def splitter(self) -> CorpusSplitter:
        splitter = self.form.splitter(self.specials)
        if self.form.space_mark == " ":
            return CorpusSplitter(splitter)
        # A SentencePiece model has no split, yet its tokens stay inside words.
        words = r"{0}+[^{0}\n]*|[^{0}\n]+|\n+".format(rf"\x{{{ord(self.form.space_mark):x}}}")
        return CorpusSplitter(_kernel.split_further(splitter, words))

    @cached_property
    def sample_splitter(self) -> CorpusSplitter:
        return CorpusSplitter(self.final_form.splitter(self.specials))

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
        draft = self.form.read(in_kernel(self.base)) if self.base else Draft()
        if self.form.has_superwords:
            counters = samples
        if self.base and options.prune_to is not None:
            return prune(self.base, self.form, draft, counters[ALL], options)
        inherited = [LedgerRow(*merge) for merge in draft.merges]

        is_cut = False
        if options.mode == "word":
            draft, is_cut = with_words(counters[ALL], self.room)
        else:
            draft = with_alphabet(draft, self.form, options, list(counters.values()), self.room)
        check_room(options, draft.size, len(self.specials), self.base is not None)
        by_size = self.room - draft.size
        limit = min(by_size, MAX_ID if options.max_merges is None else options.max_merges)
        limit *= options.is_bpe

        ledger: list[LedgerRow] = []
        report = (lambda done: progress(done, limit)) if progress else lambda _: None
        for plan in self._stages(draft, limit):
            form = self.final_form if plan.joins_words else self.form
            stage = Stage(form, draft, options, self.specials, ledger, plan, report)
            frequencies = self._merge(stage, samples if plan.joins_words else counters, parallel)
            draft = stage.draft

        stop_reason = "vocab_size" if is_cut else None
        if options.is_bpe:
            stop_reason = "vocab_size" if limit == by_size else "max_merges"
            stop_reason = "min_pair_count" if len(ledger) < limit else stop_reason
        draft = draft.with_special_tokens(self.specials)
        rows, frequencies = [*inherited, *ledger], frequencies + [0] * len(self.specials)
        if options.special_tokens_first and not self.base:
            draft, rows, frequencies = with_special_tokens_first(draft, rows, frequencies)
        vocabulary = finished(self.final_form, draft, options, self.base)
        return Trained(vocabulary, rows, frequencies, stop_reason)

    def _stages(self, start: Draft, limit: int) -> list[StagePlan]:
        if not self.needs_sample:
            return [StagePlan(False, limit)]
        within_words = (self.options.superwords_from or 0) - len(self.specials) - start.size
        first = [StagePlan(False, min(within_words, limit))] if within_words > 0 else []
        return [*first, StagePlan(True, limit)]

    def _merge(self, stage: Stage, counters: Counters, parallel: Sentences | None) -> list[int]:
        """Run the stage, and return how often each token then occurs."""
        if parallel is None:
            corpus = stage.open(counters[ALL], only_best=True)
            stage.merge(by_frequency(corpus), [corpus])
            return stage.frequencies([corpus])

        splitter = self.sample_splitter if stage.joins_words else self.splitter
        global_merges = max(self.options.global_merges - len(stage.ledger), 0)
        combined = PieceCounter(splitter, sys.maxsize, 1)
        for counter in counters.values() if global_merges else ():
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


def train_documents(
    documents: Iterable[str],
    options: TrainingOptions,
    base: Tokenizer | None = None,
    languages: Sequence[str] = (),
) -> Trained:
    """Train on texts in memory, with no sampling. `languages` has each one's, or ALL."""
    training = Training(options, base)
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
