"""From a GGUF's metadata to a vocabulary, with a builder for each `tokenizer.ggml.model`."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from tokenry.errors import InvalidInput, Notice
from tokenry.formats.common.files import Clue, Evidence
from tokenry.formats.common.interface import Format, Reading, Source
from tokenry.formats.common.refusals import bad_file, refuse_duplicates, unsupported
from tokenry.formats.gguf.header import MAGIC
from tokenry.formats.gguf.metadata import Metadata
from tokenry.formats.gguf.pre_tokenizers import (
    APPROXIMATED,
    PRE_TOKENIZERS,
    PreTokenizer,
)
from tokenry.formats.gguf.writing import EXPORTER
from tokenry.formats.huggingface.from_sentencepiece import for_tokenizers
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.vocabulary import parts
from tokenry.tokenizer.vocabulary.definition import (
    SPLIT_PATTERNS,
    CannotCarry,
    TokenType,
    Vocabulary,
)
from tokenry.tokenizer.vocabulary.parts import Part
from tokenry.tokenizer.vocabulary.sentencepiece import from_pieces
from tokenry.tokenizer.vocabulary.spelling import BYTE_TOKENS, SPACE_MARK
from tokenry.tokenizer.vocabulary.tokenizer_json import file_of, read_tokenizer_json

_BERT_CLS_ID = 101
# GGUF has no place for an added token's matching rules, so llama.cpp knows these models by name.
_MASK_STRIPS_SPACES = re.compile(r"jina-v2-(de|es|code)|modern-bert")
_TOKENS_STRIP_SPACES = re.compile(r"phi-?3")
_PHI3_UNSTRIPPED = ("<unk>", "<s>", "<|endoftext|>")


def _read(source: Source) -> Reading:
    file = Metadata(source)
    if file.model not in _BUILDERS:
        raise unsupported(file.name, f"has a tokenizer of the kind {file.model!r:.40}")
    rules = _pre_tokenizer(file, source.options.split)
    vocabulary = _BUILDERS[file.model](file, rules)
    roles = file.roles | source.config.roles
    templates = file.chat_templates | source.config.chat_templates

    def warnings(_: Tokenizer) -> Iterator[Notice]:
        for step in ["bert"] if file.model == "bert" else rules.patterns:
            if texts := APPROXIMATED.get(step):
                yield Notice(
                    "llama_cpp_differs",
                    "The ids here follow the model's own rules. llama.cpp only approximates them, "
                    f"and can give other ids for {texts}.",
                )

    return Reading(replace(vocabulary, roles=roles, chat_templates=templates), warnings)


def _pre_tokenizer(file: Metadata, split: str | None) -> PreTokenizer:
    """Only a byte-level BPE needs a name, and `split` stands in for one that is not known."""
    name = "gemma4" if file.model == "gemma4" else file.get("pre", b"").decode()
    is_needed = file.model in ("gpt2", "gemma4")
    if is_needed and name not in PRE_TOKENIZERS:
        if split:
            return PreTokenizer([SPLIT_PATTERNS[split]])
        cause = f"splits text by {name!r:.40}, which tokenry does not know"
        if name in ("", "default"):
            cause = "does not say how text is split"
        reason = (
            f"{cause} (tokenizer.ggml.pre). Upload the model's tokenizer.json, or send split if "
            f"it is one of {', '.join(SPLIT_PATTERNS)}."
        )
        raise bad_file("unknown_pre_tokenizer", file.name, reason, choices=list(SPLIT_PATTERNS))
    if split:
        detail = f"{file.name:.200} says for itself how text is split. Leave split out."
        raise InvalidInput("option_not_applicable", detail, "/split")
    return PRE_TOKENIZERS[name] if is_needed else PreTokenizer([])


def _bpe(file: Metadata, rules: PreTokenizer) -> Vocabulary:
    if file.prepend_scheme not in (None, b"never"):
        raise unsupported(file.name, "adds a prefix space in its own way")
    if not (listed := file.get("merges", list[Any]())):
        raise bad_file("invalid_vocabulary", file.name, "has no merges.")
    vocab = {text: token for token, text in enumerate(file.tokens)}
    # Of repeated merges llama.cpp keeps the first. A left part may be a space.
    lines = [line.decode() for line in dict.fromkeys(listed)]
    merges = [[line[: (cut := line.index(" ", 1))], line[cut + 1 :]] for line in lines]
    splits = [parts.split(pattern) for pattern in rules.patterns]
    normalizers = [{"type": "NFC"}] if file.get("normalizer.nfc", False) else []
    decoder: Part | None
    if rules.byte_level:
        model = parts.bpe(vocab, merges, ignore_merges=rules.ignore_merges)
        ends_as_gpt2 = rules.patterns[-1] == SPLIT_PATTERNS["gpt2"]
        splits = [
            *(splits[:-1] if ends_as_gpt2 else splits),
            parts.byte_level(use_regex=ends_as_gpt2),
        ]
        decoder = parts.byte_level()
    else:
        unknown = file.roles.get("unk_token")
        model = parts.bpe(vocab, merges, unk_token=unknown, fuse_unk=True, byte_fallback=True)
        normalizers.append(parts.replace(" ", SPACE_MARK))
        decoder = parts.space_mark_decoder(strip_prefix=False)

    names = f"{file.get('pre', b'').decode()} {file.general('name')}"
    masks = ("<mask>", "[MASK]") if _MASK_STRIPS_SPACES.search(names) else ()
    prefix = file.tokens_added("bos_token", rules.add_bos, is_forced=rules.forces_bos)
    return read_tokenizer_json(
        parts.tokenizer_json(
            model,
            [parts.added_token(token, lstrip=token.text in masks) for token in file.added_tokens],
            normalizer=parts.sequence("normalizers", normalizers),
            pre_tokenizer=parts.sequence("pretokenizers", splits),
            post_processor=parts.template(prefix, file.tokens_added("eos_token", False)),
            decoder=decoder,
        )
    )


def _wordpiece(file: Metadata, _: PreTokenizer) -> Vocabulary:
    ids = file.role_ids
    ids["cls_token"] = ids.get("cls_token", ids.pop("bos_token", _BERT_CLS_ID))
    file.types[ids["cls_token"]] = TokenType.CONTROL
    added = file.added_tokens
    unchanged = {token.id for token in added}
    spellings = [
        text if token in unchanged else _as_wordpiece(text)
        for token, text in enumerate(file.tokens)
    ]
    refuse_duplicates(file.name, spellings)
    lowercase = file.get("normalizer.lowercase", True)
    return read_tokenizer_json(
        parts.bert(
            {text: token for token, text in enumerate(spellings)},
            [parts.added_token(token) for token in added],
            file.roles,
            lowercase=lowercase,
            strip_accents=file.get("normalizer.strip_accents", lowercase),
        )
    )


def _as_wordpiece(token: str) -> str:
    """GGUF writes BERT's `play` and `##ing` as `▁play` and `ing`, and `[unused0]` as it is."""
    if token.startswith(SPACE_MARK) and len(token) > 1:
        return token[1:]
    return token if token.startswith("[") and token.endswith("]") else f"##{token}"


def _sentencepiece(file: Metadata, _: PreTokenizer) -> Vocabulary:
    is_bpe = file.model == "llama"
    if file.prepend_scheme == b"first" or file.get("normalizer.nfc", False):
        raise unsupported(file.name, "prepares text in a way that SentencePiece does not")
    # Converters also give this type to padding, and mark the real one as a control token.
    types = [TokenType.CONTROL if kind == TokenType.UNKNOWN else kind for kind in file.types]
    types[file.role_ids["unk_token"]] = TokenType.UNKNOWN
    byte_tokens = set(BYTE_TOKENS)
    byte_ids = [token for token, text in enumerate(file.tokens) if text in byte_tokens]
    for token in byte_ids:
        types[token] = TokenType.BYTE
    # Gemma has no prefix space, and not every converter writes that down.
    adds_prefix = is_bpe and not file.general("architecture").startswith("gemma")
    model = from_pieces(
        "bpe" if is_bpe else "unigram",
        file.tokens,
        list(map(float, file.column("scores", 0.0))),
        types,
        byte_fallback=bool(byte_ids),
        precompiled_charsmap=bytes(n & 0xFF for n in file.get("precompiled_charsmap", list[int]())),
        add_dummy_prefix=file.get("add_space_prefix", adds_prefix),
        remove_extra_whitespaces=not is_bpe and file.get("remove_extra_whitespaces", False),
    )
    model = replace(
        model,
        added_tokens=file.added_tokens,
        prefix_ids=[token.id for token in file.tokens_added("bos_token", is_bpe)],
        suffix_ids=[token.id for token in file.tokens_added("eos_token", not is_bpe)],
    )
    return _phi3(file, model) if _TOKENS_STRIP_SPACES.search(file.general("name")) else model


def _phi3(file: Metadata, model: Vocabulary) -> Vocabulary:
    """Phi-3's added tokens take the spaces after them, which only a tokenizer.json can say."""
    try:
        content = file_of(for_tokenizers(model)).whole()
    except CannotCarry:
        raise unsupported(file.name, "has added tokens that strip spaces") from None
    for entry in content["added_tokens"]:
        entry["rstrip"] = entry["content"] not in _PHI3_UNSTRIPPED
    return read_tokenizer_json(content)


_BUILDERS: Mapping[str, Callable[[Metadata, PreTokenizer], Vocabulary]] = {
    "gpt2": _bpe,
    "gemma4": _bpe,
    "bert": _wordpiece,
    "llama": _sentencepiece,
    "t5": _sentencepiece,
}

FORMAT = Format(
    clues=[Clue("GGUF", Evidence.BINARY_SIGNATURE, lambda file: file.data.startswith(MAGIC))],
    read=_read,
    filenames=["*.gguf"],
    options=["split"],
    exporters={"gguf": EXPORTER},
)
