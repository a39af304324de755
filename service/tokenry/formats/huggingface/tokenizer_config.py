"""An export's tokenizer_config.json, with which transformers treats it as it did its source.

A version keeps its source's settings beside it, outside its digest. The export states those, and
what the source's class implied, so that a general class can stand in for the model's own.
"""

from typing import Any, Literal

from tokenry.formats.configuration import EXTRA_TOKENS, ROLES, Configuration, template_setting
from tokenry.formats.huggingface.classes import (
    CLASSES,
    TokenizerClass,
    class_of_model,
    evident_class,
)
from tokenry.tokenizer.vocabulary.definition import CannotCarry, Vocabulary
from tokenry.tokenizer.vocabulary.pipeline import Json, step_types

# A model's own class would put that model's steps in place of the tokenizer.json's.
GENERAL_CLASS = "PreTrainedTokenizerFast"
# transformers 5 picks a model's own class beside some config.json files, such as one of type
# qwen2. This makes any class load the tokenizer.json as it is. It lets no code run: only the
# caller's argument of the same name does that, and an export names no code.
_LOAD_AS_SAVED = {"trust_remote_code": True}
_CLEAN_UP = "clean_up_tokenization_spaces"
_CLEAN_UP_BPE = f"{_CLEAN_UP}_for_bpe_even_though_it_will_corrupt_output"

# Settings that the vocabulary holds itself, that would override it, or that name code or files.
_NOT_KEPT = {
    *("added_tokens_decoder", "chat_template", "add_bos_token", "add_eos_token"),
    *("vocab", "merges", "post_processor", "tokenizer_object", "fix_mistral_regex"),
    *("tokenizer_padding", "tokenizer_truncation", "model_specific_special_tokens"),
    *("auto_map", "trust_remote_code", "init_inputs", "backend", "is_local", "local_files_only"),
    *EXTRA_TOKENS,
}


def settings_to_keep(config: Configuration) -> dict[str, Any]:
    """Return the source's settings. A role is among them only where the source unsets it."""
    kept = {
        name: value
        for name, value in config.settings.items()
        if name not in _NOT_KEPT and name not in config.roles and name != "tokenizer_class"
        if not (name.startswith("_") or name.endswith(("_file", "_files", "_path")))
    }
    model = config.model_settings
    named = config.tokenizer_class or str(model.get("tokenizer_class") or "").removesuffix("Fast")
    if name := named or class_of_model(str(model.get("model_type"))):
        kept["tokenizer_class"] = name
    if config.extra_special_tokens:
        kept["additional_special_tokens"] = config.extra_special_tokens
    return kept


def cleans_up_spaces(source_settings: Json, mode: str) -> bool:
    """Whether transformers removes spaces before punctuation when it decodes."""
    names = [_CLEAN_UP, _CLEAN_UP_BPE] if mode.endswith("bpe") else [_CLEAN_UP]
    return all(source_settings.get(name) for name in names)


def roles_of(vocabulary: Vocabulary, source_settings: Json) -> dict[str, str]:
    """Return the vocabulary's roles, with those that its source's class implies."""
    added = {token.text for token in vocabulary.added_tokens}
    implied = _source_class(vocabulary, source_settings)[1].roles.items()
    held = {role: text for role, text in implied if text in added and role not in source_settings}
    return held | dict(vocabulary.roles)


def export_settings(vocabulary: Vocabulary, source_settings: Json) -> dict[str, Any]:
    """Return the settings that go with the vocabulary's tokenizer.json."""
    settings = common_settings(vocabulary, source_settings)
    name, source_class = _source_class(vocabulary, source_settings)
    if name == "RobertaTokenizer" and _has_robertas_steps(vocabulary, settings):
        # Only its own class, building its own steps, obeys a caller's `add_prefix_space`.
        return settings | {"tokenizer_class": name}
    name = name if source_class.has_own_methods else GENERAL_CLASS
    return settings | {"tokenizer_class": name, **_LOAD_AS_SAVED}


def common_settings(vocabulary: Vocabulary, source_settings: Json) -> dict[str, Any]:
    """Return the roles, the chat templates and the source's settings, for any class."""
    name, source_class = _source_class(vocabulary, source_settings)
    settings = {_CLEAN_UP: False, **source_class.settings, **source_settings}
    settings |= dict.fromkeys(ROLES)  # left unsaid, a role would get the class's token
    added = {token.text for token in vocabulary.added_tokens}
    for role, text in roles_of(vocabulary, source_settings).items():
        # transformers makes an added token of every role, which would change the ids of its text.
        if text in added:
            settings[role] = text
        elif any(role in template for template in vocabulary.chat_templates.values()):
            raise CannotCarry(f"its chat template needs {role}, which is not an added token")

    special = [token.text for token in vocabulary.added_tokens if token.special]
    extra = settings.pop("additional_special_tokens", None)
    if extra is None and name in ("T5Tokenizer", "WhisperTokenizer"):  # their sentinels and tasks
        extra = [text for text in special if text not in map(settings.get, ROLES)]
    if extra := list(filter({*special}.__contains__, extra or ())):
        settings["additional_special_tokens"] = extra
    return settings | template_setting(vocabulary)


def portability(
    vocabulary: Vocabulary, source_settings: Json
) -> tuple[Literal["same", "differs"], str]:
    """Say whether `AutoTokenizer` gives the vocabulary's ids for its `huggingface` export."""
    settings = export_settings(vocabulary, source_settings)
    name = settings["tokenizer_class"]
    if settings.get("split_special_tokens"):
        return "differs", "As its source does, it reads a special token's text as ordinary text."
    if name == "RobertaTokenizer":
        return "same", "Beside another model's config.json, transformers may build other steps."
    if name != GENERAL_CLASS and not _is_plain_whisper(vocabulary, settings):
        return "differs", f"As for its source, {name} decides which tokens go around a text."
    return "same", (
        "Copy the export's files beside the model. Beside a config.json of type qwen2 or qwen3_5, "
        "a copy that `save_pretrained` wrote gets Qwen's split and NFC in place of its own steps."
    )


def _source_class(vocabulary: Vocabulary, source_settings: Json) -> tuple[str, TokenizerClass]:
    name = source_settings.get("tokenizer_class") or evident_class(vocabulary) or GENERAL_CLASS
    return name, CLASSES.get(name, TokenizerClass({}))


def _is_plain_whisper(vocabulary: Vocabulary, settings: Json) -> bool:
    """Whether it is Whisper's, with the tokens around a text that the class puts by default."""
    has_prompt = any(map(settings.get, ("language", "task", "predict_timestamps")))
    return evident_class(vocabulary) == "WhisperTokenizer" and not has_prompt


def _has_robertas_steps(vocabulary: Vocabulary, settings: Json) -> bool:
    pipeline, split = vocabulary.pipeline, vocabulary.pre_tokenizers
    texts = {token.id: token.text for token in vocabulary.added_tokens}
    around = [texts.get(token) for token in (*vocabulary.prefix_ids, *vocabulary.suffix_ids)]
    model_options = (
        "ignore_merges",
        "unk_token",
        "continuing_subword_prefix",
        "end_of_word_suffix",
    )
    return (
        vocabulary.mode == "byte_bpe"
        and not (vocabulary.normalizers or any(map(pipeline["model"].get, model_options)))
        and step_types(pipeline.get("pre_tokenizer")) == ["ByteLevel"]
        and split[0].get("use_regex", True)
        and split[0].get("add_prefix_space") == settings.get("add_prefix_space", False)
        and step_types(pipeline.get("post_processor")) == ["RobertaProcessing"]
        and around == [settings["cls_token"], settings["sep_token"]]
    )
