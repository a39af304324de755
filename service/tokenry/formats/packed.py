"""An imported vocabulary in the form in which it passes from the import to the registry."""

from array import array
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import orjson

from tokenry.errors import Notice
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.stored_form import dump_document


class Packed(NamedTuple):
    """All that the registry stores, so that the server need not load the vocabulary again."""

    document: bytes
    merges: bytes  # each merge's left, right and resulting id, as 32-bit integers
    warnings: Sequence[Notice]
    source_settings: bytes  # as JSON
    mode: str
    size: int
    special_tokens: Mapping[str, int]
    engine: str


def pack(
    tokenizer: Tokenizer, warnings: Sequence[Notice] = (), source_settings: Json | None = None
) -> Packed:
    return Packed(
        document=dump_document(tokenizer.vocabulary),
        merges=array("i", chain.from_iterable(tokenizer.merges())).tobytes(),
        warnings=warnings,
        source_settings=orjson.dumps(source_settings or {}),
        mode=tokenizer.mode,
        size=tokenizer.size,
        special_tokens=dict(tokenizer.special_tokens),
        engine=tokenizer.engine,
    )
