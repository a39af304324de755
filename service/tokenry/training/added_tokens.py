"""Refusing tokens that cannot be added to a vocabulary."""

from dataclasses import replace

from tokenry.contract.training import TrainingOptions
from tokenry.errors import InvalidInput
from tokenry.tokenizer.vocabulary.definition import MAX_ADDED_TOKEN_BYTES, Vocabulary
from tokenry.training.starting import spelled_like_tokens, unsuitable_base


def check_added_tokens(options: TrainingOptions, start: Vocabulary) -> None:
    """Refuse any of `added_tokens` that could be taken for another token, here or in an export."""
    known = {token.text: token.special for token in start.added_tokens}
    special = {*options.special_tokens, *filter(known.get, known)}
    new = [text for text in options.added_tokens if text not in known]
    for text in options.added_tokens:
        if not 0 < len(text.encode()) <= MAX_ADDED_TOKEN_BYTES:
            raise _invalid(text, f"must have 1 to {MAX_ADDED_TOKEN_BYTES:,} bytes.")
        if text in special:
            raise _invalid(text, "is also a special token, and cannot be both. Leave one out.")
    for text in new:
        if start.spelling.byte_level and start.spelling.read(text) not in (None, text.encode()):
            raise _invalid(text, "would be decoded as other bytes by `tokenizers`. Use ASCII.")
    exported = replace(start, library="tokenizers") if start.library == "tokenry" else start
    for text in spelled_like_tokens(exported, new):
        raise _invalid(text, "is spelled like an ordinary token. Choose another text.")


def check_takes_new_ids(base: Vocabulary) -> None:
    """Refuse a base for which the ids after its last already have a meaning."""
    if any(token.text == "<|notimestamps|>" for token in base.added_tokens):
        raise unsuitable_base(
            "Whisper reads every id after <|notimestamps|> as a timestamp, so it would drop a new "
            "token's text. Prune it with `prune_to`, or train a vocabulary with no base"
        )


def _invalid(text: str, reason: str) -> InvalidInput:
    detail = f"The added token {text!r:.60} {reason}"
    return InvalidInput("invalid_added_token", detail, "/added_tokens", value=text[:60])
