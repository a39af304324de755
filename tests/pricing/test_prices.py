import re
from datetime import UTC, date, datetime
from decimal import Decimal
from fractions import Fraction

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tokenry.contract.cost import GivenPrice
from tokenry.contract.json_form import to_json
from tokenry.errors import InvalidInput
from tokenry.models.price_list import name_of
from tokenry.models.resolving import listed_model, resolve_model
from tokenry.models.searching import search_listings
from tokenry.pricing.prices import Usage, given_tariff, model_tariff

DAY = date(2026, 10, 15)
SMALL = Usage(1000, 0, 100)
rates = st.decimals(0, 10**15, places=30)
tokens = st.integers(0, 10**18)


def find_price(model, provider, day, processing="standard"):
    return model_tariff(resolve_model(model, provider), day, processing)


def search_prices(search, provider, day):
    return [
        model_tariff(listed_model(each), day) for each in search_listings(search, provider, day)
    ]


def given_price(*rates):
    kinds = "input", "output", "cached", "cache_write"
    named = {f"{kind}_per_million": rate for kind, rate in zip(kinds, rates, strict=False)}
    return given_tariff(GivenPrice(**named))


def matched(price):
    return price.description.provider, price.description.model


def codes(price, usage=SMALL):
    return {warning.code for warning in price.warnings({"en": usage})}


@given(st.tuples(rates, rates, rates), tokens, tokens, tokens)
def test_money_keeps_every_digit(given_rates, fresh, output, cached):
    amount = given_price(*given_rates).cost(Usage(fresh + cached, cached, output))
    exact = sum(Fraction(r) * n for r, n in zip(given_rates, (fresh, output, cached), strict=True))
    assert Fraction(amount) == exact / 10**6


def test_cached_tokens_with_no_rate_of_their_own_are_input_and_say_so():
    price, usage = given_price(Decimal(2)), Usage(1000, 800, 0)
    assert price.cost(usage) == Decimal("0.002")
    assert codes(price, usage) == {"no_cached_price"}


def test_output_with_no_rate_is_refused_rather_than_free():
    for price in given_price(Decimal(2)), find_price("text-embedding-3-small", "openai", DAY):
        assert price.cost(Usage(1000, 0, 0)) > 0
        with pytest.raises(InvalidInput, match="output"):
            price.cost(SMALL)


@pytest.mark.slow
@pytest.mark.parametrize("input_tokens", [1000, 200_000, 200_001, 900_000])
def test_every_models_cost_follows_from_the_rates_that_it_reports(input_tokens):
    prices = search_prices("", None, DAY)
    assert len(prices) > 1000
    for price in prices:
        told = to_json(price.description)
        tier = [told, *(t for t in told["tiers"] if input_tokens > t["above_input_tokens"])][-1]
        output = 100 if tier["output_per_million"] else 0
        expected = (
            Fraction(tier["input_per_million"]) * (input_tokens - 300)
            + Fraction(tier["cached_per_million"] or tier["input_per_million"]) * 300
            + Fraction(tier["output_per_million"] or 0) * output
        ) / 10**6 + Fraction(told["per_request"] or 0)
        assert price.cost(Usage(input_tokens, 300, output)) == expected > 0, told


@pytest.mark.slow
def test_every_listed_model_is_found_by_its_id_and_provider():
    for listed in search_listings("", None, DAY):
        expected = listed.provider.id, listed.model.id
        assert matched(find_price(listed.model.id, listed.provider.id, DAY)) == expected
        assert matched(find_price(name_of(listed), None, DAY)) == expected


@pytest.mark.parametrize(
    ("model", "provider"),
    [("gpt-4o-2024-08-06", None), ("GPT-4o", "azure"), ("claude-sonnet-4-5", "anthropic")],
)
def test_a_cost_is_that_of_genai_prices(model, provider):
    usage = genai_prices.Usage(input_tokens=250_000, cache_read_tokens=800, output_tokens=100)
    when = datetime(2026, 10, 15, tzinfo=UTC)
    expected = genai_prices.calc_price(
        usage, model, provider_id=provider, genai_request_timestamp=when
    )
    price = find_price(model, provider, DAY)
    assert price.cost(Usage(250_000, 800, 100)) == expected.total_price
    assert "loose_model_match" not in codes(price)


def test_a_tier_is_a_cliff_for_the_whole_request():
    price = find_price("claude-sonnet-4-5", None, DAY)
    below, above = Usage(200_000, 0, 0), Usage(200_001, 0, 0)
    assert (price.cost(below), price.cost(above)) == (Decimal("0.6"), Decimal("1.200006"))
    assert codes(price, above) - codes(price, below) == {"price_tier"}


@pytest.mark.parametrize(
    ("model", "provider", "saying"),
    [
        ("claude-sonnet-4-5-20250929-v1", None, "is claude-sonnet-4-5."),
        ("gpt-4o", "azure-openai", "is gpt-4o."),
    ],
)
def test_a_loose_match_is_named_in_a_warning(model, provider, saying):
    (warning,) = find_price(model, provider, DAY).warnings({})
    assert warning.code == "loose_model_match"
    assert saying in warning.detail


def test_a_price_is_that_of_its_date_and_a_coming_change_is_announced():
    before, after = (find_price("o3", "openai", date(2025, month, 1)) for month in (5, 7))
    assert [p.description.input_per_million for p in (before, after)] == [10, 2]
    assert codes(before) - codes(after) == {"price_changes"}


def test_a_price_that_varies_by_the_hour_is_the_dearest_hours():
    usage = genai_prices.Usage(input_tokens=1000, output_tokens=100)
    hours = (datetime(2026, 10, 15, hour, tzinfo=UTC) for hour in range(24))
    costs = {
        genai_prices.calc_price(usage, "deepseek-chat", genai_request_timestamp=at).total_price
        for at in hours
    }
    price = find_price("deepseek-chat", None, DAY)
    assert price.cost(SMALL) == max(costs) > min(costs) == price.least_cost(SMALL)
    assert "price_varies_by_hour" in codes(price)


@pytest.mark.parametrize("model", ["text-embedding-3-small", "text-embedding-ada-002"])
def test_openais_embedding_models_need_no_provider(model):
    found = find_price(model, None, DAY)
    assert matched(found) == ("openai", model)


@pytest.mark.parametrize(
    ("model", "provider", "code", "hint"),
    [
        ("gtp-4o", None, "unknown_model", "mean gpt-4o"),
        ("gtp-4o", "openai", "unknown_model", "mean gpt-4o"),
        ("claude-sonnet-4-5-typo", None, "unknown_model", "mean claude-sonnet-4-5"),
        ("claude-haiku-4-5-9", None, "unknown_model", "mean claude-haiku-4-5"),
        ("google/gemini-2.0-flash-exp:free", None, "unknown_model", "`price`"),
        ("gpt-4o", "opnai", "unknown_provider", "Did you mean openai"),
        ("gemma-3", "google", "no_token_price", "`price`"),
        ("whisper-large-v3", "groq", "no_token_price", "`price`"),
    ],
)
def test_what_has_no_price_is_refused_with_a_way_out(model, provider, code, hint):
    with pytest.raises(InvalidInput, match=hint) as caught:
        find_price(model, provider, DAY)
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("model", "provider", "seller", "listed"),
    [
        ("openai/gpt-4o", None, "openai", "gpt-4o"),
        ("openai:gpt-4o", None, "openai", "gpt-4o"),
        ("openai/gpt-4o", "openai", "openai", "gpt-4o"),
        ("openai/gpt-4o", "LiteLLM", "openai", "gpt-4o"),
        ("gpt-4o", "litellm", "openai", "gpt-4o"),
        ("anthropic/claude-sonnet-4-5", None, "anthropic", "claude-sonnet-4-5"),
        ("gemini/gemini-2.5-pro", None, "google", "gemini-2.5-pro"),
        ("google-gla:gemini-2.5-pro", None, "google", "gemini-2.5-pro"),
        ("models/gemini-2.5-pro", None, "google", "gemini-2.5-pro"),
        ("vertex_ai/claude-sonnet-4-5", None, "google", "claude-sonnet-4-5"),
        ("azure/gpt-4o", None, "azure", "gpt-4o"),
        ("openai/gpt-4o", "openrouter", "openrouter", "openai/gpt-4o"),
        ("openrouter/openai/gpt-4o", None, "openrouter", "openai/gpt-4o"),
        ("groq/openai/gpt-oss-120b", "litellm", "groq", "openai/gpt-oss-120b"),
    ],
)
def test_a_gateways_name_is_priced_by_the_provider_that_it_names(model, provider, seller, listed):
    price = find_price(model, provider, DAY)
    assert matched(price) == (seller, listed)
    assert "loose_model_match" not in codes(price)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "provider"),
    [
        ("gtp-4o", None),
        ("openai/gtp-4o", None),
        ("gtp-4o", "litellm"),
        ("llama-3.3-70b-versatil", None),
        ("groq/llama-3.3-70b-versatil", "litellm"),
        ("llama-3.3-70b-versatil", "groq"),
        ("llama-3.3-70b-versatile", "anthropic"),
        ("openai/gtp-4o", "openrouter"),
        ("meta-llama/llama-3.3-70b-instruct", None),
        ("groq/claude-sonnet-4-5", None),
    ],
)
def test_a_suggested_name_works_as_it_is_shown(model, provider):
    with pytest.raises(InvalidInput) as caught:
        find_price(model, provider, DAY)
    assert resolve_model(model, provider).input_cost(1, DAY) is None
    names, alone = re.search(r"mean (.+?)(, with no `provider`)?\?", caught.value.detail).groups()
    for name in names.split(" or "):
        assert find_price(name, None if alone else provider, DAY).cost(Usage(1, 0, 0))


def test_batch_rates_and_cache_writes_are_those_of_genai_prices():
    expected = genai_prices.calc_price(
        genai_prices.Usage(
            input_tokens=1000, cache_read_tokens=100, cache_write_tokens=700, output_tokens=10
        ),
        "claude-sonnet-4-5",
        genai_request_timestamp=datetime(2026, 10, 15, tzinfo=UTC),
        price_context={"processing": "batch"},
    )
    batch = find_price("claude-sonnet-4-5", None, DAY, "batch")
    assert batch.cost(Usage(1000, 100, 10, 700)) == expected.total_price == Decimal("0.0017025")
    assert (batch.description.processing, codes(batch)) == ("batch", set())


def test_a_batch_takes_the_published_discount_and_never_the_standard_rates():
    for model, day in ("gpt-5", date(2026, 9, 15)), ("azure/gpt-4o", DAY), ("o3", date(2025, 5, 1)):
        batch, standard = (find_price(model, None, day, kind) for kind in ("batch", "standard"))
        assert 2 * batch.cost(SMALL) == standard.cost(SMALL)
    with pytest.raises(InvalidInput, match="`price`") as caught:
        find_price("deepseek-chat", None, DAY, "batch")
    assert caught.value.code == "no_batch_price"


def test_cache_writes_have_their_own_rate_or_are_input_and_say_so():
    usage = Usage(1000, 0, 0, 800)
    stated, plain = given_price(Decimal(2), None, None, Decimal(3)), given_price(Decimal(2))
    assert (stated.cost(usage), codes(stated, usage)) == (Decimal("0.0028"), set())
    assert (plain.cost(usage), codes(plain, usage)) == (Decimal("0.002"), {"no_cache_write_price"})


def test_a_price_per_token_is_noticed_and_no_published_price_is_taken_for_one():
    (warning,) = given_price(Decimal("0.0000025"), Decimal(0)).warnings({})
    assert (warning.code, warning.detail[-7:]) == ("price_per_token", "is 2.5.")
    rates = [p.description.input_per_million for p in search_prices("", None, DAY)]
    assert not codes(given_price(min(rates)))
    assert codes(given_price(max(rates) / 10**6))
