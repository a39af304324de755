"""Import and export on a real server, and the routes on which other tokenizers fail."""

import io
import json
import zipfile

import pytest
import tokenizers

from tokenizer.samples import DOCUMENTS, TEXTS, rank_file

FAMILIES = ["gpt2", "smollm2", "bert", "mistral"]


def post_files(server, name, files, **form):
    parts = [("files", each) for each in files.items()]
    return server.http.post(f"/vocabularies/{name}/import", files=parts, data=form)


def get_export(server, reference, **query):
    return server.http.get(f"/vocabularies/{reference}/export", params=query)


def problem(response):
    return response.status_code, response.json()["code"]


def test_importing_the_highest_version_again_adds_none(any_server, unique, file):
    files = {"tokenizer.json": json.dumps(file).encode()}
    first, again = (post_files(any_server, unique, files) for _ in range(2))
    other = post_files(any_server, unique, {"a.tiktoken": rank_file(b"ab")}, split="gpt2")
    assert [each.status_code for each in (first, again, other)] == [201, 200, 201]
    assert [each.json()["version"] for each in (first, again, other)] == [1, 1, 2]
    assert (first.json()["engine"], first.json()["warnings"]) == ("native", [])


def test_cleaning_up_spaces_makes_a_new_version_with_the_same_digest(server, unique):
    def version(cleans_up):
        config = json.dumps({"do_lower_case": True, "clean_up_tokenization_spaces": cleans_up})
        files = {"vocab.txt": "[UNK]\n[CLS]\n[SEP]\n", "tokenizer_config.json": config}
        return post_files(server, unique, files).json()

    versions = [version(cleans_up) for cleans_up in (False, True, True)]
    assert [each["version"] for each in versions] == [1, 2, 2]
    assert len({each["digest"] for each in versions}) == 1


def test_the_export_and_the_hub_have_the_settings_of_the_version(any_server, unique):
    def served(**settings):
        config = json.dumps({"do_lower_case": True, **settings})
        files = {"vocab.txt": "[UNK]\n[CLS]\n[SEP]\n", "tokenizer_config.json": config}
        digest = post_files(any_server, unique, files).json()["digest"]
        path = f"/hub/tokenry/{unique}/resolve/{{}}/tokenizer_config.json"
        on_hub = any_server.http.get(path.format("main"))
        commit = on_hub.headers["X-Repo-Commit"]
        archive = any_server.http.get(f"/vocabularies/{unique}/export?format=huggingface")
        exported = zipfile.ZipFile(io.BytesIO(archive.content)).read("tokenizer_config.json")
        assert on_hub.content == exported == any_server.http.get(path.format(commit)).content
        assert any_server.http.get(path.format(digest[7:47])).status_code == 200
        return commit, on_hub.json()["model_max_length"]

    (first, short), (second, long) = served(model_max_length=128), served(model_max_length=512)
    assert (short, long) == (128, 512)
    assert first != second


def test_the_default_export_imports_with_the_same_digest(any_server, unique):
    reference = any_server.train(unique, DOCUMENTS, mode="char_bpe", end_of_word=True)
    exported = get_export(any_server, unique)
    imported = post_files(any_server, f"{unique}-copy", {"export.json": exported.content})
    assert exported.headers["Tokenry-Vocabulary"] == reference
    assert imported.json()["digest"] == exported.headers["Tokenry-Digest"]


@pytest.mark.parametrize("format", ["huggingface", "tokenizer_json", "tiktoken", "gpt2"])
def test_every_export_imports_with_the_same_ids(server, unique, format):
    server.train(unique, DOCUMENTS, split="gpt2", special_tokens=["<s>"])
    exported = get_export(server, unique, format=format)
    form = {"split": "gpt2", "special_tokens": '["<s>"]'} if format == "tiktoken" else {}
    post_files(server, f"{unique}-copy", {"export": exported.content}, **form).raise_for_status()
    original, copy = (
        server.post("/encode", vocabulary=name, texts=TEXTS, parse_special=True)["results"]
        for name in (unique, f"{unique}-copy")
    )
    assert copy == original
    assert ("Tokenry-Split-Pattern" in exported.headers) == (format == "tiktoken")


def test_tokenizers_gives_the_ids_of_encode(server, unique):
    server.train(unique, DOCUMENTS, split="cl100k")
    exported = get_export(server, unique, format="tokenizer_json")
    library = tokenizers.Tokenizer.from_buffer(exported.content)
    assert [library.encode(text).ids for text in TEXTS] == [server.encode(unique, t) for t in TEXTS]
    assert problem(get_export(server, unique, format="gpt2")) == (422, "export_would_change_ids")
    assert get_export(server, unique, format="sentencepiece").status_code == 422


def test_a_file_that_crashes_the_library_stores_nothing_and_stops_no_process(server, unique):
    model = {"type": "Unigram", "unk_id": 0, "vocab": [["?", 0.0], ["a" * 300_000, 0.0]]}
    before = server.processes("api")
    response = post_files(server, unique, {"tokenizer.json": json.dumps({"model": model}).encode()})
    assert problem(response) == (422, "unsafe_vocabulary")
    assert server.http.get(f"/vocabularies/{unique}").status_code == 404
    assert server.processes("api") == before


@pytest.mark.parametrize(
    ("form", "pointer"),
    [
        ({}, "/split"),
        ({"split": "spaces"}, "/split"),
        ({"split": "gpt2", "special_tokens": "<s>"}, "/special_tokens"),
        ({"split": "gpt2", "special_tokens": '{"<s>": 1.5}'}, "/special_tokens"),
        ({"lowercase": "perhaps"}, "/lowercase"),
        ({"lowercase": "false"}, "/lowercase"),
        ({"spilt": "gpt2"}, "/spilt"),
    ],
)
def test_a_bad_form_field_is_pointed_at(server, unique, form, pointer):
    response = post_files(server, unique, {"a.tiktoken": rank_file()}, **form)
    assert (response.status_code, response.json()["errors"][0]["pointer"]) == (422, pointer)


def test_the_limits_on_size_and_ids_are_settings(start_server):
    server = start_server(max_import_bytes=5000, max_vocab_size=256)
    assert post_files(server, "large", {"a.tiktoken": rank_file() * 3}).status_code == 413
    response = post_files(server, "high", {"a.tiktoken": rank_file(b"ab", b"cd")}, split="gpt2")
    assert problem(response) == (422, "id_too_large")


@pytest.mark.parametrize("name", ["cl100k", "mistral"])
def test_an_imported_bpe_has_a_ledger_without_counts(server, name):
    rows = server.get(f"/vocabularies/{server.reference(name)}/merges", limit=50)["items"]
    assert [row["rank"] for row in rows] == list(range(1, 51))
    assert all(row["left"]["hex"] + row["right"]["hex"] == row["token"]["hex"] for row in rows)
    assert {row["pair_count"] for row in rows} == {None}


@pytest.mark.parametrize("name", FAMILIES)
def test_special_token_text_is_text_unless_it_is_parsed(server, name):
    reference = server.reference(name)
    text, token = max(server.get(f"/vocabularies/{reference}")["special_tokens"].items())
    assert token not in server.encode(reference, text)
    assert server.post("/encode", vocabulary=reference, text=text, parse_special=True)["ids"] == [
        token
    ]


@pytest.mark.parametrize("name", FAMILIES)
def test_offsets_count_code_points_and_skip_only_what_is_discarded(server, name):
    text = "你好 👩‍💻, cafe\u0301 𠮷!"
    tokens = server.post("/encode", vocabulary=server.reference(name), text=text, details=True)[
        "tokens"
    ]
    covered = {offset for token in tokens for offset in range(token["start"], token["end"])}
    skipped = {text[offset] for offset in set(range(len(text))) - covered}
    assert skipped == ({" ", "\u0301"} if name == "bert" else set())
    assert (tokens[0]["start"], tokens[0]["end"]) == (0, 1)
    assert (tokens[-1]["start"], tokens[-1]["end"]) == (len(text) - 1, len(text))


@pytest.mark.parametrize("name", ["gpt2", "smollm2", "mistral"])
def test_decoding_half_an_emoji_says_so(server, name):
    reference = server.reference(name)
    ids = server.encode(reference, "ok🦩")
    decoded = server.post("/decode", vocabulary=reference, ids=ids[:-1])
    assert (decoded["valid_utf8"], decoded["text"]) == (False, "ok\ufffd")
    assert decoded["hex"] == "ok🦩".encode()[:-1].hex()


@pytest.mark.parametrize(
    ("name", "token"), [("cl100k", -1), ("cl100k", 100256), ("cl100k", 2**63), ("bert", 30522)]
)
def test_an_id_that_is_negative_huge_or_in_a_gap_is_refused(server, name, token):
    body = {"vocabulary": server.reference(name), "ids": [5, token]}
    response = server.http.post("/decode", json=body)
    assert problem(response) == (422, "unknown_id")
    assert "position 1" in response.json()["detail"]


def test_a_byte_without_a_token_is_refused_and_not_dropped(server):
    body = {"vocabulary": server.reference("smollm2"), "text": "a\x04b"}
    for route in ("/encode", "/token-count"):
        response = server.http.post(route, json=body)
        assert problem(response) == (422, "byte_without_token")
        assert "0x04" in response.json()["detail"]


@pytest.mark.parametrize("character", ["a", " ", "7"])
@pytest.mark.parametrize("name", ["cl100k", "mistral"])
def test_a_million_of_one_character_come_back_whole(server, name, character):
    reference, text = server.reference(name), character * 1_000_000
    ids = server.encode(reference, text)
    assert server.post("/decode", vocabulary=reference, ids=ids)["text"] == text


def test_messages_are_counted_by_the_imported_template(server):
    reference = server.reference("smollm2")
    messages = [{"role": "system", "content": "Stop at <|im_end|>"}]
    counted = server.post(
        "/token-count", vocabulary=reference, messages=messages, parse_special=True
    )
    prompt = "<|im_start|>system\nStop at <|im_end|><|im_end|>\n<|im_start|>assistant\n"
    expected = server.post("/token-count", vocabulary=reference, text=prompt, parse_special=True)
    assert counted["count"] == expected["count"]
    assert [warning["code"] for warning in counted["warnings"]] == ["special_token_text"]


def test_portability_and_a_refused_export_give_the_same_example(server, unique):
    reference = server.train(unique, DOCUMENTS, normalize="nfc", split="gpt2")
    answer = server.get(f"/vocabularies/{unique}/portability")
    items = {item["target"]: item for item in answer["items"]}
    assert answer["vocabulary"] == reference
    assert [item["status"] for item in items.values()] == [
        "same",
        "differs",
        "unsupported",
        "differs",
    ]
    refusal = get_export(server, unique, format="gguf")
    assert problem(refusal) == (422, "export_would_change_ids")
    assert refusal.json()["parameters"]["example"] == items["llama.cpp"]["example"] == "cafe\u0301"


def test_targets_are_kept_with_the_version_or_refused_at_submission(server, unique):
    server.train(unique, DOCUMENTS, targets=["sentencepiece", "llama.cpp"])
    options = server.get(f"/vocabularies/{unique}")["options"]
    assert (options["mode"], options["targets"]) == ("char_bpe", ["sentencepiece", "llama.cpp"])
    for format, name in (("gguf", "vocabulary.gguf"), ("sentencepiece", "tokenizer.model")):
        exported = get_export(server, unique, format=format)
        assert f"{unique}-1.{name}" in exported.headers["Content-Disposition"]
    request = {"name": unique, "base": unique, "special_tokens": ["<a>"], "targets": ["tiktoken"]}
    assert problem(server.http.post("/vocabularies", json=request)) == (422, "conflicting_fields")
