"""How one vocabulary's ids relate to another's: what is needed to resize an embedding matrix."""

from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cached_property

from tokenry import _kernel
from tokenry.contract.inspection import IdMapping
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.native.tokenizer import NativeTokenizer


def diff(new: Tokenizer, old: Tokenizer) -> IdMapping:
    unmatched_new, all_old = _bytes_by_id(new), _bytes_by_id(old)
    old_ids: list[int | None] = [None] * new.size
    shared = set(unmatched_new.values())
    candidates = {
        token: data for token, data in all_old.items() if data in shared or token == old.unknown_id
    }

    if _has_no_affixes(new) and _has_no_affixes(old):
        # Then bytes that only one ordinary token has on each side are that token.
        old_by_bytes = _sole_owners(old, candidates)
        for data, token in _sole_owners(new, unmatched_new).items():
            if (found := old_by_bytes.get(data)) is not None:
                old_ids[token] = found
                del unmatched_new[token], candidates[found]
    # The spelling tells `<0x41>` from `A`. The text then matches `Ġthe` with `▁the`.
    for name in ("token_spelling", "token_text"):
        old_key, new_key = _key(old, getattr(old, name)), _key(new, getattr(new, name))
        by_key = {old_key(*each): each[0] for each in reversed(candidates.items())}
        for token, data in list(unmatched_new.items()):
            if (found := by_key.pop(new_key(token, data), None)) is not None:
                old_ids[token] = found
                del unmatched_new[token], candidates[found]
    speller = _Speller(old, all_old)
    spellings = {token: speller.spell(data) for token, data in unmatched_new.items()}
    kept = new.size - old_ids.count(None)
    return IdMapping(
        kept=kept,
        added=len(spellings),
        removed=len(all_old) - kept,
        old_ids=old_ids,
        spellings=spellings,
    )


def _bytes_by_id(tokenizer: Tokenizer) -> dict[int, bytes]:
    listed = enumerate(map(tokenizer.token_bytes, range(tokenizer.size)))
    return {token: data for token, data in listed if data is not None}


def _has_no_affixes(tokenizer: Tokenizer) -> bool:
    """Whether an ordinary token's text follows from its bytes, with no `##` or `</w>`."""
    vocabulary = tokenizer.vocabulary
    is_native = isinstance(tokenizer, NativeTokenizer)
    return is_native and not (vocabulary.spelling.prefix or vocabulary.word_ends)


def _sole_owners(tokenizer: Tokenizer, bytes_by_id: dict[int, bytes]) -> dict[bytes, int]:
    """Return each ordinary token by its bytes, unless another token has them too."""
    owners = dict(zip(bytes_by_id.values(), bytes_by_id, strict=True))
    overwritten = bytes_by_id.keys() - owners.values()
    for token in (*overwritten, *tokenizer.special_tokens.values(), tokenizer.unknown_id):
        if token in bytes_by_id:
            owners.pop(bytes_by_id[token], None)
    return owners


def _key(tokenizer: Tokenizer, shown: Callable[[int], str]) -> Callable[[int, bytes], Hashable]:
    special = set(tokenizer.special_tokens.values())

    def key(token: int, data: bytes) -> Hashable:
        return None if token == tokenizer.unknown_id else (token in special, shown(token), data)

    return key


class _Speller:
    """Finds ids for exactly some bytes: with no prefix space, and even for part of a character."""

    def __init__(self, tokenizer: Tokenizer, bytes_by_id: dict[int, bytes]) -> None:
        self._tokenizer, self._bytes_by_id = tokenizer, bytes_by_id

    def spell(self, data: bytes) -> list[int]:
        for encode in (self._as_text, self._as_piece):
            with suppress(InvalidInput, UnicodeDecodeError, _kernel.MissingByte):
                ids = encode(data)
                if b"".join(self._tokenizer.token_bytes(token) or b"" for token in ids) == data:
                    return ids
        return self._by_longest_match(data)

    def _as_text(self, data: bytes) -> list[int]:
        return self._tokenizer.encode(data.decode())

    def _as_piece(self, data: bytes) -> list[int]:
        tokenizer = self._tokenizer
        if not (isinstance(tokenizer, NativeTokenizer) and tokenizer.mode.endswith("bpe")):
            return []
        if tokenizer.mode != "byte_bpe":
            data = data.decode().replace(" ", tokenizer.vocabulary.spelling.space_mark).encode()
        return _kernel.encode_bytes(tokenizer.model, data)

    def _by_longest_match(self, data: bytes) -> list[int]:
        """A byte that no token starts with becomes the unknown token, or else is left out."""
        ids: list[int] = []
        unknown, at = self._tokenizer.unknown_id, 0
        while at < len(data):
            ends = range(min(len(data), at + self._longest), at, -1)
            end = next((end for end in ends if data[at:end] in self._ids), None)
            if end is not None:
                ids.append(self._ids[data[at:end]])
            elif unknown is not None and ids[-1:] != [unknown]:
                ids.append(unknown)
            at = end or at + 1
        return ids

    @cached_property
    def _ids(self) -> dict[bytes, int]:
        unusable = {*self._tokenizer.special_tokens.values(), self._tokenizer.unknown_id}
        listed = self._bytes_by_id.items()
        return {data: token for token, data in listed if token not in unusable}

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._ids), default=0)
