import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from tokenry.errors import InvalidInput
from tokenry.models.counting import HostedCounter
from tokenry.models.fitting import fit_request
from tokenry.models.names import identify_model
from tokenry.models.open_models import TemplateCounter
from tokenry.models.readers import FORMATS, read_request

MODELS = dict(zip(FORMATS, ("gpt-4o", "gpt-5", "claude-opus-4-5", "gemini-2.5-pro"), strict=True))
SCHEMA = {"type": "object", "properties": {"n": {"type": "integer"}}}
FUNCTION = {"name": "look", "description": "Look", "parameters": SCHEMA}


def said(format, role, text):
    if format == "gemini":
        return [{"role": "model" if role == "assistant" else role, "parts": [{"text": text}]}]
    return [{"role": role, "content": text}]


def step(format, *ids):
    """Calls with these ids, and their results."""
    if format == "openai_chat":
        function = {"name": "look", "arguments": '{"n":1}'}
        calls = [{"id": id, "type": "function", "function": function} for id in ids]
        results = [{"role": "tool", "tool_call_id": id, "content": "{}"} for id in ids]
        return [{"role": "assistant", "tool_calls": calls}, *results]
    if format == "openai_responses":
        call = {"type": "function_call", "name": "look", "arguments": '{"n":1}'}
        result = {"type": "function_call_output", "output": "{}"}
        return [item | {"call_id": id} for item in (call, result) for id in ids]
    if format == "anthropic":
        calls = [{"type": "tool_use", "id": id, "name": "look", "input": {"n": 1}} for id in ids]
        results = [{"type": "tool_result", "tool_use_id": id, "content": "{}"} for id in ids]
        return [{"role": "assistant", "content": calls}, {"role": "user", "content": results}]
    calls = [{"functionCall": {"name": "look", "args": {"n": 1}}} for _ in ids]
    results = [{"functionResponse": {"name": "look", "response": {}}} for _ in ids]
    return [{"role": "model", "parts": calls}, {"role": "user", "parts": results}]


def request_of(format, messages):
    system = "Be brief."
    return {
        "openai_chat": {
            "messages": [{"role": "system", "content": system}, *messages],
            "tools": [{"type": "function", "function": FUNCTION}],
        },
        "openai_responses": {
            "instructions": system,
            "input": messages,
            "tools": [{"type": "function", **FUNCTION}],
        },
        "anthropic": {
            "system": system,
            "messages": messages,
            "tools": [{"name": "look", "description": "Look", "input_schema": SCHEMA}],
        },
        "gemini": {
            "systemInstruction": {"parts": [{"text": system}]},
            "contents": messages,
            "tools": [{"functionDeclarations": [FUNCTION]}],
        },
    }[format]


class Fitter:
    """Counts a character as a token, and keeps the number of counts that it has made."""

    def __init__(self, format):
        self.format, self.counts = format, 0
        self._counter = HostedCounter(identify_model(MODELS[format]), lambda t: [*map(len, t)])

    def read(self, request):
        return read_request(self.format, request, 50_000)

    def count(self, conversation):
        self.counts += 1
        return self._counter(conversation)

    def size(self, request):
        return self._counter(self.read(request)).high

    def fit(self, request, max_tokens):
        return fit_request(request, self.read(request), max_tokens, self.read, self.count)


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
@hypothesis_settings(max_examples=40)
@given(
    turns=st.lists(st.tuples(st.integers(1, 300), st.integers(0, 2)), max_size=8),
    last_steps=st.integers(0, 3),
    share=st.floats(0, 1.1),
)
def test_the_longest_valid_request_that_fits_is_returned(format, turns, last_steps, share):
    earlier = [
        [
            *said(format, "user", "q" * length),
            *(step(format, *(f"{at}-{n}" for n in range(calls))) if calls else []),
            *said(format, "assistant", "a"),
        ]
        for at, (length, calls) in enumerate(turns)
    ]
    question = said(format, "user", "Well?")
    steps = [step(format, f"last-{n}") for n in range(last_steps)]
    shapes = [[*earlier[n:], question, *steps] for n in range(len(earlier) + 1)]
    shapes += [[question, *steps[n:]] for n in range(1, last_steps)]
    valid = [request_of(format, [m for group in shape for m in group]) for shape in shapes]
    fitter = Fitter(format)
    least, most = fitter.size(valid[-1]), fitter.size(valid[0])
    max_tokens = least + int(share * (most - least))

    request, dropped, counted = fitter.fit(valid[0], max_tokens)

    assert request == next(each for each in valid if fitter.size(each) <= max_tokens)
    assert counted.high == fitter.size(request)
    field = FORMATS[format].messages_field
    assert request[field] == [m for at, m in enumerate(valid[0][field]) if at not in dropped]
    with pytest.raises(InvalidInput, match=rf"takes up to {least} "):
        fitter.fit(valid[0], least - 1)


@pytest.mark.parametrize("share", [0.01, 0.5, 0.99])
def test_a_long_chat_is_fitted_in_a_few_counts(share):
    chat = [
        message
        for turn in range(500)
        for role in ("user", "assistant")
        for message in said("openai_chat", role, "a" * (turn * 37 % 400 + 1))
    ]
    fitter, request = Fitter("openai_chat"), request_of("openai_chat", chat)
    assert fitter.fit(request, int(fitter.size(request) * share)).dropped
    assert fitter.counts <= 6


def test_a_result_that_comes_after_a_users_message_stays_with_its_call():
    call, result = step("openai_chat", "a")
    hello = said("openai_chat", "user", "Hello")
    request, fitter = {"messages": [*hello, call, *hello, result, *hello]}, Fitter("openai_chat")
    assert fitter.fit(request, fitter.size(request) - 1).dropped == [0, 1, 2, 3]


def test_claudes_system_message_outlives_its_turn():
    turns = [("user", "a" * 99), ("system", "Hush."), ("assistant", "b"), ("user", "c")]
    request = {"system": "Be brief.", "messages": [said("anthropic", *turn)[0] for turn in turns]}
    assert Fitter("anthropic").fit(request, 60).request == {
        "system": [{"type": "text", "text": "Be brief."}, {"type": "text", "text": "Hush."}],
        "messages": said("anthropic", "user", "c"),
    }


@pytest.mark.parametrize("name", ["Qwen3-Coder", "Mistral-Nemo", "gemma-4", "GLM-4.6"])
def test_every_format_gives_an_open_model_the_same_prompt(with_published, name):
    counter, counts = TemplateCounter(with_published(name), ""), set()
    for format in FORMATS:
        messages = [*said(format, "user", "Well?"), *step(format, "call_0123456789", "toolu_9")]
        counted = counter(read_request(format, request_of(format, messages), 99))
        parts = vars(counted.parts)
        assert counted.is_exact
        assert sum(parts.pop("messages")) + sum(parts.values()) == counted.count
        assert min(parts["tools"], parts["overhead"]) > 0
        counts.add(counted.count)
    assert len(counts) == 1
