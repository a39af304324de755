"""Training for `targets`: the options that those programs run exactly, and those that conflict."""

from collections.abc import Iterator, Mapping
from typing import Any

from tokenry.contract.training import Mode, SplitPattern, TrainingOptions, VocabularyOptions
from tokenry.contract.vocabularies import Target
from tokenry.errors import InvalidInput
from tokenry.formats.gguf.pre_tokenizers import PORTABLE_PATTERN
from tokenry.formats.portability import status_in
from tokenry.tokenizer.engines.interface import Tokenizer
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.definition import Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json

# transformers runs every mode, and nearly every option.
_MODES: Mapping[Target, tuple[Mode, ...]] = {
    "tiktoken": ("byte_bpe",),
    "sentencepiece": ("char_bpe", "unigram"),
    "llama.cpp": ("byte_bpe", "char_bpe", "unigram"),
}
_LLAMA_CPP_SPLITS = ("gpt2", "llama3", "qwen2")
_PORTABLE_SPLIT = SplitPattern(pattern=PORTABLE_PATTERN)


def picked_for_targets(asked: VocabularyOptions) -> dict[str, Any]:
    """Return the defaults that the targets change for a new vocabulary."""
    targets, mode = asked.targets, asked.mode
    if "sentencepiece" in targets and "mode" not in asked.sent:
        mode = "char_bpe"
    if mode == "char_bpe" and {"sentencepiece", "llama.cpp"}.intersection(targets):
        return {"mode": mode, "byte_fallback": True}
    if "llama.cpp" in targets and mode == "unigram":
        return {"byte_fallback": False}
    if "llama.cpp" in targets and mode == "byte_bpe":
        return {"split": _PORTABLE_SPLIT}
    return {}


def refuse_conflicts(options: TrainingOptions, base: Tokenizer | None) -> None:
    """Refuse an option that a target cannot run. What comes from a base is checked later."""
    if {"tiktoken", "sentencepiece"}.issubset(options.targets):
        detail = "tiktoken merges bytes and sentencepiece characters, so nothing runs in both."
        raise InvalidInput("conflicting_fields", f"{detail} Leave one out.", "/targets")
    for target in options.targets:
        own = () if base else _of_new_vocabulary(options, target)
        for name, reason in [*own, *_of_superwords(options, target, base)]:
            detail = f"`{name}` conflicts with the target {target}, which {reason}."
            raise InvalidInput("conflicting_fields", detail, f"/{name}", target=target)


def require_targets(
    vocabulary: Vocabulary, options: TrainingOptions, source_settings: Json
) -> None:
    """Refuse a vocabulary that one of its targets would not run exactly."""
    if not options.targets:
        return
    tokenizer = load_tokenizer(vocabulary)
    for target in dict.fromkeys(options.targets):
        if (found := status_in(target, tokenizer, source_settings)).status != "same":
            way_out = "Change that, or leave the target out."
            if target == "llama.cpp" and vocabulary.normalizers:
                way_out = "Import the base's own GGUF, and start from that."
            detail = f"This vocabulary would not keep its ids in {target}. {found.detail} {way_out}"
            raise InvalidInput("conflicting_fields", detail, "/targets", target=target)


def _of_superwords(
    options: TrainingOptions, target: Target, base: Tokenizer | None
) -> Iterator[tuple[str, str]]:
    mode = base.mode if base else options.mode
    if target in _MODES and mode == "byte_bpe" and options.superwords_from is not None:
        yield "superwords_from", "has no split for superwords in byte_bpe. Leave it out"


def _of_new_vocabulary(options: TrainingOptions, target: Target) -> Iterator[tuple[str, str]]:
    """Yield each option in conflict, with a clause on what the target does and the way out."""
    if target not in _MODES:
        return
    if options.mode not in _MODES[target]:
        yield "mode", f"runs only {' and '.join(_MODES[target])} exactly"
    for name, default in (("normalize", "none"), ("lowercase", False)):
        if getattr(options, name) != default:
            yield name, "would not prepare text alike. Do that before encoding, and leave it out"
    for name in ("digit_groups", "end_of_word"):
        if getattr(options, name):
            yield name, "has no place for it. Leave it out"
    if options.marks_spaces and options.split is not None:
        yield "split", f"has no split in {options.mode}, and keeps tokens in words. Leave it out"
    if target == "llama.cpp":
        yield from _in_llama_cpp(options)


def _in_llama_cpp(options: TrainingOptions) -> Iterator[tuple[str, str]]:
    if isinstance(options.split, str) and options.split not in _LLAMA_CPP_SPLITS:
        yield "split", f"runs only {', '.join(_LLAMA_CPP_SPLITS)} exactly. Send one, or no split"
    if options.mode == "char_bpe" and not options.byte_fallback:
        yield "byte_fallback", "needs it in char_bpe"
    if options.mode == "unigram" and options.byte_fallback:
        yield "byte_fallback", "has none in unigram. Leave it out, or use char_bpe"
