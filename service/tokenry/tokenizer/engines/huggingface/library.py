"""Loading a tokenizer.json into Hugging Face `tokenizers`, and surviving its failures."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import orjson
import tokenizers

from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.interface import withheld_tokens
from tokenry.tokenizer.vocabulary.definition import AddedToken
from tokenry.tokenizer.vocabulary.pipeline import (
    Json,
    canonical,
    mode_of,
    model_ids,
    model_type,
    steps,
)

# A BPE with no unknown token drops what it does not know. One whose unknown token is missing from
# its vocabulary raises instead, and is otherwise the same.
_ABSENT_TOKEN = "<tokenry: no such token>"
_TEXT_MARK = 2**32 - 1


@contextmanager
def library_errors() -> Iterator[None]:
    """`tokenizers` raises bare `Exception`s, and a panic is not even one of those."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise InvalidInput(
            "tokenizer_failed",
            f"The `tokenizers` library failed with: {error!s:.200}",
        ) from None


def load_library(file: Json, *, parse_special: bool) -> tokenizers.Tokenizer:
    runnable = canonical(file)
    if model_type(runnable["model"]) == "BPE" and runnable["model"].get("unk_token") is None:
        runnable["model"]["unk_token"] = _ABSENT_TOKEN
    if processors := [_untrimmed(step) for step in steps(file.get("post_processor"))]:
        runnable["post_processor"] = {"type": "Sequence", "processors": processors}
    with library_errors():
        library = tokenizers.Tokenizer.from_buffer(orjson.dumps(runnable))
        # The model is replaced afterwards, since added tokens take their ids from it.
        if withheld := _withheld_texts(library, runnable["model"]):
            bare = {"model": _withholding(runnable["model"], withheld)}
            library.model = tokenizers.Tokenizer.from_buffer(orjson.dumps(bare)).model
    library.encode_special_tokens = not parse_special
    return library


def added_tokens_of(library: tokenizers.Tokenizer) -> list[AddedToken]:
    return [
        AddedToken(token, added.content, added.special)
        for token, added in sorted(library.get_added_tokens_decoder().items())
    ]


def _withheld_texts(library: tokenizers.Tokenizer, model: Json) -> set[str]:
    withheld = withheld_tokens(added_tokens_of(library), mode_of(model, byte_level=False))
    return {token.text for token in withheld} & model_ids(model).keys()


def _withholding(model: Json, texts: set[str]) -> Json:
    """The model, with these tokens renamed to what no text spells, and without their merges."""
    names = {text: secrets.token_hex(16) for text in texts}
    if isinstance(model["vocab"], list):
        return {
            **model,
            "vocab": [[names.get(text, text), score] for text, score in model["vocab"]],
        }
    skipped = len(model.get("continuing_subword_prefix") or "")
    changed: dict[str, Any] = {
        "vocab": {names.get(text, text): token for text, token in model["vocab"].items()},
        "unk_token": names.get(model["unk_token"], model["unk_token"]),
    }
    if model_type(model) == "BPE":
        changed["merges"] = [
            [left, right]
            for left, right in model["merges"]
            if texts.isdisjoint((left, right, left + right[skipped:]))
        ]
    return {**model, **changed}


def _untrimmed(step: Json) -> dict[str, Any]:
    """A token that holds a space spans it."""
    return {**step, "trim_offsets": False} if "trim_offsets" in step else dict(step)


def template_of(library: tokenizers.Tokenizer) -> list[int | None]:
    """The ids that the post-processor puts around a text, with None in the text's place."""
    sample = tokenizers.Encoding()
    sample.pad(1, pad_id=_TEXT_MARK)
    return [None if token == _TEXT_MARK else token for token in library.post_process(sample).ids]


def normalize(library: tokenizers.Tokenizer, text: str) -> str:
    with library_errors():
        return str(library.normalizer.normalize_str(text)) if library.normalizer else text


def prepare(library: tokenizers.Tokenizer, text: str) -> list[str]:
    """The pieces that the model would be given, in the file's own spelling."""
    normalized, splitter = normalize(library, text), library.pre_tokenizer
    with library_errors():
        pieces = splitter.pre_tokenize_str(normalized) if splitter else [(normalized, None)]
    return [piece for piece, _ in pieces if piece]
