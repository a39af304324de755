"""Masks against TRL's templates with `{% generation %}`, and against the `renderers` package.

Both are written model by model. tokenry has one rule, so each difference is explained here.
"""

import json
import re
from copy import deepcopy
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import pytest
import renderers
import tokenizers
from renderers import configs
from transformers import PreTrainedTokenizerFast
from transformers.utils.chat_template_utils import render_jinja_template

from support.chats import call, generated, result, say, small_vocabulary, text_of, tool
from tokenry.chat.messages import choose_template, encode_chat
from tokenry.tokenizer.engines.loading import load_tokenizer
from tokenry.tokenizer.vocabulary.tokenizer_json import file_of

PLAIN = [say("user", "Q1"), say("assistant", "A1"), say("user", "Q2"), say("assistant", "A2")]
THOUGHT = [
    message | {"reasoning_content": "R", "thinking": "R"} if message["role"] != "user" else message
    for message in PLAIN
]
CALLING = [PLAIN[0], say("assistant", "", tool_calls=[call()]), result(), PLAIN[1]]
MASKED = {"assistant_mask": True, "add_generation_prompt": False}

# A difference is a pattern for what only tokenry's mask has at a turn's start, and one for what
# only the oracle's has.
SAME = "", ""
# The generation prompt supplies `<think>`, so the model does not generate it.
PROMPTED_THINK = "", "(<think>\n?)?"
# The model goes on from the generation prompt, with whatever the template prints there: the end of
# an empty reasoning, or a line end or reasoning that the oracle takes for a header.
AFTER_THE_PROMPT = r"\n?(<think>\n)?(R\n)?(</think>\n*)?", ""
# The model chooses gpt-oss's channel and recipient, and `renderers` marks only the text after them.
CHANNELS = r".*<\|message\|>", ""

TRL_DIFFERENCES = {
    "nemotron": PROMPTED_THINK,
    "gemma4_v10": ("", r"(<\|channel>thought\n)?"),  # the same, as Gemma 4 spells it
    **dict.fromkeys(["deepseekv4", "laguna", "minicpmv4"], AFTER_THE_PROMPT),
    **dict.fromkeys(["qwen3_5", "qwen3_6", "qwen3_8", "qwen3_thinking"], AFTER_THE_PROMPT),
}


def trl_templates():
    """TRL needs PyTorch, so it is installed without its dependencies and never imported."""
    if not (package := find_spec("trl")):
        pytest.skip("need TRL's templates (pip install --no-deps trl)")
    return Path(package.origin).parent / "chat_templates"


def chats_for(tokenizer):
    template = choose_template(tokenizer, None)
    yield from ((PLAIN, None), (THOUGHT, None))
    traits = template.traits
    if traits.prints_calls and not (traits.needs_text_arguments or traits.needs_null_content):
        yield CALLING, [tool()] if template.reads_tools else None


def assert_alike(ours, theirs, difference):
    assert len(ours) == len(theirs)
    only_ours, only_theirs = difference
    for our, their in zip(ours, theirs, strict=True):
        longer, shorter = sorted([our, their], key=len, reverse=True)
        assert longer.endswith(shorter)
        pattern = only_ours if longer is our else only_theirs
        assert our == their or re.fullmatch(pattern, longer.removesuffix(shorter), re.DOTALL)


def compare_with_trl(path):
    source = path.read_text()
    # tokenry gets the template without the tags.
    tokenizer = small_vocabulary(re.sub(r"\b(end)?generation(?= ?-?%})", r"\1with", source))
    difference = next((d for name, d in TRL_DIFFERENCES.items() if name in path.name), SAME)
    for messages, tools in chats_for(tokenizer):
        if choose_template(tokenizer, None).traits.roles_needing_parts:
            messages = [m | {"content": [{"type": "text", "text": m["content"]}]} for m in messages]
        (prompt,), (places,) = render_jinja_template(
            [messages], tools, None, source, True, **tokenizer.vocabulary.roles
        )
        marked = "".join(
            "1" if any(a <= at < b for a, b in places) else "0" for at in range(len(prompt))
        )
        # TRL also marks the line end after a turn, and the EOS after Phi's whole chat. The model
        # has stopped by then.
        theirs = [prompt[slice(*each.span())].rstrip() for each in re.finditer("1+", marked)]
        if "phi" in path.name:
            theirs = [turn for each in theirs if (turn := each.removesuffix("</s>").rstrip())]
        encoded = encode_chat(tokenizer, messages, tools=tools, **MASKED)
        ours = generated(tokenizer, encoded)
        assert text_of(tokenizer, encoded.ids) == prompt, path.name
        assert_alike(ours, theirs, difference)


@pytest.mark.slow
def test_a_mask_is_that_of_each_template_that_trl_has_edited():
    paths = sorted(trl_templates().glob("*_training.jinja"))
    assert len(paths) > 90
    for path in paths:
        compare_with_trl(path)


def compare_with_renderers(tokenizer, config, chats, difference):
    file = json.dumps(file_of(tokenizer.vocabulary).whole())
    library = PreTrainedTokenizerFast(tokenizer_object=tokenizers.Tokenizer.from_str(file))
    renderer = renderers.create_renderer(library, config)
    for messages in chats:
        tools = [tool()] if messages is CALLING else None
        sample = renderers.build_training_sample(renderer, deepcopy(messages), tools=tools)
        stretches = re.finditer(b"\1+", bytes(sample.loss_mask))
        theirs = [text_of(tokenizer, sample.token_ids[slice(*each.span())]) for each in stretches]
        encoded = encode_chat(tokenizer, messages, tools=tools, **MASKED)
        assert_alike(generated(tokenizer, encoded), theirs, difference)
    return encoded, sample


def test_qwen_3_has_the_ids_and_the_mask_of_renderers(published):
    tokenizer, config = published("qwen3").tokenizer, configs.Qwen3RendererConfig()
    ours, theirs = compare_with_renderers(tokenizer, config, [PLAIN, THOUGHT, CALLING], SAME)
    assert (ours.ids.tolist(), list(ours.assistant_mask)) == (theirs.token_ids, theirs.loss_mask)


@pytest.mark.parametrize(
    ("name", "config", "chats", "difference"),
    [
        ("GLM-4.6", configs.GLM45RendererConfig, [PLAIN, THOUGHT, CALLING], AFTER_THE_PROMPT),
        ("Llama-3.1", configs.Llama3RendererConfig, [PLAIN, THOUGHT, CALLING], SAME),
        ("Qwen3.5", configs.Qwen35RendererConfig, [PLAIN, THOUGHT, CALLING], PROMPTED_THINK),
        # In the other chats, `renderers` writes another prompt than the model's template does.
        ("MiniMax", configs.MiniMaxM2RendererConfig, [PLAIN, THOUGHT], PROMPTED_THINK),
        ("gemma-4", configs.Gemma4RendererConfig, [PLAIN, CALLING], SAME),
        # This template's calls change a list, which Jinja's sandbox forbids in transformers too.
        ("Kimi", configs.KimiK2RendererConfig, [PLAIN, THOUGHT], SAME),
    ],
)
def test_a_mask_is_that_of_renderers(small_for, name, config, chats, difference):
    vocabulary = small_for(name).vocabulary
    # It asks for each of the model's tokens, whether or not the template writes it.
    code = "".join(path.read_text() for path in Path(renderers.__file__).parent.glob("*.py"))
    wanted = set(re.findall(r'_token_id\(\s*"([<\[\]][^"{]+)"', code)) | set(
        re.findall(r'"(<[|\w]+>)"', code)
    )
    known = {token.text for token in vocabulary.added_tokens}
    special = sorted((wanted | known) - {"<|end|>"})
    tokenizer = small_vocabulary(vocabulary.chat_templates["default"], special, markup=[])
    compare_with_renderers(tokenizer, config(), chats, difference)


def test_gpt_oss_has_the_mask_of_renderers_and_its_channels(published, reference_data, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_ENCODINGS_BASE", str(reference_data / "vocabularies/tiktoken"))
    source = (reference_data / "templates/openai-gpt-oss-120b.jinja").read_text()
    vocabulary = replace(published("gpt-oss").vocabulary, chat_templates={"default": source})
    config, chats = configs.GptOssRendererConfig(), [PLAIN, THOUGHT, CALLING]
    compare_with_renderers(load_tokenizer(vocabulary), config, chats, CHANNELS)
