import gzip
import json
import socket

import pytest

from support.problems import faults, problem
from support.sockets import Connection, request_bytes


def texts(server, name):
    return [document["text"] for document in server.get(f"/corpora/{name}/documents")["items"]]


def upload(server, name, content, media_type=None, **query):
    headers = {"Content-Type": media_type} if media_type else {}
    params = {"name": name, **query}
    return server.http.post("/corpora", params=params, content=content, headers=headers)


def test_inline_documents_are_stored_with_their_languages(any_server, unique):
    documents = ["naïve\0", {"text": "雪", "language": "ja"}]
    response = any_server.http.post(
        "/corpora", json={"name": unique, "documents": documents, "language": "fr"}
    )

    corpus = response.json()
    assert response.status_code == 201
    assert (corpus["document_count"], corpus["bytes"], corpus["parallel"]) == (2, 10, False)
    assert sorted(corpus["languages"]) == ["fr", "ja"]
    assert corpus == any_server.get(f"/corpora/{unique}")
    stored = any_server.get(f"/corpora/{unique}/documents")["items"]
    assert [(d["text"], d["language"]) for d in stored] == [("naïve\0", "fr"), ("雪", "ja")]


def test_a_name_takes_its_own_content_again_and_no_other(any_server, unique):
    assert upload(any_server, unique, b"one").status_code == 201
    assert upload(any_server, unique, b"one").status_code == 200
    problem(upload(any_server, unique, b"two"), 409)
    assert texts(any_server, unique) == ["one"]


def test_every_way_of_sending_the_same_documents_gives_one_digest(any_server, unique):
    lines = b"one\ntwo\n"
    packed = gzip.compress(lines)
    by_line = {"document_per": "line"}
    ways = [
        {"content": lines, "params": by_line},
        {"content": iter([b"on", b"e\ntw", b"o\n"]), "params": by_line},
        {"content": packed, "params": by_line},
        {"content": packed, "params": by_line, "headers": {"Content-Encoding": "gzip"}},
        {
            "content": lines,
            "params": by_line,
            "headers": {"Content-Type": "application/x-www-form-urlencoded"},
        },
        {"content": lines.decode().encode("utf-16"), "params": {**by_line, "charset": "utf-16"}},
        {"content": b"id,text\n1,one\n2,two\n", "headers": {"Content-Type": "text/csv"}},
        {
            "content": b'{"body": "one"}\n{"body": "two"}\n',
            "params": {"field": "body"},
            "headers": {"Content-Type": "application/x-ndjson"},
        },
        {"files": [("files", ("a.txt", b"one")), ("files", ("b.txt.gz", gzip.compress(b"two")))]},
        {"files": [("file", ("C:\\rows.tsv", b"id\ttext\n1\tone\n2\ttwo\n"))]},
    ]
    digest = any_server.post("/corpora", name=unique, documents=["one", "two"])["digest"]

    for way in ways:
        params = {"name": unique, **way.pop("params", {})}
        response = any_server.http.post("/corpora", params=params, **way)
        assert (response.status_code, response.json().get("digest")) == (200, digest), way


def test_a_multipart_file_keeps_every_byte_across_reads(any_server, unique):
    text = "".join(f"line {number} 雪\r\n--\r\n" for number in range(60_000))
    any_server.http.post(f"/corpora?name={unique}", files={"files": ("a.txt", text.encode())})
    assert texts(any_server, unique) == [text]


def test_a_parallel_corpus_can_be_sent_inline(any_server, unique):
    sentences = {"en": ["snow", "rain"], "ja": ["雪", "雨"]}
    corpus = any_server.post("/corpora", name=unique, parallel=sentences)
    assert (corpus["parallel"], corpus["languages"]) == (True, ["en", "ja"])


def test_documents_are_paged_to_their_end(any_server, unique):
    any_server.post("/corpora", name=unique, documents=["a", "b", "c"])

    first = any_server.get(f"/corpora/{unique}/documents", limit=2)
    rest = any_server.get(f"/corpora/{unique}/documents", limit=2, cursor=first["next_cursor"])

    assert [document["text"] for document in first["items"] + rest["items"]] == ["a", "b", "c"]
    assert rest["next_cursor"] is None


def test_a_deleted_corpus_leaves_the_list(any_server, unique):
    def listed():
        return [corpus["name"] for corpus in any_server.get("/corpora", limit=10_000)["items"]]

    any_server.upload(unique, b"text")
    assert unique in listed()
    assert any_server.http.delete(f"/corpora/{unique}").status_code == 204
    assert unique not in listed()
    problem(any_server.http.get(f"/corpora/{unique}"), 404)


@pytest.mark.parametrize(
    ("content", "media_type", "words"),
    [
        (b"", None, ["empty"]),
        (b"caf\xe9 au lait", None, ["charset", "3"]),
        (b"id,body\n1,one\n", "text/csv", ["text", "id", "body"]),
    ],
)
def test_a_file_that_cannot_be_read_names_the_cause_and_stores_nothing(
    any_server, unique, content, media_type, words
):
    refusal = problem(upload(any_server, unique, content, media_type), 422)
    assert [word for word in words if word not in refusal["code"] + refusal["detail"]] == []
    problem(any_server.http.get(f"/corpora/{unique}"), 404)


@pytest.mark.parametrize(
    "sent",
    [
        {"content": b"plain text"},
        {"files": {"files": ("a.txt", b"text")}},
        {"content": b"text", "params": {"language": "en"}},
    ],
)
def test_a_file_sent_with_no_name_says_how_to_give_one(server, sent):
    response = server.http.post("/corpora", **sent)
    assert response.is_client_error
    assert "?name=" in response.json()["detail"]


def test_an_option_sent_as_a_form_field_is_not_taken_for_a_document(server, unique):
    response = server.http.post(
        f"/corpora?name={unique}", data={"language": "en"}, files={"files": ("a.txt", b"text")}
    )
    assert "query" in faults(response)["/language"]


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        ({"documents": ["a", 1]}, "/documents/1"),
        ({"documents": [{"text": "a", "lang": "en"}]}, "/documents/0"),
        ({"parallel": {"en": "a"}}, "/parallel/en"),
        ({"parallel": {"en": ["a"]}, "documents": ["a"]}, "/parallel"),
        ({}, "/documents"),
        *(({"name": name, "documents": ["a"]}, "/name") for name in ("A", "a--b", "a.git", "a\n")),
    ],
)
def test_a_bad_inline_corpus_points_at_its_fault(server, unique, body, pointer):
    assert list(faults(server.http.post("/corpora", json={"name": unique, **body}))) == [pointer]


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"half of it", {"Content_Length": 100}),
        (b"a\r\nhalf of it\r\n", {"Content_Length": None, "Transfer_Encoding": "chunked"}),
        (gzip.compress(b"half of it" * 100)[:-10], {"Content_Encoding": "gzip"}),
        (
            b'--b\r\nContent-Disposition: form-data; name="f"; filename="a.txt"\r\n\r\nhalf of it',
            {"Content_Type": "multipart/form-data; boundary=b"},
        ),
    ],
    ids=["length", "chunked", "gzip", "multipart"],
)
def test_an_upload_that_is_cut_short_stores_nothing(any_server, unique, body, headers):
    with Connection(any_server) as connection:
        connection.send(request_bytes(f"/corpora?name={unique}", body, **headers))
        connection.socket.shutdown(socket.SHUT_WR)
        problem(connection.response(), 400)

    problem(any_server.http.get(f"/corpora/{unique}"), 404)
    assert upload(any_server, unique, b"all of it").status_code == 201


def test_json_is_read_under_the_type_that_a_bare_curl_sends(server, unique):
    response = server.http.post(
        "/corpora",
        content=json.dumps({"name": unique, "documents": ["a=b&c"]}),
        headers={"Content-Type": "application/x-www-form-urlencoded"},
    )
    assert response.status_code == 201
    assert texts(server, unique) == ["a=b&c"]


def test_documents_are_listed_by_language(server, unique):
    documents = [{"text": str(n), "language": ["en", "ja", "en"][n % 3]} for n in range(9)]
    server.post("/corpora", name=unique, documents=documents)
    route = f"/corpora/{unique}/documents"

    first = server.get(route, language="Japanese", limit=2)
    last = server.get(route, language="Japanese", limit=2, cursor=first["next_cursor"])

    found = [(each["index"], each["text"]) for each in first["items"] + last["items"]]
    assert found == [(1, "1"), (4, "4"), (7, "7")]
    assert last["next_cursor"] is None
    problem(server.http.get(route, params={"language": "fr"}), 422, "unknown_language")
