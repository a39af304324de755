"""What the engines withhold and refuse holds in routes and jobs too."""

import base64
import json

import numpy as np

from support.problems import problem
from tokenizer.engines.test_bounds import precompiled, with_rule, word_piece


def stored(server, folder, name, file):
    (folder / "tokenizer.json").write_text(json.dumps(file))
    server.import_files(name, folder / "tokenizer.json")
    return name


def test_t5_gets_no_eos_from_a_text_or_a_datasets_document(server, published_paths, unique):
    text = "strike <s>this</s> out"
    server.import_files(unique, *published_paths("t5"))
    ids = server.encode(unique, text)
    assert 1 not in ids
    server.post("/corpora", name=unique, documents=[text])
    sources = {"vocabulary": unique, "corpora": [unique]}
    server.result(server.post("/datasets", name=unique, format="megatron", **sources))
    files = [file["name"] for file in server.get(f"/datasets/{unique}")["files"]]
    tokens = next(name for name in files if name.endswith(".bin"))
    data = server.http.get(f"/datasets/{unique}/files/{tokens}").content
    assert np.frombuffer(data, "<u2").tolist() == [*ids, 1]


def test_a_run_that_almost_matches_a_huge_token_is_refused(server, tmp_path, unique):
    body = {"vocabulary": stored(server, tmp_path, unique, word_piece(20_000))}
    assert server.encode(unique, "--") == [1, 2]
    problem(server.http.post("/encode", json=body | {"text": "-" * 120_000}), 422, "word_too_long")


def test_a_crafted_table_may_add_only_so_much_to_ascii(server, tmp_path, unique):
    table = with_rule(tmp_path, "a", "-" * 90).normalizer_spec.precompiled_charsmap
    stored(server, tmp_path, unique, precompiled(base64.b64encode(table).decode()))
    assert len(server.encode(unique, "a")) == 90
    response = server.http.post("/encode", json={"vocabulary": unique, "text": "a" * 200_000})
    problem(response, 422, "normalized_text_too_long")
