"""SentencePiece's .model files, read, written and verified with the `sentencepiece` library."""

import re
from base64 import b64decode
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal

from tokenry.errors import Notice
from tokenry.formats.checks.doubts import Doubt, refuse_if_any
from tokenry.formats.common.added_tokens import doubts_about_passes, in_contexts
from tokenry.formats.common.files import Clue, Evidence, File
from tokenry.formats.common.interface import (
    BINARY_TYPE,
    Exporter,
    Files,
    Format,
    Reading,
    Reference,
    Source,
)
from tokenry.formats.common.pieces import Pieces, as_pieces
from tokenry.formats.common.refusals import bad_file, check_id, cut_short, unsupported
from tokenry.formats.common.sentencepiece_models import check_model
from tokenry.formats.huggingface import llama_tokenizer
from tokenry.formats.huggingface.tokenizer_config import roles_of
from tokenry.tokenizer.engines.interface import Tokenizer, withheld_tokens
from tokenry.tokenizer.vocabulary.definition import (
    AddedToken,
    CannotCarry,
    TokenType,
    Vocabulary,
)
from tokenry.tokenizer.vocabulary.pipeline import Json
from tokenry.tokenizer.vocabulary.sentencepiece import (
    from_pieces,
    spellings_of,
    user_defined_tokens,
)
from tokenry.tokenizer.vocabulary.tokenizer_json import read_tokenizer_json

# The file has no magic number. It begins with its first token: a text, then a score.
_FIRST_TOKEN = re.compile(rb"\n[\x05-\x7f]\n[\x01-\x7f].{1,127}?\x15", re.DOTALL)
_ALGORITHMS: Mapping[int, Literal["unigram", "bpe"]] = {1: "unigram", 2: "bpe"}
_SPECIAL_TYPES = (TokenType.CONTROL, TokenType.UNKNOWN)
_FILENAME = "tokenizer.model"
_FAIRSEQ_NAME = "sentencepiece.bpe.model"


def _read(source: Source) -> Reading:
    file, config = source.file, source.config
    proto = _parse(file)
    check_id(file.name, len(proto.pieces) - 1, source.max_id)
    _refuse_unsupported(file.name, proto)
    bare = _bare_model(proto)
    check_model(file.name, bare)
    _refuse_other_numbering(bare, source)
    roles = _roles(proto, bare) | config.roles
    model = _configured(bare, roles, source)
    reference = _in_library(file.name, proto, model)

    if source.options.transformers_ids:
        llama_tokenizer.require_class(source)
        rebuilt = llama_tokenizer.convert(model, config)
        return Reading(read_tokenizer_json(rebuilt, roles, config.chat_templates))

    def warnings(tokenizer: Tokenizer) -> Iterator[Notice]:
        if llama_tokenizer.is_named_by(config):
            yield from llama_tokenizer.compare(tokenizer, llama_tokenizer.convert(model, config))

    # The library does not know the ordinary added tokens that a configuration brings.
    is_comparable = all(token.special for token in model.added_tokens)
    vocabulary = replace(model, roles=roles, chat_templates=config.chat_templates)
    return Reading(vocabulary, warnings, reference if is_comparable else None)


def _parse(file: File) -> Any:
    from google.protobuf.message import DecodeError
    from sentencepiece import sentencepiece_model_pb2

    schema: Any = sentencepiece_model_pb2
    try:
        proto = schema.ModelProto.FromString(file.data)
    except DecodeError:
        raise cut_short(file.name, "it breaks off, or is damaged") from None
    if not proto.HasField("normalizer_spec"):
        raise cut_short(file.name, "the settings that follow its tokens are missing")
    return proto


def _refuse_unsupported(name: str, proto: Any) -> None:
    features = {
        "is a word or character model": proto.trainer_spec.model_type not in _ALGORITHMS,
        "marks spaces at the end of words": proto.trainer_spec.treat_whitespace_as_suffix,
        "leaves spaces unmarked": not proto.normalizer_spec.escape_whitespaces,
        "has rules for denormalizing": proto.denormalizer_spec.precompiled_charsmap,
    }
    for feature, is_present in features.items():
        if is_present:
            raise unsupported(name, feature)


def _bare_model(proto: Any) -> Vocabulary:
    tokens = [piece.piece for piece in proto.pieces]
    types = [piece.type for piece in proto.pieces]
    if {*map(type, tokens), type(proto.trainer_spec.unk_surface)} != {str}:
        raise TypeError("a token is not UTF-8")  # protobuf then gives bytes
    model = from_pieces(
        _ALGORITHMS[proto.trainer_spec.model_type],
        tokens,
        [piece.score for piece in proto.pieces],
        types,
        byte_fallback=proto.trainer_spec.byte_fallback,
        precompiled_charsmap=proto.normalizer_spec.precompiled_charsmap,
        add_dummy_prefix=proto.normalizer_spec.add_dummy_prefix,
        remove_extra_whitespaces=proto.normalizer_spec.remove_extra_whitespaces,
        unknown_surface=proto.trainer_spec.unk_surface,
    )
    fixed = model.fixed_tokens().items()
    special = [AddedToken(token, text) for token, (text, kind) in fixed if kind in _SPECIAL_TYPES]
    return replace(model, added_tokens=special)


def _in_library(name: str, proto: Any, model: Vocabulary) -> Reference:
    from sentencepiece import SentencePieceProcessor

    # A token that the configuration makes special is no longer made of ordinary text.
    for token in withheld_tokens(model.added_tokens, model.mode):
        if token.id < len(proto.pieces) and proto.pieces[token.id].type not in _SPECIAL_TYPES:
            proto.pieces[token.id].type = TokenType.CONTROL
    try:
        library = SentencePieceProcessor(model_proto=proto.SerializeToString())
    except (RuntimeError, OSError, ValueError) as error:
        reason = f"does not load in `sentencepiece`: {error!s:.200}"
        raise bad_file("invalid_vocabulary", name, reason) from None
    return Reference(library.encode)


def _roles(proto: Any, model: Vocabulary) -> dict[str, str]:
    special = {token.text for token in model.added_tokens}
    named = {
        f"{role}_token": getattr(proto.trainer_spec, f"{role}_piece")
        for role in ("bos", "eos", "pad")
    }
    unknown = proto.pieces[model.unknown_id].piece
    return {role: text for role, text in named.items() if text in special} | {"unk_token": unknown}


def _configured(model: Vocabulary, roles: Mapping[str, str], source: Source) -> Vocabulary:
    """Add the configuration's new and special tokens, and say what `add_special` adds."""
    config, spellings = source.config, spellings_of(model)
    size, own = len(spellings), set(spellings)
    added = {token.id: token for token in model.added_tokens}
    for token in config.added_tokens:
        check_id(f"The added token {token.text!r:.60}", token.id, source.max_id)
        is_new = token.id >= size and token.text not in own
        is_own = token.id < size and spellings[token.id] == token.text
        if (is_new or is_own) and config.has_matching_rules(token):
            raise unsupported(source.file.name, "comes with added tokens that strip spaces")
        if is_new or (is_own and token.special):
            added[token.id] = token
    ids = {token.text: token.id for token in added.values()}

    def ids_added(role: str, by_default: bool) -> list[int]:
        wanted = config.settings.get(f"add_{role}", by_default) and roles.get(role) in ids
        return [ids[roles[role]]] if wanted else []

    # The file does not say. Llama and Gemma add BOS, T5 adds EOS, and XLM-R adds both.
    return replace(
        model,
        added_tokens=sorted(added.values()),
        prefix_ids=ids_added("bos_token", by_default=True),
        suffix_ids=ids_added("eos_token", by_default=model.mode == "unigram"),
    )


def _refuse_other_numbering(model: Vocabulary, source: Source) -> None:
    """Some models, such as XLM-R and others from fairseq, renumber the ids of their .model."""
    ids = {text: token for token, text in enumerate(spellings_of(model))}
    if moved := [t for t in source.config.added_tokens if ids.get(t.text, t.id) != t.id]:
        token, text, _ = moved[0]
        evidence = f"gives {text!r:.40} the id {ids[text]}, and its configuration {token}"
    elif source.file.basename == _FAIRSEQ_NAME:
        evidence = "is from a model such as XLM-R, which shifts its ids"
    else:
        return
    reason = (
        f"{evidence}. For the ids that the model takes, upload its tokenizer.json. For those of "
        "`sentencepiece`, upload this file alone, named tokenizer.model."
    )
    raise bad_file("tokenizer_json_required", source.file.name, reason)


def write(tokenizer: Tokenizer, source_settings: Json) -> Files:
    """Write a .model, if the library gives the ids of `/encode` with no options for every text."""
    pieces, vocabulary = as_pieces(tokenizer), tokenizer.vocabulary
    files = {_FILENAME: _as_proto(pieces, vocabulary, source_settings).SerializeToString()}
    doubts = [*pieces.doubts, *_doubts_about_added_tokens(pieces, vocabulary)]
    refuse_if_any(doubts, tokenizer, lambda: _verify(tokenizer, files))
    return files


def _as_proto(pieces: Pieces, vocabulary: Vocabulary, source_settings: Json) -> Any:
    from sentencepiece import sentencepiece_model_pb2

    schema: Any = sentencepiece_model_pb2
    proto = schema.ModelProto()
    for text, score, kind in zip(pieces.spellings, pieces.scores, pieces.types, strict=True):
        proto.pieces.add(piece=text, score=score, type=int(kind))

    trainer, normalizer = proto.trainer_spec, proto.normalizer_spec
    trainer.model_type = "UNIGRAM" if vocabulary.mode == "unigram" else "BPE"
    trainer.vocab_size = len(pieces.spellings)
    trainer.byte_fallback = TokenType.BYTE in pieces.types
    if vocabulary.library == "sentencepiece":
        trainer.unk_surface = vocabulary.pipeline["decoder"]["unknown_surface"]
    ids = {text: token for token, text in enumerate(pieces.spellings)}
    roles = roles_of(vocabulary, source_settings)
    roles["unk_token"] = pieces.spellings[vocabulary.unknown_id or 0]
    for role in ("unk", "bos", "eos", "pad"):
        text = roles.get(f"{role}_token", "")
        setattr(trainer, f"{role}_id", ids.get(text, -1))
        if text in ids:
            setattr(trainer, f"{role}_piece", text)

    normalizer.precompiled_charsmap = b64decode(pieces.rules["precompiled_charsmap"])
    normalizer.name = "user_defined" if normalizer.precompiled_charsmap else "identity"
    normalizer.add_dummy_prefix = pieces.rules["add_dummy_prefix"]
    normalizer.remove_extra_whitespaces = pieces.rules["remove_extra_whitespaces"]
    return proto


def _doubts_about_added_tokens(pieces: Pieces, vocabulary: Vocabulary) -> Iterator[Doubt]:
    """Those that always match become user-defined, and so are found only in the prepared text."""
    rules = ("precompiled_charsmap", "add_dummy_prefix", "remove_extra_whitespaces")
    parts_differ = vocabulary.mode == "unigram" or any(map(pieces.rules.get, rules))
    ordinary = [token.text for token in vocabulary.added_tokens if not token.special]
    for text in ordinary:
        if parts_differ or " " in text:
            reason = f"`sentencepiece` does not cut a text in two at the added token {text!r:.40}"
            yield Doubt(reason, in_contexts(text))
    others = [*user_defined_tokens(vocabulary).values(), *(t.text for t in vocabulary.added_tokens)]
    yield from doubts_about_passes(ordinary, {*others} - {*ordinary})


def _verify(_: Tokenizer, files: Files) -> Reference:
    from sentencepiece import SentencePieceProcessor

    try:
        return Reference(SentencePieceProcessor(model_proto=files[_FILENAME]).encode)
    except (RuntimeError, OSError, ValueError) as error:
        raise CannotCarry(f"`sentencepiece` does not load it: {error!s:.200}") from None


FORMAT = Format(
    clues=[
        Clue(
            "SentencePiece model",
            Evidence.BINARY_SIGNATURE,
            lambda file: _FIRST_TOKEN.match(file.data),
        )
    ],
    read=_read,
    filenames=[
        *("*tokenizer*.model", "*tokenizer*.model.v*"),
        *("spiece.model", "spm*.model", "sentencepiece*.model"),
    ],
    options=["transformers_ids"],
    exporters={
        "sentencepiece": Exporter(_FILENAME, BINARY_TYPE, write, _verify, "huggingface or tokenry")
    },
)
