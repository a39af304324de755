"""vLLM is transformers behind a route, so transformers is the oracle."""

import json
from functools import cache

import pytest
from tokenizers import Tokenizer, decoders, models
from transformers import PreTrainedTokenizerFast

from support.problems import problem

TEXT = "Hello  naïve 雪 🦙\n<|endoftext|></s>[SEP]<|eot_id|> 2024 ."
CLEAN_UP = "clean_up_tokenization_spaces"
CLEAN_UP_BPE = f"{CLEAN_UP}_for_bpe_even_though_it_will_corrupt_output"
CHAT = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Is it 雪?"}]
WEATHER = {"name": "weather", "description": "Today's", "parameters": {"type": "object"}}


@pytest.fixture(scope="module")
def oracle(folder_of):
    return cache(lambda name: PreTrainedTokenizerFast.from_pretrained(folder_of(name)))


@pytest.fixture
def tokenize(server):
    return lambda name, **body: server.post(
        f"/compat/vllm/{server.reference(name)}/tokenize", **body
    )


def chat_ids(tokenizer, messages, **options):
    options = {"add_generation_prompt": True, **options}
    return tokenizer.apply_chat_template(messages, return_dict=False, **options)


def test_max_model_len_is_the_window_of_a_model_that_the_registry_knows(server):
    def max_model_len(**body):
        return server.post("/compat/vllm/windowed/tokenize", prompt="a", **body)["max_model_len"]

    server.train("windowed", ["low low low lower"])
    assert max_model_len(model="unheard-of") == max_model_len(model=7) == 2**31 - 1
    entry = {"vocabulary": "windowed", "context_window": 4_096}
    server.http.put("/models/windowed-chat", json=entry).raise_for_status()
    assert max_model_len() == max_model_len(model="windowed-chat") == 4_096
    assert max_model_len(model="gpt-4o") == 128_000


@pytest.mark.parametrize("name", ["llama3", "qwen3", "mistral", "bert"])
def test_a_prompt_has_the_ids_and_spellings_of_transformers(server, tokenize, oracle, name):
    ids = oracle(name).encode(TEXT)

    assert tokenize(name, model="any", prompt=TEXT, return_token_strs=True) == {
        "count": len(ids),
        "max_model_len": 2**31 - 1,
        "tokens": ids,
        "token_strs": oracle(name).convert_ids_to_tokens(ids),
    }
    bare = tokenize(name, prompt=TEXT, add_special_tokens=False, return_token_strs=None, extra=1)
    assert bare["tokens"] == oracle(name).encode(TEXT, add_special_tokens=False)
    assert bare["token_strs"] is None
    assert server.post(f"/compat/vllm/{server.reference(name)}/detokenize", tokens=ids) == {
        "prompt": oracle(name).decode(ids)
    }


@pytest.mark.parametrize(
    ("model", "settings", "is_cleaned"),
    [
        (models.Unigram, {CLEAN_UP: True}, True),
        (models.Unigram, {CLEAN_UP: False}, False),
        (models.BPE, {CLEAN_UP: True}, False),
        (models.BPE, {CLEAN_UP: True, CLEAN_UP_BPE: True}, True),
    ],
)
def test_spaces_are_cleaned_up_where_transformers_does(
    server, unique, tmp_path, model, settings, is_cleaned
):
    text = "do n't , ok . I 'm ' sure ' it 's we 've you 're ? so !"
    tokens = ["<unk>", *sorted(set(text))]
    library = Tokenizer(
        model([(token, -1.0) for token in tokens], 0)
        if model is models.Unigram
        else model({token: at for at, token in enumerate(tokens)}, [], unk_token="<unk>")
    )
    library.decoder = decoders.Fuse()
    library.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(settings))
    ids = library.encode(text).ids
    expected = PreTrainedTokenizerFast.from_pretrained(tmp_path).decode(ids)
    assert (expected != text) == is_cleaned

    server.import_files(unique, *tmp_path.iterdir())
    assert server.post(f"/compat/vllm/{unique}/detokenize", tokens=ids) == {"prompt": expected}
    assert server.post("/decode", vocabulary=unique, ids=ids)["text"] == text


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"add_generation_prompt": False},
        {"add_generation_prompt": False, "continue_final_message": True},
    ],
)
@pytest.mark.parametrize("name", ["llama3", "qwen3"])
def test_a_chat_has_the_ids_of_its_template(tokenize, oracle, name, options):
    assert tokenize(name, messages=CHAT, **options)["tokens"] == chat_ids(
        oracle(name), CHAT, **options
    )


def test_a_chat_gains_a_second_start_token_only_when_asked(server, unique):
    server.train(unique, ["x"], bos_token="<s>", chat_template="{{ bos_token }}a")
    path = f"/compat/vllm/{unique}/tokenize"

    assert server.post(path, messages=CHAT)["tokens"] == [256, 97]
    assert server.post(path, messages=CHAT, add_special_tokens=True)["tokens"] == [256, 256, 97]


def test_parts_tools_and_tool_calls_are_reshaped_as_vllm_does(tokenize, oracle):
    def chat(question, nothing, arguments):
        call = {"type": "function", "function": {"name": "weather", "arguments": arguments}}
        return [
            {"role": "user", "content": question},
            {"role": "assistant", "content": nothing, "tool_calls": [call]},
            {"role": "tool", "content": "snow"},
        ]

    answer = tokenize(
        "qwen3",
        messages=chat([{"type": "text", "text": "One"}, "two"], None, '{"at":"Oslo","days":1}'),
        tools=[{"function": {"parameters": {}, "name": "weather"}}],
        chat_template_kwargs={"enable_thinking": False, "add_generation_prompt": False},
    )

    function = {"name": "weather", "description": None, "parameters": {}}
    assert answer["tokens"] == chat_ids(
        oracle("qwen3"),
        chat("One\ntwo", "", {"at": "Oslo", "days": 1}),
        tools=[{"type": "function", "function": function}],
        enable_thinking=False,
    )


def test_a_developer_message_becomes_a_system_message(tokenize, oracle):
    sent = [{**CHAT[0], "role": "developer"}, CHAT[1]]
    assert tokenize("qwen3", messages=sent)["tokens"] == chat_ids(oracle("qwen3"), CHAT)


def test_a_template_that_loops_over_parts_gets_no_line_break_between_them(server, unique):
    template = (
        "{% for m in messages %}{% if m.content is string %}{{ m.content }}{% else %}"
        "{% for part in m['content'] %}{{ part.text }}{% endfor %}{% endif %}{% endfor %}"
    )
    server.train(unique, ["x"], chat_template=template)
    chat = [{"role": "user", "content": [{"type": "text", "text": text} for text in "ab"]}]

    assert server.post(f"/compat/vllm/{unique}/tokenize", messages=chat)["tokens"] == [97, 98]


def test_tools_that_a_template_never_reads_add_nothing(tokenize, oracle):
    tools = [{"type": "function", "function": WEATHER}]
    expected = chat_ids(oracle("llama3"), CHAT, tools=tools)
    assert tokenize("llama3", messages=CHAT, tools=tools)["tokens"] == expected


def test_tokenizer_info_has_the_roles_and_the_template(server, oracle):
    response = server.http.get("/compat/vllm/" + server.reference("llama3") + "/tokenizer_info")

    info, expected = response.json(), oracle("llama3")
    assert (info["bos_token"], info["eos_token"]) == (expected.bos_token, expected.eos_token)
    assert info["chat_template"] == expected.chat_template
    assert info["tokenizer_class"] == "PreTrainedTokenizerFast"
    assert response.headers["Tokenry-Vocabulary"] == server.reference("llama3")


@pytest.mark.parametrize(
    ("route", "body", "code"),
    [
        ("tokenize", {}, "invalid_request"),
        ("tokenize", {"prompt": ["a"]}, "invalid_request"),
        ("tokenize", {"messages": CHAT, "continue_final_message": True}, "cannot_continue_message"),
        ("tokenize", {"messages": CHAT, "chat_template": "{{ 1 }}"}, "chat_template_not_accepted"),
        ("tokenize", {"messages": CHAT, "tools": [WEATHER]}, "invalid_tool"),
        (
            "tokenize",
            {"messages": [{"role": "user", "content": [{"type": "image_url"}]}]},
            "unsupported_content",
        ),
        ("detokenize", {"tokens": [1, -1]}, "unknown_id"),
    ],
)
def test_a_bad_request_is_a_400_in_vllms_shape(server, route, body, code):
    response = server.http.post(f"/compat/vllm/{server.reference('qwen3')}/{route}", json=body)

    refusal = problem(response, 400, code)
    error = {"message": refusal["detail"], "type": "BadRequestError", "param": None, "code": 400}
    assert refusal["error"] == error


def test_an_unknown_vocabulary_is_a_model_not_found(server):
    response = server.http.post("/compat/vllm/absent/tokenize", json={"prompt": "a"})
    assert problem(response, 404, "unknown_vocabulary")["error"]["type"] == "NotFoundError"
