"""Training on a small text within a request, and returning what is needed to replay it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tokenry.contract.inspection import BeforeMerges
from tokenry.contract.training import TrainingOptions
from tokenry.errors import InvalidInput
from tokenry.garbage import collection_paused
from tokenry.pricing.languages import language_name
from tokenry.tokenizer.engines.interface import Tokenizer, TracedPiece
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.training.ledger import LedgerRow
from tokenry.training.mix import ALL
from tokenry.training.trainer import train_documents


@dataclass(frozen=True)
class Preview:
    """A piece's `symbols` are its ids before the first of `merges`."""

    tokenizer: Tokenizer
    merges: Sequence[tuple[int, LedgerRow]]  # with their ranks, and without a base's
    stop_reason: str | None
    documents: Sequence[Sequence[TracedPiece]]
    probe: Sequence[TracedPiece]

    def before_merges(self) -> BeforeMerges:
        pieces = [piece for document in self.documents for piece in document]
        tokens = sum(len(piece.symbols) for piece in pieces)
        size = sum(len(piece.text.encode()) for piece in pieces)
        return BeforeMerges(
            corpus_tokens=tokens,
            vocab_size=self.tokenizer.size - len(self.merges),
            bytes_per_token=size / tokens if tokens else None,
        )


@collection_paused()  # a large base is a million objects, and each pass would stall other requests
def preview(
    documents: Sequence[str],
    options: TrainingOptions,
    probe: str,
    base: Tokenizer | None = None,
    languages: Sequence[str | None] = (),
) -> Preview:
    """`languages` has each document's label, if any has one."""
    if not any(documents):
        raise InvalidInput("empty_corpus", "There is no text to train on.", "/documents")
    groups = [language_name(label) if label else ALL for label in languages]
    trained = train_documents(documents, options, base, groups)
    tokenizer = load_tokenizer(trained.vocabulary, threads=1)
    learned = [each for each in enumerate(trained.ledger, 1) if each[1].pair_count is not None]
    parts = {row.token: (row.left, row.right) for _, row in learned}
    added = {token.id for token in tokenizer.added_tokens}

    def before_new_merges(pieces: Sequence[TracedPiece]) -> Sequence[TracedPiece]:
        if base is None and not options.searches:
            return pieces
        return [piece._replace(symbols=_unmerged(piece.ids, parts)) for piece in pieces]

    def trained_on(document: str) -> Sequence[TracedPiece]:
        pieces = tokenizer.trace(document, parse_special=True).pieces
        return before_new_merges([p for p in pieces if len(p.ids) > 1 or p.ids[0] not in added])

    counted = dict.fromkeys(documents) if options.deduplicate else documents
    return Preview(
        tokenizer,
        learned,
        trained.stop_reason,
        [trained_on(document) for document in counted],
        before_new_merges(tokenizer.trace(probe).pieces),
    )


def _unmerged(ids: Sequence[int], parts: Mapping[int, tuple[int, int]]) -> list[int]:
    symbols, pending = [], list(reversed(ids))
    while pending:
        if (token := pending.pop()) in parts:
            pending += reversed(parts[token])
        else:
            symbols.append(token)
    return symbols
