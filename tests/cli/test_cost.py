import gzip
import json

import pytest

WORKLOAD = ("--input-tokens", 1000, "--languages", "hi", "--date", "2026-11-01")
LOG = b"model,team,input_tokens,output_tokens\ngpt-4o,search,1000,100\nour-own,search,1,1\n"


def test_one_model_needs_no_vocabulary(tokenry):
    rows = tokenry.rows("cost", "--model", "gpt-4o", "--processing", "batch", *WORKLOAD)
    assert [(row["name"], row["cost"]) for row in rows] == [
        ("English", "0.00125"),
        ("Hindi", "0.0019675"),
    ]


def test_several_models_are_compared(tokenry):
    rows = tokenry.rows("cost", "--model", "gpt-5", "--model", "claude-haiku-4-5", *WORKLOAD)
    assert [list(row.values()) for row in rows] == [
        ["English", "0.00125", "0.001075", "claude-haiku-4-5"],
        ["Hindi", "0.0019675", "0.003412", "gpt-5"],
    ]


def test_a_model_counts_the_text_option(tokenry, server):
    server.reference("o200k")
    row, _ = tokenry.rows(
        "cost", "--model", "gpt-4o", "--text", "Good morning", "--languages", "hi"
    )
    assert row["input_tokens"] == "2"


def test_an_assumed_estimate_states_its_range(tokenry):
    assert (
        "could be anywhere from 0.006" in tokenry.run("cost", "--model", "grok-4", *WORKLOAD).stderr
    )


def test_a_family_is_stated_for_the_model_that_needs_one(tokenry):
    models = "--model", "gpt-5", "--model", "grok-4", "--family", "grok-4=llama3"
    comparison = json.loads(tokenry("cost", *models, *WORKLOAD, "--json"))
    assert [each["family"] for each in comparison["estimates"]] == ["o200k_base", "llama3"]


@pytest.mark.parametrize(
    ("arguments", "saying"),
    [
        ([], "Give a --model"),
        (["--model", "gpt-4o", "--model", "gpt-5", "word"], "--text"),
        (["--model", "gpt-4o", "--model", "gpt-5", "--input-price", "1"], "published prices"),
    ],
)
def test_options_that_do_not_go_together_are_named(tokenry, arguments, saying):
    assert saying in tokenry.error("cost", *arguments, *WORKLOAD)


def test_spend_totals_files_and_names_what_it_could_not_price(tokenry, tmp_path):
    (tmp_path / "a.csv").write_bytes(LOG)
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(LOG))
    result = tokenry.run("spend", tmp_path / "a.csv", tmp_path / "b.csv.gz", "--group-by", "team")
    assert result.stdout.splitlines()[1:] == ["search\t2\t2000\t0\t0\t200\t0.007"]
    assert "Not priced: 2 of our-own, the first on line 3" in result.stderr


def test_spend_reads_standard_input(tokenry):
    assert json.loads(tokenry("spend", "--json", input=LOG))["total_cost"] == "0.0035"


def test_spend_fails_if_nothing_could_be_priced(tokenry, tmp_path):
    (tmp_path / "a.csv").write_bytes(LOG.replace(b"gpt-4o", b"our-other"))
    result = tokenry.run("spend", tmp_path / "a.csv")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "Not priced: 1 of our-own" in result.stderr
