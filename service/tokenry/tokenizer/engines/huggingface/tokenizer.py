"""Hugging Face `tokenizers`, the engine for a tokenizer.json that the kernel cannot run.

The library decides the ids. This module makes it keep the promises of `Tokenizer`: nothing is cut,
padded or silently dropped, bytes are exact, and a panic is an ordinary error.
"""

import secrets
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, cached_property, partial
from itertools import groupby

import tokenizers

from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.huggingface.ids import IdFinder
from tokenry.tokenizer.engines.huggingface.library import (
    added_tokens_of,
    library_errors,
    load_library,
    normalize,
    prepare,
)
from tokenry.tokenizer.engines.huggingface.literal import LiteralEncoder
from tokenry.tokenizer.engines.huggingface.offsets import spans_of
from tokenry.tokenizer.engines.huggingface.replay import Ranks, replay
from tokenry.tokenizer.engines.interface import (
    MOST_GROWTH,
    FlatIds,
    Merge,
    NoToken,
    Ranges,
    Spans,
    Step,
    Tokenizer,
    Trace,
    TracedPiece,
    byte_without_token,
    search_too_long,
    show_bytes,
    unknown_id,
)
from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import (
    Json,
    merge_pairs,
    mode_of,
    model_ids,
    model_type,
    spellings_by_id,
    step_types,
)
from tokenry.tokenizer.vocabulary.spelling import Spelling
from tokenry.tokenizer.vocabulary.tokenizer_json import file_of

# Two instances of the library's tables, the parsed file and the tables here, per token or merge.
_BYTES_PER_ENTRY = 1_200
_BYTES_PER_TRIE_NODE = 300  # a Unigram model has up to one for each character of each token
_LONGEST_SEARCH = 256  # characters


class PipelineTokenizer(Tokenizer):
    engine = "tokenizers"

    def __init__(self, vocabulary: Vocabulary, reason: str | None = None) -> None:
        self.vocabulary, self.engine_reason = vocabulary, reason
        self._file = file_of(vocabulary).whole()
        self._model = model = self._file["model"]
        self._library = load_library(self._file, parse_special=False)
        self._spelling = Spelling(self._file)
        self._model_ids = model_ids(model)

        kind = model_type(model)
        self.mode = mode_of(model, byte_level=self._spelling.byte_level)
        self.unknown_id = (
            model.get("unk_id")
            if kind == "Unigram"
            else self._model_ids.get(model.get("unk_token"))
        )
        self.added_tokens = added_tokens_of(self._library)
        self._added = {token.id: token for token in self.added_tokens}
        # An added token that matches normalized text is spelled as that text.
        added_spellings = {token: self._library.id_to_token(token) or "" for token in self._added}
        self._spellings: dict[int, str] = spellings_by_id(model) | added_spellings
        self._verbatim = self._added.keys() if self._spelling.byte_level else set[int]()
        self._bytes = {
            token: text.encode() if token in self._verbatim else self._spelling.to_bytes(text)
            for token, text in self._spellings.items()
        }
        self._slow_lengths = _slow_lengths(model)
        self.size = max(self._spellings, default=-1) + 1
        self._ids = IdFinder(self._file, self._library)
        self._literal_encoder = cache(partial(LiteralEncoder, self._file))

    @property
    def memory_bytes(self) -> int:
        entries = len(self._spellings) + len(self._model.get("merges", ()))
        nodes = sum(map(len, self._spellings.values())) if self.mode == "unigram" else 0
        return _BYTES_PER_ENTRY * entries + _BYTES_PER_TRIE_NODE * nodes

    def encode_array(
        self, text: str, *, parse_special: bool = False, add_special: bool = False
    ) -> memoryview:
        return self.encode_flat([text], parse_special=parse_special, add_special=add_special).ids

    def encode_flat(
        self, texts: Sequence[str], *, parse_special: bool = False, add_special: bool = False
    ) -> FlatIds:
        library = self._parsing_library if parse_special else self._library
        for text in texts if self._slow_lengths else filter(self._may_be_too_long, texts):
            for part in self._ids.slicer.slices(text):
                self._check_size(part)
        with self._explaining_failure(texts):
            return self._ids.encode(library, texts, add_special)

    def encode_spans(
        self,
        text: str,
        *,
        parse_special: bool = False,
        add_special: bool = False,
        literal: Ranges = (),
    ) -> Spans:
        if literal:
            self._check_size(text)
            with self._explaining_failure([text]):
                encoder = self._literal_encoder(parse_special)
                spans = encoder.encode(text, literal, add_special)
            return encoder.checked(spans, literal)
        return spans_of(self._library, text, self._encode(text, parse_special, add_special))

    def decode(self, ids: Sequence[int], *, skip_special: bool = False) -> bytes:
        for position, token in enumerate(ids):
            if type(token) is not int or token not in self._spellings:
                raise unknown_id(ids, position)
        if skip_special:
            special = set(self.special_tokens.values())
            ids = [token for token in ids if token not in special]
        decoders = step_types(self._file.get("decoder"))
        if self._spelling.byte_level and decoders in ([], ["ByteLevel"]):
            return self._join_bytes(ids)
        if len(ids) > (limit := self.max_fallback_bytes // 2):  # it holds the GIL while it decodes
            raise _too_long(f"{limit:,} ids")
        return self._run_decoder(ids)

    def normalize(self, text: str) -> str:
        return normalize(self._library, text)

    def token_bytes(self, token: int) -> bytes | None:
        return self._bytes.get(token)

    def token_text(self, token: int) -> str:
        """With the `##` or `</w>` that tells it from another token of the same bytes."""
        if token in self._verbatim or token not in self._spellings:
            return super().token_text(token)
        prefix, _, suffix = self._spelling.split_affixes(self._spellings[token])
        return prefix + show_bytes(self._bytes[token]) + suffix

    def token_spelling(self, token: int) -> str:
        return self._spellings[token]

    def token_score(self, token: int) -> float | None:
        is_scored = self.mode == "unigram" and token not in self._added and token != self.unknown_id
        return self._model["vocab"][token][1] if is_scored else None

    def merges(self) -> Sequence[Merge]:
        return self._merges

    def unreachable_ids(self) -> list[int]:
        """Tokens that are cut or changed even where they stand alone. It may miss some."""
        return [
            token
            for spelling, token in self._model_ids.items()
            if token not in self._added and token != self.unknown_id and self._is_lost(spelling)
        ]

    def trace(self, text: str, *, parse_special: bool = False) -> Trace:
        encoding = self._encode(text, parse_special, add_special=False)
        spans = spans_of(self._library, text, encoding)
        word_ids = encoding.word_ids
        pieces, normalized, done = [], [], 0
        for _, group in groupby(range(len(word_ids)), word_ids.__getitem__):
            indexes = list(group)
            piece = self._trace_piece(text, spans, indexes)
            added = self._added.get(piece.ids[0]) if len(piece.ids) == 1 else None
            matches = added and (parse_special or not added.special)
            if added and matches and added.text in text[piece.start : piece.end]:
                piece = piece._replace(
                    text=added.text, symbols=piece.ids, steps=(), skipped_steps=()
                )
                normalized += [self._readable(text[done : piece.start]), added.text]
                done = piece.end
            pieces.append(piece)
        return Trace("".join([*normalized, self._readable(text[done:])]), pieces)

    @cached_property
    def _parsing_library(self) -> tokenizers.Tokenizer:
        """Whether special tokens are parsed is state that threads would share, so there are two."""
        return load_library(self._file, parse_special=True)

    @cached_property
    def _merges(self) -> list[Merge]:
        ids, skipped = self._model_ids, len(self._spelling.prefix)
        return [
            Merge(ids[left], ids[right], ids[left + right[skipped:]])
            for left, right in (merge_pairs(self._model) if self.mode.endswith("bpe") else ())
        ]

    @cached_property
    def _ranks(self) -> Ranks:
        return {(m.left, m.right): (rank, m.token) for rank, m in enumerate(self._merges, 1)}

    def _encode(self, text: str, parse_special: bool, add_special: bool) -> tokenizers.Encoding:
        library = self._parsing_library if parse_special else self._library
        self._check_size(text)
        with self._explaining_failure([text]):
            return library.encode_batch([text], add_special_tokens=add_special)[0]

    def _may_be_too_long(self, text: str) -> bool:
        return self.has_long_replacements or len(text) * 4 * MOST_GROWTH > self.max_fallback_bytes

    def _check_size(self, text: str) -> None:
        """The library needs hundreds of bytes for each byte that it encodes in one call."""
        limit = self.max_fallback_bytes
        may_grow = self.has_long_replacements or not text.isascii()
        if self._may_be_too_long(text) and (
            len(text) > limit or (may_grow and self.normalized_size(text) > limit)
        ):
            raise _too_long(f"{limit:,} bytes of text")
        if self._slow_lengths and any(
            len(piece) in self._slow_lengths for piece in prepare(self._library, text)
        ):
            raise search_too_long()

    @contextmanager
    def _explaining_failure(self, texts: Sequence[str]) -> Iterator[None]:
        try:
            with library_errors():
                yield
        except InvalidInput:
            for text in texts:
                _refuse_lone_surrogate(text)
            if self.unknown_id is None and (refusal := self._without_token(texts)):
                raise refusal from None
            raise

    def _without_token(self, texts: Sequence[str]) -> NoToken | None:
        """The library's errors have no classes, so this looks for the cause itself."""
        prefix, suffix = self._spelling.prefix, self._spelling.suffix
        pieces = [piece for text in texts for piece in prepare(self._library, text)]
        for character in dict.fromkeys("".join(pieces) if self.mode != "word" else ""):
            spellings = (character, prefix + character, character + suffix)
            if not any(spelling in self._model_ids for spelling in spellings):
                return byte_without_token(self._spelling.to_bytes(character)[0])
        try:
            with library_errors():
                for piece in pieces:
                    self._library.model.tokenize(piece)
        except InvalidInput:
            return NoToken(
                "byte_without_token",
                "The text holds a word that this vocabulary has no token for, and it has no "
                "unknown token. Remove the word, or use another vocabulary.",
            )
        return None

    def _readable(self, text: str) -> str:
        return self._spelling.restore_spaces(normalize(self._library, text))

    def _is_lost(self, spelling: str) -> bool:
        rules = self._spelling
        if self.mode in ("word", "wordpiece") and not rules.byte_level:
            stem = rules.split_affixes(spelling)[1]
            return not any(stem in piece for piece in prepare(self._library, stem))
        if self.mode.endswith("bpe") and not (rules.prefix or rules.suffix):
            if rules.fallback_byte(spelling):
                return False
            with suppress(InvalidInput), library_errors():
                return len(self._library.model.tokenize(spelling)) != 1
            return True
        return False

    def _trace_piece(self, text: str, spans: Spans, indexes: Sequence[int]) -> TracedPiece:
        ids = [spans.ids[index] for index in indexes]
        data = b"".join(
            self._readable(text[spans.starts[index] : spans.ends[index]]).encode()
            if token == self.unknown_id
            else self._bytes[token]
            for index, token in zip(indexes, ids, strict=True)
        )
        symbols, taken, skipped = ids, list[Step](), list[Step]()
        if self.mode.endswith("bpe"):
            symbols = [symbol for token in ids for symbol in self._symbols(token)]
            taken, replayed = replay(symbols, self._ranks)
            if self._model.get("ignore_merges") and len(ids) == 1 < len(symbols):
                skipped = taken if replayed == ids else []
                taken = [Step(None, 0, None, None, ids[0])]
            elif replayed != ids:  # an added token that matched only once normalized
                symbols, taken = ids, []
        start, end = spans.starts[indexes[0]], spans.ends[indexes[-1]]
        return TracedPiece(show_bytes(data), start, end, symbols, taken, ids, skipped)

    def _symbols(self, token: int) -> list[int]:
        """The ids of the characters from which merges made a token."""
        spelling = self._spellings[token]
        if token == self.unknown_id or self._spelling.fallback_byte(spelling):
            return [token]
        prefix, stem, suffix = self._spelling.split_affixes(spelling)
        characters = [prefix + stem[:1], *(self._spelling.prefix + later for later in stem[1:])]
        characters[-1] += suffix
        if not all(character in self._model_ids for character in characters):
            return [token]
        return [self._model_ids[character] for character in characters]

    def _join_bytes(self, ids: Sequence[int]) -> bytes:
        suffix, joined = self._spelling.suffix, bytearray()  # `join` would take 80 bytes an id
        for token in ids:
            joined += self._bytes[token]
            if suffix and self._spellings[token].endswith(suffix):
                joined += b" "
        return bytes(joined.removesuffix(b" ") if suffix else joined)

    def _run_decoder(self, ids: Sequence[int]) -> bytes:
        """The library turns broken UTF-8 into U+FFFD, so such bytes pass it as marked hex."""
        mark = secrets.token_hex(16)
        spellings: list[str] = []
        for are_bytes, group in groupby(ids, self._is_fallback_byte):
            run = list(group)
            data = b"".join(self._bytes[token] for token in run) if are_bytes else b""
            if data.decode(errors="ignore").encode() == data:
                spellings += [self._spellings[token] for token in run]
            else:
                spellings.append(mark + data.hex() + mark)
        decoder = self._library.decoder
        with library_errors():
            text = decoder.decode(spellings) if decoder and spellings else " ".join(spellings)
        return b"".join(
            bytes.fromhex(part) if index % 2 else part.encode()
            for index, part in enumerate(text.split(mark))
        )

    def _is_fallback_byte(self, token: int) -> bool:
        return self._spelling.fallback_byte(self._spellings[token]) is not None


def _slow_lengths(model: Json) -> range:
    """The lengths of piece on which the library would take more than linear time, if any."""
    kind = model_type(model)
    if kind == "WordPiece":  # it tries each substring, unless the word passes the model's limit
        return range(_LONGEST_SEARCH + 1, min(model["max_input_chars_per_word"] + 1, sys.maxsize))
    if kind == "Unigram" and any(len(text) > _LONGEST_SEARCH for text, _ in model["vocab"]):
        return range(_LONGEST_SEARCH + 1, sys.maxsize)
    return range(0)


def _too_long(most: str) -> InvalidInput:
    return InvalidInput(
        "too_long_for_engine",
        f"This vocabulary runs on `tokenizers`, which is given at most {most} at a time. "
        "Send it in parts, or raise TOKENRY_MAX_FALLBACK_BYTES.",
    )


def _refuse_lone_surrogate(text: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError as error:
        raise InvalidInput(
            "lone_surrogate",
            f"The text holds a lone surrogate, U+{ord(text[error.start]):04X}, at position "
            f"{error.start}. Send whole characters.",
        ) from None
