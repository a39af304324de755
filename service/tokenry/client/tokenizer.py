"""A vocabulary that runs in the caller's process, on the engine that the server uses."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from operator import index
from typing import Any, SupportsIndex

from tokenry.chunking.chunking import Chunker
from tokenry.chunking.truncating import truncate
from tokenry.contract.chunking import Chunk, ChunkOptions, Truncation, TruncationOptions
from tokenry.contract.keywords import takes
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import ids_as_list
from tokenry.tokenizer.engines.loading import load_stored
from tokenry.tokenizer.generation.healing import Healing, heal
from tokenry.tokenizer.generation.streaming import StreamDecoder
from tokenry.tokenizer.vocabulary.stored_form import digest_of


class Tokenizer:
    """Made by `Client.tokenizer`. Threads may share it, and it survives a fork and a pickle."""

    def __init__(self, vocabulary: str, document: bytes, threads: int = 0) -> None:
        self._engine = load_stored(document, threads=threads)
        self._document, self._threads = document, threads
        self.vocabulary: str = vocabulary
        self.digest: str = digest_of(document)
        self.size: int = self._engine.size
        self.special_tokens: Mapping[str, int] = self._engine.special_tokens

    def __repr__(self) -> str:
        return f"<tokenry.Tokenizer {self.vocabulary}>"

    def __reduce__(self) -> tuple[Callable[..., "Tokenizer"], tuple[str, bytes, int]]:
        return _unpickle, (self.vocabulary, self._document, self._threads)

    def encode(
        self, text: str, *, parse_special: bool = False, add_special: bool = False
    ) -> list[int]:
        """Return the text's ids.

        Text that spells a special token, such as `<|endoftext|>`, is encoded as ordinary text
        unless `parse_special` is set. Set it only for text that you trust. `add_special` adds the
        vocabulary's BOS and EOS.

        >>> client.tokenizer("demo").encode("lower")
        [257, 101, 114]
        """
        return self._engine.encode(text, parse_special=parse_special, add_special=add_special)

    def encode_array(
        self, text: str, *, parse_special: bool = False, add_special: bool = False
    ) -> memoryview:
        """Return the ids as unsigned 32-bit integers. `numpy.asarray` reads them in place."""
        return self._engine.encode_array(text, parse_special=parse_special, add_special=add_special)

    def encode_batch(
        self, texts: Iterable[str], *, parse_special: bool = False, add_special: bool = False
    ) -> list[list[int]]:
        """Return each text's ids. A large batch is encoded on several cores."""
        arrays = self._engine.encode_arrays(
            _batch(texts, "encode"), parse_special=parse_special, add_special=add_special
        )
        return [ids_as_list(ids) for ids in arrays]

    def count(self, text: str, *, parse_special: bool = False, add_special: bool = False) -> int:
        """Return the number of ids that `encode` would give, without building the list.

        >>> client.tokenizer("demo").count("lower")
        3
        """
        return self._engine.count(text, parse_special=parse_special, add_special=add_special)

    def decode(self, ids: Iterable[SupportsIndex], *, skip_special: bool = False) -> str:
        """Return the ids' text. Bytes that are not UTF-8 become U+FFFD; see `decode_bytes`.

        >>> client.tokenizer("demo").decode([257, 101, 114])
        'lower'
        """
        return self.decode_bytes(ids, skip_special=skip_special).decode(errors="replace")

    def decode_bytes(self, ids: Iterable[SupportsIndex], *, skip_special: bool = False) -> bytes:
        """Return the ids' exact bytes, which may end inside a character."""
        listed: Any = ids.tolist() if hasattr(ids, "tolist") else list(ids)
        try:
            return self._engine.decode(listed, skip_special=skip_special)
        except InvalidInput:
            # The engines take only Python's own integers, and converting costs more than decoding.
            listed = list(map(index, listed))
        return self._engine.decode(listed, skip_special=skip_special)

    def stream_decoder(self, *, skip_special: bool = False) -> StreamDecoder:
        """Return a decoder for ids that arrive one at a time. Its parts join to `decode`'s text.

        >>> decoder = client.tokenizer("demo").stream_decoder()
        >>> [decoder.step(token) for token in (257, 195, 169)], decoder.finish()
        (['low', '', 'é'], '')
        """
        return StreamDecoder(self._engine, skip_special=skip_special)

    def heal(self, text: str, *, parse_special: bool = False, add_special: bool = False) -> Healing:
        """Encode a prompt without the final tokens that more text could change.

        `remainder` is their text, and `allowed_ids` are the tokens that agree with it.
        `add_special` adds BOS and leaves EOS out.

        >>> healed = client.tokenizer("demo").heal("low\\nlo")
        >>> healed.ids, healed.remainder, 257 in healed.allowed_ids
        ([257, 10], 'lo', True)
        """
        healed = heal(self._engine, text, parse_special=parse_special, add_special=add_special)
        ids = ids_as_list(healed.spans.ids)
        return Healing(ids, healed.remainder, healed.allowed_ids, healed.warnings)

    @takes(TruncationOptions)
    def truncate(self, text: str, max_tokens: int, **options: Any) -> Truncation:
        """Keep as much of the text's start, or with `keep="end"` its end, as fits in `max_tokens`.

        The vocabulary's BOS and EOS count too, unless `add_special` is false.

        >>> client.tokenizer("demo").truncate("low\\nlow\\nlower", 5)
        Truncation(text='low\\nlow', count=5, truncated=True)
        """
        return truncate(self._engine, text, TruncationOptions(max_tokens=max_tokens, **options))

    @takes(ChunkOptions)
    def chunk(self, text: str, max_tokens: int, **options: Any) -> list[Chunk]:
        """Cut the text into chunks of at most `max_tokens`, with the vocabulary's BOS and EOS.

        Each repeats at most `overlap` tokens of the one before. With `structure="markdown"`, or
        `structure="code"` and a `language`, cuts follow the document and chunks have a `path`.

        >>> tokenizer = client.tokenizer("demo")
        >>> chunks = tokenizer.chunk("# A\\nlow\\n# B\\nlow", 8, structure="markdown")
        >>> [(chunk.path, chunk.text) for chunk in chunks]
        [(['A'], '# A\\nlow\\n'), (['B'], '# B\\nlow')]
        """
        return Chunker(self._engine, ChunkOptions(max_tokens=max_tokens, **options)).chunk(text)

    @takes(ChunkOptions)
    def chunk_batch(
        self, texts: Iterable[str], max_tokens: int, **options: Any
    ) -> list[list[Chunk]]:
        """Return each text's chunks, as `chunk` cuts them."""
        chunker = Chunker(self._engine, ChunkOptions(max_tokens=max_tokens, **options))
        return chunker.chunk_batch(_batch(texts, "chunk"))


def _batch(texts: Iterable[str], method: str) -> tuple[str, ...]:
    if isinstance(texts, str):
        raise TypeError(f"{method}_batch takes a list of texts. For one text, use {method}.")
    return tuple(texts)


@lru_cache(maxsize=4)
def _unpickle(vocabulary: str, document: bytes, threads: int) -> Tokenizer:
    """A process pool unpickles the same tokenizer with every task, and should load it once."""
    return Tokenizer(vocabulary, document, threads)
