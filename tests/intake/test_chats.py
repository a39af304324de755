import csv
import io
import json

import pytest

from intake.reading import documents, json_lines, parquet, refusal, start, texts, xlsx, zipped

USER, ASSISTANT = {"role": "user", "content": "Hi, 雪"}, {"role": "assistant", "content": "Hello"}
SYSTEM = {"role": "system", "content": "Be brief."}
CHAT = {"messages": [USER, ASSISTANT]}
CALL = {"name": "weather", "arguments": {"city": "Oslo"}}
TOOL = {"name": "weather", "parameters": {"type": "object", "properties": {"city": {}}}}


def chats(files, **options):
    intake = start(files, **options)
    found = [json.loads(text) for _, text in documents(intake)]
    assert intake.kind == "chats"
    return found


def as_csv(*rows):
    file = io.StringIO()
    csv.writer(file, delimiter=";").writerows(rows)
    return file.getvalue()


@pytest.mark.parametrize(
    "record",
    [
        CHAT,
        {"id": 7, "text": None, "Messages": [USER | {"name": None}, ASSISTANT], "tools": None},
        {"messages": json.dumps(CHAT["messages"])},
        {"conversation": [USER | {"role": "Human "}, ASSISTANT]},
        {
            "conversations": [
                {"from": "human", "value": "Hi, 雪"},
                {"from": "gpt", "value": "Hello"},
            ]
        },
        {"prompt": "Hi, 雪", "completion": "Hello"},
        {"prompt": [USER], "completion": [ASSISTANT]},
    ],
    ids=range(7),
)
def test_every_shape_of_a_chat_is_stored_alike(record):
    assert chats({"a.jsonl": json_lines([record])}) == [CHAT]
    assert chats({None: json_lines([record] * 2)}) == [CHAT] * 2
    assert chats({"a.json": json.dumps([record], indent=1)}) == [CHAT]


@pytest.mark.parametrize(
    "files",
    [
        {None: json.dumps(CHAT)},
        {"a.parquet": parquet([CHAT | {"id": 1}])},
        {"a.parquet": parquet([{"prompt": "Hi, 雪", "completion": "Hello"}])},
        {"a.csv": as_csv(["Examples"], [], ["id", "Prompt", "Completion"], [1, "Hi, 雪", "Hello"])},
        {"a.csv": as_csv(["messages"], [json.dumps(CHAT["messages"])])},
        {"a.xlsx": xlsx(A=[["prompt", "completion"], ["Hi, 雪", "Hello"]])},
    ],
    ids=range(6),
)
def test_chats_come_from_any_format(files):
    assert chats(files) == [CHAT]


def test_sharegpts_tools_calls_and_system_take_openais_form():
    turns = [
        {"from": "human", "value": "Hi, 雪"},
        {"from": "function_call", "value": json.dumps(CALL)},
        {"from": "observation", "value": "cold"},
        {"from": "gpt", "value": "Hello", "loss": False},
    ]
    record = {"conversations": turns, "system": "Be brief.", "tools": json.dumps([TOOL])}

    [chat] = chats({"a.jsonl": json_lines([record])})

    calling = {"role": "assistant", "tool_calls": [{"type": "function", "function": CALL}]}
    result, untrained = {"role": "tool", "content": "cold"}, {"loss": False, "weight": 0}
    assert chat["messages"] == [SYSTEM, USER, calling, result, ASSISTANT | untrained]
    assert chat["tools"] == [{"type": "function", "function": TOOL}]


def test_parquet_adds_no_other_tools_keys_to_a_schema():
    records = [
        CHAT | {"tools": [{"type": "function", "function": {"name": "a", "parameters": {key: 1}}}]}
        for key in ("x", "y")
    ]
    assert chats({"a.parquet": parquet(records)}) == records


def test_a_text_or_a_field_comes_before_a_chat():
    lines = {"a.jsonl": json_lines([CHAT | {"text": "rendered", "chosen": [SYSTEM, ASSISTANT]}])}
    assert texts(lines) == ["rendered"]
    assert texts(lines, field="messages.1.content") == ["Hello"]
    assert chats(lines, field="chosen") == [{"messages": [SYSTEM, ASSISTANT]}]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"messages": []}, "no messages"),
        ({"messages": "Hi"}, "no list in `messages`"),
        ({"messages": [USER, "Hello"]}, "not an object"),
        ({"messages": [{"content": "Hi"}]}, "no `role`"),
        ({"messages": [{"role": "user", "text": "Hi"}]}, "no `content`"),
        ({"messages": [{"role": "user", "content": 7}]}, "neither a string"),
        ({"conversations": [{"from": "narrator", "value": "Hi"}]}, "from 'narrator'"),
        ({"prompt": "Hi"}, "nor both a `prompt` and a `completion`"),
        (CHAT | {"tools": "none"}, "no list in `tools`"),
    ],
)
def test_a_bad_record_is_named_by_file_and_line(record, cause):
    error = refusal({"all.zip": zipped({"b.jsonl": json_lines([CHAT, record])})})
    assert (error.code, cause in error.detail) == ("bad_chat", True)
    assert error.detail.startswith("'b.jsonl' in 'all.zip': line 2 ")


def test_a_row_with_an_empty_cell_is_named():
    error = refusal({"a.csv": "prompt,completion\n,Hello\n"})
    assert (error.code, error.detail.startswith("'a.csv': line 2 ")) == ("bad_chat", True)


def test_chats_and_text_do_not_share_a_corpus():
    in_one = refusal({"a.jsonl": json_lines([CHAT, {"text": "a"}])})
    in_two = refusal({"README.md": "About", "a.jsonl": json_lines([CHAT])})
    assert (in_one.code, in_two.code) == ("mixed_corpus", "mixed_corpus")
    assert "'a.jsonl': line 1 has a chat, but line 2 has text" in in_one.detail
    assert "'README.md' has text" in in_two.detail
