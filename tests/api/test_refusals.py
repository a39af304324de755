"""What the HTTP layer and the compatible routes refuse has a code of its own."""

import pytest

from support.problems import problem
from support.sockets import Connection, request_bytes

IMPORT = "/vocabularies/never/import"


@pytest.mark.parametrize(
    ("path", "headers", "status", "code"),
    [
        ("/encode", {"Expect": "nothing"}, 417, "unknown_expectation"),
        ("/encode", {"X_Name": "a" * 9_000}, 431, "headers_too_large"),
        ("/encode", {"Transfer_Encoding": "other"}, 501, "unsupported_transfer_encoding"),
        ("/encode", {"Content_Encoding": "br"}, 415, "unsupported_encoding"),
        (IMPORT, {}, 415, "multipart_required"),
        (IMPORT, {"Content_Type": "multipart/form-data; boundary=a"}, 400, "malformed_multipart"),
    ],
)
def test_a_request_that_cannot_be_read(server, path, headers, status, code):
    with Connection(server) as connection:
        problem(connection.exchange(request_bytes(path, b"{}", **headers)), status, code)


@pytest.mark.parametrize(
    ("path", "body", "status", "code"),
    [
        ("/compat/tei/gpt2/tokenize", {"inputs": ""}, 400, "empty_input"),
        ("/compat/tei/gpt2/tokenize", {"inputs": ["a"] * 10_001}, 413, "batch_too_large"),
        ("/compat/tei/gpt2/tokenize", {"inputs": "a", "prompt_name": "q"}, 422, "unknown_prompt"),
        ("/hub/api/models/tokenry/gpt2/auth-check/write", None, 403, "read_only"),
        ("/hub/tokenry/gpt2/resolve/main/config.json", None, 404, "unknown_file"),
        ("/hub/other/gpt2/resolve/main/tokenizer.json", None, 404, "unknown_repository"),
    ],
)
def test_what_another_server_would_refuse(server, path, body, status, code):
    server.reference("gpt2")
    problem(server.http.request("POST" if body else "GET", path, json=body), status, code)
