"""The kernel's model for a vocabulary, which turns a piece into ids.

A stored vocabulary's tokens and merges go to the kernel as JSON: making Python objects of them
would take several times as long as all the rest of loading.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from tokenry import _kernel
from tokenry._kernel import Alphabet
from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.native.steps import require
from tokenry.tokenizer.vocabulary.definition import UNKNOWN_BYTES, TokenType, Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import model_type, step_types
from tokenry.tokenizer.vocabulary.tokenizer_json import file_of
from tokenry.tokenizer.vocabulary.unparsed import source_of

_ALPHABETS = {"byte_bpe": Alphabet.bytes, "word": Alphabet.words}


class LoadedModel(NamedTuple):
    model: _kernel.Model
    tokens: _kernel.TokenList  # as the decoder starts from them


def load_model(vocabulary: Vocabulary) -> LoadedModel:
    if vocabulary.library == "tokenizers":
        return _from_file(vocabulary)
    if vocabulary.library == "sentencepiece":
        return _from_pieces(vocabulary)
    return _from_plain(vocabulary)


def reads_bytes(vocabulary: Vocabulary) -> bool:
    """Whether the model is given a piece's bytes, which is faster than their letters."""
    kinds = step_types(vocabulary.pipeline.get("pre_tokenizer"))
    if vocabulary.mode != "byte_bpe" or "ByteLevel" in kinds[:-1] or kinds[-1:] != ["ByteLevel"]:
        return False
    replaces_unknowns = vocabulary.unknown_id is not None or vocabulary.spelling.byte_fallback
    return not replaces_unknowns or file_of(vocabulary).has_every_byte_letter


def recover_merges(tokens: Sequence[bytes | None]) -> list[tuple[int, int]]:
    """The merges that, with `ignore_merges`, encode as tiktoken does with these ranks."""
    try:
        return _kernel.recover_merges(tokens)
    except ValueError as error:
        raise inconsistent(error) from None


def inconsistent(cause: ValueError) -> InvalidInput:
    if isinstance(cause, _kernel.Unsupported):
        return InvalidInput("invalid_vocabulary", f"tokenry cannot run {cause}.")
    return InvalidInput("invalid_vocabulary", f"The vocabulary is inconsistent: {cause}.")


def _from_plain(vocabulary: Vocabulary) -> LoadedModel:
    tokens_json, merges_json = source_of(vocabulary.tokens), source_of(vocabulary.merges)
    if isinstance(tokens_json, bytes) and isinstance(merges_json, bytes):
        tokens = _kernel.read_hex_tokens(tokens_json)
        model = _kernel.byte_table_model(tokens, merges_json, vocabulary.ignore_merges)
        return LoadedModel(model, tokens)

    listed, fixed = vocabulary.ordinary_tokens(), vocabulary.fixed_tokens()
    byte_ids = [token for token, each in fixed.items() if each.type == TokenType.BYTE]
    model = _kernel.table_model(
        listed,
        vocabulary.merges,
        alphabet=_ALPHABETS.get(vocabulary.mode, Alphabet.characters),
        unknown_id=_unknown_id(vocabulary),
        byte_ids=byte_ids,
        word_ends=list(vocabulary.word_ends),
        ignore_merges=vocabulary.ignore_merges,
    )
    if vocabulary.unknown_id is not None:
        listed[vocabulary.unknown_id] = UNKNOWN_BYTES
    for byte, token in enumerate(byte_ids):
        listed[token] = bytes([byte])
    return LoadedModel(model, _kernel.listed_tokens(listed, []))


def _from_pieces(vocabulary: Vocabulary) -> LoadedModel:
    spelled: list[Any] = list(vocabulary.tokens)
    types = bytearray([TokenType.NORMAL]) * len(spelled)
    for token, fixed in vocabulary.fixed_tokens().items():
        spelled[token], types[token] = fixed
    tokens, is_bpe = _kernel.listed_tokens(spelled, vocabulary.scores), vocabulary.mode != "unigram"
    model = _kernel.sentencepiece_model(tokens, bytes(types), is_bpe, vocabulary.byte_fallback)
    return LoadedModel(model, tokens)


def _from_file(vocabulary: Vocabulary) -> LoadedModel:
    file = file_of(vocabulary)
    settings, tokens = file.pipeline["model"], file.token_list()
    kind, spelling, unknown = model_type(settings), vocabulary.spelling, _unknown_id(vocabulary)
    require(not spelling.suffix, "a model with end_of_word_suffix")
    if kind in ("WordPiece", "WordLevel"):
        require(vocabulary.unknown_id is not None, f"{kind} with no unknown token")
        require(not spelling.byte_fallback, f"{kind} with byte_fallback")

    if kind == "Unigram":
        model = _kernel.unigram_model(tokens, unknown, spelling.byte_fallback)
    elif kind == "WordPiece":
        longest_word = settings["max_input_chars_per_word"]
        model = _kernel.wordpiece_model(tokens, unknown, spelling.prefix, longest_word)
    elif kind == "WordLevel":
        model = _kernel.bpe_model(tokens, b"[]", alphabet=Alphabet.words, unknown_id=unknown)
    else:
        require(not spelling.prefix, "BPE with continuing_subword_prefix")
        takes_bytes = reads_bytes(vocabulary)
        model = _kernel.bpe_model(
            tokens,
            file.list_as_json("merges"),
            alphabet=Alphabet.bytes if takes_bytes else Alphabet.characters,
            unknown_id=_kernel.NO_ID if takes_bytes else unknown,
            fuse_unknowns=bool(settings.get("fuse_unk")),
            byte_fallback=spelling.byte_fallback and not takes_bytes,
            ignore_merges=vocabulary.ignore_merges,
        )
    return LoadedModel(model, tokens)


def _unknown_id(vocabulary: Vocabulary) -> int:
    return _kernel.NO_ID if vocabulary.unknown_id is None else vocabulary.unknown_id
