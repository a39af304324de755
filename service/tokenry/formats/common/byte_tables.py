"""What rank files and vocab.json with merges.txt share: both hold a bare byte-level table."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tokenry.errors import InvalidInput
from tokenry.formats.common.interface import Source, SpecialTokens
from tokenry.formats.common.refusals import CannotCarry, bad_file, check_id
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary.definition import (
    MAX_ADDED_TOKEN_BYTES,
    AddedToken,
    Table,
    Vocabulary,
)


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
    source: Source, table: Table, added: Sequence[AddedToken], roles: Mapping[str, str]
) -> Vocabulary:
    """Complete a bare table with its added tokens, and with what the configuration says."""
    name, config, max_id = source.file.name, source.config, source.max_id
    strips = any(map(config.has_matching_rules, config.added_tokens))
    if strips or config.settings.get("add_prefix_space"):
        reason = "comes with a configuration that adds or strips spaces. Upload the tokenizer.json."
        raise bad_file("tokenizer_json_required", name, reason)
    ids = _check_added_tokens(table, added, max_id)
    roles = {**roles, **config.roles}

    def ids_added(role: str) -> list[int]:
        wanted = config.settings.get(f"add_{role}") and roles.get(role) in ids
        return [ids[roles[role]]] if wanted else []

    table = replace(
        table,
        added_tokens=sorted(added),
        prefix_ids=ids_added("bos_token"),
        suffix_ids=ids_added("eos_token"),
    )
    return Vocabulary(table, roles, config.chat_templates)


def _check_added_tokens(table: Table, added: Sequence[AddedToken], max_id: int) -> dict[str, int]:
    ids: dict[str, int] = {}
    taken: set[int] = set()
    for token, text, _ in added:
        check_id(name := f"The added token {text!r:.60}", token, max_id)
        if not 0 < len(text.encode()) <= MAX_ADDED_TOKEN_BYTES:
            reason = f"must have 1 to {MAX_ADDED_TOKEN_BYTES:,} bytes."
            raise bad_file("invalid_vocabulary", name, reason)
        data = table.tokens[token] if token < len(table.tokens) else None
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


def table_of(tokenizer: Tokenizer) -> Table:
    if tokenizer.table is None:
        raise CannotCarry("it has steps or rules that the format has no place for")
    return tokenizer.table


def plain_byte_table(table: Table) -> list[bytes | None]:
    """Return each id's bytes, without added tokens. Only a split may come before the merges."""
    preparation = table.preparation
    if table.mode != "byte_bpe":
        raise CannotCarry(f"the format holds only byte_bpe, and this is {table.mode}")
    if preparation.normalize != "none" or preparation.lowercase:
        raise CannotCarry("it normalizes or lowercases text, and the format has no normalizer")
    if preparation.split_digits:
        raise CannotCarry("it has split_digits, which the format cannot express")
    if missing := 256 - sum(len(data) == 1 for data in table.tokens if data):
        raise CannotCarry(f"{missing} bytes have no token")
    tokens = list(table.tokens)
    merged = {token for merge in table.merges for token in merge}
    for token, text, _ in table.added_tokens:
        if token < len(tokens) and token not in merged and len(text.encode()) > 1:
            tokens[token] = None
    return tokens
