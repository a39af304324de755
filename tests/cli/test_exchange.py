import json
import subprocess
from pathlib import Path

import pytest

from formats.gguf_files import bpe_gguf
from support.processes import PATIENCE, TOKENRY, environment
from tokenizer.samples import byte_level_json


def digest(server, reference):
    return server.get(f"/vocabularies/{reference.strip()}")["digest"]


@pytest.mark.parametrize("format", ["tokenry", "huggingface", "tokenizer_json"])
def test_an_export_is_imported_from_a_file_or_a_pipe(tokenry, server, lower, unique, format):
    assert tokenry("export", lower, "--format", format, "-o", "saved") == "saved\n"
    piped = tokenry.run("export", lower, "--format", format).stdout_bytes

    assert tokenry("import", unique, "saved") == f"{unique}@1\n"
    assert tokenry("import", unique, "-", input=piped) == f"{unique}@1\n"
    assert server.encode(unique, "lower") == [257, 101, 114]


def test_an_export_replaces_only_a_file_that_was_named(tokenry, lower):
    path = Path(tokenry("export", lower, "-o", ".").strip())
    path.write_text("edited")

    assert "File exists" in tokenry.error("export", lower, "-o", ".")
    assert "No vocabulary" in tokenry.error("export", "absent", "-o", path)
    assert path.read_text() == "edited"


def test_a_rank_file_takes_a_split_and_special_tokens(tokenry, lower, unique):
    tokenry("export", lower, "--format", "tiktoken", "-o", "own.tiktoken")
    command = ["import", unique, "own.tiktoken", "--json", "--split", "words", "--special-token"]

    assert json.loads(tokenry(*command, "<a=b>=300"))["special_tokens"] == {"<a=b>": 300}
    assert json.loads(tokenry(*command, "<a=b>"))["special_tokens"] == {"<a=b>": 258}
    assert "with every" in tokenry.error(*command, "<a>", "--special-token", "<b>=300")
    assert "split" in tokenry.error(*command[:3])


def test_a_folder_gives_its_tokenizer_and_templates_and_not_its_weights(
    tokenry, server, lower, unique
):
    Path("model/additional_chat_templates").mkdir(parents=True)
    Path("model/chat_template.jinja").write_text("{{ messages[0].content }}")
    Path("model/additional_chat_templates/rag.jinja").write_text("other")
    with Path("model/model.safetensors").open("wb") as weights:
        weights.truncate(2**30)
    assert "holds no tokenizer.json" in tokenry.error("import", unique, "model")
    tokenry("export", lower, "--format", "tokenizer_json", "-o", "model/tokenizer.json")

    assert json.loads(tokenry("import", unique, "model", "--json"))["warnings"] == []
    assert server.get(f"/compat/vllm/{unique}/tokenizer_info")["chat_template"] == [
        {"name": "default", "template": "{{ messages[0].content }}"},
        {"name": "rag", "template": "other"},
    ]


def test_only_the_header_of_a_large_gguf_is_sent(tokenry, unique):
    """The file is far past the server's limit. Ollama stores a model under such a name."""
    Path("model").mkdir()
    bpe_gguf(blob := Path("sha256-0a1b"), byte_level_json(), "qwen2")
    with blob.open("ab") as weights:
        weights.truncate(2**33)
    for name in ("q4-00001-of-00002.gguf", "q4-00002-of-00002.gguf", "mmproj-f16.gguf"):
        Path("model", name).symlink_to(blob.resolve())

    assert tokenry("import", unique, blob) == tokenry("import", unique, "model") == f"{unique}@1\n"
    Path("model/q8.gguf").symlink_to(blob.resolve())
    assert "several GGUFs" in tokenry.error("import", unique, "model")


def test_a_word_list_takes_lowercase_and_a_terminal_shows_the_wait(tokenry, unique):
    Path("vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]\nlow\nLow\n")

    assert "send lowercase" in tokenry.error("import", unique, "vocab.txt")
    assert "importing" in tokenry.on_terminal("import", unique, "vocab.txt", "--lowercase")
    assert tokenry("encode", unique, "Low") == "3\n"
    tokenry("import", unique, ".", "--no-lowercase")
    assert tokenry("encode", unique, "Low") == "4\n"


def test_an_encoding_comes_through_tiktoken(tokenry, server, unique, tiktoken_cache):
    plain, edit = (tokenry("import", unique, name) for name in ("p50k_base", "p50k_edit"))

    assert digest(server, plain) == digest(server, server.reference("p50k"))
    assert tokenry("encode", edit.strip(), "<|fim_middle|>", "--parse-special") == "50282\n"


def test_a_repository_comes_through_huggingface_hub(tokenry, server, lower, unique, tmp_path):
    hub = {"HF_ENDPOINT": f"{server.url}/hub", "HF_HOME": str(tmp_path / "hf")}

    def from_hub(revision):
        command = [*TOKENRY, "import", unique, "tokenry/cli-lower", "--revision", revision]
        variables = environment(url=server.url) | hub
        return subprocess.run(
            command, env=variables, capture_output=True, text=True, timeout=PATIENCE
        )

    assert from_hub("1").stdout == f"{unique}@1\n"
    assert tokenry("count", unique, "--chat", '[{"role": "user", "content": "low"}]') == "2\n"
    (line,) = from_hub("absent").stderr.splitlines()
    assert line.startswith("Error: Cannot download tokenry/cli-lower")


@pytest.mark.parametrize("source", ["o200k", "models/tokenizer.json", ""])
def test_a_mistyped_source_is_told_the_kinds_there_are(tokenry, source):
    assert "o200k_base" in tokenry.error("import", "any", source)
