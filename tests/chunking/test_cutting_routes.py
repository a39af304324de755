from dataclasses import asdict

import pytest
import tokenizers

import tokenry
from support.processes import eventually
from support.sockets import Connection, request_bytes

TEXT = "The ferry leaves at nine.\n\nThe café opens at eight. 港のカフェ 👍🏽"


@pytest.mark.parametrize("name", ["gpt2", "bert"])
def test_every_part_encodes_to_its_count_on_either_engine(server, name):
    vocabulary = server.reference(name)
    asked = {"vocabulary": name, "text": TEXT, "max_tokens": 8, "add_special": False}
    start, end = (server.post("/truncate", **asked, keep=keep) for keep in ("start", "end"))
    chunked = server.post("/chunk", **asked)

    assert TEXT.startswith(start["text"])
    assert TEXT.endswith(end["text"])
    assert start["truncated"] is end["truncated"] is True
    assert chunked["chunks"][0]["text"] == "The ferry leaves at nine.\n\n"
    assert "".join(TEXT[each["start"] : each["end"]] for each in chunked["chunks"]) == TEXT
    for part in [start, end, *chunked["chunks"]]:
        assert 0 < part["count"] == len(server.encode(vocabulary, part["text"])) <= 8
    assert start["vocabulary"] == chunked["vocabulary"] == vocabulary


def test_every_part_fits_the_model_with_its_bos_and_eos(
    server, published_paths, tmp_path, monkeypatch
):
    monkeypatch.setenv("TOKENRY_CACHE_DIR", str(tmp_path))
    vocabulary, text = server.reference("bert"), "word " * 40
    model_input = tokenizers.Tokenizer.from_file(str(published_paths("bert")[0])).encode
    with tokenry.Client(server.url) as client:
        local = client.tokenizer(vocabulary)
        parts = [
            client.truncate(vocabulary, text, 12),
            local.truncate(text, 12, keep="end"),
            *client.chunk(vocabulary, text, 12).chunks,
            *local.chunk(text, 12, structure="markdown"),
            *local.chunk_batch([text], 12)[0],
        ]
    assert {(part.count, len(model_input(part.text))) for part in parts} == {(12, 12)}


def test_special_token_text_is_one_token_only_when_asked(server):
    asked = {"vocabulary": server.reference("gpt2"), "text": "<|endoftext|>Hi", "max_tokens": 1}
    assert server.post("/truncate", **asked)["text"] == "<"
    assert server.post("/truncate", **asked, parse_special=True)["text"] == "<|endoftext|>"


def test_an_empty_text_is_kept_and_has_no_chunks(server):
    asked = {"vocabulary": server.reference("gpt2"), "text": "", "max_tokens": 5}
    assert server.post("/truncate", **asked)["truncated"] is False
    assert server.post("/chunk", **asked)["chunks"] == []


@pytest.mark.parametrize(
    ("route", "fields", "pointer", "cause"),
    [
        ("/truncate", {"max_tokens": 0}, "/max_tokens", "1"),
        ("/truncate", {"max_tokens": 1.5}, "/max_tokens", "integer"),
        ("/truncate", {"keep": "middle"}, "/keep", "start, end"),
        ("/chunk", {"overlap": 4}, "/overlap", "less than the 4 tokens"),
        ("/chunk", {"structure": "html"}, "/structure", "text, markdown, code"),
        ("/chunk", {"structure": "code"}, "/language", "python, javascript"),
        ("/chunk", {"structure": "code", "language": "cobol"}, "/language", "python, javascript"),
        ("/chunk", {"language": "go"}, "/language", "only with structure `code`"),
        ("/chunk", {"texts": ["a"]}, "/texts", "exactly one"),
        ("/chunk", {"overlap": -1}, "/overlap", "0"),
        ("/chunk", {"text": "ab👩\u200d👩\u200d👧"}, "/max_tokens", "position 2"),
        ("/chunk", {"text": "a " * 300_000, "max_tokens": 1}, "/max_tokens", "250,000 chunks"),
    ],
)
def test_a_request_that_cannot_be_met_is_told_why(server, route, fields, pointer, cause):
    asked = {"vocabulary": server.reference("gpt2"), "text": TEXT, "max_tokens": 4} | fields
    response = server.http.post(route, json=asked)
    assert response.status_code == 422
    (error,) = response.json()["errors"]
    assert error["pointer"] == pointer
    assert cause in error["detail"]


def test_a_large_overlap_is_allowed_on_a_short_text_and_refused_on_a_long_one(server):
    asked = {"vocabulary": server.reference("gpt2"), "max_tokens": 256, "overlap": 255}
    assert len(server.post("/chunk", **asked, text=" word" * 1_000)["chunks"]) == 745
    response = server.http.post("/chunk", json=asked | {"text": " word" * 40_000})
    assert (response.status_code, response.json()["code"]) == (422, "too_many_chunks")


def test_only_a_structure_adds_a_path(server):
    asked = {"vocabulary": server.reference("gpt2"), "text": "# Ferry\n\nAt 9.", "max_tokens": 20}
    plain = {"text": asked["text"], "start": 0, "end": 14, "count": 7}
    assert server.post("/chunk", **asked)["chunks"] == [plain]
    assert server.post("/chunk", **asked, structure="text")["chunks"] == [plain]
    structured = server.post("/chunk", **asked, structure="markdown")
    assert structured["chunks"] == [plain | {"path": ["Ferry"]}]


def test_a_batch_is_cut_alike_by_the_client_and_in_process(server, tmp_path, monkeypatch):
    monkeypatch.setenv("TOKENRY_CACHE_DIR", str(tmp_path))
    vocabulary = server.reference("gpt2")
    texts = ["def a():\n    return 1\n\ndef b():\n    return 2\n", "", "x = 1"]
    options = {"structure": "code", "language": "python", "overlap": 2}
    with tokenry.Client(server.url) as client:
        results = client.chunk_batch(vocabulary, texts, 14, **options).results
        singly = [client.chunk(vocabulary, text, 14, **options).chunks for text in texts]
        local = client.tokenizer(vocabulary).chunk_batch(texts, 14, **options)

    assert [result.chunks for result in results] == singly
    assert [[each.path for each in chunks] for chunks in singly] == [[["a"], ["b"]], [], [[]]]
    assert [[*map(asdict, chunks)] for chunks in local] == [
        [*map(asdict, chunks)] for chunks in singly
    ]


@pytest.mark.parametrize(
    ("texts", "options", "pointer", "cause"),
    [
        (["a", "a" * (2**22 + 1)], {"structure": "markdown"}, "/texts/1", "In text 1: Markdown"),
        (["a", "a " * 250_001], {"max_tokens": 1}, "/max_tokens", "250,000 chunks"),
    ],
    ids=["too long", "too many chunks"],
)
def test_a_batch_is_held_to_the_limits(server, texts, options, pointer, cause):
    asked = {"vocabulary": server.reference("gpt2"), "texts": texts, "max_tokens": 4} | options
    (error,) = server.http.post("/chunk", json=asked).json()["errors"]
    assert error["pointer"] == pointer
    assert cause in error["detail"]


def test_large_code_is_chunked_with_its_paths(server):
    text = "".join(f"def f{number}():\n    return [{'0, ' * 99}]\n" for number in range(1_500))
    asked = {"max_tokens": 256, "structure": "code", "language": "python"}
    chunks = server.post("/chunk", vocabulary=server.reference("gpt2"), text=text, **asked)[
        "chunks"
    ]
    assert [each["path"] for each in chunks] == [[f"f{number}"] for number in range(1_500)]


def test_chunking_stops_when_its_client_has_gone(server):
    body = {"vocabulary": server.reference("gpt2"), "text": "a " * 2_000_000, "max_tokens": 10}
    with Connection(server) as connection:
        connection.send(request_bytes("/chunk", body))
    eventually(lambda: '"route":"/chunk","status":499' in server.log(), "the work to stop")
