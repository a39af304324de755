"""A ledger's row, as /merges and /preview show it."""

from typing import Any

from marshmallow import fields

from tokenry.api.http.fields import Flag, Integer, Number, Text
from tokenry.api.http.schemas import Answer, Token, token_object
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.training import ledger

EXAMPLE_LEDGER_ROW = {
    "rank": 1,
    "left": {"id": 108, "text": "l", "hex": "6c"},
    "right": {"id": 111, "text": "o", "hex": "6f"},
    "token": {"id": 256, "text": "lo", "hex": "6c6f"},
    "pair_count": 4,
    "replacements": 4,
    "corpus_tokens": 13,
    "vocab_size": 257,
    "bytes_per_token": 1.3077,
    "language": None,
    "superword": False,
}


class LedgerRow(Answer):
    """The counts are null for a merge that was imported, or taken from a base."""

    rank = Integer("From 1.")
    left = fields.Nested(Token)
    right = fields.Nested(Token)
    token = fields.Nested(Token)
    pair_count = Integer("How often the pair stood, overlaps included.", allow_none=True)
    replacements = Integer(allow_none=True)
    corpus_tokens = Integer("After the merge.", allow_none=True)
    vocab_size = Integer("After the merge.", allow_none=True)
    bytes_per_token = Number("After the merge.", allow_none=True)
    language = Text("Whose turn it was, under the parity objective.", allow_none=True)
    superword = Flag("Whether it was learned after `superwords_from`, when words could join.")


def ledger_row(tokenizer: Tokenizer, rank: int, row: ledger.LedgerRow) -> dict[str, Any]:
    return {
        "rank": rank,
        "left": token_object(tokenizer, row.left),
        "right": token_object(tokenizer, row.right),
        "token": token_object(tokenizer, row.token),
        "pair_count": row.pair_count,
        "replacements": row.replacements,
        "corpus_tokens": row.corpus_tokens,
        "vocab_size": row.vocab_size,
        "bytes_per_token": row.bytes_per_token,
        "language": row.language,
        "superword": row.superword,
    }
