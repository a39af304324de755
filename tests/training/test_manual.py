"""The pages on training and adapting run as printed, and say what happens."""

import re

import numpy as np

from support.manual import PROJECT, python_script, run_shell, shell_blocks

PAGE = "docs/guides/training.md"


def test_the_training_page_runs_and_shows_the_real_ledger(start_server):
    server = start_server()
    script = "\n".join(shell_blocks(PAGE)).replace("localhost:8000", server.url)

    script = script.replace("curl -s ", "curl -s --fail-with-body ")
    run_shell(script, server.folder, url=server.url)

    counts = ("pair_count", "replacements", "corpus_tokens", "vocab_size")
    rows = [
        [row["rank"], row["left"]["text"], row["right"]["text"], *map(row.get, counts)]
        for row in server.get("/vocabularies/low@1/merges")["items"]
    ]
    shown = re.findall(r"(?m)^\| (\d+ \| .*) \|$", (PROJECT / PAGE).read_text())
    assert shown == [" | ".join(map(str, row)) for row in rows]
    model = server.get("/vocabularies/model")
    assert (model["size"], model["special_tokens"]) == (285, {"<|bos|>": 0, "<|eos|>": 1})
    assert [corpus.get("share") for corpus in model["corpora"]] == [None, None, 0.3]
    assert server.post("/encode", vocabulary="model", text="", add_special=True)["ids"] == [0]
    assert server.get("/vocabularies/fair/merges")["items"][0]["language"] == "ru"


def test_the_page_on_adapting_runs_and_resizes_a_real_models_embeddings(
    start_server, published_paths, tmp_path, monkeypatch
):
    server, page = start_server(), "docs/guides/adapting.md"
    files = " ".join(map(str, published_paths("gpt2")))
    script = "\n".join(shell_blocks(page)).replace("openai-community/gpt2", files)
    printed = run_shell(script, tmp_path, url=server.url)
    assert "\n20,000 kept, 10 added, 30,257 removed\n" in printed

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOKENRY_URL", server.url)
    names = {}
    exec(python_script(page), names)
    old, new = names["old"], np.load("embeddings.npy")
    assert (old.shape, new.shape) == ((50_257, 768), (20_010, 768))

    text = "the order is on the way"
    assert (new[server.encode("hindi", text)] == old[server.encode("gpt2", text)]).all()
    end_of_text = server.get("/vocabularies/hindi")["special_tokens"]["<|endoftext|>"]
    assert (new[end_of_text] == old[50_256]).all()
    (word,) = server.encode("hindi", "र")
    assert word >= 20_000
    assert np.allclose(new[word], old[server.encode("gpt2", "र")].mean(axis=0))
