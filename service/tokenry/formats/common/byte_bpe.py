"""What rank files, vocab.json with merges.txt, and many GGUFs hold: a bare byte-level BPE."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tokenry.errors import InvalidInput
from tokenry.formats.checks.doubts import Doubt
from tokenry.formats.common.added_tokens import doubts_about_rules
from tokenry.formats.common.interface import Source, SpecialTokens
from tokenry.formats.common.merges import last_merges, require_kernel
from tokenry.formats.common.refusals import bad_file, check_id
from tokenry.formats.gguf.pre_tokenizers import WITH_SINGLE_DIGITS
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.native.models import reads_bytes
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import (
    MAX_ADDED_TOKEN_BYTES,
    AddedToken,
    CannotCarry,
    Token,
    Vocabulary,
)
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.plain import DIGIT, NAME_OF_PATTERN, patterns_of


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
    """A byte-level BPE as patterns, tokens and merges. The rest of it is in `doubts`."""

    patterns: list[str]
    tokens: list[bytes | None]  # without added tokens
    doubts: list[Doubt]

    def require_every_byte(self) -> None:
        if missing := 256 - sum(len(data) == 1 for data in self.tokens if data):
            raise CannotCarry(f"{missing} bytes have no token, which the format has no place for")


def bare_bpe(tokenizer: Tokenizer) -> BareBpe:
    """Raises `CannotCarry` for any other kind of vocabulary."""
    vocabulary = tokenizer.vocabulary
    if vocabulary.mode != "byte_bpe":
        raise CannotCarry(f"the format holds only byte_bpe, and this is {vocabulary.mode}")
    require_kernel(tokenizer)
    doubts = list(doubts_about_rules(vocabulary))
    if vocabulary.normalizers:
        reason = "it normalizes or lowercases text, and the format has no normalizer"
        doubts.insert(0, Doubt(reason, ["cafe\u0301", "\ufb01ne", "Hello"]))

    tokens = vocabulary.ordinary_tokens()
    merged = {token for merge in vocabulary.merges for token in merge}
    for token, text, _ in vocabulary.added_tokens:
        data = tokens[token] if token < len(tokens) else None
        if data and data != text.encode():
            reason = f"the added token {text!r:.40} has the id of other bytes, which it spells"
            doubts.append(Doubt(reason, [data.decode(errors="ignore")]))
        elif data and token not in merged and len(data) > 1:
            tokens[token] = None
    bare = BareBpe(byte_level_patterns(vocabulary), tokens, doubts)
    if vocabulary.unknown_id is not None or vocabulary.spelling.byte_fallback:
        bare.require_every_byte()
    return bare


def byte_level_patterns(vocabulary: Vocabulary) -> list[str]:
    """Return the patterns that cut a text, however its file writes them."""
    steps = list(map(_as_split, vocabulary.pre_tokenizers))
    pipeline = {**vocabulary.pipeline, "pre_tokenizer": {"pretokenizers": steps}}
    patterns = patterns_of(replace(vocabulary, pipeline=pipeline))
    if patterns is None or not reads_bytes(vocabulary):
        raise CannotCarry("it has steps or rules that the format has no place for")
    if patterns[1:] == [DIGIT] and patterns[0] in WITH_SINGLE_DIGITS:
        return [WITH_SINGLE_DIGITS[patterns[0]]]
    return patterns


def taken_whole(tokenizer: Tokenizer, bare: BareBpe) -> list[str]:
    """Return the texts of the tokens that no merges make, and that `ignore_merges` may find."""
    made = {merge.token for merge in last_merges(tokenizer)}
    unmade = (data for token, data in enumerate(bare.tokens) if data and token not in made)
    return [data.decode(errors="replace") for data in unmade if len(data) > 1]


def _as_split(step: Json) -> Json:
    match step:
        case {"type": "Digits", "individual_digits": True}:
            return parts.split(DIGIT)
        case {"behavior": "Removed", "invert": True, "pattern": {"Regex": pattern}}:
            return parts.split(pattern) if pattern in NAME_OF_PATTERN else step
    return step
