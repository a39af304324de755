"""Estimates and comparisons that name models, and no vocabulary."""

import codecs
import csv
import io
import json
import random
from decimal import Decimal
from importlib import import_module

import pytest
import tiktoken

from support.problems import problem
from tokenry.models.providers.claude_counter import counter_name
from tokenry.pricing.flores import measurements
from tokenry.pricing.scripts import script_warning

DAY = "2026-11-01"
WORKLOAD = {"input_tokens": 1000, "output_tokens": 100, "languages": ["hi"], "date": DAY}
TEXTS = {"en": "My order has not arrived yet.", "hi": "मेरा ऑर्डर अभी तक नहीं पहुँचा है।"}


def column(answer, name):
    return [row[name] for row in answer["languages"]]


def warnings(answer):
    return {warning["code"]: warning["detail"] for warning in answer["warnings"]}


def tokens(family, language):
    return measurements()[family][language].tokens


def refusal(server, path, code, **body):
    return problem(server.http.post(path, json=body), 422, code)


def test_an_empty_registry_estimates_and_says_what_text_needs(start_server):
    server = start_server()
    answer = server.post("/cost-estimate", model="claude-opus-4-5", input_tokens=1000, date=DAY)
    hindi = answer["languages"][column(answer, "language").index("hin_Deva")]
    assert (hindi["input_tokens"], hindi["cost"], hindi["sentences"]) == (3174, "0.01587", 1012)
    assert (answer["corpus"], answer["vocabulary"]) == ("flores200", None)
    assert column(answer, "basis") == ["projected"] * 204
    missing = refusal(server, "/cost-estimate", "vocabulary_missing", model="gpt-4o", text="a")
    assert "`tokenry import o200k_base o200k_base`" in missing["detail"]


@pytest.mark.parametrize(
    ("named", "family"),
    [
        ({"model": "openai/gpt-4o"}, "o200k_base"),
        ({"model": "openai:gpt-4"}, "cl100k_base"),
        ({"model": "anthropic/claude-sonnet-4-5"}, "claude3"),
        ({"model": "claude-opus-4-7", "provider": "litellm"}, "claude4_7"),
        ({"model": "gemini/gemini-2.5-pro"}, "gemma3"),
        ({"model": "groq/llama-3.3-70b-versatile"}, "llama3"),
        ({"model": "qwen/qwen3-32b", "provider": "groq"}, "qwen3"),
        ({"model": "deepseek-chat"}, "deepseek_v3"),
        ({"model": "mistral-nemo"}, "tekken"),
        ({"model": "open-mixtral-8x7b", "provider": "mistral"}, "mistral_v1"),
    ],
)
def test_a_model_gets_the_premiums_of_its_family(server, named, family):
    answer = server.post("/cost-estimate", **named, **WORKLOAD)
    assert answer["family"] == family
    premium = tokens(family, "hin_Deva") / tokens(family, "eng_Latn")
    assert column(answer, "premium") == [1, premium]


def test_a_family_is_never_guessed_but_may_be_stated(server):
    detail = refusal(server, "/cost-estimate", "unknown_family", model="grok-4", **WORKLOAD)[
        "detail"
    ]
    assert "`family`" in detail
    assert "`vocabulary`" in detail
    assumed = server.post("/cost-estimate", model="grok-4", family="o200k_base", **WORKLOAD)
    assert "assumed_family" in warnings(assumed)

    compared = {"models": ["gpt-4o", "grok-4"], **WORKLOAD}
    assert "/models/1" in json.dumps(
        refusal(server, "/cost-comparison", "unknown_family", **compared)
    )
    stated = server.post("/cost-comparison", **compared, families={"grok-4": "o200k_base"})
    assert stated["estimates"][1]["languages"] == assumed["languages"]


def test_a_stand_in_says_how_far_off_it_is(server):
    asked = {"vocabulary": server.reference("o200k"), "model": "claude-opus-4-5"}
    answer = server.post("/cost-estimate", **asked, translations=TEXTS)
    assert "3.17 in Hindi, not 1.57" in warnings(answer)["unverified_vocabulary"]


def test_text_is_counted_with_the_models_vocabulary_whatever_its_name(server, tiktoken_cache):
    server.reference("o200k")
    counts = [len(tiktoken.get_encoding("o200k_base").encode(text)) for text in TEXTS.values()]
    measured = server.post("/cost-estimate", model="gpt-4o", translations=TEXTS)
    assert (column(measured, "input_tokens"), measured["warnings"]) == (counts, [])
    projected = server.post("/cost-estimate", model="gpt-4o", text=TEXTS["en"], languages=[])
    assert (column(projected, "input_tokens"), projected["corpus"]) == (counts[:1], "flores200")


def test_claudes_text_is_never_counted_by_a_stand_in(server):
    response = server.http.post("/cost-estimate", json={"model": "claude-opus-4-5", "text": "Hi"})
    expected = (200, None) if counter_name() else (422, "counter_missing")
    assert (response.status_code, response.json().get("code")) == expected


@pytest.mark.python313
def test_claudes_translations_are_counted_without_the_frame(server):
    count = import_module("ctok").token_count
    answer = server.post("/cost-estimate", model="claude-opus-4-5", translations=TEXTS)
    assert column(answer, "input_tokens") == [count(text, "4.5") - 7 for text in TEXTS.values()]
    assert (answer["vocabulary"], answer["counter"][:4]) == (None, "ctok")


@pytest.mark.python313
def test_claude_counts_a_sample_of_a_large_corpus(server, unique):
    draw = random.Random(0)
    english = [" ".join(draw.choices(["cat", "dog"], k=250)) for _ in range(400)]
    german = [f"{row} {row}" for row in english]
    server.post("/corpora", name=unique, parallel={"en": english, "de": german})
    server.reference("o200k")
    models = ["gpt-4o", "claude-opus-4-5"]
    answer = server.post("/cost-comparison", models=models, corpus=unique, input_tokens=1000)
    whole, sampled = answer["estimates"]
    assert column(whole, "sentences") == [400, 400]
    assert column(sampled, "sentences") == [500_000 // (999 + 1999)] * 2
    assert column(sampled, "input_tokens") == [1000, 2000]
    assert "sampled_corpus" in warnings(sampled)


def test_a_comparison_prices_the_same_content(server):
    models = ["gpt-4o", "claude-opus-4-7"]
    workload = {**WORKLOAD, "fixed_tokens": 500, "requests": {"Hindi": 10}}
    answer = server.post("/cost-comparison", models=models, **workload)
    first, second = answer["estimates"]
    assert (
        first["languages"] == server.post("/cost-estimate", model="gpt-4o", **workload)["languages"]
    )
    english, hindi = (
        tokens("claude4_7", name) / tokens("o200k_base", "eng_Latn")
        for name in ("eng_Latn", "hin_Deva")
    )
    assert second["token_ratio"] == english
    fixed = round(500 * english)
    inputs = [round(1000 * english) + fixed, round(1000 * hindi) + fixed]
    assert column(second, "input_tokens") == inputs
    assert column(second, "requests") == [0, 10]
    assert Decimal(second["total_cost"]) == Decimal(inputs[1] * 5 + round(100 * hindi) * 25) / 10**5
    assert "converted_tokens" in warnings(answer)


def test_the_cheapest_model_depends_on_the_language_and_must_fit(server):
    asked = {"models": ["claude-haiku-4-5", "gpt-5"], "languages": ["hi"], "date": DAY}
    cheapest = server.post("/cost-comparison", **asked, input_tokens=1000)["cheapest"]
    assert cheapest == {"eng_Latn": "claude-haiku-4-5", "hin_Deva": "gpt-5"}
    too_long = server.post("/cost-comparison", **asked, input_tokens=210_000)
    assert too_long["cheapest"]["eng_Latn"] == "gpt-5"


def test_compared_models_each_count_the_translations(server):
    server.reference("o200k"), server.reference("cl100k")
    answer = server.post("/cost-comparison", models=["gpt-4o", "gpt-4"], translations=TEXTS)
    for each in answer["estimates"]:
        alone = server.post("/cost-estimate", model=each["model"], translations=TEXTS)
        assert each["languages"] == alone["languages"]


def test_a_comparison_is_also_csv(server):
    body = {"models": ["claude-haiku-4-5", "gpt-5"], **WORKLOAD}
    data = server.http.post("/cost-comparison?format=csv&bom=true", json=body).content
    assert data.startswith(codecs.BOM_UTF8)
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))
    assert len(rows) == 4
    assert [(row["model"], row["name"]) for row in rows if row["cheapest"] == "True"] == [
        ("claude-haiku-4-5", "English"),
        ("gpt-5", "Hindi"),
    ]


@pytest.mark.parametrize("models", [[], ["gpt-4o"] * 2, [1] * 100_000, "gpt-4o", [""]], ids=len)
def test_a_comparison_needs_a_few_different_models(server, models):
    response = server.http.post("/cost-comparison", json={"models": models, "input_tokens": 1})
    assert response.status_code == 422
    assert "models" in response.text


def test_batch_rates_and_cache_writes_are_priced(server):
    asked = {"model": "claude-haiku-4-5", **WORKLOAD, "cache_write_tokens": 800}
    standard = server.post("/cost-estimate", **asked)
    batch = server.post("/cost-estimate", **asked, processing="batch")
    assert column(standard, "cache_write_tokens") == [800, 2540]
    assert (column(standard, "cost")[0], column(batch, "cost")[0]) == ("0.0017", "0.00085")


def test_the_cap_on_input_applies_below_the_context_window(server):
    asked = {"model": "gpt-5", "languages": []}
    assert column(server.post("/cost-estimate", **asked, input_tokens=272_000), "fits") == [True]
    over = server.post("/cost-estimate", **asked, input_tokens=272_001)
    assert column(over, "fits") == [False]
    assert "of 272,000 tokens in English" in warnings(over)["context_window_exceeded"]


def test_hindi_headed_in_is_refused(server, unique):
    table = {"files": ("table.csv", f"EN,IN\n{TEXTS['en']},{TEXTS['hi']}\n".encode())}
    response = server.http.post(f"/corpora?name={unique}&parallel=true", files=table)
    assert (response.status_code, response.json()["code"]) == (422, "wrong_script")


@pytest.mark.slow
def test_no_language_of_flores_is_taken_for_another_script(flores):
    texts = {path.stem: path.read_text(encoding="utf-8") for path in (flores / "devtest").iterdir()}
    assert [name for name, text in texts.items() if script_warning(name, text)] == []
