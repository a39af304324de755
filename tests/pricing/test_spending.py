"""The oracle is a plain call of genai-prices for each record."""

import json
import random
import tracemalloc
from collections import Counter
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo

from tokenry.errors import InvalidInput
from tokenry.pricing.spending.cells import BadValue, read_count, read_time
from tokenry.pricing.spending.formula import derive_formula
from tokenry.pricing.spending.report import Report, ReportOptions

WHEN = datetime(2026, 11, 1, 12, tzinfo=UTC)
CHAT = {"prompt_tokens": 1000, "completion_tokens": 100}
GPT = {"model": "gpt-4o", "usage": CHAT}
CLAUDE = {"model": "claude-haiku-4-5", "usage": {"input_tokens": 1000, "output_tokens": 100}}


def report(records, *group_by, max_groups=100_000, **defaults):
    made = Report(ReportOptions(list(group_by), max_groups, **defaults))
    made.add(("log", line, record) for line, record in enumerate(records, 1))
    return {**made.summary([]), "groups": list(made.groups())}


def codes(answer):
    return {warning.code for warning in answer["warnings"]}


def source_of(record):
    """The provider and API that a recorded usage object came from."""
    usage, model = record.get("usage", {}), record.get("model", "")
    if "usageMetadata" in record:
        return "google", "default"
    if "cost" in usage:
        return "openrouter", "chat" if "prompt_tokens" in usage else "default"
    if "queue_time" in usage:
        return "groq", "default"
    if "input_tokens" in usage:
        return ("anthropic", "default") if "claude" in model else ("openai", "responses")
    if "stral" in model or "pixtral" in model:
        return "mistral", "default"
    flavor = "chat" if "completion_tokens" in usage else "embeddings"
    return "deepseek" if model.startswith("deepseek") else "openai", flavor


def library_price(record, provider, flavor, **context):
    found = genai_prices.extract_usage(record, provider_id=provider, api_flavor=flavor)
    when = datetime.fromisoformat(record["time"])
    return found.usage, found.calc_price(genai_request_timestamp=when, price_context=context)


@pytest.fixture(scope="module")
def recorded(reference_data):
    lines = (reference_data / "requests/usages.jsonl").read_text().splitlines()
    return [{**json.loads(line), "time": WHEN.isoformat(), "n": n} for n, line in enumerate(lines)]


def test_each_recorded_usage_costs_what_the_library_says(recorded):
    answer = report(recorded, "n")
    ours = {int(group["keys"]["n"]): group for group in answer["groups"]}
    compared = Counter()
    for record in recorded:
        try:
            usage, price = library_price(record, *source_of(record))
        except (LookupError, ValueError):
            continue
        if price.total_price:
            group = ours[record["n"]]
            assert Decimal(group["cost"]) == price.total_price, record
            assert group["input_tokens"] == usage.input_tokens, record
            assert group["output_tokens"] == usage.output_tokens, record
            compared[price.provider.id] += 1
    assert compared.total() > 1_200
    assert len(compared) == 7
    unpriced = {each["model"]: each["requests"] for each in answer["unpriced"]}
    assert unpriced[None] == sum(not r.keys() & {"model", "modelVersion"} for r in recorded)
    assert len(ours) + sum(unpriced.values()) == len(recorded)
    assert Fraction(answer["total_cost"]) == sum(Fraction(g["cost"]) for g in ours.values())


def rescaled(value, draw, factor):
    if isinstance(value, dict):
        return {key: rescaled(each, draw, factor) for key, each in value.items()}
    if isinstance(value, list):
        return [rescaled(each, draw, factor) for each in value]
    if type(value) is int and value:
        return value * factor + draw.choice([0, 0, 0, 0, 1, 50_000])
    return value


def test_other_counts_times_and_batches_cost_what_the_library_says_or_are_refused(recorded):
    """Each shape comes several times, so that most records are priced by a formula."""
    draw = random.Random(1)
    named = [each for each in recorded if each.keys() & {"model", "modelVersion"}]
    log, expected = [], {}
    for original in draw.sample(named, 150):
        processing = draw.choice(["standard", "batch"])
        for _ in range(12):
            record = rescaled(original, draw, draw.choice([1, 7, 300]))
            when = WHEN - timedelta(hours=draw.randrange(draw.choice([48, 15_000])))
            provider, flavor = source_of(record)
            record |= {"time": when.isoformat(), "n": len(log), "provider": provider}
            try:
                _, price = library_price(record, provider, flavor, processing=processing)
            except LookupError:
                continue
            except ValueError:
                pass
            else:
                if not price.total_price:
                    continue
                expected[str(len(log))] = price.total_price
            log.append({**record, "processing": processing})
    answer = report(log, "n")
    assert {g["keys"]["n"]: Decimal(g["cost"]) for g in answer["groups"]} == expected
    assert {each["code"] for each in answer["unpriced"]} == {"invalid_usage"}
    assert len(expected) > 1_200


@pytest.mark.slow
def test_every_model_of_the_price_list_agrees_with_the_library_in_every_tier():
    log, expected = [], Decimal(0)
    for provider in get_snapshot().providers:
        for model in provider.models[:: 1 + len(provider.models) // 25]:
            for size in (1_000, 200_001, 272_000, 900_017):
                counts = {"input_tokens": size, "cache_read_tokens": 301, "output_tokens": 77}
                counts["cache_write_tokens"] = 13
                usage = genai_prices.Usage(**counts)
                price = model.calc_price(usage, provider, genai_request_timestamp=WHEN)
                expected += price.total_price
                log.append({"model": model.id, "provider": provider.id, "time": WHEN, **counts})
    assert Decimal(report(log)["total_cost"]) == expected > 0


def test_the_library_prices_only_the_first_record_of_a_shape(monkeypatch):
    calls, calc_price = [], ModelInfo.calc_price
    monkeypatch.setattr(
        ModelInfo, "calc_price", lambda *a, **k: calls.append(1) or calc_price(*a, **k)
    )
    log = [
        {"model": "claude-sonnet-4-5", "usage": {"input_tokens": n, "output_tokens": 1}}
        for n in (100_000, 150_000, 250_000)
    ]
    assert report(log)["total_cost"] == "2.2500525"  # a sum of the three would be in one tier
    assert len(calls) == 1


def test_a_rate_that_has_no_exact_decimal_is_left_to_the_library():
    log = [
        {"model": "gpt-live-1", "time": WHEN.isoformat(), "usage": {"seconds": seconds}}
        for seconds in (7, 11, 0.25, 13.5)
    ]
    prices = [library_price(record, "openai", "live")[1].total_price for record in log]
    assert Fraction(report(log)["total_cost"]) == sum(map(Fraction, prices)) > 0


@pytest.mark.parametrize(
    ("record", "cost"),
    [
        ({"id": "chatcmpl-1", "created": 1793534400, "choices": [], **GPT}, "0.0035"),
        ({"model": "our-alias", "response": GPT}, "0.0035"),
        ({"type": "assistant", "message": CLAUDE}, "0.0015"),
        ({"custom_id": "a", "response": {"body": {**GPT, "service_tier": "default"}}}, "0.00175"),
        ({"custom_id": "a", "result": {"type": "succeeded", "message": CLAUDE}}, "0.00075"),
        ({**CLAUDE, "usage": {**CLAUDE["usage"], "service_tier": "batch"}}, "0.00075"),
        ({**GPT, "processing": "Batch"}, "0.00175"),
        ({**GPT, "service_tier": "priority"}, "0.00595"),
        ({"Model": " openai/GPT-4o", "Usage": json.dumps(CHAT)}, "0.0035"),
        ({**GPT, "usage": {"prompt_tokens": 1000.0, "completion_tokens": 100.0}}, "0.0035"),
        ({"model": "gpt-4o", "Input Tokens": "1,000", "output_tokens": "100.0"}, "0.0035"),
        ({"model": "gpt-4o", **CHAT, "cached_tokens": 800}, "0.0025"),
        (
            {
                "model": "gpt-4o",
                "usage.prompt_tokens": "1000",
                "usage.completion_tokens": "100",
                "usage.prompt_tokens_details.cached_tokens": "800",
            },
            "0.0025",
        ),
        # Anthropic's own names leave the cache out of the input; OpenAI's and ours do not.
        ({"model": CLAUDE["model"], **CLAUDE["usage"], "cache_read_input_tokens": 800}, "0.00158"),
        ({"model": CLAUDE["model"], **CLAUDE["usage"], "cached_tokens": 800}, "0.00078"),
        ({**CLAUDE, "usage": {**CHAT, "cache_read_input_tokens": 800}}, "0.00078"),
        ({**CLAUDE, "usage": {**CHAT, "prompt_tokens_details": {"cached_tokens": 800}}}, "0.00078"),
        (
            {
                "model_version": "gemini-2.5-flash",
                "usage_metadata": {"prompt_token_count": 1000, "thoughts_token_count": 100},
            },
            "0.00055",
        ),
    ],
)
def test_a_record_is_read_as_people_have_it(record, cost):
    answer = report([{"time": WHEN.isoformat(), **record}] * 2)
    assert (Decimal(answer["total_cost"]), answer["warnings"]) == (2 * Decimal(cost), [])


@pytest.mark.parametrize(
    ("record", "code"),
    [
        ({"usage": CHAT}, "no_model"),
        ({"model": "gpt-4o", "usage": None}, "no_usage"),
        ({**GPT, "model": "our-own"}, "unknown_model"),
        ({**GPT, "provider": "nobody"}, "unknown_provider"),
        ({**GPT, "processing": "overnight"}, "unknown_processing"),
        ({**GPT, "model": "gemma-3", "provider": "google"}, "no_token_price"),
        ({**GPT, "model": "whisper-1"}, "no_token_price"),
        ({**GPT, "usage": {"total_tokens": 5}}, "invalid_usage"),
        ({**GPT, "usage": {**CHAT, "completion_tokens": -1}}, "invalid_usage"),
        ({**GPT, "usage": {**CHAT, "completion_tokens": "100"}}, "invalid_usage"),
        ({**GPT, "usage": {**CHAT, "completion_tokens": True}}, "invalid_usage"),
        ({**GPT, "usage": {**CHAT, "completion_tokens": 10**400}}, "invalid_usage"),
        ({**GPT, "usage": {**CHAT, "completion_tokens": float("nan")}}, "invalid_usage"),
        ({"model": "gpt-4o", **CHAT, "cached_tokens": 1001}, "invalid_usage"),
        ({**GPT, "usage": {**CHAT, "prompt_tokens": None}}, "invalid_usage"),
        ({**CLAUDE, "usage": {"output_tokens": 100}}, "invalid_usage"),
    ],
)
def test_a_record_that_cannot_be_priced_is_listed_and_is_in_no_total(record, code):
    answer = report([GPT, record, record])
    (unpriced,) = answer["unpriced"]
    assert (unpriced["code"], unpriced["requests"], unpriced["first_line"]) == (code, 2, 2)
    assert (answer["total_cost"], answer["requests"]) == ("0.0035", 1)
    assert "unpriced_records" in codes(answer)


@pytest.mark.parametrize(
    ("record", "code"),
    [
        ({**GPT, "model": "o3"}, "undated_records"),
        ({**CLAUDE, "model": "claude-haiku-4-5-typo"}, "loose_model_match"),
        ({**GPT, "processing": "batch", "time": "2024-01-01"}, "standard_rates_used"),
        ({**GPT, "usage": {**CHAT, "details": {"from_cache": 5}}}, "unread_cache_fields"),
        ({"model": "gpt-4o", **CHAT, "hit_tokens": 5}, "ignored_columns"),
        ({"model": "gpt-4o", "input_tokens": 5, "answer": 5}, "no_output_tokens"),
        ({**GPT, "usage": {**CHAT, "completion_tokens": None}}, "no_output_tokens"),
        ({**GPT, "model": "text-embedding-3-small"}, "no_output_price"),
    ],
)
def test_a_doubt_about_a_price_is_a_warning(record, code):
    assert codes(report([record])) == {code}


def test_defaults_apply_only_to_records_that_state_none():
    log = [{"usage": CHAT, "time": WHEN}, {**CLAUDE, "provider": "anthropic", "time": WHEN}]
    answer = report(log, "provider", "processing", model="gpt-4o", provider="azure")
    assert [list(group["keys"].values()) for group in answer["groups"]] == [
        ["anthropic", "standard"],
        ["azure", "standard"],
    ]
    assert report(log, model="gpt-4o", processing="batch")["total_cost"] == "0.0025"


def test_groups_are_by_utc_day_and_by_any_key_or_path():
    log = [
        {**GPT, "time": "2026-03-01T23:30:00-05:00", "Team": "b", "tags": {"lang": "hi"}},
        {**GPT, "time": 1772452800, "team": " b", "tags": {"lang": "hi"}},
        {**GPT, "date": "2026-03-01", "time": "9:30", "team": 7},
        GPT,
    ]
    answer = report(log, "day", "team", "tags.lang", "teem")
    assert [(*group["keys"].values(), group["cost"]) for group in answer["groups"]] == [
        ("2026-03-01", "7", None, None, "0.0035"),
        ("2026-03-02", "b", "hi", None, "0.007"),
        (None, None, None, None, "0.0035"),
    ]
    assert [each.detail[-8:] for each in answer["warnings"]] == [" 'teem'."]


@pytest.mark.parametrize(
    "value",
    [
        *("2026-03-02T09:05:00Z", "2026-03-02 10:05+01:00", "2026-03-02 09:05:00 UTC"),
        *("2026/3/2 9:05", "02.03.2026 09:05", 1772442300, "1772442300000", 1772442300.25),
    ],
)
def test_a_time_is_read_in_its_usual_spellings(value):
    assert read_time(value) == datetime(2026, 3, 2, 9, 5, tzinfo=UTC)


@pytest.mark.parametrize(
    "value", ["1234", "1,234", "1.234", "1 234", "1'234", "1234,0", 1234.0, "1.234E+03"]
)
def test_a_count_is_read_in_its_usual_spellings(value):
    assert read_count("n", value) == 1234


@pytest.mark.parametrize("value", ["12.5", "1.000", "-1", -1, "1,23", "#N/A", True, "1.2E+3"])
def test_what_is_not_surely_a_count_is_refused(value):
    with pytest.raises(BadValue):
        read_count("n", value)


@pytest.mark.parametrize(
    "fields", [{"time": "01/02/2026"}, {"time": 0.53}, {"team": ["a"]}, {"team": "a" * 300}]
)
def test_a_bad_value_is_refused_by_its_line(fields):
    with pytest.raises(InvalidInput, match="log: line 2 has"):
        report([GPT, {**GPT, **fields}], "team")


def test_the_number_of_groups_has_a_limit():
    log = [{**GPT, "n": n} for n in range(3)]
    assert len(report(log, "n", max_groups=3)["groups"]) == 3
    with pytest.raises(InvalidInput, match="TOKENRY_MAX_REPORT_GROUPS"):
        report(log, "n", max_groups=2)
    with pytest.raises(InvalidInput, match="long keys"):
        report([{**GPT, "n": str(n) * 256} for n in range(2)], "n", max_groups=3)


def test_counts_too_large_for_a_formula_are_left_to_the_library():
    rates = genai_prices.types.ModelPrice(input_mtok=Decimal("0.30000000000000004"))
    formula = derive_formula(rates, {"input_tokens": (1,)}, 1)
    assert formula.apply([100]) == ([100, 0, 0, 0], Decimal("0.000030000000000000004"))
    assert formula.apply([1_000]) is None


def test_memory_does_not_grow_with_the_records():
    def peak(records):
        tracemalloc.start()
        report({**GPT, "id": n, "time": 1772442300 + n} for n in range(records))
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    assert peak(3_000)[0] < peak(300)[0] + 30_000
