"""A request's options, resolved against its vocabulary: all that decides a dataset's bytes."""

from dataclasses import dataclass, replace

from tokenry.contract.corpora import CorpusKind
from tokenry.contract.datasets import MAX_TOKENS_PER_FILE, DatasetFormat, DatasetRequest, OnError
from tokenry.contract.declaring import invalid
from tokenry.datasets.formats import FORMATS, IdType
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import Tokenizer

_CHAT_SHARD_BYTES = 16 * 2**20  # a template renders on one core, and far slower than text encodes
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


@dataclass(frozen=True, kw_only=True)
class Layout:
    """It is stored with a job, which may lack the fields that have defaults."""

    kind: CorpusKind = "text"
    format: DatasetFormat
    dtype: IdType
    separator: str
    add_bos: bool = False
    before: list[int]  # the ids around each document
    after: list[int]
    max_tokens: int | None = None
    pack_to: int | None = None
    on_error: OnError = "fail"
    tokens_per_file: int
    validation_share: float
    shard_bytes: int  # the most text whose documents may share a file


def resolve_layout(
    request: DatasetRequest, kind: CorpusKind, tokenizer: Tokenizer, shard_bytes: int
) -> Layout:
    if kind == "chats":
        _check_chat_options(request, tokenizer)
        request = replace(request, format="parquet", separator="", add_bos=False)
        shard_bytes = min(shard_bytes, _CHAT_SHARD_BYTES)
    if (format_name := "parquet" if request.pack_to else request.format) is None:
        raise invalid("format", f"Text needs a `format`: {', '.join(FORMATS)}.", choices=[*FORMATS])
    separator_first = FORMATS[format_name].separator_first
    separator, separator_ids = _separator(request.separator, tokenizer)
    bos = _bos_ids(request.add_bos, tokenizer)
    if separator_first and bos == separator_ids and request.add_bos is None:
        bos = []  # the separator already starts each document with it
    return Layout(
        kind=kind,
        format=format_name,
        dtype="int32" if kind == "chats" else FORMATS[format_name].id_type(tokenizer.size),
        separator=separator,
        add_bos=bool(bos),
        before=separator_ids + bos if separator_first else bos,
        after=[] if separator_first else separator_ids,
        max_tokens=request.max_tokens,
        pack_to=request.pack_to,
        on_error=request.on_error,
        tokens_per_file=request.tokens_per_file or MAX_TOKENS_PER_FILE,
        validation_share=request.validation_share,
        # A shard starts new files, so it must be able to fill one.
        shard_bytes=max(shard_bytes, _BYTES_PER_TOKEN * (request.tokens_per_file or 0)),
    )


def _check_chat_options(request: DatasetRequest, tokenizer: Tokenizer) -> None:
    if request.format not in (None, "parquet"):
        raise invalid("format", "Only `parquet` can hold the labels of chats.", choices=["parquet"])
    for name in ("separator", "add_bos"):
        if getattr(request, name):
            raise invalid(name, "Leave this out: the chat template starts and ends each chat.")
    if not tokenizer.vocabulary.chat_templates:
        raise InvalidInput(
            "no_chat_template",
            "This vocabulary has no chat template to encode chats with. Import it with its "
            "tokenizer_config.json or chat_template.jinja.",
            "/vocabulary",
        )


def _separator(given: str | None, tokenizer: Tokenizer) -> tuple[str, list[int]]:
    if given == "":
        return "", []
    text = given or _end_of_text(tokenizer)
    if (token := _added_id(tokenizer, text)) is not None:
        return text, [token]
    cause = f"has no special token {given!r:.80}" if given else "has no EOS token"
    choices = list(tokenizer.special_tokens)[:10]
    known = ", ".join(map(repr, choices))
    choice = f"one of its special tokens ({known}), or " if known else ""
    raise InvalidInput(
        "unknown_separator",
        f'The vocabulary {cause}. Set `separator` to {choice}"" for none.',
        "/separator",
        value=given and given[:80],
        choices=choices,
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
