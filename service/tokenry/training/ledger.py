"""The ledger: a vocabulary's merges in the order learned, with what each did to the corpus."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenry.errors import Notice
from tokenry.tokenizer.vocabulary.definition import Vocabulary


class LedgerRow(NamedTuple):
    """The counts are None for a merge that was imported or came with a base."""

    left: int
    right: int
    token: int
    pair_count: int | None = None
    replacements: int | None = None
    corpus_tokens: int | None = None
    vocab_size: int | None = None
    bytes_per_token: float | None = None
    language: str | None = None
    superword: bool = False  # it was chosen when merges could join words


class Trained(NamedTuple):
    vocabulary: Vocabulary
    ledger: Sequence[LedgerRow]
    frequencies: Sequence[int] | None  # by id, in the encoded corpus
    stop_reason: str | None
    warnings: Sequence[Notice] = ()
