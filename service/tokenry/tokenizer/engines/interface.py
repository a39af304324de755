"""What both engines offer. Everything above this layer is written against `Tokenizer` alone."""

import os
import sys
from abc import ABC, abstractmethod
from base64 import b64decode
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import pairwise
from operator import sub
from typing import NamedTuple

from tokenry import _kernel
from tokenry.errors import InvalidInput
from tokenry.tokenizer.vocabulary.definition import AddedToken, Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.plain import as_plain
from tokenry.tokenizer.vocabulary.spelling import BYTE_TOKEN

MOST_GROWTH = 11  # how many times as long a Unicode normal form can make a text
_NORMALIZED_AT_ONCE = 2**14  # characters

Ranges = Sequence[tuple[int, int]]  # of code points: sorted, disjoint and not empty


class Spans(NamedTuple):
    """Parallel sequences: each token's id, and its code points in the text as sent."""

    ids: memoryview
    starts: Sequence[int]
    ends: Sequence[int]


class FlatIds(NamedTuple):
    """The ids of several texts, end to end."""

    ids: memoryview  # unsigned 32-bit integers
    offsets: memoryview  # 64-bit: where each text's ids start, and then their number

    def counts(self) -> list[int]:
        return [*map(sub, self.offsets[1:], self.offsets)]

    def arrays(self) -> list[memoryview]:
        return [self.ids[start:end] for start, end in pairwise(self.offsets)]

    def lists(self) -> list[list[int]]:
        return _kernel.flat_as_lists(*self)


class Merge(NamedTuple):
    left: int
    right: int
    token: int


class Step(NamedTuple):
    """One merge, applied to the tokens at `position` and `position + 1` of its piece.

    A piece taken whole under `ignore_merges` has one step, with only `token` set.
    """

    rank: int | None
    position: int
    left: int | None
    right: int | None
    token: int


class TracedPiece(NamedTuple):
    text: str  # as prepared
    start: int  # code points of the text as sent
    end: int
    symbols: Sequence[int]  # its ids before any step
    steps: Sequence[Step]
    ids: Sequence[int]
    # For a piece that is taken whole: the merges that give the same token, if merges can.
    skipped_steps: Sequence[Step] = ()


class Trace(NamedTuple):
    normalized: str
    pieces: Sequence[TracedPiece]


class Tokenizer(ABC):
    """A loaded vocabulary. It never changes, and is safe to share between threads."""

    engine: str  # "native" or "tokenizers"; for display only: test a capability instead
    engine_reason: str | None = None  # on `tokenizers`, the step that the kernel lacks
    mode: str
    vocabulary: Vocabulary
    size: int  # the highest id plus one
    added_tokens: Sequence[AddedToken]
    unknown_id: int | None
    # The most that `tokenizers` may be given in one call. A server sets it, straight after loading.
    max_fallback_bytes = sys.maxsize

    # Capabilities. Each is false unless the engine knows that it holds for this vocabulary.
    quick_bytes = 0  # the longest text that an event loop may encode, under `_kernel.limit_work`
    decodes_without_context = False  # decoding only joins each id's `token_bytes`
    has_safe_cuts = False  # `find_safe_cut` finds cuts inside ordinary documents

    @cached_property
    def plain_vocabulary(self) -> Vocabulary | None:
        """The vocabulary as tokens, merges and patterns alone, if those describe it fully."""
        return as_plain(self.vocabulary)

    @property
    @abstractmethod
    def memory_bytes(self) -> int:
        """The most memory that it will come to hold."""

    @abstractmethod
    def encode_array(
        self, text: str, *, parse_special: bool = False, add_special: bool = False
    ) -> memoryview:
        """The ids as a buffer of unsigned 32-bit integers."""

    @abstractmethod
    def encode_flat(
        self, texts: Sequence[str], *, parse_special: bool = False, add_special: bool = False
    ) -> FlatIds: ...

    @abstractmethod
    def encode_spans(
        self,
        text: str,
        *,
        parse_special: bool = False,
        add_special: bool = False,
        literal: Ranges = (),
    ) -> Spans:
        """The ids with their offsets. What `add_special` adds spans nothing.

        No added token, special or not, is cut out where it would overlap a `literal` range.
        """

    @abstractmethod
    def decode(self, ids: Sequence[int], *, skip_special: bool = False) -> bytes:
        """Raises `unknown_id` for anything in `ids` that is not a token's id."""

    @abstractmethod
    def normalize(self, text: str) -> str:
        """Apply the normalizer alone."""

    @abstractmethod
    def token_bytes(self, token: int) -> bytes | None:
        """None for an id that is not in use."""

    @abstractmethod
    def token_spelling(self, token: int) -> str:
        """A token as `tokenizers` writes it, such as `Ġthe`. The id must be in use."""

    @abstractmethod
    def merges(self) -> Sequence[Merge]:
        """In the order applied; empty if the vocabulary is not BPE."""

    @abstractmethod
    def trace(self, text: str, *, parse_special: bool = False) -> Trace:
        """Return each piece and the merges applied to it. An added token has no merges."""

    @abstractmethod
    def unreachable_ids(self) -> list[int]:
        """Tokens that encoding never produces. It may miss some."""

    def find_safe_cut(self, data: bytes) -> int | None:
        """The first offset above 0 at which the two sides, encoded apart, give the whole's ids.

        `data` may be any stretch of a UTF-8 stream. The cut is safe whatever surrounds it.
        """
        return None

    def encode(
        self, text: str, *, parse_special: bool = False, add_special: bool = False
    ) -> list[int]:
        return ids_as_list(
            self.encode_array(text, parse_special=parse_special, add_special=add_special)
        )

    def encode_arrays(
        self, texts: Sequence[str], *, parse_special: bool = False, add_special: bool = False
    ) -> list[memoryview]:
        flat = self.encode_flat(texts, parse_special=parse_special, add_special=add_special)
        return flat.arrays()

    def encode_utf8(self, texts: Sequence[bytes]) -> list[memoryview]:
        """Like `encode_arrays` with no options, for bytes that are known to be valid UTF-8."""
        return self.encode_arrays([text.decode() for text in texts])

    def count(self, text: str, *, parse_special: bool = False, add_special: bool = False) -> int:
        return len(self.encode_array(text, parse_special=parse_special, add_special=add_special))

    def token_score(self, token: int) -> float | None:
        """A Unigram token's log probability. Other tokens have none."""
        return None

    def normalized_size(self, text: str) -> int:
        """About how many bytes the text has once normalized. It is never held whole."""
        starts = range(0, len(text), _NORMALIZED_AT_ONCE)
        return sum(
            len(self.normalize(text[at : at + _NORMALIZED_AT_ONCE]).encode()) for at in starts
        )

    @cached_property
    def has_long_replacements(self) -> bool:
        """Whether the normalizer can lengthen a text otherwise than NFKC and marking spaces do."""
        normalizer = self.vocabulary.normalizers
        replacements = "".join(step.get("content", "") for step in normalizer)
        charsmaps = (b64decode(step.get("precompiled_charsmap") or "") for step in normalizer)
        return len(replacements.encode()) > 3 or any(map(_is_unusual_charsmap, charsmaps))

    @property
    def patterns(self) -> list[Json]:
        """What its `Replace` and `Split` steps look for, each as a tokenizer.json writes it."""
        steps = [*self.vocabulary.normalizers, *self.vocabulary.pre_tokenizers]
        return [step["pattern"] for step in steps if "pattern" in step]

    def token_text(self, token: int) -> str:
        return show_bytes(self.token_bytes(token) or b"")

    @property
    def special_tokens(self) -> Mapping[str, int]:
        return {token.text: token.id for token in self.added_tokens if token.special}


class NoToken(InvalidInput):
    """The text holds something that the vocabulary has no token for, not even an unknown one."""


def withheld_tokens(added: Iterable[AddedToken], mode: str) -> list[AddedToken]:
    """The special tokens that the model must not make of ordinary text, even if it has them.

    A byte, or one letter of a BPE's alphabet, is not among them: nothing else can spell it.
    """
    return [
        token
        for token in added
        if token.special and not BYTE_TOKEN.fullmatch(token.text)
        if len(token.text) > 1 or mode in ("word", "wordpiece", "unigram")
    ]


def _is_unusual_charsmap(charsmap: bytes) -> bool:
    try:
        return bool(charsmap) and not _kernel.charsmap_grows_like_nfkc(charsmap)
    except _kernel.Unsupported:
        return True


def usable_threads(wanted: int) -> int:
    """`wanted`, or for 0 the cores that this process may use."""
    if wanted > 0:
        return wanted
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def show_bytes(data: bytes) -> str:
    return data.decode("utf-8", "backslashreplace")


def ids_as_json(ids: memoryview) -> bytes:
    """A JSON array, written without making a Python integer of each id."""
    return _kernel.ids_as_json(ids)


def ids_as_list(ids: memoryview) -> list[int]:
    """As `tolist`, with one integer for all the uses of an id."""
    return _kernel.ids_as_list(ids)


def unknown_id(ids: Sequence[object], position: int) -> InvalidInput:
    return InvalidInput(
        "unknown_id",
        f"{ids[position]!r:.40} at position {position} is not an id in this vocabulary.",
        f"/ids/{position}",
    )


def search_too_long() -> InvalidInput:
    return InvalidInput(
        "word_too_long",
        "The text holds a long word or run that this vocabulary would take too long to search. "
        "Break it up with spaces, or use another vocabulary.",
    )


def byte_without_token(byte: int) -> NoToken:
    return NoToken(
        "byte_without_token",
        f"The text holds the byte 0x{byte:02x}, which this vocabulary has no token for. "
        "Remove it, or use another vocabulary.",
    )
