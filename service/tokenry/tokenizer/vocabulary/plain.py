"""Plain vocabularies, which only normalize text and split it by patterns: tokenry's own kind.

Training makes them, and so do rank files and vocab.json with merges.txt. Many a tokenizer.json is
one too, and can then be exported in those formats.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from tokenry.garbage import collection_paused
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import (
    MAX_ADDED_TOKEN_BYTES,
    MAX_ID,
    SPLIT_PATTERNS,
    UNKNOWN_TEXT,
    AddedToken,
    FixedToken,
    TokenType,
    Vocabulary,
)
from tokenry.tokenizer.vocabulary.pipeline import (
    MALFORMED,
    Json,
    merge_pairs,
    step_types,
    template_ids,
)
from tokenry.tokenizer.vocabulary.spelling import BYTE_TOKENS, read_bytes
from tokenry.tokenizer.vocabulary.tokenizer_json import file_of, keep_their_ids, unknown_decoder

DIGIT = r"\p{N}"  # the library's own Digits step follows another version of Unicode
NAME_OF_PATTERN = {pattern: name for name, pattern in SPLIT_PATTERNS.items()}

# What spells a character that has no token: <unk>, and with byte fallback each byte.
FALLBACK_TOKENS = [
    FixedToken(UNKNOWN_TEXT, TokenType.UNKNOWN),
    *(FixedToken(spelling, TokenType.BYTE) for spelling in BYTE_TOKENS),
]

# With a token for every byte nothing is ever unknown, so the last four are idle.
_MODEL_FIELDS = {"type", "ignore_merges", "unk_token", "fuse_unk", "byte_fallback", "dropout"}
_ADDED_FIELDS = {"id", "content", "special", "normalized"}


def empty_vocabulary(
    mode: str,
    patterns: Sequence[str],
    *,
    normalize: str = "none",
    lowercase: bool = False,
    byte_fallback: bool = False,
    ignore_merges: bool = False,
) -> Vocabulary:
    """Return a plain vocabulary with no tokens yet. Digests rest on its pipeline."""
    splits = list(map(parts.split, patterns))
    if mode == "byte_bpe":
        model, decoders = parts.bpe({}, [], ignore_merges=ignore_merges), [parts.byte_level()]
        is_gpt2 = list(patterns) == [SPLIT_PATTERNS["gpt2"]]
        splits = [parts.byte_level(use_regex=True)] if is_gpt2 else [*splits, parts.byte_level()]
    else:
        model = parts.bpe({}, [], unk_token=UNKNOWN_TEXT, byte_fallback=byte_fallback)
        if mode == "word":
            model = {"type": "WordLevel", "vocab": {}, "unk_token": UNKNOWN_TEXT}
        fallback = [{"type": "ByteFallback"}] if byte_fallback else []
        decoders = [unknown_decoder(UNKNOWN_TEXT), *fallback, {"type": "Fuse"}]
    pipeline = parts.tokenizer_json(
        model,
        normalizer=parts.sequence("normalizers", normalizers_of(normalize, lowercase)),
        pre_tokenizer=parts.sequence("pretokenizers", splits),
        decoder=parts.sequence("decoders", decoders),
    )
    return Vocabulary(mode, pipeline)


def normalizers_of(normalize: str, lowercase: bool) -> list[parts.Part]:
    kinds = [normalize.upper()] if normalize != "none" else []
    kinds += ["Lowercase"] if lowercase else []
    return [{"type": kind} for kind in kinds]


def byte_bpe(
    split: str,
    tokens: Sequence[bytes | None],
    merges: Sequence[tuple[int, int]],
    *,
    normalize: str = "none",
    ignore_merges: bool = False,
) -> Vocabulary:
    empty = empty_vocabulary(
        "byte_bpe", split_patterns(split), normalize=normalize, ignore_merges=ignore_merges
    )
    return replace(empty, tokens=tokens, merges=merges)


def split_patterns(split: str, split_digits: bool = False) -> list[str]:
    """Return the patterns of a named split."""
    named = [] if split == "none" else [SPLIT_PATTERNS[split]]
    return [*named, DIGIT] if split_digits else named


def patterns_of(vocabulary: Vocabulary) -> list[str] | None:
    """Return the patterns that cut a text, in order, or None if its steps do more than cut."""
    patterns, splits = [], vocabulary.pre_tokenizers
    for position, step in enumerate(splits, 1):
        match step:
            case {"type": "Split", "behavior": "Isolated", "invert": False}:
                patterns.append(step["pattern"].get("Regex"))
            case {"type": "ByteLevel", "add_prefix_space": False} if position == len(splits):
                patterns += [SPLIT_PATTERNS["gpt2"]] if step.get("use_regex", True) else []
            case _:
                return None
    return None if None in patterns else patterns


def named_split(vocabulary: Vocabulary) -> tuple[str, bool] | None:
    """Return the `split` and `split_digits` that describe the vocabulary, if any do."""
    if (patterns := patterns_of(vocabulary)) is None:
        return None
    split_digits = patterns[-1:] == [DIGIT]
    match patterns[:-1] if split_digits else patterns:
        case []:
            return "none", split_digits
        case [pattern] if pattern in NAME_OF_PATTERN:
            return NAME_OF_PATTERN[pattern], split_digits
    return None


@collection_paused()
def as_plain(vocabulary: Vocabulary) -> Vocabulary | None:
    """Return the plain vocabulary that gives the same ids, if there surely is one."""
    if vocabulary.library == "tokenry":
        return vocabulary
    split = named_split(vocabulary) if has_plain_steps(vocabulary) else None
    try:
        lists = split and _plain_lists(file_of(vocabulary).whole())
    except MALFORMED:
        return None
    if not (split and lists):
        return None
    empty = empty_vocabulary(
        "byte_bpe",
        split_patterns(*split),
        normalize=vocabulary.normal_form,
        lowercase=vocabulary.lowercases,
        ignore_merges=vocabulary.ignore_merges,
    )
    tokens, merges = lists
    return replace(
        vocabulary,
        pipeline=empty.pipeline,
        library="tokenry",
        tokens=tokens,
        merges=merges,
        scores=(),
        unknown_id=None,
    )


def has_plain_steps(vocabulary: Vocabulary) -> bool:
    """Whether it is a byte-level BPE that is plain in all but, perhaps, its tokens and merges."""
    pipeline = vocabulary.pipeline
    normalizers = step_types(pipeline.get("normalizer"))
    forms = normalizers[:-1] if normalizers[-1:] == ["Lowercase"] else normalizers
    return (
        vocabulary.mode == "byte_bpe"
        and _sets_only(pipeline["model"], _MODEL_FIELDS)
        and forms in ([], ["NFC"], ["NFKC"])
        and named_split(vocabulary) is not None
        and step_types(pipeline.get("decoder")) == ["ByteLevel"]
        and _match_plainly(pipeline.get("added_tokens", []), normalizes=bool(normalizers))
        and not _special_can_hide_another(vocabulary.added_tokens)
    )


def _sets_only(part: Json, fields: set[str]) -> bool:
    return not any(value for field, value in part.items() if field not in fields)


def _match_plainly(entries: Sequence[Json], *, normalizes: bool) -> bool:
    # `tokenizers` looks for `normalized` tokens in a second pass, and a plain vocabulary has one.
    passes = {entry["normalized"] for entry in entries}
    return (
        all(_sets_only(entry, _ADDED_FIELDS) for entry in entries)
        and all(0 < len(entry["content"].encode()) <= MAX_ADDED_TOKEN_BYTES for entry in entries)
        and len(passes) <= 1
        and not (normalizes and True in passes)
    )


def _special_can_hide_another(added: Sequence[AddedToken]) -> bool:
    """Where a special token's text is not parsed, `tokenizers` still starts no match inside it."""
    ordinary = {token.text for token in added if not token.special}
    initials = {text[0] for text in ordinary}
    lengths = {len(text) for text in ordinary}
    return any(
        not initials.isdisjoint(token.text[1:]) or any(token.text[:n] in ordinary for n in lengths)
        for token in added
        if token.special
    )


def _plain_lists(file: Json) -> tuple[list[bytes | None], list[tuple[int, int]]] | None:
    """Return the file's tokens and merges, unless one of them could give other ids here."""
    vocab = file["model"]["vocab"]
    saved = [AddedToken(entry["id"], entry["content"]) for entry in file.get("added_tokens", [])]
    ids, added_texts = {*vocab.values()}, {token.text for token in saved}
    are_distinct = len(ids) == len(vocab) and len(added_texts) == len(saved)
    if not (are_distinct and keep_their_ids(saved, vocab) and 0 <= min(ids) <= max(ids) <= MAX_ID):
        return None

    tokens: list[bytes | None] = [None] * (max(ids) + 1)
    for spelling, token in vocab.items():
        data = tokens[token] = read_bytes(spelling)
        is_sound = data in (None, spelling.encode()) if spelling in added_texts else data
        if not is_sound:
            return None

    merges = [(vocab[left], vocab[right]) for left, right in merge_pairs(file["model"])]
    known, template = set(tokens), template_ids(file.get("post_processor"))
    is_plain = (
        sum(len(data) == 1 for data in tokens if data) == 256
        and len(set(merges)) == len(merges)  # of repeats, `tokenizers` keeps the last
        and all(_joined(tokens[left], tokens[right]) in known for left, right in merges)
        and ids.union(token.id for token in saved).issuperset(chain(*template))
    )
    return (tokens, merges) if is_plain else None


def _joined(left: bytes | None, right: bytes | None) -> bytes:
    return left + right if left and right else b""
