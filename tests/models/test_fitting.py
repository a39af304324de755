import copy
import json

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


def step(format, *ids, output="{}"):
    """Calls with these ids, and their results."""
    if format == "openai_chat":
        function = {"name": "look", "arguments": '{"n":1}'}
        calls = [{"id": id, "type": "function", "function": function} for id in ids]
        results = [{"role": "tool", "tool_call_id": id, "content": output} for id in ids]
        return [{"role": "assistant", "tool_calls": calls}, *results]
    if format == "openai_responses":
        call = {"type": "function_call", "name": "look", "arguments": '{"n":1}'}
        result = {"type": "function_call_output", "output": output}
        return [item | {"call_id": id} for item in (call, result) for id in ids]
    if format == "anthropic":
        calls = [{"type": "tool_use", "id": id, "name": "look", "input": {"n": 1}} for id in ids]
        results = [{"type": "tool_result", "tool_use_id": id, "content": output} for id in ids]
        return [{"role": "assistant", "content": calls}, {"role": "user", "content": results}]
    calls = [{"functionCall": {"name": "look", "args": {"n": 1}}} for _ in ids]
    response = {} if output == "{}" else {"rows": output.split()}
    results = [{"functionResponse": {"name": "look", "response": response}} for _ in ids]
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

    def fit(self, request, max_tokens, **options):
        whole = self.read(request)
        return fit_request(request, whole, self.read, self.count, max_tokens=max_tokens, **options)


@pytest.mark.slow
@pytest.mark.parametrize("format", FORMATS)
@hypothesis_settings(max_examples=40)
@given(
    turns=st.lists(st.tuples(st.integers(1, 300), st.integers(0, 2)), max_size=8),
    last_steps=st.integers(0, 3),
    share=st.floats(0, 1.1),
)
def test_the_longest_valid_request_that_fits_is_returned(format, turns, last_steps, share):
    groups, order = [], []  # in the request's order, and by index in the order of dropping
    for at, (length, steps) in enumerate(turns):
        first = len(groups)
        groups.append(said(format, "user", "q" * length))
        groups += [step(format, f"{at}-{n}a", f"{at}-{n}b") for n in range(steps)]
        groups.append(said(format, "assistant", "a"))
        order += [{first + 1 + n} for n in range(steps)] + [{first, len(groups) - 1}]
    groups.append(said(format, "user", "Well?"))
    order += [{len(groups) + n} for n in range(last_steps - 1)]
    groups += [step(format, f"last-{n}") for n in range(last_steps)]
    valid = [
        request_of(format, [m for at, group in enumerate(groups) if at not in gone for m in group])
        for gone in (set().union(*order[:n]) for n in range(len(order) + 1))
    ]
    fitter = Fitter(format)
    least, most = fitter.size(valid[-1]), fitter.size(valid[0])
    max_tokens = least + int(share * (most - least))

    request, dropped, _, counted = fitter.fit(valid[0], max_tokens)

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


@pytest.mark.parametrize("format", FORMATS)
def test_an_agents_task_outlives_its_steps(format):
    task, go_on = said(format, "user", "Mend the build."), said(format, "user", "Yes, go on")
    steps = [m for n in range(40) for m in step(format, str(n), output="x" * 2_000)]
    request = request_of(format, [*task, *steps, *said(format, "assistant", "Shall I?"), *go_on])

    fitted = Fitter(format).fit(request, 80_000)

    assert 77_000 < fitted.counted.high <= 80_000
    assert task[0] in fitted.request[FORMATS[format].messages_field]


def test_a_summary_stays():
    summary = {"role": "assistant", "content": [{"type": "compaction", "content": "So far."}]}
    ask, long = said("anthropic", "user", "Go on"), said("anthropic", "assistant", "x" * 900)
    request = {"messages": [*ask, summary, *ask, *long, *ask]}
    assert Fitter("anthropic").fit(request, 300).request["messages"] == [*ask, summary, *ask]


def test_claudes_turn_in_progress_keeps_the_thinking_that_opens_it():
    steps = [step("anthropic", str(n), output="x" * 900) for n in range(3)]
    steps[0][0]["content"].insert(0, {"type": "thinking", "thinking": "Hm.", "signature": "s"})
    request = {"messages": [*said("anthropic", "user", "Go"), *(m for each in steps for m in each)]}
    fitter = Fitter("anthropic")
    assert fitter.fit(request, fitter.size(request) - 1).dropped == [3, 4]


def test_images_by_url_are_given_their_most():
    picture = {"type": "image_url", "image_url": {"url": "https://example.com/cat.png"}}
    with pytest.raises(InvalidInput) as caught:
        Fitter("openai_chat").fit({"messages": [{"role": "user", "content": [picture] * 20}]}, 100)
    assert caught.value.parameters["value"] >= 20 * (85 + 8 * 170)


def test_what_has_no_bound_needs_its_room_stated_unless_it_is_dropped():
    audio = {"role": "user", "content": [{"type": "input_audio", "input_audio": {"data": "AA"}}]}
    later = [*said("openai_chat", "assistant", "a" * 100), *said("openai_chat", "user", "Why?")]
    request, fitter = {"messages": [audio, *later]}, Fitter("openai_chat")

    with pytest.raises(InvalidInput) as caught:
        fitter.fit(request, 1_000)
    assert caught.value.code == "uncounted_tokens_required"
    assert fitter.fit(request, 1_000, uncounted_tokens=500).dropped == []
    assert fitter.fit(request, 1_000, uncounted_tokens=950).dropped == [0, 1]
    assert fitter.fit(request, 50).dropped == [0, 1]


@pytest.mark.parametrize("format", FORMATS)
def test_a_long_result_is_trimmed_before_anything_is_dropped(format):
    steps = [*step(format, "a", output="short"), *step(format, "b", output=f"A{' x' * 50_000} Z")]
    request, fitter = request_of(format, [*said(format, "user", "Look"), *steps]), Fitter(format)
    sent, field = copy.deepcopy(request), FORMATS[format].messages_field
    with pytest.raises(InvalidInput, match="trim_results"):
        fitter.fit(request, 5_000)

    fitted = fitter.fit(request, 5_000, may_trim=True)

    assert (fitted.dropped, fitted.trimmed) == ([], [len(sent[field]) - 1])
    assert 4_900 < fitter.size(fitted.request) <= 5_000
    assert (request, fitted.request[field][:-1]) == (sent, sent[field][:-1])
    result = json.dumps(fitted.request[field][-1])
    assert result.index("A") < result.index("characters left out") < result.index("Z")


def test_steps_go_once_their_results_are_as_short_as_they_may_be():
    parts = [{"type": "text", "text": "x" * 1_000}] * 3
    steps = [m for n in range(10) for m in step("anthropic", str(n), output=parts)]
    request, fitter = {"messages": [*said("anthropic", "user", "Go"), *steps]}, Fitter("anthropic")
    fitted = fitter.fit(request, 2_000, may_trim=True)
    assert (fitted.dropped, fitted.trimmed) == ([*range(1, 15)], [16, 18, 20])
    assert fitter.size(fitted.request) <= 2_000


def test_a_system_messages_effort_outlives_its_turn():
    effort = {"role": "system", "output_config": {"effort": "low"}}
    ask, long = said("anthropic", "user", "Go"), said("anthropic", "assistant", "x" * 900)
    fitted = Fitter("anthropic").fit({"messages": [*ask, effort, *long, *ask]}, 100)
    assert fitted.request == {"messages": [*ask, effort]}


def test_claudes_system_message_outlives_its_turn():
    turns = [("user", "a" * 99), ("system", "Hush."), ("assistant", "b"), ("user", "c")]
    request = {"system": "Be brief.", "messages": [said("anthropic", *turn)[0] for turn in turns]}
    assert Fitter("anthropic").fit(request, 60).request == {
        "system": [{"type": "text", "text": "Be brief."}, {"type": "text", "text": "Hush."}],
        "messages": said("anthropic", "user", "c"),
    }


@pytest.mark.parametrize("name", ["Qwen3-Coder", "Mistral-Nemo", "gemma-4", "GLM-4.6"])
def test_every_format_gives_an_open_model_the_same_prompt(with_published, name):
    counter, counts = TemplateCounter(with_published(name)), set()
    for format in FORMATS:
        messages = [*said(format, "user", "Well?"), *step(format, "call_0123456789", "toolu_9")]
        counted = counter(read_request(format, request_of(format, messages), 99))
        parts = vars(counted.parts)
        # Nemo's template drops the system text when a chat ends with a result.
        assert counted.is_exact == (name != "Mistral-Nemo")
        assert sum(parts.pop("messages")) + sum(parts.values()) == counted.count
        assert min(parts["tools"], parts["overhead"]) > 0
        counts.add(counted.count)
    assert len(counts) == 1
