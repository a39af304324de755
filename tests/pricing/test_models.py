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


def test_an_unknown_vocabulary_gives_a_range_that_spans_every_measured_one(server):
    answer = server.post("/cost-estimate", model="grok-4", **WORKLOAD)
    english, hindi = answer["languages"]
    assert (answer["family"], column(answer, "basis")) == (None, ["projected", "assumed"])
    assert (english["premium_interval"], english["cost_interval"]) == ([1, 1], ["0.0045"] * 2)
    low, high = map(Decimal, hindi["cost_interval"])
    for family in measurements():
        stated = server.post("/cost-estimate", model="grok-4", family=family, **WORKLOAD)
        assert low < Decimal(column(stated, "cost")[1]) < high
        assert "assumed_family" in warnings(stated)
    assert Decimal(answer["total_cost_interval"][1]) == high + Decimal("0.0045")


def test_an_assumed_request_is_said_to_fit_only_if_its_whole_range_does(server):
    def fits(window):
        answer = server.post("/cost-estimate", model="grok-4", **WORKLOAD, context_window=window)
        return column(answer, "fits")

    assert [fits(n) for n in (1_100, 4_000, 10_000)] == [[True, False], [True, None], [True, True]]


def test_text_is_never_counted_with_an_assumed_vocabulary(server):
    detail = refusal(server, "/cost-estimate", "unknown_family", model="grok-4", text="a")["detail"]
    assert all(way_out in detail for way_out in ("`family`", "`vocabulary`", "`input_tokens`"))
    server.reference("o200k")
    compared = {"models": ["gpt-4o", "grok-4"], "text": "a", "languages": []}
    refused = refusal(server, "/cost-comparison", "unknown_family", **compared)
    assert "/models/1" in json.dumps(refused)
    stated = server.post("/cost-comparison", **compared, families={"grok-4": "o200k_base"})
    assert column(stated["estimates"][1], "input_tokens") == [1]


@pytest.mark.parametrize(
    ("models", "more", "cheapest"),
    [
        (["claude-sonnet-4-5", "grok-4"], {}, None),  # the ranges overlap
        (["gpt-5-nano", "grok-4"], {}, "gpt-5-nano"),
        (["gpt-5", "gpt-5.1"], {}, None),  # a tie
        (["gpt-4o", "gpt-5"], {"input_tokens": 500_000}, None),  # neither fits
    ],
)
def test_the_cheapest_is_named_only_when_it_is_certain(server, models, more, cheapest):
    answer = server.post("/cost-comparison", models=models, **{**WORKLOAD, **more})
    assert answer["cheapest"]["eng_Latn"] == cheapest


def test_the_registrys_own_models_are_estimated_compared_and_reported(server, unique):
    def put(name, **entry):
        server.http.put(f"/models/{unique}/{name}", json=entry).raise_for_status()
        return f"{unique}/{name}"

    rates = [
        {"input_per_million": "1", "output_per_million": "2"},
        {"from": "2026-12-01", "input_per_million": "3", "output_per_million": "4"},
    ]
    hosted = put("hosted", vocabulary=server.train(unique, ["abc"]), prices=rates)
    near = put("near", like="gpt-4o", discount="0.001")

    def estimate(model, **body):
        return server.post("/cost-estimate", model=model, **{**WORKLOAD, **body})

    assert column(estimate(near), "cost")[0] == "0.0034965"
    costs = [column(estimate(hosted, date=day), "cost")[0] for day in (DAY, "2026-12-01")]
    assert costs == ["0.0012", "0.0034"]
    assert warnings(estimate(hosted)).keys().isdisjoint({"unverified_vocabulary", "assumed_family"})

    # One vocabulary, so the smallest difference is certain. An unknown window is not.
    compared = server.post("/cost-comparison", models=["gpt-4o", near], **WORKLOAD)
    assert set(compared["cheapest"].values()) == {near}
    server.reference("o200k")
    asked = {"models": [hosted, "gpt-5-pro"], **WORKLOAD}
    assert server.post("/cost-comparison", **asked)["cheapest"]["en"] is None
    assert (
        server.post("/cost-comparison", **asked, context_window=9_000)["cheapest"]["en"] == hosted
    )

    log = f"model,time,input_tokens,output_tokens\n{near},{DAY},1000,100\n"
    log += f"{hosted},{DAY},1000,100\n{hosted},2026-12-01,1000,100\n"
    report = server.http.post("/cost-reports", content=log).json()
    assert [group["cost"] for group in report["groups"]] == ["0.0046", "0.0034965"]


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


def test_a_translation_under_another_languages_name_is_refused(server):
    asked = {
        "vocabulary": server.reference("o200k"),
        "translations": {"en": "a", "IN": TEXTS["hi"]},
    }
    assert "Indonesian" in refusal(server, "/cost-estimate", "wrong_script", **asked)["detail"]


@pytest.mark.slow
def test_no_language_of_flores_is_taken_for_another_script(flores):
    texts = {path.stem: path.read_text(encoding="utf-8") for path in (flores / "devtest").iterdir()}
    assert [name for name, text in texts.items() if script_warning(name, text)] == []
