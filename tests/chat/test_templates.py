"""Published templates, against transformers, vLLM's rules, openai-harmony and mistral-common."""

import json
from datetime import date

import pytest

from support.chats import by_transformers, say
from tokenry.chat.messages import count_messages, render_chat
from tokenry.errors import InvalidInput

WITH_CALLS = [
    *("GLM-4.6", "MiniMax-M2", "Qwen3-Coder", "Qwen3.5", "gemma-4", "granite"),
    *("DeepSeek-V3.1", "Llama-3.1", "Mistral-Nemo", "gpt-oss"),
]
CITY = {"type": "string", "description": "A city"}
PARAMETERS = {"type": "object", "properties": {"city": CITY}, "required": ["city"]}
WEATHER = {"name": "weather", "description": "Get the weather", "parameters": PARAMETERS}
TOOLS = [{"type": "function", "function": WEATHER}]
ARGUMENTS = {"city": "東京", "days": 10**21}


def parts(*texts):
    return [{"type": "text", "text": text} for text in texts]


def call(arguments):
    function = {"name": "weather", "arguments": arguments}
    return {"id": "a1b2c3d4e", "type": "function", "function": function}


def with_call(arguments, content=""):
    return [
        say("user", "Is it snowing?"),
        say("assistant", content, tool_calls=[call(arguments)]),
        say("tool", "Snow", tool_call_id="a1b2c3d4e"),
    ]


@pytest.mark.parametrize("name", WITH_CALLS)
def test_arguments_in_json_text_render_as_the_object_does(with_published, name):
    tokenizer, tools = with_published(name), None if "DeepSeek" in name else TOOLS
    sent = with_call(json.dumps(ARGUMENTS, separators=(",", ":")), content=None)
    expected = by_transformers(tokenizer, with_call(ARGUMENTS), tools)
    assert render_chat(tokenizer, sent, tools=tools) == expected


def test_a_template_that_needs_text_and_a_null_gets_them(with_source, reference_data):
    config = reference_data / "vocabularies/deepseek-v3/tokenizer_config.json"
    tokenizer = with_source(json.loads(config.read_text())["chat_template"])
    text = json.dumps(ARGUMENTS, ensure_ascii=False)
    expected = by_transformers(tokenizer, with_call(text, content=None))
    assert text in expected
    assert render_chat(tokenizer, with_call(text)) == expected
    assert render_chat(tokenizer, with_call(ARGUMENTS, content=None)) == expected
    with pytest.raises(InvalidInput, match="leaves out tool call 0 of message 1"):
        count_messages(tokenizer, with_call(text, "Wait."))


@pytest.mark.parametrize("arguments", ['{"city": ', "[1]", "[" * 100_000])
def test_arguments_that_are_no_object_are_refused_unless_printed_as_text(with_published, arguments):
    assert arguments in render_chat(with_published("granite"), with_call(arguments))
    with pytest.raises(InvalidInput) as refusal:
        render_chat(with_published("gpt-oss"), with_call(arguments))
    assert refusal.value.pointer == "/messages/1/tool_calls/0/function/arguments"


@pytest.mark.parametrize("content", ["Hello there world", parts("Hello there", " world")])
@pytest.mark.parametrize(
    "body",
    ["{% for p in m.content %}{{ p.text }}{% endfor %}", "{{ m['content'][0]['text'] }}"],
)
def test_a_template_that_reads_only_parts_gets_all_the_text(with_source, body, content):
    tokenizer = with_source("{% for m in messages %}" + body + "{% endfor %}")
    assert render_chat(tokenizer, [say("user", content)]) == "Hello there world"


@pytest.mark.parametrize("name", ["GLM-4.6", "Kimi", "Qwen3.5", "gemma-4", "granite"])
def test_a_template_that_loops_over_parts_joins_them_itself(with_published, name):
    tokenizer, chat = with_published(name), [say("user", parts("One ", "two"))]
    assert render_chat(tokenizer, chat) == by_transformers(tokenizer, chat)


@pytest.mark.parametrize("name", WITH_CALLS)
def test_no_role_has_its_parts_printed_as_a_list(with_published, name):
    plain = [
        say("system", "Be brief."),
        *with_call({}),
        say("assistant", "Yes."),
        say("user", "Ta"),
    ]
    in_parts = [m | {"content": parts(m["content"])} if m["content"] else m for m in plain]
    prompt = render_chat(with_published(name), in_parts)
    assert "'text'" not in prompt
    assert '"text"' not in prompt
    assert "Snow" in prompt


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("gemma-4", "developer A|system B|user C|assistant D|developer E|user F|developer G"),
        ("granite", "system A\n\nB\n\nE\n\nG|user C|assistant D|user F"),
        ("Qwen3.5", "system A\n\nB\n\nE\n\nG|user C|assistant D|user F"),
    ],
)
def test_a_developer_message_is_placed_as_vllm_places_it(with_published, name, expected):
    def chat(text):
        return [say(*message.split(" ")) for message in text.split("|")]

    tokenizer = with_published(name)
    sent = chat("developer A|system B|user C|assistant D|developer E|user F|developer G")
    prompt = render_chat(tokenizer, sent, developer_as_system=True)
    assert prompt == by_transformers(tokenizer, chat(expected))


def test_gpt_oss_differs_from_harmony_as_the_manual_says(
    with_published, reference_data, monkeypatch
):
    monkeypatch.setenv("TIKTOKEN_ENCODINGS_BASE", str(reference_data / "vocabularies/tiktoken"))
    import openai_harmony as harmony

    encoding = harmony.load_harmony_encoding("HarmonyGptOss")
    message = harmony.Message.from_role_and_content

    def by_harmony(*messages):
        system = harmony.SystemContent.new().with_conversation_start_date(date.today().isoformat())
        chat = harmony.Conversation.from_messages([message("system", system), *messages])
        ids = encoding.render_conversation_for_completion(chat, harmony.Role.ASSISTANT)
        return encoding.decode(ids)

    def by_template(messages, **options):
        return render_chat(with_published("gpt-oss"), messages, **options)

    question, answer = message("user", "Is it snowing?"), message("assistant", "Yes.")
    plain = [say("user", "Is it snowing?"), say("assistant", "Yes."), say("user", "Is it snowing?")]
    assert by_template(plain) == by_harmony(question, answer.with_channel("final"), question)

    instructions = message("developer", harmony.DeveloperContent.new().with_instructions("Hush."))
    assert by_template([say("system", "Hush."), plain[0]]) == by_harmony(
        instructions, question
    ).replace("Hush.", "Hush.\n\n")

    tools = harmony.DeveloperContent.new().with_function_tools([harmony.ToolDescription(**WEATHER)])
    called = message("assistant", '{"city":"Oslo"}').with_channel("commentary")
    author = harmony.Author.new("tool", "functions.weather")
    result = harmony.Message.from_author_and_content(author, "Snow").with_channel("commentary")
    expected = by_harmony(
        message("developer", tools),
        question,
        called.with_recipient("functions.weather").with_content_type("json"),
        result.with_recipient("assistant"),
    )
    assert by_template(with_call('{"city":"Oslo"}'), tools=TOOLS) == expected.replace(
        '"city":"Oslo"', '"city": "Oslo"'
    ).replace(">Snow<", '>"Snow"<')


@pytest.mark.filterwarnings("ignore")
def test_mistral_nemo_differs_from_mistral_common_as_the_manual_says(with_published):
    from mistral_common.protocol.instruct.request import ChatCompletionRequest
    from mistral_common.tokens.tokenizers.mistral import MistralTokenizer

    library, tokenizer = MistralTokenizer.v3(is_tekken=True), with_published("Mistral-Nemo")

    def by_library(messages, tools=None):
        request = ChatCompletionRequest.from_openai(messages, tools)
        return library.encode_chat_completion(request).text

    plain = [say("system", "Hush."), say("user", "Hi"), say("assistant", "Yes."), say("user", "Ta")]
    assert render_chat(tokenizer, plain) == by_library(plain)

    calling = [plain[0], *with_call('{"city":"Oslo"}', content=None)]
    assert render_chat(tokenizer, calling, tools=TOOLS) == by_library(calling, TOOLS).replace(
        '"content": "Snow"', '"content": Snow'
    ).replace("Hush.\n\n", "")
