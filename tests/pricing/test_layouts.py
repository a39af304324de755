"""Other tools' logs. Each total was worked out from the provider's published rates."""

import csv
import json

import pytest

TOKENS = {"input_tokens": 1000, "output_tokens": 100}
TIME = "2026-11-02T09:15:00Z"


def price(server, records, **query):
    log = "".join(json.dumps(record) + "\n" for record in records)
    return server.http.post("/cost-reports", params=query, content=log).raise_for_status().json()


def attributes(**values):
    kinds = {int: "intValue", str: "stringValue"}
    return [
        {"key": key.replace("__", "."), "value": {kinds[type(value)]: str(value)}}
        for key, value in values.items()
    ]


def span(span_id, operation):
    stated = attributes(
        gen_ai__operation__name=operation,
        gen_ai__request__model="gpt-4o",
        gen_ai__provider__name="azure.ai.openai",
        gen_ai__usage__input_tokens=1000,
        gen_ai__usage__output_tokens=100,
    )
    return {"spanId": span_id, "startTimeUnixNano": "1793577600000000000", "attributes": stated}


def test_each_reference_log_has_its_right_total(server, reference_data):
    with (reference_data / "logs/expected.csv").open(encoding="utf-8") as file:
        expected = {row["file"]: (row["total_cost"], []) for row in csv.DictReader(file)}
    totals = {}
    for name in expected:
        files = {"files": (name, (reference_data / "logs" / name).read_bytes())}
        report = server.http.post("/cost-reports", files=files).json()
        totals[name] = report["total_cost"], report["unpriced"]
    assert totals == expected
    assert len(totals) == 17


def test_a_trace_counts_each_call_once_and_no_agents_total(server):
    other = {"spanId": "c", "attributes": attributes(http__method="GET")}
    spans = [span("a", "invoke_agent"), span("b", "chat"), span("b", "chat"), other]
    resource = {"attributes": attributes(service__name="search")}
    trace = {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": spans}]}]}
    report = price(server, [trace], group_by="service.name,provider,day")
    (group,) = report["groups"]
    assert (*group["keys"].values(), group["cost"]) == ("search", "azure", "2026-11-02", "0.0035")
    assert (report["repeats"], [each["code"] for each in report["unpriced"]]) == (
        1,
        ["agent_total"],
    )


LITELLM = {"model": "gpt-4o", "custom_llm_provider": "openai", "startTime": TIME}
LITELLM |= {"prompt_tokens": 1000, "completion_tokens": 100, "cache_key": "Cache OFF"}
STREAM = [{"message": {"usage": {"cache_creation": {"ephemeral_1h_input_tokens": 1000}}}}]


@pytest.mark.parametrize(
    ("records", "total"),
    [
        pytest.param([LITELLM, {**LITELLM, "cache_hit": "True"}], "0.0035", id="LiteLLM's cache"),
        pytest.param(
            [
                {
                    **LITELLM,
                    "metadata": json.dumps(
                        {
                            "additional_usage_values": {
                                "prompt_tokens_details": {"cached_tokens": 800}
                            }
                        }
                    ),
                }
            ],
            "0.0025",
            id="an older LiteLLM",
        ),
        pytest.param(
            [
                {
                    "schemaType": "ModelInvocationLog",
                    "timestamp": TIME,
                    "modelId": "arn:aws:bedrock:us-east-1:123456789012:inference-profile/"
                    "global.anthropic.claude-sonnet-4-5-20250929-v1:0",
                    "input": {"inputTokenCount": 1000, "cacheWriteInputTokenCount": 1000},
                    "output": {"outputTokenCount": 100, "outputBodyJson": STREAM},
                }
            ],
            "0.0105",
            id="a stream from Bedrock",
        ),
        pytest.param(
            [
                {
                    "data": [
                        {"id": "a", "type": "SPAN", "model": None, "usageDetails": {}},
                        {
                            "id": "b",
                            "model": "gpt-5",
                            "startTime": TIME,
                            "usageDetails": {"input": 1000, "output": 60, "output_reasoning": 40},
                        },
                    ],
                    "meta": {"page": 1},
                }
            ],
            "0.00225",
            id="a page of Langfuse's API",
        ),
        pytest.param(
            [
                {
                    "type": "ai",
                    "data": {
                        "response_metadata": {"model_name": "claude-haiku-4-5"},
                        "usage_metadata": {
                            **TOKENS,
                            "input_token_details": {"ephemeral_1h_input_tokens": 500},
                        },
                    },
                }
            ],
            "0.002",
            id="a message of LangChain's",
        ),
    ],
)
def test_a_tools_log_is_priced_as_the_tool_means_it(server, records, total):
    report = price(server, records)
    assert (report["total_cost"], report["unpriced"]) == (total, [])
