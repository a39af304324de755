"""The roles and settings that a source's tokenizer class implies follow its vocabulary."""

import json

import gguf
import pytest
from sentencepiece import SentencePieceProcessor

import tokenry
from support.registry import refused

END = "<|endoftext|>"
TEXTS = ["low lower lowest"]


def source(folder, settings, **options):
    """Write a model's folder that names a class and no role."""
    tokenry.train(texts=TEXTS, max_merges=2, **options).save(folder / "tokenizer.json")
    (folder / "tokenizer_config.json").write_text(json.dumps(settings))
    return tokenry.Tokenizer.from_file(folder)


@pytest.fixture
def gpt2(tmp_path):
    return source(
        tmp_path, {"tokenizer_class": "GPT2Tokenizer"}, special_tokens=[END], split="gpt2"
    )


def test_a_padded_gpt2_keeps_its_eos_in_the_library_and_in_a_gguf(gpt2, tmp_path):
    padded, end = tokenry.train(base=gpt2, pad_token="<pad>"), gpt2.special_tokens[END]
    assert (padded.bos_id, padded.eos_id, padded.pad_id) == (end, end, end + 1)
    [path] = padded.save(tmp_path / "padded.gguf")
    assert gguf.GGUFReader(path).fields["tokenizer.ggml.eos_token_id"].contents() == end


def test_a_sentencepiece_model_has_the_implied_roles(tmp_path):
    options = {"mode": "char_bpe", "targets": ["sentencepiece"], "special_tokens": ["</s>"]}
    t5 = source(tmp_path, {"tokenizer_class": "T5Tokenizer"}, **options)
    [path] = t5.save(tmp_path / "t5.model")
    assert SentencePieceProcessor(str(path)).eos_id() == t5.special_tokens["</s>"]


def test_a_target_is_judged_with_the_settings_of_the_base(tmp_path):
    base = source(tmp_path, {"split_special_tokens": True}, special_tokens=[END])
    with refused(422, "conflicting_fields", "as ordinary text"):
        tokenry.train(base=base, pad_token="<pad>", targets=["transformers"])


def test_adding_an_implied_eos_is_refused_with_a_way_out(gpt2):
    with refused(422, "conflicting_fields", "Send `eos_token` too"):
        tokenry.train(base=gpt2, add_eos=True)
    ending = tokenry.train(base=gpt2, add_eos=True, eos_token=END)
    assert ending.encode("", add_special=True) == [gpt2.special_tokens[END]]


def test_a_template_that_prints_an_implied_role_is_refused_with_a_way_out(gpt2):
    template = "{{ messages[0].content }}{{ eos_token }}"
    with refused(422, "conflicting_fields", END):
        tokenry.train(base=gpt2, chat_template=template)
    chatting = tokenry.train(base=gpt2, chat_template=template, eos_token=END)
    ids = chatting.encode_chat([{"role": "user", "content": "low"}]).ids
    assert ids == [*gpt2.encode("low"), gpt2.special_tokens[END]]


def test_the_server_judges_a_request_with_the_settings_of_its_base(client, tmp_path):
    settings = {"tokenizer_class": "GPT2Tokenizer", "split_special_tokens": True}
    source(tmp_path, settings, special_tokens=[END])
    client.vocabularies.import_files("implied", *tmp_path.iterdir())
    with refused(422, "conflicting_fields", END):
        client.train("chatting", base="implied", chat_template="{{ eos_token }}")
    with refused(422, "conflicting_fields", "as ordinary text"):
        client.train("padded", base="implied", pad_token="<pad>", targets=["transformers"])
