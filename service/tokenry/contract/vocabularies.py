"""Versions of vocabularies and their aliases, and importing and exporting them."""

import json
from typing import Any, Literal

from tokenry.contract.common import Authorship, JsonObject, Provenance
from tokenry.contract.declaring import Answer, Request, field
from tokenry.errors import InvalidInput, Notice

SplitName = Literal["gpt2", "cl100k", "llama3", "qwen2", "o200k", "words", "none"]
ExportFormat = Literal[
    "tokenry", "huggingface", "tokenizer_json", "tiktoken", "gpt2", "gguf", "sentencepiece"
]
Target = Literal["transformers", "tiktoken", "sentencepiece", "llama.cpp"]


class TrainingCorpus(Answer):
    name: str
    digest: str
    weight: int
    share: float | None = field("Its part of the mix, if one was asked for.", default=None)


class Version(Authorship):
    name: str
    version: int
    vocabulary: str = field("The reference that pins it, as `name@3`.")
    digest: str
    mode: str
    size: int = field("The highest id plus one.")
    merge_count: int
    special_tokens: dict[str, int] = field("Ids by text.")
    aliases: list[str]
    options: JsonObject | None = field("What it was trained with, defaults included.")
    corpora: list[TrainingCorpus]
    base: str | None = field("The version that it was made from.")
    job: str | None = field("The id of the job that trained it.")
    stop_reason: str | None = field("`vocab_size`, `max_merges`, `min_pair_count` or `prune_to`.")
    engine: Literal["native", "tokenizers"] = field(
        "What runs it now. An upgrade may make it `native`."
    )
    engine_reason: str | None = field("With `tokenizers`, the step that the kernel lacks.")
    warnings: list[Notice]


class Split(Provenance):
    steps: list[str] = field(
        "In order. Each is a split's name, `digits`, a pattern or a pre-tokenizer."
    )


class AliasRequest(Request):
    version: int = field(minimum=1)


class AliasMove(Authorship):
    version: int | None = field("Null where the alias was deleted.")
    previous: int | None


class Alias(Provenance):
    name: str
    alias: str
    version: int
    moves: list[AliasMove] = field("Oldest first.")


def _read_special_tokens(text: str) -> dict[str, int] | list[str]:
    try:
        tokens = json.loads(text)
        ids = tokens.values() if isinstance(tokens, dict) else ()
        if (
            isinstance(tokens, dict | list)
            and all(map(str.encode, tokens))
            and all(type(token) is int and token >= 0 for token in ids)
        ):
            return tokens
    except (ValueError, TypeError, RecursionError):
        pass
    raise InvalidInput("invalid_request", 'Must be JSON such as {"<|end|>": 50000} or ["<|end|>"].')


class ImportOptions(Request):
    """What the user says where a vocabulary's files do not."""

    split: SplitName | None = field(
        "For a rank file other than OpenAI's four, a vocab.json that is not split as GPT-2's, or "
        "a GGUF that names no known split.",
        default=None,
    )
    special_tokens: Any = field(
        "For a rank file or a vocab.json. JSON: an object of texts and their ids, or a list of "
        "texts, which take the ids after the last.",
        default=None,
        read=_read_special_tokens,
        schema={"type": "string"},
    )
    lowercase: bool | None = field(
        "For a vocab.txt: whether text is lowercased, unless a tokenizer_config.json says.",
        default=None,
    )
    transformers_ids: bool = field(
        "For files whose tokenizer_config.json names LlamaTokenizer: give the ids of "
        "transformers 5, which replaces the steps that the files have.",
        default=False,
    )


class TargetStatus(Answer):
    target: Target
    status: Literal["same", "differs", "unsupported"] = field(
        "`unsupported` if the program cannot hold the vocabulary, or may give other ids and no "
        "text is known to show it."
    )
    detail: str
    example: str | None = field("With `differs`, a text that gets other ids there.", default=None)


class Portability(Provenance):
    items: list[TargetStatus]


class ExportQuery(Request):
    format: ExportFormat = "tokenry"


class Export(Provenance):
    """A download, with what its headers say."""

    filename: str
    data: bytes = field(secret=True)  # too long to show
    split_pattern: str | None
