"""A request's options, resolved against its vocabulary: all that decides a dataset's bytes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tokenry.datasets.formats import FORMATS
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import Tokenizer

# 4 GB of wide ids, which fits llm.c's 32-bit count and one S3 request.
MAX_TOKENS_PER_FILE = 1_000_000_000
_BYTES_PER_TOKEN = 4  # roughly, in English
# A chat model's EOS ends a turn. Its documents were parted by one of these in pretraining.
_ENDS_OF_TEXT = (
    "<|endoftext|>",
    "<|end_of_text|>",
    "<\uff5cend▁of▁sentence\uff5c>",
    "<eos>",
    "</s>",
    "<EOS_TOKEN>",
    "[EOS]",
)


@dataclass(frozen=True)
class Layout:
    format: str
    dtype: str
    separator: str
    before: list[int]  # the ids around each document
    after: list[int]
    tokens_per_file: int
    validation_share: float
    shard_bytes: int  # the most text whose documents may share a file
    add_bos: bool = False


def resolve_layout(request: Mapping[str, Any], tokenizer: Tokenizer, shard_bytes: int) -> Layout:
    kind = FORMATS[request["format"]]
    separator, separator_ids = _separator(request.get("separator"), tokenizer)
    bos = _bos_ids(request.get("add_bos"), tokenizer)
    if kind.separator_first and bos == separator_ids and request.get("add_bos") is None:
        bos = []  # the separator already starts each document with it
    tokens_per_file = request.get("tokens_per_file")
    return Layout(
        format=request["format"],
        dtype=kind.id_type(tokenizer.size),
        separator=separator,
        before=separator_ids + bos if kind.separator_first else bos,
        after=[] if kind.separator_first else separator_ids,
        tokens_per_file=tokens_per_file or MAX_TOKENS_PER_FILE,
        validation_share=request.get("validation_share", 0.0),
        # A shard starts new files, so it must be able to fill one.
        shard_bytes=max(shard_bytes, _BYTES_PER_TOKEN * (tokens_per_file or 0)),
        add_bos=bool(bos),
    )


def _separator(given: str | None, tokenizer: Tokenizer) -> tuple[str, list[int]]:
    if given == "":
        return "", []
    text = given or _end_of_text(tokenizer)
    if (token := _added_id(tokenizer, text)) is not None:
        return text, [token]
    cause = f"has no special token {given!r:.80}" if given else "has no EOS token"
    known = ", ".join(map(repr, list(tokenizer.special_tokens)[:10]))
    choice = f"one of its special tokens ({known}), or " if known else ""
    raise InvalidInput(
        "unknown_separator",
        f'The vocabulary {cause}. Set `separator` to {choice}"" for none.',
        "/separator",
    )


def _end_of_text(tokenizer: Tokenizer) -> str:
    eos, special = tokenizer.vocabulary.roles.get("eos_token", ""), tokenizer.special_tokens
    return eos if eos in _ENDS_OF_TEXT else next(filter(special.__contains__, _ENDS_OF_TEXT), eos)


def _bos_ids(add_bos: bool | None, tokenizer: Tokenizer) -> list[int]:
    """Return BOS if it is asked for or, by default, if the vocabulary starts each text with it."""
    if add_bos is False:
        return []
    named = _added_id(tokenizer, tokenizer.vocabulary.roles.get("bos_token"))
    added = _start_token(tokenizer)
    bos = named if add_bos and named is not None else added
    if add_bos and bos is None:
        raise InvalidInput(
            "no_bos_token", "The vocabulary has no BOS token. Leave `add_bos` out.", "/add_bos"
        )
    return [] if bos is None else [bos]


def _start_token(tokenizer: Tokenizer) -> int | None:
    """Return the token that `add_special` puts before a text, if it puts just one."""
    if not tokenizer.encode("", add_special=True):
        return None
    own, whole = tokenizer.encode("a"), tokenizer.encode("a", add_special=True)
    return whole[0] if whole[1 : len(own) + 1] == own else None


def _added_id(tokenizer: Tokenizer, text: str | None) -> int | None:
    return next((token.id for token in tokenizer.added_tokens if token.text == text), None)
