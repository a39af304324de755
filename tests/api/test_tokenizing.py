import gzip
import json

import pytest

from support.problems import faults, problem

LOW, BOS, EOS = 257, 258, 259


def test_an_encoding_says_which_vocabulary_made_it(any_server, lower):
    assert any_server.post("/encode", vocabulary="api-lower", text="lower") == {
        "vocabulary": lower,
        "digest": any_server.get(f"/vocabularies/{lower}")["digest"],
        "ids": [LOW, *b"er"],
        "count": 3,
    }


def test_a_batch_is_encoded_counted_and_decoded_in_order(any_server, lower):
    texts = ["low", "", "a\0雪"]
    ids = [[LOW], [], list("a\0雪".encode())]

    encoded = any_server.post("/encode", vocabulary=lower, texts=texts)
    counted = any_server.post("/token-count", vocabulary=lower, texts=texts)
    decoded = any_server.post("/decode", vocabulary=lower, batch=ids)

    assert encoded["results"] == [{"ids": each, "count": len(each)} for each in ids]
    assert (encoded["count"], counted["count"], counted["counts"]) == (6, 6, [1, 0, 5])
    assert decoded["results"] == [{"text": text, "valid_utf8": True} for text in texts]
    assert any_server.post("/encode", vocabulary=lower, texts=[])["results"] == []


def test_details_give_offsets_in_code_points(any_server, lower):
    single = any_server.post("/encode", vocabulary=lower, text='é"low', details=True)
    batch = any_server.post("/encode", vocabulary=lower, texts=['é"low', ""], details=True)

    assert single["tokens"] == [
        {"id": 0xC3, "text": "\\xc3", "hex": "c3", "start": 0, "end": 1},
        {"id": 0xA9, "text": "\\xa9", "hex": "a9", "start": 0, "end": 1},
        {"id": 0x22, "text": '"', "hex": "22", "start": 1, "end": 2},
        {"id": LOW, "text": "low", "hex": "6c6f77", "start": 2, "end": 5},
    ]
    assert single["ids"] == [0xC3, 0xA9, 0x22, LOW]
    assert [result["tokens"] for result in batch["results"]] == [single["tokens"], []]


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ({}, [LOW, *b"</s>"]),
        ({"parse_special": True}, [LOW, EOS]),
        ({"parse_special": True, "add_special": True}, [BOS, LOW, EOS, EOS]),
    ],
)
def test_special_tokens_appear_only_when_asked_for(any_server, lower, options, ids):
    for sent in ({"text": "low</s>"}, {"texts": ["low</s>"]}):
        body = {"vocabulary": lower, **sent, **options}
        encoded = any_server.post("/encode", **body)
        assert encoded.get("results", [encoded])[0]["ids"] == ids
        assert any_server.post("/token-count", **body)["count"] == len(ids)


def test_a_batch_of_many_short_texts_and_long_ones_keeps_its_order(server, lower):
    lengths = [140_000, *(number % 50 for number in range(9000)), 140_000, 0]
    body = {"vocabulary": lower, "texts": ["#" * length for length in lengths]}
    encoded = server.post("/encode", **body)
    assert encoded["results"] == [{"ids": [ord("#")] * each, "count": each} for each in lengths]
    assert encoded["count"] == sum(lengths)
    assert server.post("/token-count", **body)["counts"] == lengths


def test_decoding_can_skip_special_tokens(any_server, lower):
    body = {"vocabulary": lower, "ids": [BOS, LOW, EOS]}
    assert any_server.post("/decode", **body)["text"] == "<s>low</s>"
    assert any_server.post("/decode", **body, skip_special=True)["text"] == "low"


def test_decoding_half_an_emoji_says_so(any_server, lower):
    decoded = any_server.post("/decode", vocabulary=lower, ids=[LOW, 0xF0, 0x9F])
    assert (decoded["text"], decoded["valid_utf8"]) == ("low\ufffd", False)
    assert decoded["hex"] == "6c6f77f09f"


@pytest.mark.parametrize("bad", [260, -1, 2**32, 10**30, 1.0, True, "1", None, [1]])
def test_what_is_not_an_id_is_refused_by_its_position(any_server, lower, bad):
    single = any_server.http.post("/decode", json={"vocabulary": lower, "ids": [1, bad]})
    batch = any_server.http.post("/decode", json={"vocabulary": lower, "batch": [[], [1, bad]]})

    assert "position 1" in faults(single)["/ids/1"]
    assert list(faults(batch)) == ["/batch/1/1"]


def test_a_chat_is_counted_through_its_template(any_server, unique):
    template = (
        "{% for m in messages %}<s>{{ m.content }}{% endfor %}{{ suffix }}"
        "{% if add_generation_prompt %}<s>{% endif %}"
    )
    reference = any_server.train(unique, ["x"], special_tokens=["<s>"], chat_template=template)

    def count(content, **options):
        messages = [{"role": "user", "content": content}]
        return any_server.post("/token-count", vocabulary=reference, messages=messages, **options)

    assert count("hi")["count"] == 4
    assert count("hi", add_generation_prompt=False)["count"] == 3
    assert count("hi", chat_template_kwargs={"suffix": "abc"})["count"] == 7
    assert (count("<s>")["count"], count("<s>", parse_special=True)["count"]) == (5, 3)


def test_json_may_come_gzipped_chunked_or_with_a_byte_order_mark(any_server, lower):
    data = json.dumps({"vocabulary": lower, "text": "low"}).encode()
    for sent in (
        {"content": gzip.compress(data), "headers": {"Content-Encoding": "gzip"}},
        {"content": iter([data[:9], data[9:]])},
        {"content": b"\xef\xbb\xbf" + data},
    ):
        assert any_server.http.post("/encode", **sent).json()["ids"] == [LOW]


@pytest.mark.parametrize(
    ("path", "body", "pointer"),
    [
        ("/encode", {}, "/text"),
        ("/encode", {"text": 1}, "/text"),
        ("/encode", {"text": None}, "/text"),
        ("/encode", {"text": "a", "texts": ["a"]}, "/texts"),
        ("/encode", {"texts": ["a", ["b"]]}, "/texts/1"),
        ("/encode", {"text": "a", "details": 1}, "/details"),
        ("/encode", {"text": "a", "a/b~": 1}, "/a~1b~0"),
        ("/token-count", {"text": "a", "details": True}, "/details"),
        ("/token-count", {"text": "a", "tools": []}, "/tools"),
        ("/token-count", {"messages": ["hi"]}, "/messages/0"),
        ("/decode", {"ids": "1 2"}, "/ids"),
        ("/decode", {"batch": [1]}, "/batch/0"),
    ],
)
def test_a_bad_field_is_pointed_at(server, path, body, pointer):
    assert list(faults(server.http.post(path, json={"vocabulary": "any", **body}))) == [pointer]


@pytest.mark.parametrize("path", ["/encode", "/decode"])
@pytest.mark.parametrize(
    ("content", "status", "code", "words"),
    [
        (b"", 400, "malformed_json", "empty"),
        (b'{"text":\n "a",}', 400, "malformed_json", "line 2"),
        (b'{"text": NaN}', 400, "malformed_json", "column 10"),
        (b'{"text": "caf\xe9"}', 400, "malformed_json", "byte 13"),
        (b'{"text": "\\ud83d"}', 422, "lone_surrogate", "column 11"),
        (b'{"text": "\xed\xa0\xbd"}', 422, "lone_surrogate", "byte 10"),
        (b'["text"]', 422, "invalid_request", "object"),
        (b"null", 422, "invalid_request", "object"),
    ],
)
def test_a_body_that_is_no_json_object_names_the_cause(server, path, content, status, code, words):
    assert words in problem(server.http.post(path, content=content), status, code)["detail"]


def test_a_wrong_route_method_or_encoding_is_a_problem_too(server):
    problem(server.http.get("/nowhere"), 404, "unknown_route")
    wrong_method = server.http.get("/encode")
    problem(wrong_method, 405)
    assert "POST" in wrong_method.headers["Allow"]
    problem(server.http.post("/encode", content=b"x", headers={"Content-Encoding": "br"}), 415)
