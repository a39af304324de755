"""The oracle is a plain call of genai-prices for each record."""

import json
import random
import tracemalloc
from collections import Counter
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from itertools import permutations

import genai_prices
import pytest
from genai_prices.data_snapshot import get_snapshot

from tokenry.contract.cost import ReportQuery
from tokenry.contract.json_form import to_json
from tokenry.contract.models import DatedRates, ModelEntry
from tokenry.errors import InvalidInput
from tokenry.pricing.spending.cells import BadValue, read_count, read_time
from tokenry.pricing.spending.report import report_costs

WHEN = datetime(2026, 11, 1, 12, tzinfo=UTC)
CHAT = {"prompt_tokens": 1000, "completion_tokens": 100}
GPT = {"model": "gpt-4o", "usage": CHAT}
CLAUDE = {"model": "claude-haiku-4-5", "usage": {"input_tokens": 1000, "output_tokens": 100}}
ADVICE = {"type": "advisor_message", "model": "claude-opus-4-8", **CLAUDE["usage"]}
LIFETIMES = {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 200}
LONG_WRITE = {"input_cache_write_tokens": 5, "input_cache_write_12h_tokens": 5}
DAILY_SUM = {
    "model": "claude-sonnet-4-5",
    "uncached_input_tokens": 10**6,
    "output_tokens": 0,
    "context_window": "0-200k",
}


def claude(**usage):
    return {**CLAUDE, "usage": CLAUDE["usage"] | usage}


def report(records, *group_by, max_groups=100_000, own=None, **defaults):
    query = ReportQuery(group_by=",".join(group_by), **defaults)
    lines = (("log", line, record) for line, record in enumerate(records, 1))
    return to_json(report_costs(lines, query, own or {}, max_groups))


def codes(answer):
    return {warning["code"] for warning in answer["warnings"]}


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


def is_beyond_the_library(record):
    """Whether it has tokens that the library passes over. Other tests have their right prices."""
    usage = record.get("usage", {})
    has_more_calls = any(each["type"] != "message" for each in usage.get("iterations", ()))
    has_more_tokens = "prompt_tokens" in usage and usage["total_tokens"] > (
        usage["prompt_tokens"] + usage.get("completion_tokens", 0)
    )
    return has_more_calls or has_more_tokens or usage.get("num_cached_tokens")


def test_each_recorded_usage_costs_what_the_library_says_or_is_listed(recorded):
    answer = report(recorded, "n", "model")
    ours = {int(group["keys"]["n"]): group for group in answer["groups"]}
    unpriced = {int(each["keys"]["n"]): each for each in answer["unpriced"]}
    assert sorted([*ours, *unpriced]) == [*range(len(recorded))]
    compared, refused = Counter(), set()
    for record in recorded:
        try:
            usage, price = library_price(record, *source_of(record))
        except (LookupError, ValueError):
            continue
        if price.total_price and record["n"] in unpriced:
            refused.add((unpriced[record["n"]]["model"], unpriced[record["n"]]["code"]))
        elif price.total_price and not is_beyond_the_library(record):
            group = ours[record["n"]]
            assert Decimal(group["cost"]) == price.total_price, record
            assert group["input_tokens"] == usage.input_tokens, record
            assert group["output_tokens"] == usage.output_tokens, record
            compared[price.provider.id] += 1
    assert compared.total() > 1_150
    assert len(compared) == 7
    assert refused == {
        ("gemini-3-flash-preview", "no_special_price"),  # flex
        ("gpt-4o-audio-preview-2024-12-17", "no_token_price"),  # audio, at the rate for text
        ("openai/gpt-4o-mini", "unknown_usage"),  # a tool that cost 90 times the tokens
    }
    assert Fraction(answer["total_cost"]) == sum(Fraction(g["cost"]) for g in answer["groups"])


def test_every_recorded_usage_with_no_model_is_understood(recorded):
    nameless = [each for each in recorded if not each.keys() & {"model", "modelVersion"}]
    answer = report(nameless, model="claude-sonnet-4-5")
    assert (answer["requests"], answer["unpriced"]) == (256, [])


def rescaled(value, factor):
    if isinstance(value, dict):
        return {key: rescaled(each, factor) for key, each in value.items()}
    if isinstance(value, list):
        return [rescaled(each, factor) for each in value]
    return value * factor if type(value) is int else value


def test_other_counts_and_times_cost_what_the_library_says(recorded):
    draw = random.Random(1)
    priced = {int(group["keys"]["n"]) for group in report(recorded, "n")["groups"]}
    plain = [each for each in recorded if each["n"] in priced and not is_beyond_the_library(each)]
    log, expected = [], {}
    for original in draw.sample(plain, 150):
        for _ in range(6):
            record = rescaled(original, draw.choice([1, 7, 300]))
            when = WHEN - timedelta(hours=draw.randrange(draw.choice([48, 15_000])))
            provider, flavor = source_of(record)
            record |= {"time": when.isoformat(), "n": len(log), "provider": provider}
            with suppress(LookupError):
                usage, price = library_price(record, provider, flavor)
                if usage.input_tokens < 2_000_000:
                    expected[str(len(log))] = price.total_price
                    log.append(record)
    assert {g["keys"]["n"]: Decimal(g["cost"]) for g in report(log, "n")["groups"]} == expected
    assert len(expected) > 800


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
                if price.input_price and price.output_price:
                    expected += price.total_price
                    log.append({"model": model.id, "provider": provider.id, "time": WHEN, **counts})
    assert Decimal(report(log)["total_cost"]) == expected > 0


def test_each_request_has_its_own_tier():
    log = [
        {"model": "claude-sonnet-4-5", "usage": {"input_tokens": n, "output_tokens": 1}}
        for n in (100_000, 150_000, 250_000)
    ]
    assert report(log)["total_cost"] == "2.2500525"


def test_a_rate_by_the_hour_is_rounded_as_the_library_rounds_it():
    log = [
        {"model": "gpt-live-1", "time": WHEN.isoformat(), "usage": {"seconds": seconds}}
        for seconds in (7, 11, 0.25, 13.5)
    ]
    prices = [library_price(record, "openai", "live")[1].total_price for record in log]
    assert Fraction(report(log)["total_cost"]) == sum(map(Fraction, prices)) > 0


@pytest.mark.parametrize(
    ("record", "cost"),
    [
        ({"id": 1, "created": 1793534400, "choices": [], **GPT}, "0.0035"),
        ({"model": "our-alias", "response": GPT}, "0.0035"),
        ({"type": "assistant", "message": CLAUDE}, "0.0015"),
        ({"custom_id": "a", "response": {"body": {**GPT, "service_tier": "default"}}}, "0.00175"),
        ({"custom_id": "a", "result": {"type": "succeeded", "message": CLAUDE}}, "0.00075"),
        ({**CLAUDE, "usage": {**CLAUDE["usage"], "service_tier": "batch"}}, "0.00075"),
        ({**GPT, "processing": "Batch"}, "0.00175"),
        ({**GPT, "service_tier": "priority"}, "0.00595"),
        ({**GPT, "processing": "batch", "time": "2024-09-01"}, "0.00175"),
        ({**GPT, "provider": "azure", "processing": "batch"}, "0.00175"),
        ({**GPT, "output": [{"type": "web_search_call"}, {"type": "message"}]}, "0.0135"),
        ({**GPT, "usage": {**CHAT, "new_tokens": 0, "latency_ms": 8}, "max_tokens": 9}, "0.0035"),
        ({**GPT, "usage": {**CHAT, "reasoning_tokens": 50, "total_tokens": 1100}}, "0.0035"),
        ({**GPT, "usage": {**CHAT, "reasoning_tokens": 50, "total_tokens": 1150}}, "0.004"),
        ({**GPT, "usage": {**CHAT, "cached_tokens": 2000, "total_tokens": 3100}}, "0.006"),
        (claude(inference_geo="us"), "0.00165"),
        (claude(cache_creation_input_tokens=300, cache_creation=LIFETIMES), "0.002025"),
        (claude(iterations=[{"type": "message", **CLAUDE["usage"]}, ADVICE]), "0.009"),
        ({"model": "gpt-5.4", "requests": 20, "input_tokens": 10**7, "output_tokens": 0}, "50"),
        ({"model": "gpt-5.4", "requests": 40, "input_tokens": 10**7, "output_tokens": 0}, "25"),
        (
            {"model": "gpt-5.4", "requests": 40, "usage": {**CHAT, "prompt_tokens": 10**7}},
            "25.0015",
        ),
        ({**GPT, "usage": {"prompt_tokens": "1000", "completion_tokens": "100"}}, "0.0035"),
        ({**GPT, "batch": 1}, "0.0035"),
        (DAILY_SUM, "3"),
        ({**DAILY_SUM, "context_window": "200k-1M"}, "6"),
        ({**DAILY_SUM, "context_window": "> 200k", "usage_type": "batch"}, "3"),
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
        ({**GPT, "usage": {**CHAT, "completion_tokens": "many"}}, "invalid_usage"),
        ({**GPT, "usage": {**CHAT, "completion_tokens": True}}, "invalid_usage"),
        ({**GPT, "usage": {**CHAT, "completion_tokens": 10**400}}, "invalid_usage"),
        ({**GPT, "usage": {**CHAT, "completion_tokens": float("nan")}}, "invalid_usage"),
        ({"model": "gpt-4o", **CHAT, "cached_tokens": 1001}, "invalid_usage"),
        ({**GPT, "usage": {**CHAT, "prompt_tokens": None}}, "invalid_usage"),
        ({**CLAUDE, "usage": {"output_tokens": 100}}, "invalid_usage"),
        ({"model": "gpt-4o", "input_tokens": 5, "answer": 5}, "invalid_usage"),
        ({**GPT, "usage": {**CHAT, "completion_tokens": None}}, "invalid_usage"),
        ({**GPT, "usage": {**CHAT, "input_tokens": 999}}, "invalid_usage"),
        ({**GPT, "usage": {**CHAT, "total_tokens": 1050}}, "invalid_usage"),
        ({**GPT, "usage": {**CHAT, "total_tokens": 1200}}, "unknown_usage"),
        ({**GPT, "usage": {**CHAT, "details": {"from_cache": 5}}}, "unknown_usage"),
        ({**GPT, "usage": {**CHAT, "hidden_tokens": "5"}}, "unknown_usage"),
        ({"model": "gpt-4o", **CHAT, "hit_tokens": 5}, "unknown_usage"),
        ({**GPT, "output": [{"type": "image_generation_call"}]}, "unknown_usage"),
        (claude(iterations=[{"type": "fallback_message", **CLAUDE["usage"]}]), "unknown_usage"),
        (claude(iterations=[{"type": "message", **CLAUDE["usage"]}] * 2), "unknown_usage"),
        (claude(iterations=[{**ADVICE, "model": "our-own"}]), "unknown_model"),
        ({**CLAUDE, "model": "claude-haiku-4-5-typo"}, "unknown_model"),
        ({**GPT, "model": "text-embedding-3-small"}, "no_output_price"),
        (
            {**GPT, "usage": {**CHAT, "prompt_tokens_details": {"audio_tokens": 5}}},
            "no_token_price",
        ),
        ({"model": "gpt-4o", "num_model_requests": 1, **CHAT, **LONG_WRITE}, "no_token_price"),
        ({**GPT, "model": "deepseek-chat", "processing": "batch"}, "no_special_price"),
        (claude(service_tier="priority"), "no_special_price"),
        (claude(inference_geo="moon"), "no_special_price"),
        ({"model": "gpt-5.4", "input_tokens": 10**7, "output_tokens": 1}, "unknown_tier"),
        ({**DAILY_SUM, "context_window": None}, "unknown_tier"),
    ],
)
def test_a_record_that_cannot_be_priced_is_listed_and_is_in_no_total(record, code):
    answer = report([GPT, record, record])
    (unpriced,) = answer["unpriced"]
    assert (unpriced["code"], unpriced["requests"], unpriced["first_line"]) == (code, 2, 2)
    assert (answer["total_cost"], answer["requests"]) == ("0.0035", 1)
    assert "unpriced_records" in codes(answer)


def test_a_record_with_no_time_takes_todays_prices_or_those_of_the_date():
    undated = [{**GPT, "model": "o3"}]
    today, then = report(undated), report(undated, date=date(2025, 5, 1))
    assert (today["total_cost"], codes(today)) == ("0.0028", {"undated_records"})
    assert (then["total_cost"], codes(then)) == ("0.014", set())


def test_an_advisor_is_charged_to_its_own_model():
    groups = report([claude(iterations=[ADVICE])], "model")["groups"]
    assert [(each["keys"]["model"], each["requests"], each["cost"]) for each in groups] == [
        ("claude-haiku-4-5", 1, "0.0015"),
        ("claude-opus-4-8", 0, "0.0075"),
    ]


@pytest.mark.parametrize("order", [*permutations(range(3))])
def test_a_response_counts_once_at_its_final_usage(order):
    chunks = [{"usage": None}, claude(output_tokens=1), {**CLAUDE, "cost": 0.5}]
    answer = report([{**CLAUDE, "id": "msg_1", **chunks[at]} for at in order])
    assert (answer["total_cost"], answer["requests"], answer["repeats"]) == ("0.0015", 1, 2)
    assert (answer["stated_cost"], answer["unpriced"]) == ("0.5", [])


def test_a_response_whose_final_usage_is_not_understood_is_not_priced_by_an_earlier_one():
    answer = report([{"id": "msg_1", **each} for each in (claude(new_tokens=5), CLAUDE)])
    assert (answer["groups"], answer["unpriced"][0]["first_line"]) == ([], 1)


@pytest.mark.parametrize(
    "others",
    [
        [{"id": 7}, {"id": 7}],
        [{"request_id": "req_1"}] * 2,  # one request to an application may call a model twice
        [{"id": "chatcmpl-7", "created": 1793534400 + second} for second in (0, 1)],
    ],
)
def test_an_id_that_two_responses_may_share_drops_neither(others):
    assert report([GPT | each for each in others])["requests"] == 2


def test_the_logs_own_costs_are_summed_only_if_all_can_be_read():
    log = [{**GPT, "spend": 0.1}, {**GPT, "Cost": "$0.20"}, {**GPT, "model": "x", "cost": "0,3"}]
    assert report(log)["stated_cost"] == "0.6"
    assert (
        report([{**GPT, "cost": each} for each in ("1,234.5", "1.5E+01")])["stated_cost"]
        == "1249.5"
    )
    assert report([GPT])["stated_cost"] is None
    unread = report([*log, {**GPT, "cost": "1,234"}])
    assert (unread["stated_cost"], "unread_cost" in codes(unread)) == (None, True)


def test_the_rows_of_a_page_keep_their_own_times_ids_and_costs():
    rows = [{**GPT, "time": f"2026-03-0{day}", "cost": 1} for day in (1, 2)]
    page = {"response_id": "a", "created_at": "2026-04-01", "total_cost": 2, "data": rows}
    answer = report([page], "day")
    assert [group["keys"]["day"] for group in answer["groups"]] == ["2026-03-01", "2026-03-02"]
    assert answer["stated_cost"] == "2"


def test_unpriced_records_have_their_groups_keys():
    log = [{**GPT, "model": "our-own", "team": team} for team in "aba"]
    listed = [(each["keys"], each["requests"]) for each in report(log, "team")["unpriced"]]
    assert listed == [({"team": "a"}, 2), ({"team": "b"}, 1)]


def test_a_default_provider_applies_only_to_the_models_that_it_sells():
    answer = report([CLAUDE, {**GPT, "model": "openai/gpt-oss-120b"}], "provider", provider="groq")
    assert [group["keys"]["provider"] for group in answer["groups"]] == ["anthropic", "groq"]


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
    assert [each["detail"][-8:] for each in answer["warnings"]] == [" 'teem'."]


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


def test_memory_does_not_grow_with_the_records():
    def peak(records):
        tracemalloc.start()
        report({**GPT, "id": f"msg_{n}", "time": 1772442300 + n} for n in range(records))
        return tracemalloc.get_traced_memory()[1], tracemalloc.stop()

    peak(3_000)  # which loads the price list, and fills the free lists of the interpreter
    assert peak(9_000)[0] < peak(3_000)[0] + 30_000


def outcome(record, **options):
    """The record's cost, or the code of its refusal."""
    answer = report([{**GPT, "processing": "standard"}, record], **options)
    if answer["unpriced"]:
        return answer["unpriced"][0]["code"]
    return Decimal(answer["total_cost"]) - Decimal("0.0035")


def stated_rates(start=None):
    rates = {"input_per_million": 2, "output_per_million": 10, "cache_write_per_million": 3}
    return [DatedRates(from_=start, **{key: Decimal(rate) for key, rate in rates.items()})]


def test_the_bill_for_a_standard_tier_when_the_default_is_batch():
    assert outcome(claude(service_tier="standard"), processing="batch") == Decimal("0.0015")
    assert outcome({**GPT, "service_tier": "default"}, processing="batch") == Decimal("0.00175")


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ({"discount": Decimal("0.1")}, "no_token_price"),
        ({"prices": stated_rates(date(2027, 1, 1))}, "no_token_price"),
        ({"prices": stated_rates()}, Decimal("0.003005")),
    ],
)
def test_the_bill_for_a_long_cache_write_with_no_listed_rate(entry, expected):
    own = {"ours": ModelEntry(like="claude-haiku-4-5", **entry)}
    record = {"model": "ours", "time": "2026-11-01", "num_model_requests": 1, **CHAT, **LONG_WRITE}
    assert outcome(record, own=own) == expected


@pytest.mark.parametrize("column", ["developer_tokens", "whisperTokens", "tokens_paid"])
def test_the_bill_for_an_unknown_count_column(column):
    assert outcome({"model": "gpt-4o", **CHAT, column: 7}) == "unknown_usage"


@pytest.mark.parametrize(
    "column", ["MAX_TOKENS", "tokensPerSecond", "Token ID", "x-ratelimit-remaining-tokens"]
)
def test_the_bill_for_a_column_that_is_no_count(column):
    assert outcome({"model": "gpt-4o", **CHAT, column: 7}) == Decimal("0.0035")


def test_the_bill_for_a_repeated_response_with_counts_as_floats():
    lines = [{**claude(output_tokens=count), "id": "msg_01AbCdEfGhIjKlMn"} for count in (1, 500.0)]
    for records in permutations(lines):
        assert Decimal(report(records)["total_cost"]) == Decimal("0.0035")


@pytest.mark.parametrize(
    ("day", "expected"), [("2026-10-31", Decimal("0.00075")), ("2026-11-01", "no_special_price")]
)
def test_the_bill_for_a_batch_with_stated_prices(day, expected):
    own = {"ours": ModelEntry(like="claude-haiku-4-5", prices=stated_rates(date(2026, 11, 1)))}
    record = {**CLAUDE, "model": "ours", "processing": "batch", "time": day}
    assert outcome(record, own=own) == expected


def test_the_bill_for_an_undated_preview_with_a_discount():
    record = {"model": "gemini-4-argon-preview", "usage": CHAT}
    own = {record["model"]: ModelEntry(discount=Decimal("0.5"))}
    assert outcome(record) != outcome({**record, "time": "2026-12-01"})
    assert outcome(record, own=own) == outcome(record) / 2
