import json
from pathlib import Path

import pytest

from tokenry.models.readers.guessing import guess_format

CHAT = [{"role": role, "content": "low"} for role in ("user", "assistant", "user")]


def test_count_prints_a_requests_tokens_and_says_if_that_is_an_estimate(tokenry, lower):
    Path("chat.json").write_text(json.dumps({"model": "gpt-4o", "messages": CHAT}), "utf-8-sig")

    exact = tokenry.run("count", "--request", "chat.json", "--model", lower)
    assert (exact.stdout, exact.stderr) == ("6\n", "")
    rough = tokenry.run("count", lower, "--request", "chat.json")
    assert rough.stdout == f"{3 * (4 + 1) + 3}\n"
    assert "This is an estimate: likely" in rough.stderr


def test_fit_prints_the_request_to_send(tokenry, lower):
    contents = [{"role": role, "parts": [{"text": "low"}]} for role in ("user", "model", "user")]
    sent = json.dumps({"contents": contents, "safetySettings": None})
    command = ("fit", "--model", lower, "--max-tokens")

    fitted = json.loads(tokenry(*command, 5, input=sent))
    assert fitted == {"contents": contents[2:], "safetySettings": None}
    assert json.loads(tokenry(*command, 5, "--json", input=sent))["dropped"] == [0, 1]
    assert "takes 2 tokens" in tokenry.error(*command, 1, input=sent)


@pytest.mark.parametrize(
    ("arguments", "sent", "saying"),
    [
        (["count"], "", "VOCABULARY"),
        (["count", "a", "--model", "b"], "", "only with --request"),
        (["count", "a", "text", "--request", "-"], "", "no text"),
        (["count", "--request", "-"], "{", "not JSON"),
        (["fit"], "[]", "JSON object"),
        (["fit"], '{"contents": [{"parts": []}]}', "Name the model"),
    ],
)
def test_misuse_names_its_cause(tokenry, arguments, sent, saying):
    assert saying in tokenry.error(*arguments, input=sent)


def test_the_format_of_every_recorded_request_is_guessed(reference_data):
    for line in (reference_data / "requests/recorded.jsonl").read_text().splitlines():
        recorded = json.loads(line)
        assert guess_format(recorded["request"]) == recorded["format"]


def test_a_model_is_put_given_a_later_price_listed_and_deleted(tokenry, unique):
    put = ("models", "put", f"acme/{unique}", "--input-per-million")
    tokenry(*put, "1", "--output-per-million", "3", "--context-window", 100)
    tokenry(*put, "2", "--from", "2020-01-01")

    shown = json.loads(tokenry("models", "show", f"acme/{unique}"))
    assert [price["input_per_million"] for price in shown["prices"]] == ["1", "2"]
    row = tokenry("models", "list", unique).splitlines()[1].split("\t")
    assert (row[:3], row[4]) == ([f"acme/{unique}", "registry", "2"], "100")
    tokenry("models", "delete", f"acme/{unique}")
    assert "no model named" in tokenry.error("models", "show", f"acme/{unique}")
