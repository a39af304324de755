"""The GGUFs that tokenry writes, read by the `gguf` package and run by llama.cpp."""

import io
import json
import sys
import zipfile
from types import SimpleNamespace

import gguf
import pytest
from sentencepiece import SentencePieceProcessor

from formats.programs import llama_tokenize
from support.manual import PROJECT, run_shell, shell_blocks
from support.services import program
from tokenizer.samples import DOCUMENTS, TEXTS
from tokenry.errors import InvalidInput
from tokenry.formats.exporting import export
from tokenry.formats.gguf.pre_tokenizers import NEW_IN_UNICODE_16
from tokenry.formats.importing import read_vocabulary
from tokenry.formats.portability import status_in

PAGE = "docs/guides/exporting.md"
ROLES = {"bos_token": "<s>", "eos_token": "</s>", "pad_token": "<pad>"}


def saved(tokenizer, folder):
    (path := folder / "vocabulary.gguf").write_bytes(export(tokenizer, "gguf").data)
    return path


def entries_of(path):
    return {key: field.contents() for key, field in gguf.GGUFReader(path).fields.items()}


def python_block(containing):
    blocks = (PROJECT / PAGE).read_text().split("```python\n")[1:]
    return next(code for block in blocks if containing in (code := block.partition("```")[0]))


def test_roles_and_the_chat_template_go_with_it(train, tmp_path):
    tokenizer = train(DOCUMENTS, split="llama3", chat_template="{{ bos_token }}", **ROLES)
    entries = entries_of(path := saved(tokenizer, tmp_path))
    named = [entries[f"tokenizer.ggml.{role}_token_id"] for role in ("bos", "eos", "padding")]
    assert named == [tokenizer.special_tokens[text] for text in ROLES.values()]
    assert entries["tokenizer.chat_template"] == "{{ bos_token }}"
    assert (entries["tokenizer.ggml.pre"], entries["GGUF.tensor_count"]) == ("llama-bpe", 0)
    again = read_vocabulary({path.name: path.read_bytes()}).tokenizer
    assert again.vocabulary.roles == ROLES
    for text in TEXTS:
        assert again.encode(text, add_special=True) == tokenizer.encode(text, add_special=True)


def test_without_an_eos_no_ordinary_token_ends_generation(train, tmp_path):
    tokenizer = train(DOCUMENTS, split="gpt2")
    end = entries_of(saved(tokenizer, tmp_path))["tokenizer.ggml.eos_token_id"]
    assert tokenizer.token_bytes(end) == b"\xff"


@pytest.mark.parametrize("name", ["llama3", "cl100k"])
def test_llama_cpp_gives_a_published_vocabularys_ids(published, name, texts, tmp_path):
    tokenizer, text = published(name).tokenizer, "".join(texts).replace("ſ", "s") + "\n  "
    expected = tokenizer.encode(text, parse_special=True, add_special=True)
    assert llama_tokenize(saved(tokenizer, tmp_path), text) == expected


@pytest.mark.parametrize("options", [{"split": "gpt2"}, {"targets": ["llama.cpp"]}], ids=str)
def test_llama_cpp_knows_each_character_but_those_of_unicode_16(options, train, request, tmp_path):
    # Each of these tokens forms or not by the kind of character before it.
    tokenizer = train(["a's .b 1 x"] * 2, **options)
    step = 1 if request.config.getoption("--sweep") else 211
    codes = (code for code in range(1, 0x110000, step) if not 0xD800 <= code < 0xE000)
    known = (each for each in map(chr, codes) if not NEW_IN_UNICODE_16.match(each))
    path, text = saved(tokenizer, tmp_path), "".join(f"{c}'s{c}.b {c} x" for c in known)
    assert llama_tokenize(path, text) == tokenizer.encode(text)
    assert llama_tokenize(path, "\u1c89's") != tokenizer.encode("\u1c89's")
    assert "Unicode 15.1" in status_in("llama.cpp", tokenizer).detail


def test_an_html_tag_that_llama_cpp_would_make_special_keeps_its_ids(file, tmp_path):
    vocab = file["model"]["vocab"]
    vocab |= {"</": len(vocab), "s>": len(vocab) + 1, "</s>": len(vocab) + 2}
    file["model"]["merges"] += [["<", "/"], ["s", ">"], ["</", "s>"]]
    files = {"tokenizer.json": json.dumps(file | {"added_tokens": []}).encode()}
    tokenizer, text = read_vocabulary(files).tokenizer, "<s>old</s>"
    assert llama_tokenize(saved(tokenizer, tmp_path), text) == tokenizer.encode(text)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({}, "only approximates its split"),
        ({"split": "words"}, "only names a split"),
        ({"split": "qwen2", "normalize": "nfc"}, "no normalizer"),
        ({"mode": "char_bpe", "byte_fallback": True}, "has no split"),
        ({"mode": "char_bpe"}, "needs byte_fallback"),
        ({"mode": "unigram"}, "has no byte fallback"),
        ({"mode": "wordpiece"}, "only approximates WordPiece"),
    ],
    ids=str,
)
def test_what_llama_cpp_would_encode_otherwise_is_refused(options, reason, train):
    with pytest.raises(InvalidInput, match=f"{reason}.*the target llama.cpp") as refusal:
        export(train(DOCUMENTS, **options), "gguf")
    assert refusal.value.code == "export_would_change_ids"


def test_the_converter_takes_no_bpe_with_a_split_for_a_sentencepiece_model(train, tmp_path):
    tokenizer = train(DOCUMENTS, mode="char_bpe", byte_fallback=True)
    zipfile.ZipFile(io.BytesIO(export(tokenizer, "huggingface").data)).extractall(tmp_path)
    with pytest.raises(FileNotFoundError, match="Cannot find Llama BPE"):
        gguf.LlamaHfVocab(tmp_path)


def test_the_converter_gets_the_true_scores_of_a_sentencepiece_bpe(train):
    tokenizer = train(DOCUMENTS, targets=["sentencepiece"])
    archive = zipfile.ZipFile(io.BytesIO(export(tokenizer, "huggingface").data))
    library = SentencePieceProcessor(model_proto=archive.read("tokenizer.model"))
    assert library.encode(TEXTS) == list(map(tokenizer.encode, TEXTS))
    settings = json.loads(archive.read("tokenizer_config.json"))
    assert (settings["add_prefix_space"], settings["add_bos_token"]) == (False, False)


def test_the_manuals_script_gives_a_converter_the_vocabulary(train, tmp_path, monkeypatch):
    """llama.cpp's converter needs PyTorch, so this one has its hooks and writes no weights."""
    tokenizer = train(DOCUMENTS, mode="char_bpe", targets=["llama.cpp"], **ROLES)

    class ModelBase:
        def write(self):
            self.hparams = {"vocab_size": tokenizer.size + 3}
            self.gguf_writer = writer = gguf.GGUFWriter(sys.argv[1], "llama")
            self.set_vocab()
            writer.write_header_to_file()
            writer.write_kv_data_to_file()
            writer.close()

    converter = SimpleNamespace(ModelBase=ModelBase, main=lambda: ModelBase().write())
    monkeypatch.setitem(sys.modules, "convert_hf_to_gguf", converter)
    model = tmp_path / "model.gguf"
    monkeypatch.setattr(sys, "argv", ["convert.py", saved(tokenizer, tmp_path), model])
    exec(python_block("converter"), {})
    assert len(entries_of(model)["tokenizer.ggml.scores"]) == tokenizer.size + 3
    assert llama_tokenize(model, TEXTS[0]) == tokenizer.encode(TEXTS[0], add_special=True)


def test_the_page_runs_as_printed(server, unique, tmp_path, monkeypatch):
    (tmp_path / "example.py").write_text(
        python_block("tiktoken")
        .replace("http://localhost:8000", server.url)
        .replace("orders", unique)
    )
    script = "\n".join([*shell_blocks(PAGE), "python example.py"]).replace("orders", unique)
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    printed = run_shell(script, tmp_path, [program("llama-tokenize")], url=server.url).splitlines()
    statuses = dict(line.split("\t")[:2] for line in printed if "\t" in line)
    assert statuses == {
        "target": "status",
        "transformers": "same",
        "tiktoken": "same",
        "sentencepiece": "unsupported",
        "llama.cpp": "same",
    }
    assert printed[-2:] == [str(server.encode(unique, "The order is late."))] * 2
