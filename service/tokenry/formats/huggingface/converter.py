"""Keeping llama.cpp's converter from misreading the export of a BPE with byte fallback.

It takes any such tokenizer.json whose decoder is a `Sequence` for a SentencePiece model, and gives
every token one score, so that text is merged from the left. It prefers a tokenizer.model.
"""

from contextlib import suppress
from dataclasses import replace

from tokenry.formats import sentencepiece
from tokenry.formats.common.interface import Files
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import CannotCarry, Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json, step_types
from tokenry.tokenizer.vocabulary.spelling import SPACE_MARK
from tokenry.tokenizer.vocabulary.tokenizer_json import as_saved, respells_unknown


def without_misleading_decoder(file: Json) -> Json:
    """Return the file so that the converter refuses it, if it has a split and no `▁`.

    The decoder loses only the step that shows `<unk>` as U+FFFD, which byte fallback never gives.
    """
    is_ours = step_types(file.get("decoder")) == ["Replace", "ByteFallback", "Fuse"]
    if is_ours and respells_unknown(file):
        return {**file, "decoder": {"type": "ByteFallback"}}
    return file


def files_for_converter(tokenizer: Tokenizer, source_settings: Json) -> Files:
    """Return a tokenizer.model with the true scores, if the vocabulary has one.

    As in published folders, added tokens that are not special are left to the configuration.
    """
    vocabulary = tokenizer.vocabulary
    if _is_like_sentencepiece(vocabulary):
        special = [token for token in vocabulary.added_tokens if token.special]
        with suppress(CannotCarry):
            if len(special) < len(vocabulary.added_tokens):
                tokenizer = load_tokenizer(as_saved(replace(vocabulary, added_tokens=special)))
            return sentencepiece.write(tokenizer, source_settings)
    return {}


def settings_for_converter(vocabulary: Vocabulary) -> Json:
    """Return what the converter reads only from tokenizer_config.json, and would else assume."""
    if not _is_like_sentencepiece(vocabulary):
        return {}
    settings: dict[str, object] = {}
    if not any(map(_adds_prefix, [*vocabulary.normalizers, *vocabulary.pre_tokenizers])):
        settings["add_prefix_space"] = False
    if not (vocabulary.prefix_ids or vocabulary.suffix_ids):
        settings["add_bos_token"] = False
    if not all(token.special for token in vocabulary.added_tokens):
        saved = {entry["content"]: entry for entry in vocabulary.pipeline.get("added_tokens", ())}
        entries = (dict(saved.get(t.text) or parts.added_token(t)) for t in vocabulary.added_tokens)
        settings["added_tokens_decoder"] = {str(entry.pop("id")): entry for entry in entries}
    return settings


def _adds_prefix(step: Json) -> bool:
    if step["type"] == "Metaspace":
        return step.get("prepend_scheme") != "never"
    return step["type"] == "Prepend" or bool(step.get("add_dummy_prefix"))


def _is_like_sentencepiece(vocabulary: Vocabulary) -> bool:
    is_bpe = vocabulary.mode == "char_bpe" and vocabulary.byte_fallback
    return is_bpe and vocabulary.spelling.space_mark == SPACE_MARK
