"""Loading, saving and running a tokenizer with no server."""

import json
import pickle
import shutil
import subprocess
import sys
from itertools import pairwise

import pytest
import tokenizers

import tokenry
from support.manual import python_script, run_shell, shell_blocks
from support.processes import PATIENCE, environment, free_port, run_tokenry
from support.registry import refused
from tokenry import Tokenizer
from tokenry.formats.supported import EXPORTERS

CHAT = [{"role": "user", "content": "low </s>"}, {"role": "assistant", "content": "lower"}]
TEXT = "é🙂 lower<s>"

# Like PyTorch's, the loader's workers are daemons, which `multiprocessing` lets start no child.
LOADER = """
import multiprocessing, sys
from functools import partial
import tokenry

def sample(tokenizer, text):
    chat = [{"role": "user", "content": "low"}, {"role": "assistant", "content": text}]
    encoded = tokenizer.encode_chat(chat, assistant_mask=True, add_generation_prompt=False)
    return tokenizer.encode_batch([text] * 2000)[-1], encoded.ids, encoded.assistant_mask

if __name__ == "__main__":
    work = partial(sample, tokenry.Tokenizer.from_file(sys.argv[1]))
    texts = ["lower " * n for n in range(1, 9)]
    expected = list(map(work, texts))
    with multiprocessing.get_context(sys.argv[2]).Pool(2) as workers:
        assert workers.map(work, texts, chunksize=1) == expected
    assert list(map(work, texts)) == expected
"""

UNGUARDED = """
import sys, tokenry
print("ran")
base = tokenry.Tokenizer.from_file(sys.argv[1])
tokenizer = tokenry.train(texts=["plum plum"], base=base, max_merges=1)
tokenizer.encode_chat([{"role": "user", "content": "low"}])
tokenizer.save("tokenizer.json")
list(tokenizer.merges())
print(*{"flask", "celery", "sqlalchemy"} & sys.modules.keys())
"""


@pytest.fixture
def imported(client, unique, model_folder):
    return client.vocabularies.import_files(unique, *model_folder.iterdir())


def without_source(answer):
    return {**vars(answer), "vocabulary": None}


def test_a_folder_gives_what_its_import_gives(client, imported, model_folder):
    tokenizer, reference = Tokenizer.from_file(model_folder), imported.vocabulary
    masked = {"assistant_mask": True, "add_generation_prompt": False}

    assert (tokenizer.digest, tokenizer.warnings) == (imported.digest, imported.warnings)
    assert Tokenizer.from_file(*model_folder.iterdir()).digest == imported.digest
    assert Tokenizer.from_pretrained(str(model_folder)).digest == imported.digest
    served = client.encode(reference, TEXT, details=True, offsets="utf16", add_special=True)
    assert tokenizer.tokens(TEXT, offsets="utf16", add_special=True) == served.tokens
    chat = tokenizer.encode_chat(CHAT, **masked)
    assert without_source(chat) == without_source(client.encode_messages(reference, CHAT, **masked))
    assert sum(chat.assistant_mask) == 4


def test_each_export_has_the_servers_bytes(client, imported, model_folder, tmp_path):
    tokenizer, saved = pickle.loads(pickle.dumps(Tokenizer.from_file(model_folder))), 0
    for format, exporter in EXPORTERS.items():
        path = tmp_path / exporter.filename
        try:
            expected = client.vocabularies.export(imported.vocabulary, format).data
        except tokenry.TokenryError as error:
            with refused(422, error.code):
                tokenizer.save(path, format)
            assert not path.exists()
        else:
            assert tokenizer.save(path, format) == [path]
            assert path.read_bytes() == expected
            saved += 1
    assert saved >= 3


@pytest.mark.parametrize("format", ["huggingface", "gguf", "sentencepiece"])
def test_a_fetched_tokenizer_saves_nothing_that_would_lack_its_settings(
    client, imported, tmp_path, format
):
    with refused(422, "invalid_request") as caught:
        client.tokenizer(imported.vocabulary).save(tmp_path / "model", format)
    assert "client.vocabularies.export" in caught.value.detail


def test_the_path_decides_the_format_and_an_imports_options_are_keywords(tmp_path):
    tokenizer = tokenry.train(texts=["low low"], split="gpt2")
    for name in ("a.tokenry.json", "a.json", "a.zip", "a.tiktoken"):
        tokenizer.save(tmp_path / name)

    assert Tokenizer.from_file(tmp_path / "a.tokenry.json").digest == tokenizer.digest
    assert tokenizers.Tokenizer.from_file(str(tmp_path / "a.json")).encode("low").ids == [257]
    assert Tokenizer.from_file(tmp_path / "a.zip").encode("low") == [257]
    ranks = Tokenizer.from_file(tmp_path / "a.tiktoken", split="gpt2", special_tokens={"<e>": 300})
    assert (ranks.token_to_id("<e>"), ranks.id_to_token(299)) == (300, None)
    for mistake in (
        lambda: tokenizer.save(tmp_path / "a.bin"),
        lambda: tokenizer.save(tmp_path / "a.json", "onnx"),
        lambda: Tokenizer.from_file(tmp_path / "a.tiktoken", splits="gpt2"),
        lambda: tokenizer.tokens("low", offsets="graphemes"),
        lambda: tokenizer.encode_chat("low"),
        lambda: tokenizer.encode_chat([{"role": "user", "content": {"a set"}}]),
    ):
        with refused(422, "invalid_request"):
            mistake()


def test_a_folder_does_not_keep_another_tokenizers_template(model_folder, tmp_path):
    folder = shutil.copytree(model_folder, tmp_path / "model")
    Tokenizer.from_file(folder).save(folder)
    (folder / "chat_template.jinja").write_text("{{ messages }}")
    before = {path: path.read_bytes() for path in folder.iterdir()}

    with refused(409, "file_exists"):
        tokenry.train(texts=["plum plum"]).save(folder)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_flat_batch_holds_each_texts_ids(model_folder):
    tokenizer, texts = Tokenizer.from_file(model_folder), [TEXT, "", "low"]

    ids, offsets = tokenizer.encode_flat(iter(texts), add_special=True)

    expected = [tokenizer.encode(text, add_special=True) for text in texts]
    assert [ids[start:end].tolist() for start, end in pairwise(offsets)] == expected
    assert (ids.dtype, offsets[-1]) == ("uint32", len(ids))
    assert [each.tolist() for each in tokenizer.encode_flat([])] == [[], [0]]


def test_roles_and_look_ups_agree_with_tokenizers(model_folder):
    tokenizer = Tokenizer.from_file(model_folder)
    known = tokenizers.Tokenizer.from_file(str(model_folder / "tokenizer.json")).get_vocab()

    assert {tokenizer.id_to_token(token): token for token in range(tokenizer.size)} == known
    assert {text: tokenizer.token_to_id(text) for text in known} == known
    assert [tokenizer.id_to_token(token) for token in (-1, 260, 2**70)] == [None] * 3
    assert tokenizer.token_to_id("lower") is None
    assert tokenizer.roles == {"bos_token": "<s>", "eos_token": "</s>"}
    assert (tokenizer.bos_id, tokenizer.eos_id, tokenizer.pad_id) == (258, 259, None)


def test_a_repository_is_loaded_from_a_hub(server, imported, tmp_path):
    script = "import sys, tokenry; print(tokenry.Tokenizer.from_pretrained(sys.argv[1]).digest)"
    hub = {"HF_ENDPOINT": f"{server.url}/hub", "HF_HOME": tmp_path, "HF_HUB_OFFLINE": "0"}
    variables = environment() | hub | {"HF_HUB_CACHE": tmp_path}
    command = [sys.executable, "-c", script, f"tokenry/{imported.name}"]

    assert subprocess.check_output(command, env=variables, text=True).strip() == imported.digest


@pytest.mark.slow
@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_data_loaders_workers_use_it(model_folder, tmp_path, start):
    (tmp_path / "loader.py").write_text(LOADER)
    command = [sys.executable, tmp_path / "loader.py", model_folder, start]
    subprocess.run(command, check=True, timeout=PATIENCE)


@pytest.mark.slow
def test_a_script_needs_no_guard_loads_no_server_and_leaves_no_file(model_folder, tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED)
    variables = environment() | {"HOME": tmp_path, "TMPDIR": tmp_path}
    command = [sys.executable, "script.py", model_folder]

    output = subprocess.check_output(command, cwd=tmp_path, env=variables, stderr=subprocess.STDOUT)

    assert output.split() == [b"ran"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["script.py", "tokenizer.json"]


def test_a_tokenizer_that_the_first_release_pickled_loads(model_folder, tmp_path):
    (path,) = Tokenizer.from_file(model_folder).save(tmp_path / "tokenry.json")
    arguments = pickle.dumps(("lower@1", path.read_bytes(), 0), protocol=3)[2:-1]

    loaded = pickle.loads(b"\x80\x03ctokenry.client.tokenizer\n_unpickle\n" + arguments + b"R.")
    assert loaded.encode("low") == [257]


@pytest.mark.parametrize(
    "command",
    [
        ["encode", TEXT, "--json", "--add-special", "--offsets", "bytes"],
        ["encode", "low lo", "--json", "--heal"],
        ["encode", json.dumps(CHAT), "--json", "--chat", "--assistant-mask"],
        ["decode", "257", "233", "--json"],
        ["count", TEXT, "--json", "--parse-special"],
        ["count", json.dumps(CHAT), "--json", "--chat"],
        ["chunk", __file__, "--structure", "text", "--max-tokens", "4000"],
    ],
    ids=lambda command: f"{command[0]}{command[-1]}",
)
def test_a_command_takes_a_path_and_then_needs_no_server(server, imported, model_folder, command):
    def printed(vocabulary, url):
        ended = run_tokenry(command[0], vocabulary, *command[1:], url=url)
        assert ended.returncode == 0, ended.stderr
        return [json.loads(line) | {"vocabulary": None} for line in ended.stdout.splitlines()]

    nowhere = f"http://127.0.0.1:{free_port()}"
    assert printed(model_folder, nowhere) == printed(imported.vocabulary, server.url) != []


def test_a_folder_does_not_hide_a_version_of_its_name(server, imported, tmp_path):
    (tmp_path / imported.name).mkdir()
    options = {"cwd": tmp_path, "url": server.url}

    assert run_tokenry("count", imported.name, "low", **options).stdout == "1\n"
    assert "No such file" in run_tokenry("count", "absent/model", "low", **options).stderr


@pytest.mark.slow
def test_the_manuals_examples_run_as_printed(tmp_path):
    command = [sys.executable, "-c", python_script("docs/guides/library.md")]
    subprocess.run(command, cwd=tmp_path, env=environment(), check=True, timeout=PATIENCE)
    assert run_shell(*shell_blocks("docs/guides/library.md"), tmp_path).endswith("\ngreen pears")
