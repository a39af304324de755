"""The examples in the OpenAPI document."""

from typing import Any

from tokenry.api.resources.models import EXAMPLE_PRICE

_WORKLOAD = {"input_tokens": 1000, "output_tokens": 100, "languages": ["en"], "requests": 50000}
ESTIMATE_REQUEST = {"model": "gpt-4o", **_WORKLOAD}
ESTIMATE: dict[str, Any] = {
    "vocabulary": None,
    "digest": None,
    "family": "o200k_base",
    "counter": None,
    "corpus": "flores200",
    "corpus_digest": None,
    "price": EXAMPLE_PRICE,
    "context_window": 128000,
    "max_input_tokens": None,
    "languages": [
        {
            "language": "eng_Latn",
            "name": "English",
            "basis": "projected",
            "input_tokens": 1000,
            "cached_tokens": 0,
            "output_tokens": 100,
            "cache_write_tokens": 0,
            "premium": 1.0,
            "premium_interval": [1.0, 1.0],
            "sentences": 1012,
            "attention_ratio": 1.0,
            "context_share": 0.00859375,
            "fits": True,
            "requests": 50000,
            "cost_per_request": "0.0035",
            "cost": "175",
            "cost_interval": ["175", "175"],
        }
    ],
    "total_cost": "175",
    "total_cost_interval": ["175", "175"],
    "gini": 0.0,
    "warnings": [],
}

COMPARISON_REQUEST = {"models": ["gpt-4o"], **_WORKLOAD}
COMPARISON = {
    "estimates": [{"model": "gpt-4o", "token_ratio": 1.0, **ESTIMATE}],
    "cheapest": {"eng_Latn": "gpt-4o"},
    "warnings": [],
}

LOG = '{"model": "gpt-4o", "usage": {"prompt_tokens": 1000, "completion_tokens": 100}}'
REPORT = {
    "groups": [
        {
            "keys": {"model": "gpt-4o"},
            "requests": 1,
            "input_tokens": 1000,
            "cached_tokens": 0,
            "cache_write_tokens": 0,
            "output_tokens": 100,
            "cost": "0.0035",
        }
    ],
    "total_cost": "0.0035",
    "stated_cost": None,
    "currency": "USD",
    "requests": 1,
    "repeats": 0,
    "unpriced": [],
    "source": "genai-prices",
    "version": "0.4.0",
    "warnings": [],
}
