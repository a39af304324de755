"""A vocabulary that runs in the caller's process, on the engine that the server uses.

What only some methods need is imported in them, since a data loader's worker may only encode.
"""

import json
import os
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from operator import index
from pathlib import Path
from typing import Any, NamedTuple, Self, SupportsIndex, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray

from tokenry.chunking.chunking import Chunker
from tokenry.chunking.truncating import truncate
from tokenry.contract.chunking import (
    Chunk,
    ChunkOptions,
    CuttingOptions,
    Truncation,
    TruncationOptions,
)
from tokenry.contract.common import OffsetUnit, PlacedToken
from tokenry.contract.declaring import invalid
from tokenry.contract.inspection import LedgerRow
from tokenry.contract.keywords import takes
from tokenry.contract.tokenizing import EncodedChat, EncodeRequest
from tokenry.contract.vocabularies import ExportFormat, ExportQuery, ImportOptions
from tokenry.errors import InvalidInput, Notice
from tokenry.formats.huggingface.tokenizer_config import roles_of
from tokenry.settings import Settings
from tokenry.tokenizer.engines.interface import ids_as_list
from tokenry.tokenizer.engines.loading import load_stored
from tokenry.tokenizer.engines.offsets import placed_tokens
from tokenry.tokenizer.generation.healing import Healing, heal
from tokenry.tokenizer.generation.streaming import StreamDecoder
from tokenry.tokenizer.vocabulary.stored_form import digest_of, dump_document
from tokenry.training import ledger

Options = TypeVar("Options", bound=CuttingOptions)
StrPath = str | os.PathLike[str]


class Origin(NamedTuple):
    """What the registry keeps beside a vocabulary. For one that was fetched, it is not known."""

    warnings: Sequence[Notice] = ()
    source_settings: Mapping[str, Any] | None = None
    rows: Sequence[ledger.LedgerRow] | None = None
    frequencies: Sequence[int] | None = None
    stop_reason: str | None = None


class Tokenizer:
    """A vocabulary in this process. Threads may share it, and it survives a fork and a pickle.

    Make one with `from_file`, `from_pretrained`, `tokenry.train` or `client.tokenizer`.
    """

    def __init__(
        self, vocabulary: str, document: bytes, threads: int = 0, origin: Any = None
    ) -> None:
        self._engine = load_stored(document, threads=threads)
        self._document, self._threads = document, threads
        self._origin: Origin = origin or Origin()
        self.vocabulary: str = vocabulary
        self.digest: str = digest_of(document)
        self.size: int = self._engine.size
        self.special_tokens: Mapping[str, int] = self._engine.special_tokens
        self.roles: Mapping[str, str] = roles_of(
            self._engine.vocabulary, self._origin.source_settings or {}
        )
        self.bos_id: int | None = self._id_of_role("bos_token")
        self.eos_id: int | None = self._id_of_role("eos_token")
        self.pad_id: int | None = self._id_of_role("pad_token")
        self.warnings: Sequence[Notice] = self._origin.warnings
        self.stop_reason: str | None = self._origin.stop_reason

    def __repr__(self) -> str:
        return f"<tokenry.Tokenizer {self.vocabulary}>"

    def __reduce__(self) -> tuple[Callable[..., "Tokenizer"], tuple[object, ...]]:
        return unpickle, (self.vocabulary, self._document, self._threads, self._pickled_origin)

    @classmethod
    @takes(ImportOptions)
    def from_file(cls, *paths: StrPath, threads: int = 0, **options: Any) -> Self:
        """Load a model's folder, or any files that an import takes. Read its `warnings`.

        `split`, `special_tokens`, `lowercase` and `transformers_ids` supply what some formats do
        not record; docs/reference/imports.md says which. A batch or a long text uses `threads`,
        or all cores.
        """
        from tokenry.library import sources

        files = sources.read_files([*map(Path, paths)])
        return cls._imported(os.fspath(paths[0]), files, options, threads)

    @classmethod
    @takes(ImportOptions)
    def from_pretrained(
        cls, repository: str, *, revision: str | None = None, threads: int = 0, **options: Any
    ) -> Self:
        """Load the tokenizer of a Hugging Face repository, through its cache, or of a folder."""
        from tokenry.library import sources

        if not (folder := Path(repository)).is_dir():
            folder = sources.download_repository(repository, revision)
        files = {repository: sources.pack_folder(folder, repository).read()}
        return cls._imported(repository, files, options, threads)

    def save(self, path: StrPath, format: ExportFormat | None = None) -> list[Path]:
        """Write any export, checked as the server checks it, and return the paths written.

        By default the path's ending decides the format, and a folder gets `huggingface`. A format
        of several files goes into a folder, unless the path ends in .zip.

        >>> [path.name for path in client.tokenizer("demo").save("tokenizer.json")]
        ['tokenizer.json']
        """
        from tokenry.library import saving
        from tokenry.library.options import checked

        query = checked(ExportQuery, {"format": format or saving.format_for(Path(path))})
        return saving.save(self._engine, Path(path), query.format, self._origin.source_settings)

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
        return self._engine.encode_flat(
            _batch(texts, "encode"), parse_special=parse_special, add_special=add_special
        ).lists()

    def encode_flat(
        self, texts: Iterable[str], *, parse_special: bool = False, add_special: bool = False
    ) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
        """Return all the ids in one array, and where each text's start, with their number last.

        >>> ids, offsets = client.tokenizer("demo").encode_flat(["lower", "", "low"])
        >>> ids.tolist(), offsets.tolist()
        ([257, 101, 114, 257], [0, 3, 3, 4])
        """
        ids, offsets = self._engine.encode_flat(
            _batch(texts, "encode"), parse_special=parse_special, add_special=add_special
        )
        return np.frombuffer(ids, np.uint32), np.frombuffer(offsets, np.int64)

    def tokens(
        self,
        text: str,
        *,
        parse_special: bool = False,
        add_special: bool = False,
        offsets: OffsetUnit = "code_points",
    ) -> list[PlacedToken]:
        """Return each token's id, text and exact bytes, and where it lies in the text.

        >>> [(each.text, each.start, each.end) for each in client.tokenizer("demo").tokens("lowe")]
        [('low', 0, 3), ('e', 3, 4)]
        """
        if offsets not in (units := get_args(OffsetUnit)):
            raise invalid(
                "offsets", f"offsets must be one of {', '.join(units)}.", choices=[*units]
            )
        spans = self._engine.encode_spans(
            text, parse_special=parse_special, add_special=add_special
        )
        return placed_tokens(self._engine, text, spans, offsets)

    @takes(EncodeRequest, without=("vocabulary", "details", "offsets", "add_special"))
    def encode_chat(self, messages: Sequence[Mapping[str, Any]], **options: Any) -> EncodedChat:
        """Return the ids of the prompt that the vocabulary's chat template makes of a chat.

        No message can write a special token or be left out, unless `parse_special` is true. For
        training, set `assistant_mask` and turn `add_generation_prompt` off.

        >>> client.tokenizer("demo").encode_chat([{"role": "user", "content": "low"}]).ids
        [258, 257]
        """
        from tokenry.chat.messages import encode_requested_chat
        from tokenry.library.options import checked

        request = checked(EncodeRequest, {"vocabulary": "", "messages": messages, **options})
        chat = encode_requested_chat(self._engine, request, with_mask=request.assistant_mask)
        mask = None if chat.assistant_mask is None else list(chat.assistant_mask)
        provenance = {"vocabulary": self.vocabulary, "digest": self.digest}
        ids = ids_as_list(chat.ids)
        return EncodedChat.of(chat, **provenance, ids=ids, count=len(ids), assistant_mask=mask)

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
        return truncate(self._engine, text, _cutting(TruncationOptions, max_tokens, options))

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
        return Chunker(self._engine, _cutting(ChunkOptions, max_tokens, options)).chunk(text)

    @takes(ChunkOptions)
    def chunk_batch(
        self, texts: Iterable[str], max_tokens: int, **options: Any
    ) -> list[list[Chunk]]:
        """Return each text's chunks, as `chunk` cuts them."""
        chunker = Chunker(self._engine, _cutting(ChunkOptions, max_tokens, options))
        return chunker.chunk_batch(_batch(texts, "chunk"))

    def token_to_id(self, token: str) -> int | None:
        """Return the id of a token as `tokenizers` spells it, such as `Ġthe`, or None.

        >>> tokenizer = client.tokenizer("demo")
        >>> tokenizer.token_to_id("low"), tokenizer.id_to_token(32), tokenizer.token_bytes(32)
        (257, 'Ġ', b' ')
        """
        return self._ids_by_spelling.get(token)

    def id_to_token(self, id: SupportsIndex) -> str | None:
        """Return a token as `tokenizers` spells it, or None for an id that is not in use."""
        return None if self.token_bytes(id) is None else self._engine.token_spelling(index(id))

    def token_bytes(self, id: SupportsIndex) -> bytes | None:
        """Return the bytes that a token stands for, or None for an id that is not in use."""
        return self._engine.token_bytes(index(id)) if 0 <= index(id) < self.size else None

    def merges(self) -> Iterator[LedgerRow]:
        """Iterate over the ledger. Only merges that `tokenry.train` made have their counts.

        >>> [(row.left.text, row.right.text) for row in client.tokenizer("demo").merges()]
        [('l', 'o'), ('lo', 'w')]
        """
        from tokenry.analysis.describing import describe_merge

        for rank, row in enumerate(self._as_trained().ledger, 1):
            yield describe_merge(self._engine, rank, row)

    @classmethod
    def _imported(
        cls, source: str, files: Mapping[str, bytes], options: dict[str, Any], threads: int
    ) -> Self:
        from tokenry.formats.importing import read_vocabulary
        from tokenry.library.options import checked

        if not isinstance(special := options.get("special_tokens"), str | None):
            options["special_tokens"] = json.dumps(special)  # as it is in the route's form
        settings = Settings.from_environment()
        imported = read_vocabulary(
            files,
            max_bytes=settings.max_import_bytes,
            max_id=settings.max_vocab_size,
            **vars(checked(ImportOptions, options)),
        )
        origin = Origin(imported.warnings, imported.source_settings)
        return cls(source, dump_document(imported.tokenizer.vocabulary), threads, origin)

    def _as_trained(self) -> ledger.Trained:
        origin = self._origin
        rows = origin.rows or [ledger.LedgerRow(*merge) for merge in self._engine.merges()]
        return ledger.Trained(self._engine.vocabulary, rows, origin.frequencies, origin.stop_reason)

    def _id_of_role(self, role: str) -> int | None:
        if (token := self.roles.get(role)) is None:
            return None
        return (
            self.special_tokens[token] if token in self.special_tokens else self.token_to_id(token)
        )

    @cached_property
    def _ids_by_spelling(self) -> dict[str, int]:
        """An added token wins over one of the model's that is spelled alike."""
        spelled = {self.id_to_token(token): token for token in reversed(range(self.size))}
        added = {token.text: token.id for token in self._engine.added_tokens}
        return {text: token for text, token in spelled.items() if text is not None} | added

    @cached_property
    def _pickled_origin(self) -> bytes:
        return pickle.dumps(self._origin)


def _cutting(kind: type[Options], max_tokens: int, options: Mapping[str, Any]) -> Options:
    given = {name: value for name, value in options.items() if value is not None}
    return kind(max_tokens=max_tokens, **given)


def _batch(texts: Iterable[str], method: str) -> tuple[str, ...]:
    if isinstance(texts, str):
        raise TypeError(f"A batch is a list of texts. For one text, use {method}.")
    return tuple(texts)


@lru_cache(maxsize=4)
def unpickle(vocabulary: str, document: bytes, threads: int, origin: bytes = b"") -> Tokenizer:
    """A process pool unpickles the same tokenizer with every task, and should load it once."""
    return Tokenizer(vocabulary, document, threads, pickle.loads(origin) if origin else None)
