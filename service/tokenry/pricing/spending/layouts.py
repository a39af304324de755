"""Where each tool's logs keep their facts, and what each count in them means.

Names are listed with spaces between them, and a dot leads into an object. They are compared by
their letters and digits alone, so `prompt_tokens` is also `promptTokens` and `Prompt Tokens`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

# Usage objects


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class UsageLayout:
    """The meaning of a usage object's counts. One that is not listed leaves its record unpriced."""

    marks: str = ""  # an object with any of these keys has this layout,
    provider: str | None = None  # if this is who sold it
    counts: Mapping[str, str]  # by unit, the names that it goes by
    adds: Mapping[str, str] = field(default_factory=dict)  # a part, and the whole that omits it
    free: str = ""  # the beginnings of names whose counts are not billed, or are counted elsewhere
    omits_zeros: bool = False
    is_sum: bool = False  # of any number of requests


# Numbers that are not counts, and counts of what is left when the other parts are taken out.
FREE_IN_ANY_LAYOUT = re.compile(
    r"cost|latency|duration|persecond|(time|ms)$|(?<!con)text(tokens|tokencount)?$"
    r"|(uncached|nocache|cachemiss|prediction)tokens$|webfetchrequests$"
)


def _in_input(names: str) -> str:
    objects = "prompt_tokens_details", "input_tokens_details", "input_token_details"
    return " ".join(f"{outer}.{name}" for outer in objects for name in names.split())


def _in_output(names: str) -> str:
    objects = "completion_tokens_details", "output_tokens_details", "output_token_details"
    return " ".join(f"{outer}.{name}" for outer in objects for name in names.split())


def _lifetime(span: str) -> str:
    ephemeral = f"ephemeral_{span}_input_tokens"
    details = f"{ephemeral} cache_creation_token_details.{ephemeral}"
    return f"{ephemeral} cache_creation.{ephemeral} {_in_input(details)}"


def _gemini_counts(modalities: Mapping[str, str], count: str) -> dict[str, str]:
    """Name the entries of lists such as `[{"modality": "AUDIO", "tokenCount": 5}]`."""
    return {
        f"{kind}_{modality}": f"{listed}.{modality}.{count}"
        for kind, listed in modalities.items()
        for modality in ("audio", "image", "video", "document")
    }


_COMMON_COUNTS = {
    "input": "input_tokens prompt_tokens tokens_in input_token_count",
    "output": "output_tokens completion_tokens tokens_out output_token_count",
    "total": "total_tokens total_token_count tokens",
    "reasoning": f"reasoning_tokens {_in_output('reasoning_tokens reasoning thinking_tokens')}",
    "cache_write_5m": _lifetime("5m"),
    "cache_write_1h": _lifetime("1h"),
    "web_searches": "server_tool_use.web_search_requests web_search_requests "
    f"tool_calls.web_search_call {_in_input('web_search_requests')}",
    "file_searches": "tool_calls.file_search_call",
    "requests": "requests num_requests request_count num_model_requests api_requests",
}
_OPENAI_COUNTS = _COMMON_COUNTS | {
    "cached": "cached_tokens cache_read_tokens cached_input_tokens input_cached_tokens "
    "cache_read_input_tokens prompt_cache_hit_tokens num_cached_tokens cached_prompt_text_tokens "
    + _in_input("cached_tokens cache_read cache_read_tokens cache_read_input_tokens"),
    "cache_write": "cache_write_tokens cache_creation_tokens input_cache_write_tokens "
    "cache_creation_input_tokens cache_write_input_tokens "
    + _in_input("cache_write_tokens cache_creation cache_creation_tokens"),
    "cache_write_30m": _in_input("cache_write_tokens_details.ttl_30m_tokens"),
    "cache_write_12h": _in_input("cache_write_tokens_details.ttl_12h_tokens"),
    "cached_audio": _in_input("cached_tokens_details.audio_tokens"),
    "cached_image": _in_input("cached_tokens_details.image_tokens"),
    "input_audio": _in_input("audio_tokens audio"),
    "input_image": _in_input("image_tokens"),
    "input_video": _in_input("video_tokens"),
    "output_audio": _in_output("audio_tokens audio"),
    "output_image": _in_output("image_tokens"),
    "seconds": "seconds",
    "pages": "pages_processed",
}
_CACHE_IS_EXTRA = {"cached": "input", "cache_write": "input"}
_GEMINI_ADDS = {
    "reasoning": "output",
    "tool_input": "input",
    "tool_audio": "input_audio",
    "tool_image": "input_image",
    "tool_video": "input_video",
    "tool_document": "input_image",
    "input_document": "input_image",
    "cached_document": "cached_image",
    "output_document": "output_image",
}

# Also LiteLLM's, LangChain's, and plain columns: the input and the output include all their parts.
OPENAI = UsageLayout(counts=_OPENAI_COUNTS, free="doc_size_bytes")
OPENTELEMETRY = UsageLayout(
    counts=_OPENAI_COUNTS | {"reasoning": "reasoning.output_tokens reasoning_tokens"}
)
# Also Bedrock's.
ANTHROPIC = UsageLayout(
    marks="cache_read_input_tokens cache_creation_input_tokens cache_write_input_tokens "
    "cache_creation cacheReadInputTokenCount cacheWriteInputTokenCount",
    counts=_COMMON_COUNTS
    | {
        "cached": "cache_read_input_tokens cacheReadInputTokenCount",
        "cache_write": "cache_creation_input_tokens cacheWriteInputTokens "
        "cacheWriteInputTokenCount",
        "cache_write_5m": f"{_lifetime('5m')} cacheDetails.5m.inputTokens",
        "cache_write_1h": f"{_lifetime('1h')} cacheDetails.1h.inputTokens",
    },
    adds=_CACHE_IS_EXTRA,
)

# The first that matches is used.
USAGE_LAYOUTS = (
    UsageLayout(  # Anthropic's usage API, and its console's export
        marks="uncached_input_tokens usage_input_tokens_no_cache",
        counts=_COMMON_COUNTS
        | {
            "input": "uncached_input_tokens usage_input_tokens_no_cache",
            "output": "output_tokens usage_output_tokens",
            "cached": "cache_read_input_tokens usage_input_tokens_cache_read",
            "cache_write_5m": f"{_lifetime('5m')} usage_input_tokens_cache_write_5m",
            "cache_write_1h": f"{_lifetime('1h')} usage_input_tokens_cache_write_1h",
            "web_searches": "server_tool_use.web_search_requests web_search_count",
        },
        adds=_CACHE_IS_EXTRA,
        is_sum=True,
    ),
    UsageLayout(  # OpenAI's usage API and export, whose audio and images leave out the cached ones
        marks="num_model_requests",
        counts=_OPENAI_COUNTS
        | {
            "cache_write_30m": "input_cache_write_30m_tokens",
            "cache_write_12h": "input_cache_write_12h_tokens",
            "cached_audio": "input_cached_audio_tokens",
            "cached_image": "input_cached_image_tokens",
            "input_audio": "input_audio_tokens",
            "input_image": "input_image_tokens",
            "output_audio": "output_audio_tokens",
            "output_image": "output_image_tokens",
        },
        adds={"cached_audio": "input_audio", "cached_image": "input_image"},
    ),
    UsageLayout(  # Gemini's generateContent
        marks="promptTokenCount",
        counts={
            "input": "promptTokenCount",
            "output": "candidatesTokenCount",
            "total": "totalTokenCount",
            "cached": "cachedContentTokenCount",
            "reasoning": "thoughtsTokenCount",
            "tool_input": "toolUsePromptTokenCount",
            "requests": _COMMON_COUNTS["requests"],
            **_gemini_counts(
                {
                    "input": "promptTokensDetails",
                    "cached": "cacheTokensDetails",
                    "output": "candidatesTokensDetails",
                    "tool": "toolUsePromptTokensDetails",
                },
                "tokenCount",
            ),
        },
        adds=_GEMINI_ADDS,
        omits_zeros=True,
    ),
    UsageLayout(  # Gemini's Interactions
        marks="total_input_tokens",
        counts={
            "input": "total_input_tokens",
            "output": "total_output_tokens",
            "total": "total_tokens",
            "cached": "total_cached_tokens",
            "reasoning": "total_thought_tokens",
            "tool_input": "total_tool_use_tokens",
            "requests": _COMMON_COUNTS["requests"],
            **_gemini_counts(
                {
                    "input": "input_tokens_by_modality",
                    "cached": "cached_tokens_by_modality",
                    "output": "output_tokens_by_modality",
                    "tool": "tool_use_tokens_by_modality",
                },
                "tokens",
            ),
        },
        adds=_GEMINI_ADDS,
        free="initial_input_tokens",
    ),
    UsageLayout(  # Langfuse, where no count includes another
        marks="input",
        counts={
            "input": "input",
            "output": "output",
            "total": "total",
            "cached": "input_cached_tokens input_cache_read cache_read_input_tokens",
            "cache_write": "input_cache_creation input_cache_write_tokens "
            "cache_creation_input_tokens",
            "cache_write_5m": "input_ephemeral_5m_input_tokens input_cache_creation_5m",
            "cache_write_1h": "input_ephemeral_1h_input_tokens input_cache_creation_1h",
            "reasoning": "output_reasoning_tokens output_reasoning",
            "input_audio": "input_audio_tokens input_audio",
            "output_audio": "output_audio_tokens output_audio",
        },
        adds=_CACHE_IS_EXTRA
        | {"reasoning": "output", "input_audio": "input", "output_audio": "output"},
    ),
    UsageLayout(  # Cohere, which does not bill for its own preamble
        marks="billed_units",
        counts={"input": "billed_units.input_tokens", "output": "billed_units.output_tokens"},
        free="tokens cached_tokens api_version",
        omits_zeros=True,
    ),
    UsageLayout(
        marks="prompt_tokens",
        provider="x-ai",
        counts=_OPENAI_COUNTS,
        adds={"reasoning": "output"},
    ),
    UsageLayout(
        marks="prompt_tokens",
        provider="perplexity",
        counts=_OPENAI_COUNTS
        | {"citations": "citation_tokens", "web_searches": "num_search_queries", "total": ""},
        adds={"reasoning": "output", "citations": "output"},
        free="total_tokens",
    ),
    # Cursor's usage events
    UsageLayout(marks="totalCents", counts=_OPENAI_COUNTS, adds=_CACHE_IS_EXTRA, free="totalCents"),
    # Beside these names, even Anthropic's are for parts of the input.
    UsageLayout(
        marks="prompt_tokens input_tokens_details input_token_details", counts=_OPENAI_COUNTS
    ),
    ANTHROPIC,
)

# Records


@dataclass(frozen=True, kw_only=True)
class RecordLayout:
    """Where a record keeps its facts. Each of these comes before what `ANY_RECORD` says."""

    marks: str = ""  # a record with any of these keys has this layout
    facts: Mapping[str, str] = field(default_factory=dict)  # by fact, its names, best first
    fixed_facts: Mapping[str, object] = field(default_factory=dict)
    usage: str = ""  # a usage object, or the prefix of its columns
    more_columns: str = ""  # where there is none, objects whose counts join the record's own
    usage_layout: UsageLayout | None = None  # by default, the object's keys decide
    inner: str = ""  # where there is no usage at all: a record, or a list of them, inside this one
    labels: str = ""  # an object with further keys to group by


ANY_RECORD = RecordLayout(
    facts={
        "model": "modelVersion model model_id model_name",
        "provider": "provider",
        "time": "time timestamp datetime created_at created createTime start_time starting_at",
        "date": "date day",
        "created": "created",
        "id": "id",
        "response_id": "responseId",
        "processing": "processing",
        "service_tier": "service_tier trafficType",
        "speed": "speed",
        "geography": "inference_geo",
        "is_batch": "batch",
        "batch_id": "custom_id",
        "cost": "total_cost cost cost.total_cost cost_usd spend response_cost",
        # Only these two put such fields in a usage object. Both sell models that others make.
        "openrouter": "is_byok cost_details.upstream_inference_cost",
        "groq": "queue_time",
    },
    usage="usage usageMetadata tokenUsage usage_info",
    inner="response body result message kwargs attributes data results",
)

RECORD_LAYOUTS = (
    RecordLayout(  # Anthropic's usage API, and its console's export
        marks="uncached_input_tokens usage_input_tokens_no_cache",
        facts={"time": "usage_date_utc", "processing": "usage_type", "tier": "context_window"},
    ),
    RecordLayout(  # LiteLLM's spend logs, and the payload of its logging callbacks
        marks="custom_llm_provider call_type",
        facts={
            "provider": "custom_llm_provider",
            "response_id": "request_id",
            "operation": "call_type",
            "is_replayed": "cache_hit",
        },
        usage="metadata.usage_object response.usage",
        more_columns="metadata.additional_usage_values",
    ),
    RecordLayout(  # Bedrock's model invocation logs
        marks="schemaType",
        facts={"model": "modelId", "response_id": "requestId"},
        fixed_facts={"provider": "aws"},
        usage="output.outputBodyJson.usage",
        more_columns="input output output.outputBodyJson.0.message.usage.cache_creation",
    ),
    RecordLayout(  # Langfuse's exports and API
        marks="usage_details provided_model_name",
        facts={
            "model": "provided_model_name",
            "response_id": "id",
            "time": "start_time",
            "cost": "total_cost calculatedTotalCost cost_details.total costDetails.total",
        },
        fixed_facts={"may_be_no_request": True},
        usage="usage_details",
    ),
    RecordLayout(  # a message of LangChain's
        marks="response_metadata",
        facts={
            "model": "response_metadata.model_name response_metadata.model",
            "provider": "response_metadata.model_provider",
            "service_tier": "response_metadata.service_tier",
            "response_id": "response_metadata.id",
        },
    ),
    RecordLayout(  # OpenTelemetry: the envelopes of OTLP's JSON,
        marks="resourceSpans scopeSpans spans",
        inner="resourceSpans scopeSpans spans",
        labels="resource.attributes",
    ),
    RecordLayout(  # the attributes of a span,
        marks="gen_ai.operation.name gen_ai.request.model gen_ai.response.model "
        "gen_ai.usage.input_tokens gen_ai.usage.prompt_tokens",
        facts={
            "model": "gen_ai.response.model gen_ai.request.model",
            "provider": "gen_ai.provider.name gen_ai.system",
            "response_id": "gen_ai.response.id",
            "operation": "gen_ai.operation.name",
            "service_tier": "openai.response.service_tier gen_ai.openai.response.service_tier",
        },
        usage="gen_ai.usage",
        usage_layout=OPENTELEMETRY,
    ),
    RecordLayout(  # and the span
        marks="spanId startTimeUnixNano",
        facts={"time": "startTimeUnixNano", "response_id": "spanId"},
        fixed_facts={"may_be_no_request": True},
    ),
    RecordLayout(marks="meta", usage="meta"),  # Cohere's first API
)

# A table's header is the row that has one of these.
HEADER_NAMES = (
    *("model", "modelVersion", "model_version", "model_name", "model name", "model_id", "modelId"),
    *("model version", "input_tokens", "input tokens", "prompt_tokens", "prompt tokens", "usage"),
    *("response", "usage_details", "usage_output_tokens", "gen_ai.usage.input_tokens"),
)
# A column with such a name holds a count, which must be understood. Any other is the caller's own.
COUNT_COLUMN = re.compile(
    r"token|cache(?!hit$|key$)|websearch|servertooluse|^(num|nummodel|api)?request(s|count)$"
)
# But not if one of its words is among these.
OTHER_COLUMN = re.compile(
    r"\b(max|maximum|(rate)?limits?|per|percent(age)?|costs?|prices?|first)\b"
    r"|\b(id|name|rate|ratio|ms)$"
)
# Names from OpenTelemetry and LangChain that the price list would miss or misread.
PROVIDER_NAMES = {
    "azure.ai.openai": "azure",
    "azure.ai.inference": "azure",
    "az.ai.openai": "azure",
    "az.ai.inference": "azure",
    "azure_openai": "azure",
    "gcp.gen_ai": "google",
    "x_ai": "x-ai",
}
