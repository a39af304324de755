"""A run of merges under one split. Training with superwords has two, and other training one."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from tokenry import _kernel
from tokenry._kernel import Trainer
from tokenry.contract import limits
from tokenry.contract.training import TrainingOptions
from tokenry.tokenizer.engines.native.models import load_model
from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.training.counting import PieceCounter, in_whole_counts
from tokenry.training.editing import runnable
from tokenry.training.ledger import LedgerRow
from tokenry.training.splits import token_pattern
from tokenry.training.starting import reserved_tokens
from tokenry.training.unigram import MAX_TOKEN_BYTES


class Choice(NamedTuple):
    left: int
    right: int
    language: str | None = None


def by_frequency(corpus: Trainer) -> Iterator[Choice]:
    while pair := corpus.best():
        yield Choice(*pair)


def by_parity(corpora: Mapping[str, Trainer], parallel: Mapping[str, Trainer]) -> Iterator[Choice]:
    """The best pair of the language that needs the most tokens for the same sentences.

    This is the rule of Foroutan et al., "Parity-aware Byte-Pair Encoding" (2025).
    """
    while True:
        for language in sorted(corpora, key=lambda tag: (-parallel[tag].token_count, tag)):
            if pair := corpora[language].best():
                yield Choice(*pair, language)
                break
        else:
            return


class StagePlan(NamedTuple):
    joins_words: bool
    end: int  # the number of merges, those of earlier stages included


class Stage:
    def __init__(
        self,
        start: Vocabulary,
        options: TrainingOptions,
        new_added_tokens: Sequence[str],
        ledger: list[LedgerRow],
        plan: StagePlan,
        report: Callable[[int], None],
    ) -> None:
        """The stage adds its rows to `ledger`, and reports that list's length after each."""
        self.ledger, self._first, self._report = ledger, len(ledger), report
        self.joins_words, self._end = plan
        self._start, self._options = start.with_tokens([]), options
        self._specials = len(new_added_tokens)
        self._model = load_model(runnable(self._start)).model
        self._growing = _kernel.GrowingVocabulary(
            self._start.ordinary_tokens(),
            list(start.word_ends),
            reserved_tokens(start, new_added_tokens),
            self._rules(),
            start.spelling.prefix,
        )
        self._unit = 1

    @property
    def vocabulary(self) -> Vocabulary:
        """The vocabulary with the merges so far."""
        return self._start.with_merges([row[:2] for row in self.ledger[self._first :]])

    def open(self, counter: PieceCounter, only_best: bool = False) -> Trainer:
        """Take the counter's pieces. With `only_best`, rare pairs need not be indexed."""
        self._unit = max(self._unit, counter.unit)
        min_count = min(self._options.min_pair_count * counter.unit, sys.maxsize)
        # Pairs of words are far more frequent than as many late merges inside words.
        merges = (self._end - self._first) // 2 + 1 if self.joins_words else self._end
        expected_merges = merges * only_best
        limit = limits.SUPERWORD_MEMORY if self.joins_words else limits.TRAINING_MEMORY
        with counter.within_budget(limit):
            return Trainer(counter.kernel, self._model, self._growing, min_count, expected_merges)

    def merge(
        self,
        choices: Iterator[Choice],
        corpora: Sequence[Trainer],
        followers: Sequence[Trainer] = (),
    ) -> None:
        """Apply each choice everywhere. The ledger counts `corpora`, and not `followers`."""
        corpus_bytes = sum(map(self._text_bytes, corpora))
        corpus_tokens = sum(corpus.token_count for corpus in corpora)
        for left, right, language in islice(choices, self._end - len(self.ledger)):
            token = self._growing.add(left, right)
            pair_count = replacements = 0
            for corpus in corpora:
                counted, replaced = corpus.replace(left, right, token)
                pair_count += counted
                replacements += replaced
            for follower in followers:
                follower.replace(left, right, token)
            corpus_tokens -= replacements
            counts = in_whole_counts([pair_count, replacements, corpus_tokens], self._unit)
            after = (token + 1 + self._specials, corpus_bytes / corpus_tokens)
            row = (left, right, token, *counts, *after, language, self.joins_words)
            self.ledger.append(LedgerRow._make(row))
            self._report(len(self.ledger))

    def frequencies(self, corpora: Sequence[Trainer]) -> list[int]:
        totals = map(sum, zip(*(corpus.frequencies() for corpus in corpora), strict=True))
        return in_whole_counts(list(totals), self._unit)

    def _rules(self) -> _kernel.TokenRules:
        options, mark, shape = self._options, self._start.spelling.space_mark, ""
        if mark != " ":
            within_word = token_pattern(self._start, split_digits=options.split_digits)
            shape = r"\P{N}+" if self.joins_words else within_word
        return _kernel.TokenRules(
            min(
                options.max_token_bytes,
                MAX_TOKEN_BYTES if options.mode == "unigram" else sys.maxsize,
            ),
            options.superword_max_words if self.joins_words else 0,
            mark,
            options.whole_characters,
            shape,
        )

    def _text_bytes(self, corpus: Trainer) -> int:
        """The corpus's size, with a mark for a space taken as one byte."""
        mark = self._start.spelling.space_mark.encode()
        if len(mark) == 1:
            return corpus.byte_count
        tokens = self.vocabulary.ordinary_tokens()
        marks = sum(
            frequency * data.count(mark)
            for data, frequency in zip(tokens, corpus.frequencies(), strict=True)
            if data
        )
        return corpus.byte_count - marks * (len(mark) - 1)
