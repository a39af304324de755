"""Keeping llama.cpp's converter from misreading the export of a BPE with byte fallback.

It takes any such tokenizer.json whose decoder is a `Sequence` for a SentencePiece model, and gives
every token one score, so that text is merged from the left. It prefers a tokenizer.model.
"""

from contextlib import suppress

from tokenry.formats import sentencepiece
from tokenry.formats.common.interface import Files
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import CannotCarry, Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json, step_types
from tokenry.tokenizer.vocabulary.spelling import SPACE_MARK
from tokenry.tokenizer.vocabulary.tokenizer_json import respells_unknown


def without_misleading_decoder(file: Json) -> Json:
    """Return the file so that the converter refuses it, if it has a split and no `▁`.

    The decoder loses only the step that shows `<unk>` as U+FFFD, which byte fallback never gives.
    """
    is_ours = step_types(file.get("decoder")) == ["Replace", "ByteFallback", "Fuse"]
    if is_ours and respells_unknown(file):
        return {**file, "decoder": {"type": "ByteFallback"}}
    return file


def files_for_converter(tokenizer: Tokenizer) -> Files:
    """Return a tokenizer.model with the true scores, if the vocabulary has one."""
    if _is_like_sentencepiece(tokenizer.vocabulary):
        with suppress(CannotCarry):
            return sentencepiece.write(tokenizer)
    return {}


def settings_for_converter(vocabulary: Vocabulary) -> Json:
    """Return what the converter reads only from tokenizer_config.json, and would else assume."""
    if vocabulary.library != "sentencepiece" or not _is_like_sentencepiece(vocabulary):
        return {}
    settings: dict[str, object] = {}
    if not vocabulary.pipeline["normalizer"]["add_dummy_prefix"]:
        settings["add_prefix_space"] = False
    if not (vocabulary.prefix_ids or vocabulary.suffix_ids):
        settings["add_bos_token"] = False
    if not all(token.special for token in vocabulary.added_tokens):
        entries = map(parts.added_token, vocabulary.added_tokens)
        settings["added_tokens_decoder"] = {str(entry.pop("id")): entry for entry in entries}
    return settings


def _is_like_sentencepiece(vocabulary: Vocabulary) -> bool:
    is_bpe = vocabulary.mode == "char_bpe" and vocabulary.byte_fallback
    return is_bpe and vocabulary.spelling.space_mark == SPACE_MARK
