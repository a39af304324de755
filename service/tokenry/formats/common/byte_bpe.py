"""What rank files and vocab.json with merges.txt share: both hold a bare byte-level BPE."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tokenry.errors import InvalidInput
from tokenry.formats.common.interface import Source, SpecialTokens
from tokenry.formats.common.refusals import bad_file, check_id
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import (
    MAX_ADDED_TOKEN_BYTES,
    AddedToken,
    CannotCarry,
    Token,
    Vocabulary,
)
from tokenry.tokenizer.vocabulary.plain import named_split


def by_id(ids: Mapping[bytes, int]) -> list[bytes | None]:
    tokens: list[bytes | None] = [None] * (max(ids.values(), default=-1) + 1)
    for data, token in ids.items():
        tokens[token] = data
    return tokens


def number_special_tokens(
    special: SpecialTokens, known: Sequence[AddedToken], size: int
) -> list[AddedToken]:
    """Return `known` and `special` together, each once. Texts without an id take the next ones."""
    if not isinstance(special, Mapping):
        taken = {token.text for token in known}
        new = [text for text in dict.fromkeys(special) if text not in taken]
        first = max([size, *(token.id + 1 for token in known)])
        special = {text: token for token, text in enumerate(new, first)}
    given = [AddedToken(token, text) for text, token in special.items()]
    return list({token[:2]: token for token in [*known, *given]}.values())


def vocabulary_of(
    source: Source, bare: Vocabulary, added: Sequence[AddedToken], roles: Mapping[str, str]
) -> Vocabulary:
    """Complete it with its added tokens, and with what the configuration says."""
    name, config, max_id = source.file.name, source.config, source.max_id
    strips = any(map(config.has_matching_rules, config.added_tokens))
    if strips or config.settings.get("add_prefix_space"):
        reason = "comes with a configuration that adds or strips spaces. Upload the tokenizer.json."
        raise bad_file("tokenizer_json_required", name, reason)
    ids = _check_added_tokens(bare.tokens, added, max_id)
    roles = {**roles, **config.roles}

    def ids_added(role: str) -> list[int]:
        wanted = config.settings.get(f"add_{role}") and roles.get(role) in ids
        return [ids[roles[role]]] if wanted else []

    return replace(
        bare,
        added_tokens=sorted(added),
        prefix_ids=ids_added("bos_token"),
        suffix_ids=ids_added("eos_token"),
        roles=roles,
        chat_templates=config.chat_templates,
    )


def _check_added_tokens(
    tokens: Sequence[Token], added: Sequence[AddedToken], max_id: int
) -> dict[str, int]:
    ids: dict[str, int] = {}
    taken: set[int] = set()
    for token, text, _ in added:
        check_id(name := f"The added token {text!r:.60}", token, max_id)
        if not 0 < len(text.encode()) <= MAX_ADDED_TOKEN_BYTES:
            reason = f"must have 1 to {MAX_ADDED_TOKEN_BYTES:,} bytes."
            raise bad_file("invalid_vocabulary", name, reason)
        data = tokens[token] if token < len(tokens) else None
        if text in ids or token in taken or data not in (None, text.encode()):
            raise InvalidInput(
                "special_token_conflict",
                f"{name} cannot have the id {token}: that id or that text "
                "already belongs to another token.",
                "/special_tokens",
            )
        ids[text] = token
        taken.add(token)
    return ids


class BareBpe(NamedTuple):
    """A byte-level BPE with only a split before its merges."""

    split: str
    tokens: list[bytes | None]  # without added tokens
    vocabulary: Vocabulary


def bare_bpe(tokenizer: Tokenizer) -> BareBpe:
    """Raises `CannotCarry` for any other vocabulary."""
    vocabulary = tokenizer.plain_vocabulary
    if vocabulary is None or (named := named_split(vocabulary)) is None:
        raise CannotCarry("it has steps or rules that the format has no place for")
    (split, split_digits), tokens = named, vocabulary.ordinary_tokens()
    if vocabulary.mode != "byte_bpe":
        raise CannotCarry(f"the format holds only byte_bpe, and this is {vocabulary.mode}")
    if vocabulary.normalizers:
        raise CannotCarry("it normalizes or lowercases text, and the format has no normalizer")
    if split_digits:
        raise CannotCarry("it has split_digits, which the format cannot express")
    if missing := 256 - sum(len(data) == 1 for data in tokens if data):
        raise CannotCarry(f"{missing} bytes have no token")
    merged = {token for merge in vocabulary.merges for token in merge}
    for token, text, _ in vocabulary.added_tokens:
        if token < len(tokens) and token not in merged and len(text.encode()) > 1:
            tokens[token] = None
    return BareBpe(split, tokens, vocabulary)
