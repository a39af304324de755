import dataclasses

import pytest

from tokenry.models.families import FAMILIES, is_copy_of
from tokenry.models.names import identify_model
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.definition import AddedToken
from tokenry.tokenizer.vocabulary.plain import byte_bpe

NAMES = {
    "o200k_base": "gpt-4o openai/gpt-4o openai:gpt-4o azure/GPT-4o-mini o3 gpt-5.4-mini gpt-4.1 "
    "ft:gpt-4o-mini-2024-07-18:acme::9x ft:gpt-4.1-2025-04-14:acme::9x openai/gpt-oss-120b "
    "openai.gpt-oss-20b-1:0 openrouter/openai/gpt-4o:extended chatgpt-4o-latest",
    "cl100k_base": "gpt-4 gpt-4-0613 gpt-4-turbo gpt-3.5-turbo azure/gpt-35-turbo "
    "text-embedding-3-small",
    "p50k_base": "text-davinci-003",
    "r50k_base": "gpt2 davinci",
    "claude3": "claude-3-opus-20240229 claude-3-5-haiku-latest anthropic/claude-3.7-sonnet:beta "
    "claude-sonnet-4-20250514 claude-sonnet-4-5@20250929 anthropic:claude-opus-4-6 "
    "us.anthropic.claude-sonnet-4-5-20250929-v1:0 bedrock/anthropic.claude-3-haiku-20240307-v1:0 "
    "databricks-claude-sonnet-4 claude-4-opus",
    "claude4_7": "claude-opus-4-7 anthropic/claude-opus-4.8 claude-sonnet-5 claude-fable-5",
    "gemma3": "gemini-2.0-flash models/gemini-2.5-pro gemini/gemini-2.5-pro gemini-3-pro-preview "
    "google-gla:gemini-2.5-flash google/gemma-3-27b-it gemma3:4b",
    "llama3": "meta-llama/Llama-3.1-8B-Instruct Meta-Llama-3-70B llama3.2:3b ollama:llama3 "
    "us.meta.llama3-3-70b-instruct-v1:0 accounts/fireworks/models/llama-v3p1-8b-instruct",
    "qwen3": "Qwen/Qwen3-8B qwen3:32b Qwen3-0.6B qwen3-coder qwen/qwen3-coder-480b-a35b",
    "deepseek_v3": "deepseek-chat deepseek-ai/DeepSeek-V3.1 deepseek-r1 us.deepseek.r1-v1:0",
    "tekken": "mistral-nemo mistralai/Mistral-Small-24B-Instruct-2501 ministral-8b-2410",
    "mistral_v1": "mistralai/Mistral-7B-Instruct-v0.2 open-mixtral-8x7b",
}


@pytest.mark.parametrize("family", NAMES)
def test_a_name_gives_its_family_in_every_spelling(family):
    for name in NAMES[family].split():
        model = identify_model(name)
        assert model, name
        assert (model.family.name, model.is_assumed) == (family, False), name


def test_a_name_that_only_resembles_a_model_gives_nothing():
    names = (
        "claude-2.1 claude-instant-1 llama-2-70b llama-30b llama-4-scout Qwen3.5-4B qwen3-max "
        "DeepSeek-R1-Distill-Llama-70B deepseek-r1:8b gemma-2-27b gemma-4-31b-it mistral-7b "
        "mistral-small-latest Mistral-7B-Instruct-v0.3 EleutherAI/gpt-j-6b gpt-3 grok-4 olmo"
    )
    assert [name for name in ["", *names.split()] if identify_model(name)] == []


@pytest.mark.parametrize(
    ("name", "family", "version"),
    [
        ("gpt-7.1-mini", "o200k_base", (7, 1)),
        ("claude-opus-6-2", "claude4_7", (6, 2)),
        ("gemini-5-pro", "gemma3", (5, 0)),
        ("gemini-1.5-flash", "gemma3", (1, 5)),
    ],
)
def test_a_model_with_no_published_vocabulary_is_marked_as_assumed(name, family, version):
    model = identify_model(name)
    assert (model.family.name, model.version, model.is_assumed) == (family, version, True)


def families_of(tokenizer):
    return [name for name, family in FAMILIES.items() if is_copy_of(family, tokenizer)]


@pytest.mark.parametrize(
    ("name", "families"),
    [
        ("r50k", ["r50k_base"]),
        ("gpt2", ["r50k_base"]),
        ("p50k", ["p50k_base"]),
        ("cl100k", ["cl100k_base"]),
        ("o200k", ["o200k_base"]),
        ("llama3", ["llama3"]),
        ("qwen3", ["qwen3"]),
        ("mistral", ["mistral_v1"]),
        ("smollm2", []),
    ],
)
def test_a_vocabulary_is_recognised_by_its_ids(load, name, families):
    assert families_of(load(name)) == families


def test_an_altered_copy_is_not_recognised(load):
    r50k = load("r50k").vocabulary
    changes = [
        {"pipeline": byte_bpe("cl100k", [], [], ignore_merges=True).pipeline},
        {"added_tokens": [*r50k.added_tokens, AddedToken(r50k.size, "tokenry", special=False)]},
        {"tokens": [*r50k.tokens[:50_256], None, b"\xff\xff"]},
    ]
    for change in changes:
        assert families_of(load_tokenizer(dataclasses.replace(r50k, **change))) == []
