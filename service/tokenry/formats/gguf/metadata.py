"""A GGUF's tokens, roles and chat templates, which every kind of tokenizer stores alike."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from tokenry.formats.common.interface import Source
from tokenry.formats.common.refusals import bad_file, check_id, refuse_duplicates
from tokenry.formats.gguf.header import read_header
from tokenry.tokenizer.vocabulary.definition import AddedToken, TokenType

Value = TypeVar("Value")

PREFIX = "tokenizer.ggml."
TEMPLATE_KEY = "tokenizer.chat_template"
# Each role's key, between the prefix and "_token_id". GGUF misspells "separator".
ROLE_KEYS = {
    "bos_token": "bos",
    "eos_token": "eos",
    "eot_token": "eot",
    "eom_token": "eom",
    "unk_token": "unknown",
    "pad_token": "padding",
    "sep_token": "seperator",
    "cls_token": "cls",
    "mask_token": "mask",
}
# The ids that llama.cpp assumes where the file names none.
_DEFAULT_IDS: Mapping[str, Mapping[str, int]] = {
    "llama": {"unk_token": 0, "bos_token": 1, "eos_token": 2},
    "t5": {"pad_token": 0, "eos_token": 1, "unk_token": 2},
    "bert": {"pad_token": 0, "unk_token": 100, "sep_token": 102, "mask_token": 103},
}
_LOOKS_SPECIAL = re.compile(r"<.+>|\[.+\]")
# llama.cpp knows these by their text, whatever their type. It also lists </s>, which in Qwen and
# Gemma is the HTML tag and no control token.
_ENDS_OF_TURN = (
    *("<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|end|>", "<end_of_turn>", "<turn|>"),
    *("<|endoftext|>", "<|end_of_text|>", "<eos>", "[EOS]", "<EOT>", "[EOT]", "[e~["),
    *("<|return|>", "<|call|>", "<|calls|>", "<|flush|>", "<|tool_response>"),
    *("<end_of_utterance>", "<\uff5cend▁of▁sentence\uff5c>"),
)
_INFILL_MARKS = (
    *("<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>", "<|fim_pad|>", "<|fim_repo|>"),
    *("<fim_prefix>", "<fim_suffix>", "<fim_middle>", "<fim_pad>", "<reponame>"),
    *("<fim-prefix>", "<fim-suffix>", "<fim-middle>", "<fim-pad>", "<fim-repo>"),
    *("<|code_prefix|>", "<|code_suffix|>", "<|code_middle|>", "<|repo_name|>", "<|file_sep|>"),
    *("<|prefix|>", "<|suffix|>", "<|middle|>", "<PAD>", "[PAD]", "<REPO>"),
    *("<PRE>", "<SUF>", "<MID>", "▁<PRE>", "▁<SUF>", "▁<MID>"),
    *(f"<\uff5cfim▁{part}\uff5c>" for part in ("begin", "hole", "end")),
)
# All that llama.cpp cuts out of a text when it parses special tokens, whatever their type.
CUT_OUT_BY_NAME = frozenset(
    {*_ENDS_OF_TURN, *_INFILL_MARKS, "</s>", "_<EOT>", "<|ifm|im_end|>"}
    | {"<|start|>", "<|channel|>", "<|message|>", "<|constrain|>"}
)
_SPECIAL_TYPES = (TokenType.CONTROL, TokenType.UNKNOWN)


class Metadata:
    def __init__(self, source: Source) -> None:
        self.name = source.file.name
        self._entries = read_header(self.name, source.file.data).metadata
        self.model = self.get("model", b"").decode()
        self.tokens = self._read_tokens(source.max_id)
        self.types = self.column("token_type", int(TokenType.NORMAL))
        self.role_ids = self._read_role_ids()
        self._mark_control_tokens()

    def get(self, key: str, default: Value) -> Value:
        """Return the value of `tokenizer.ggml.<key>`, which must have the type of `default`."""
        value = self._entries.get(PREFIX + key, default)
        if not isinstance(value, type(default)):
            raise bad_file("invalid_vocabulary", self.name, f"has a wrong type in {PREFIX}{key}.")
        return value

    def general(self, key: str) -> str:
        """Return the text of `general.<key>` in lower case."""
        return bytes.decode(self._entries.get(f"general.{key}", b""), errors="replace").lower()

    def column(self, key: str, default: Value) -> list[Value]:
        """Return an array that has a value for each token."""
        values = self.get(key, [default] * len(self.tokens))
        if len(values) < len(self.tokens):
            reason = f"has {len(self.tokens):,} tokens, and {len(values):,} in {PREFIX}{key}."
            raise bad_file("invalid_vocabulary", self.name, reason)
        return values[: len(self.tokens)]

    @property
    def prepend_scheme(self) -> bytes | None:
        """Newer files may change where the prefix space goes."""
        schemes = (value for key, value in self._entries.items() if key.endswith("prepend_scheme"))
        return next(schemes, None)

    @property
    def added_tokens(self) -> list[AddedToken]:
        """llama.cpp cuts these out of a text first, and user-defined ones even as plain text."""
        return [
            AddedToken(token, self.tokens[token], kind != TokenType.USER_DEFINED)
            for token, kind in enumerate(self.types)
            if kind in _SPECIAL_TYPES or kind == TokenType.USER_DEFINED
        ]

    @property
    def roles(self) -> dict[str, str]:
        return {role: self.tokens[token] for role, token in self.role_ids.items()}

    @property
    def chat_templates(self) -> dict[str, str]:
        return {
            key.removeprefix(TEMPLATE_KEY)[1:] or "default": template.decode()
            for key, template in self._entries.items()
            if template and (key == TEMPLATE_KEY or key.startswith(f"{TEMPLATE_KEY}."))
        }

    def tokens_added(
        self, role: str, by_default: bool, *, is_forced: bool = False
    ) -> list[AddedToken]:
        """Return the role's token if `add_special` is to add it."""
        token = self.role_ids.get(role)
        if token is None or not (is_forced or self.get(f"add_{role}", by_default)):
            return []
        return [AddedToken(token, self.tokens[token])]

    def _read_tokens(self, max_id: int) -> list[str]:
        if not (listed := self.get("tokens", list[Any]())):
            reason = (
                "holds no vocabulary. It may be a projector, an adapter, or a later part of a "
                "split model: upload the model's main file, or its first part."
            )
            raise bad_file("no_vocabulary", self.name, reason)
        check_id(self.name, len(listed) - 1, max_id)
        try:
            tokens = [data.decode() or f"[EMPTY_{token}]" for token, data in enumerate(listed)]
        except UnicodeDecodeError as error:
            reason = f"has a token that is not UTF-8: {error.object!r:.60}."
            raise bad_file("not_utf8", self.name, reason) from None
        refuse_duplicates(self.name, tokens)
        return tokens

    def _mark_control_tokens(self) -> None:
        """Some converters leave these as ordinary tokens, and llama.cpp corrects that too."""
        texts = {*_ENDS_OF_TURN, *_INFILL_MARKS}
        texts.update(filter(_LOOKS_SPECIAL.fullmatch, self.roles.values()))
        for token, text in enumerate(self.tokens):
            if text in texts and self.types[token] not in _SPECIAL_TYPES:
                self.types[token] = TokenType.CONTROL

    def _read_role_ids(self) -> dict[str, int]:
        defaults = dict(_DEFAULT_IDS.get(self.model, {}))
        if TokenType.UNKNOWN in self.types:
            defaults["unk_token"] = self.types.index(TokenType.UNKNOWN)
        ids = {}
        for role, key in ROLE_KEYS.items():
            # An id past the last token, such as 2**32 - 1, means that the file names none.
            for token in (defaults.get(role, -1), self.get(f"{key}_token_id", -1)):
                if 0 <= token < len(self.tokens):
                    ids[role] = token
        return ids
