"""The registry's own models, through the routes, the client and the command line."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from genai_prices import Usage

from support.problems import faults, problem
from tokenry import Client
from tokenry.contract.models import DatedRates, ModelEntry
from tokenry.models.resolving import resolve_model

DAY = date(2026, 10, 15)
MILLION = 1_000_000
HELLO = [{"role": "user", "content": "Hello"}]


def cost(name, own, provider=None, day=DAY):
    return resolve_model(name, provider, own).input_cost(100_000, day)


def test_a_pattern_covers_a_sellers_models_in_every_spelling_and_no_others():
    own = {"anthropic/*": ModelEntry(discount=Decimal("0.2"))}
    for name in ("claude-sonnet-4-5", "Anthropic/claude-sonnet-4-5", "claude-sonnet-4-5-20250929"):
        assert cost(name, own) == Decimal("0.24")
    for name in ("gpt-4o", "vertex_ai/claude-sonnet-4-5"):
        assert cost(name, own) == cost(name, {})


def test_a_name_comes_before_a_pattern_and_a_long_pattern_before_a_short_one():
    shares = {"*": "0.1", "gpt-4*": "0.2", "gpt-4o": "0.5"}
    own = {name: ModelEntry(discount=Decimal(share)) for name, share in shares.items()}
    for name, left in {"o3": "0.9", "gpt-4.1": "0.8", "gpt-4o-2024-08-06": "0.5"}.items():
        assert cost(name, own) == cost(name, {}) * Decimal(left)


def test_a_discount_also_comes_off_tiers_and_batch_rates():
    own = {"ours": ModelEntry(like="claude-sonnet-4-5", discount=Decimal("0.5"))}
    moment, usage = datetime(2026, 10, 15, tzinfo=UTC), Usage(input_tokens=MILLION)
    for context in ({}, {"processing": "batch"}):
        ours, theirs = (
            resolve_model(name, own=own).listing.rates(moment, context).calc_price(usage)
            for name in ("ours", "claude-sonnet-4-5")
        )
        assert 2 * ours["total_price"] == theirs["total_price"]


@pytest.mark.parametrize(("like", "before"), [("gpt-4o", Decimal("0.25")), (None, None)])
def test_a_price_holds_from_its_day(like, before):
    prices = [
        DatedRates(from_=date(2026, 6, 1), input_per_million=Decimal(0)),
        DatedRates(from_=date(2026, 1, 1), input_per_million=Decimal(1)),
    ]
    own = {"ours": ModelEntry(like=like, prices=prices)}
    days = date(2025, 12, 31), date(2026, 1, 1), date(2026, 6, 1)
    assert [cost("ours", own, "my-server", day) for day in days] == [before, Decimal("0.1"), 0]


def test_an_entry_is_put_listed_first_and_deleted(server, unique):
    name = f"azure/{unique}"
    server.reference("o200k")
    with Client(server.url) as client:
        put = client.models.put(name.upper(), like="gpt-4o", discount="0.2", context_window=9_000)
        assert (put.name, put.discount) == (name, Decimal("0.2"))
        assert client.models.get(name) == put
        listed = next(client.models("azure"))
        assert (listed.model, listed.source, listed.family) == (name, "registry", "o200k_base")
        assert (listed.input_per_million, listed.context_window) == (2, 9_000)
        as_listed = f"{listed.provider}/{listed.model}"
        assert client.requests.count("openai_chat", {"messages": HELLO}, model=as_listed).cost
        client.models.delete(name)
        assert list(client.models(unique)) == []
    for response in server.http.get(f"/models/{name}"), server.http.delete(f"/models/{name}"):
        problem(response, 404, "unknown_model")


@pytest.mark.parametrize(
    ("entry", "pointer"),
    [
        ({}, "/like"),
        ({"like": "gtp-4o"}, "/like"),
        ({"like": "gpt-4o", "discount": "20"}, "/discount"),
        ({"discount": "0.2"}, "/discount"),
        ({"context_window": 10, "max_input_tokens": 11}, "/max_input_tokens"),
        ({"prices": [{"input_per_million": "1"}] * 2}, "/prices"),
        ({"prices": [{"from": "soon", "input_per_million": "1"}]}, "/prices/0/from"),
    ],
)
def test_an_entry_that_cannot_work_is_refused(server, entry, pointer):
    assert list(faults(server.http.put("/models/refused", json=entry))) == [pointer]


def test_a_bad_name_or_a_missing_vocabulary_is_refused(server):
    for name in ("a*b", "a b", "a/", "a" * 257):
        problem(server.http.put(f"/models/{name}", json={"like": "gpt-4o"}), 422, "invalid_name")
    missing = server.http.put("/models/refused", json={"vocabulary": "never-stored"})
    problem(missing, 404, "unknown_vocabulary")
