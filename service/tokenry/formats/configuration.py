"""What transformers keeps beside a vocabulary: token roles, chat templates and added tokens."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

from tokenry.formats.common.files import Clue, Evidence, File, Recognized, only_file
from tokenry.formats.common.refusals import bad_file
from tokenry.tokenizer.vocabulary.definition import AddedToken, Vocabulary

FILENAMES = (
    *("tokenizer_config.json", "special_tokens_map.json", "added_tokens.json"),
    *("chat_template.json", "chat_template.jinja", "tool_use.jinja"),
    *("additional_chat_templates/*.jinja", "config.json"),
)
_TEMPLATE = "chat template"
_SETTINGS = "tokenizer_config.json"
_MODEL_SETTINGS = "config.json"
EXTRA_TOKENS = ("additional_special_tokens", "extra_special_tokens")
ROLES = [f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask")]
_TYPICAL_SETTINGS = {"tokenizer_class", "chat_template", "added_tokens_decoder", "model_max_length"}


@dataclass
class Configuration:
    roles: dict[str, str] = field(default_factory=dict)
    chat_templates: dict[str, str] = field(default_factory=dict)
    added_tokens: list[AddedToken] = field(default_factory=list)
    # tokenizer_config.json as it stands.
    settings: Mapping[str, Any] = field(default_factory=dict)
    # The model's config.json, which decides the class where the settings name none.
    model_settings: Mapping[str, Any] = field(default_factory=dict)
    extra_special_tokens: list[str] = field(default_factory=list)  # those without a role

    @property
    def tokenizer_class(self) -> str:
        """The class that transformers is to use, without its `Fast`. It is "" if none is named."""
        return str(self.settings.get("tokenizer_class") or "").removesuffix("Fast")

    @property
    def named_tokens(self) -> list[str]:
        """The texts that transformers would make added tokens of, in its order."""
        lists = map(self.settings.get, EXTRA_TOKENS)
        extra = [text for each in lists if type(each) is list for text in each if type(text) is str]
        roles = [self.roles[role] for role in (*ROLES, *self.roles) if role in self.roles]
        added = [token.text for token in sorted(self.added_tokens)]
        return list(dict.fromkeys([*added, *roles, *extra]))

    def rules_of(self, token: AddedToken) -> dict[str, bool]:
        """Those of the added token's matching rules that the settings state."""
        entry = self.settings.get("added_tokens_decoder", {}).get(str(token.id), {})
        rules = ("lstrip", "rstrip", "single_word", "normalized")
        return {rule: bool(entry[rule]) for rule in rules if rule in entry}

    def has_matching_rules(self, token: AddedToken) -> bool:
        """Whether the token strips the spaces beside it, or matches only as a whole word."""
        return any(holds for rule, holds in self.rules_of(token).items() if rule != "normalized")


def read_configuration(files: Sequence[Recognized]) -> Configuration:
    """Read the files in transformers' order, so that the same one wins where they disagree."""
    found = Configuration()
    for kind, read in _READERS.items():
        matching = [each.file for each in files if each.kind == kind]
        if matching and kind not in (_TEMPLATE, _MODEL_SETTINGS):
            matching = [only_file(files, kind)]
        for file in matching:
            with _refusing_bad_shapes(file):
                read(file, found)
    return found


def _read_settings(file: File, found: Configuration) -> None:
    found.settings = file.fields
    found.roles = _read_roles(file.fields)
    found.extra_special_tokens = _read_extra_tokens(file.fields)
    found.chat_templates = _read_templates(file.fields.get("chat_template"))
    found.added_tokens = [
        AddedToken(int(token), _text(entry["content"]), bool(entry.get("special")))
        for token, entry in file.fields.get("added_tokens_decoder", {}).items()
    ]


def _read_special_tokens_map(file: File, found: Configuration) -> None:
    if "added_tokens_decoder" not in found.settings:
        found.roles |= _read_roles(file.fields)
        found.extra_special_tokens = _read_extra_tokens(file.fields) or found.extra_special_tokens


def _read_model_settings(file: File, found: Configuration) -> None:
    found.model_settings = found.model_settings or file.fields


def _read_added_tokens(file: File, found: Configuration) -> None:
    if "added_tokens_decoder" not in found.settings:
        special = {*found.roles.values(), *found.settings.get("additional_special_tokens", ())}
        found.added_tokens = [
            AddedToken(token, text, text in special) for text, token in file.fields.items()
        ]


def _read_template_json(file: File, found: Configuration) -> None:
    found.chat_templates |= _read_templates(file.fields["chat_template"])


def _read_template_file(file: File, found: Configuration) -> None:
    stem = PurePosixPath(file.name).stem
    is_named = stem.lower() == "tool_use" or "additional_chat_templates" in file.name
    found.chat_templates[stem if is_named else "default"] = file.text


_READERS: Mapping[str, Callable[[File, Configuration], None]] = {
    _SETTINGS: _read_settings,
    "special_tokens_map.json": _read_special_tokens_map,
    "added_tokens.json": _read_added_tokens,
    "chat_template.json": _read_template_json,
    _TEMPLATE: _read_template_file,
    _MODEL_SETTINGS: _read_model_settings,
}
KINDS = tuple(_READERS)


def _known_by_name(kind: str) -> Clue:
    def holds(file: File) -> bool:
        is_json = file.start.startswith("{")
        return is_json and kind.removesuffix(".json") in file.basename

    return Clue(kind, Evidence.NAME, holds)


def _is_template(file: File) -> bool:
    return file.basename.endswith(".jinja") and bool(file.text.strip())


def _is_model_settings(file: File) -> bool:
    return file.basename == _MODEL_SETTINGS and "model_type" in file.fields


def _has_typical_settings(file: File) -> bool:
    return file.basename != _MODEL_SETTINGS and not _TYPICAL_SETTINGS.isdisjoint(file.fields)


CLUES = (
    Clue(_TEMPLATE, Evidence.TEXT_MARK, _is_template),
    *(_known_by_name(kind) for kind in KINDS if kind not in (_TEMPLATE, _MODEL_SETTINGS)),
    Clue(_MODEL_SETTINGS, Evidence.NAME, _is_model_settings),
    Clue(_SETTINGS, Evidence.SHAPE, _has_typical_settings),
)


def _read_roles(content: Mapping[str, Any]) -> dict[str, str]:
    extra = content.get("extra_special_tokens")
    named = {**content, **(extra if isinstance(extra, dict) else {})}
    return {
        role: _text(token["content"] if isinstance(token, dict) else token)
        for role, token in named.items()
        if role.endswith("_token") and token and isinstance(token, str | dict)
    }


def _read_extra_tokens(content: Mapping[str, Any]) -> list[str]:
    listed = [
        token for each in map(content.get, EXTRA_TOKENS) if type(each) is list for token in each
    ]
    texts = [token.get("content") if isinstance(token, dict) else token for token in listed]
    return list(dict.fromkeys(text for text in texts if isinstance(text, str)))


def _read_templates(templates: Any) -> dict[str, str]:
    if isinstance(templates, str):
        return {"default": templates} if templates else {}
    if isinstance(templates, dict):
        return {name: _text(template) for name, template in templates.items()}
    return {_text(entry["name"]): _text(entry["template"]) for entry in templates or ()}


def _text(value: object) -> str:
    if not isinstance(value, str) or not value:
        raise TypeError
    return value


@contextmanager
def _refusing_bad_shapes(file: File) -> Iterator[None]:
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError):
        reason = "has a token or a chat template in a shape that transformers does not write."
        raise bad_file("invalid_configuration", file.name, reason) from None


def template_setting(vocabulary: Vocabulary) -> dict[str, Any]:
    """`chat_template` as tokenizer_config.json holds it, if there is one."""
    templates = vocabulary.chat_templates
    if templates.keys() == {"default"}:
        return {"chat_template": templates["default"]}
    named = [{"name": name, "template": text} for name, text in sorted(templates.items())]
    return {"chat_template": named} if named else {}
