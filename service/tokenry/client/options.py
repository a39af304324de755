"""The keywords that methods pass on to the server, whose defaults apply to any left out."""

import datetime
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any, Literal, TypedDict

Json = Mapping[str, Any]
Documents = Sequence[str | Json]


class SpecialOptions(TypedDict, total=False):
    parse_special: bool
    add_special: bool


class ChatOptions(TypedDict, total=False):
    tools: Sequence[Json]
    chat_template_kwargs: Json
    add_generation_prompt: bool


class UploadOptions(TypedDict, total=False):
    language: str
    document_per: Literal["file", "line", "paragraph"]
    field: str
    charset: str
    parallel: bool


class VocabularyOptions(TypedDict, total=False):
    mode: Literal["byte_bpe", "char_bpe", "char", "word"]
    vocab_size: int
    max_merges: int
    min_pair_count: int
    max_token_bytes: int
    split: Literal["o200k", "cl100k", "gpt2", "words", "none"]
    split_digits: bool
    normalize: Literal["none", "nfc", "nfkc"]
    lowercase: bool
    end_of_word: bool
    special_tokens: Sequence[str]
    bos_token: str
    eos_token: str
    pad_token: str
    chat_template: str
    deduplicate: bool
    base: str


class TrainingOptions(VocabularyOptions, total=False):
    corpora: Sequence[str | Json]
    documents: Documents
    objective: Literal["frequency", "parity"]
    parity_corpus: str
    global_merges: int


class EvaluationOptions(TypedDict, total=False):
    min_coverage: float
    bigram_models: Sequence[str]
    max_glitch_candidates: int


class CostOptions(TypedDict, total=False):
    translations: Mapping[str, str]
    text: str
    input_tokens: int
    language: str
    corpus: str
    languages: Sequence[str]
    output_tokens: int
    cached_tokens: int
    fixed_tokens: int
    fixed_cached_tokens: int
    requests: float | Mapping[str, float]
    price: Mapping[str, str | Decimal | float]
    model: str
    provider: str
    date: datetime.date | str
    context_window: int
