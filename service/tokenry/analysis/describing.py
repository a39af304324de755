"""Tokens, pieces and merges as answers show them, with each id spelled out."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from tokenry.contract.common import Token
from tokenry.contract.inspection import LedgerRow, Piece, ScoredToken, Step
from tokenry.tokenizer.engines import interface
from tokenry.tokenizer.engines.interface import Spans, Tokenizer, TracedPiece
from tokenry.training import ledger


def describe_token(tokenizer: Tokenizer, token: int) -> Token:
    data = tokenizer.token_bytes(token) or b""
    return Token(id=token, text=tokenizer.token_text(token), hex=data.hex())


def describe_merge(tokenizer: Tokenizer, rank: int, row: ledger.LedgerRow) -> LedgerRow:
    left, right, token = (describe_token(tokenizer, n) for n in (row.left, row.right, row.token))
    return LedgerRow.of(row, rank=rank, left=left, right=right, token=token)


class Describer:
    """Describes how texts were encoded. It spells each token once, however often that occurs."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._score = tokenizer.token_score
        self._token = cache(partial(describe_token, tokenizer))

    def placed_tokens(self, spans: Spans) -> Iterator[ScoredToken]:
        for token, start, end in zip(*spans, strict=True):
            yield ScoredToken(
                **vars(self._token(token)), start=start, end=end, score=self._score(token)
            )

    def pieces(self, traced: Iterable[TracedPiece]) -> Iterator[Piece]:
        for piece in traced:
            symbols = [self._token(token) for token in piece.symbols]
            yield Piece(
                text=piece.text,
                start=piece.start,
                end=piece.end,
                symbols=symbols,
                ids=list(piece.ids),
            )

    def steps(self, by_piece: Iterable[Sequence[interface.Step]]) -> Iterator[Step]:
        for index, steps in enumerate(by_piece):
            for step in steps:
                yield Step(
                    piece=index,
                    rank=step.rank,
                    position=step.position,
                    left=None if step.left is None else self._token(step.left),
                    right=None if step.right is None else self._token(step.right),
                    token=self._token(step.token),
                )
