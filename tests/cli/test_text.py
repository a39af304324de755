import json
from decimal import Decimal
from pathlib import Path

import pytest


def test_encode_reads_an_argument_a_file_or_standard_input(tokenry, lower):
    Path("saved.txt").write_bytes(b"\xef\xbb\xbflow\r\n")

    assert tokenry("encode", lower, "lower") == "257 101 114\n"
    assert tokenry("encode", lower, "") == "\n"
    assert tokenry("encode", lower, "-f", "saved.txt") == "257 13 10\n"
    assert tokenry("encode", lower, input=b"low\r\n") == "257 13 10\n"
    assert tokenry("encode", lower, "<s>", "--parse-special", "--add-special") == "258 258 259\n"
    answer = json.loads(tokenry("encode", lower, "low", "--json"))
    assert (answer["vocabulary"], answer["ids"], answer["tokens"][0]["end"]) == (lower, [257], 3)


def test_decoding_what_was_encoded_gives_the_same_bytes(tokenry, lower):
    data = "low 雪\x1b[31m\0\r\n".encode()

    assert (
        tokenry.run("decode", lower, input=tokenry("encode", lower, input=data)).stdout_bytes
        == data
    )
    assert tokenry("decode", lower, "[258, 257,", "101]", "--skip-special") == "lowe"


def test_half_a_character_is_decoded_exactly_and_with_a_warning(tokenry, lower):
    result = tokenry.run("decode", lower, 0xE9, 0x9B)
    assert result.stdout_bytes == b"\xe9\x9b"
    assert "not whole UTF-8" in result.stderr


def test_count_takes_a_text_files_or_a_chat(tokenry, lower):
    Path("a\tb").write_text("low")
    Path("c").write_text("lower")
    chat = [{"role": "user", "content": "low"}]

    assert tokenry("count", lower, input="lower") == "3\n"
    assert (
        tokenry("count", lower, "-f", "a\tb", "-f", "c")
        == "tokens\tfile\n1\ta\\tb\n3\tc\n4\ttotal\n"
    )
    assert tokenry("count", lower, "--chat", input=json.dumps(chat)) == "2\n"
    assert tokenry("count", lower, "--chat", json.dumps({"model": "x", "messages": chat})) == "2\n"
    assert "use --file" in tokenry.run("count", lower, "c").stderr


def test_count_takes_more_than_a_request_may_hold(tokenry, lower):
    assert tokenry("count", lower, "--add-special", input="low " * 5_000_000) == "10000002\n"


def test_cost_prices_translations_exactly(tokenry, lower):
    rows = tokenry.rows(
        *("cost", lower, "-t", "en=low", "-t", "ja=雪=", "--input-price", "2.50"),
        *("--requests", "en=1000000", "--requests", "ja=0.5"),
    )

    assert [(row["language"], row["input_tokens"], row["premium"]) for row in rows] == [
        ("en", "1", "1"),
        ("ja", "4", "4"),
    ]
    assert [Decimal(row["cost"]) for row in rows] == [Decimal("2.5"), Decimal("0.000005")]


def test_cost_projects_a_text_with_the_options_given(tokenry, server, lower):
    flags = ["--languages", "ja, de", "--output-tokens", 0, "--model", "gpt-4o", "--requests", 7]
    request = {"languages": ["ja", "de"], "output_tokens": 0, "model": "gpt-4o", "requests": 7}

    printed = json.loads(tokenry("cost", lower, *flags, "--json", input="lower"))

    answer = server.post("/cost-estimate", vocabulary=lower, text="lower", **request)
    assert (printed["languages"], printed["total_cost"]) == (
        answer["languages"],
        answer["total_cost"],
    )


def test_compare_marks_the_recommended_on_a_text_or_a_corpus(tokenry, server, lower, unique):
    server.upload(unique, b"lower lower")
    server.train(unique, corpora=[unique], split="words")

    for sample in (["--text", "lower lower"], ["--corpus", unique], []):
        rows = tokenry.rows("compare", lower, unique, *sample, input="lower lower")
        assert [(row["tokens"], row["recommended"]) for row in rows] == [("7", "no"), ("3", "yes")]


def test_explain_shows_each_merge_in_turn(tokenry, lower):
    assert tokenry("explain", lower, "lowe\n").splitlines() == [
        "piece\tmerge\ttokens\tids",
        "1\t\tl│o│w│e\t",
        "1\t1\tlo│w│e\t",
        "1\t2\tlow│e\t257 101",
        "2\t\t\\n\t10",
    ]


@pytest.mark.parametrize(
    ("arguments", "input", "saying"),
    [
        (["encode"], "雪".encode("utf-16"), "Standard input is not UTF-8"),
        (["encode", "a\udcff"], None, "The text is not UTF-8, from byte 1"),
        (["encode", "-f", "absent.txt"], None, "does not exist"),
        (["decode"], "257 1.5", "'1.5' at position 1"),
        (["decode", "257", "260"], None, "260 at position 1"),
        (["count", "--chat", "{"], None, "not JSON"),
        (["count", "--chat", "7"], None, "messages"),
        (["cost", "low", "--requests", "nan"], None, "takes a number"),
        (["cost", "-t", "en=a", "-t", "en=b"], None, "once for each language"),
        (["cost", "low", "--input-price", "$2"], None, "decimal amount"),
    ],
)
def test_bad_input_is_named_in_one_line(tokenry, lower, arguments, input, saying):
    assert saying in tokenry.error(arguments[0], lower, *arguments[1:], input=input)
