"""Encodes a stream of documents or chats, a batch at a time. One that fails gives its error."""

from collections.abc import Iterable, Iterator
from itertools import chain, dropwhile
from typing import NamedTuple

import numpy as np

from tokenry.chat.batches import TrainingEncoder
from tokenry.chat.messages import ChatEncoding
from tokenry.errors import InvalidInput, TokenryError
from tokenry.tokenizer.corpus_stream import DOCUMENT_END, UnbrokenText, regroup
from tokenry.tokenizer.engines.interface import Tokenizer

TRAINED = 2**31  # the bit that marks an id of a chat as one to train on; no id is that high
MAX_UNBROKEN_BYTES = 32 * 2**20  # of text that must be encoded in one call

Ids = memoryview | InvalidInput
_NO_IDS = memoryview(b"").cast("I")


class Batch(NamedTuple):
    """Each text but the last ends a document. The last begins or continues one, or is empty."""

    texts: list[bytes]
    ids: list[Ids]


def document_batches(rows: Iterable[bytes], tokenizer: Tokenizer) -> Iterator[Batch]:
    """`rows` are whole documents, each followed by DOCUMENT_END, and cut anywhere."""

    def find_cut(row: bytes) -> int | None:
        between_documents = _after_last_document(row)
        if between_documents is None and tokenizer.has_safe_cuts:
            return tokenizer.find_safe_cut(row)
        return between_documents

    rows = iter(rows)
    while True:
        try:
            for block in regroup(rows, find_cut, MAX_UNBROKEN_BYTES):
                # `in` is many times as fast as `split`, and a long document's blocks have no end.
                texts = block.split(DOCUMENT_END) if DOCUMENT_END in block else [block]
                yield Batch(texts, _encode_texts(texts, tokenizer))
        except UnbrokenText as error:
            yield Batch([b""], [error])
            rows = _from_next_document_end(rows)
        else:
            return


def whole_chats(rows: Iterable[bytes]) -> Iterator[bytes]:
    """Turn rows, which may end anywhere, into blocks for `encode_chat_block`."""
    return regroup(rows, _after_last_document)


def encode_chat_block(encoder: TrainingEncoder, block: bytes) -> Batch:
    """The ids to train on have the bit TRAINED."""
    *chats, rest = block.split(DOCUMENT_END)
    return Batch([*chats, rest], [*_marked_ids(encoder.encode(chats)), _NO_IDS])


def _after_last_document(row: bytes) -> int | None:
    return row.rfind(DOCUMENT_END) + 1 or None


def _from_next_document_end(rows: Iterator[bytes]) -> Iterator[bytes]:
    row = next(dropwhile(lambda row: DOCUMENT_END not in row, rows))
    return chain([row[row.index(DOCUMENT_END) :]], rows)


def _encode_texts(texts: list[bytes], tokenizer: Tokenizer) -> list[Ids]:
    """A special token's text stays text. If some fail, halving finds which."""
    try:
        return [*tokenizer.encode_utf8(texts)]
    except InvalidInput as error:
        if len(texts) == 1:
            return [error.with_traceback(None)]
    half = len(texts) // 2
    return _encode_texts(texts[:half], tokenizer) + _encode_texts(texts[half:], tokenizer)


def _marked_ids(encodings: list[ChatEncoding | TokenryError]) -> Iterator[Ids]:
    encoded = [each for each in encodings if isinstance(each, ChatEncoding)]
    ids = np.frombuffer(b"".join(each.ids for each in encoded), np.uint32)
    mask = np.frombuffer(b"".join(each.assistant_mask or b"" for each in encoded), np.uint8)
    marked, end = (ids | mask * np.uint32(TRAINED)).data, 0
    for each in encodings:
        if isinstance(each, ChatEncoding):
            start, end = end, end + len(each.ids)
            if 1 in (each.assistant_mask or b""):
                yield marked[start:end]
            else:
                yield InvalidInput("nothing_to_train", "It has no assistant's turn to train on.")
        elif isinstance(each, InvalidInput):
            yield each
        else:  # the chat is not at fault, so it must not be skipped
            raise each
