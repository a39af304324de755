"""The body of OpenAI's Responses API. Each item of `input` is one message."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from tokenry.chat.conversation import (
    AddedTools,
    Conversation,
    Image,
    Json,
    Message,
    Part,
    Role,
    Text,
    Thinking,
    ThinkingSettings,
    Tool,
    ToolCall,
    ToolResult,
)
from tokenry.models.readers.images import image_from_url
from tokenry.models.readers.node import Node, without
from tokenry.models.readers.openai_chat import (
    read_effort,
    read_file,
    read_function,
    read_schema,
    read_tool_choice,
)

_STORED_STATE = ("previous_response_id", "conversation", "prompt")
_ROLES: tuple[Role, ...] = ("system", "developer", "user", "assistant")


def read(request: Node) -> Conversation:
    sent, instructions = request["input"], request["instructions"].text()
    stored = [request[name] for name in _STORED_STATE if request[name].value]
    for field in stored:
        field.leave_uncounted()
    if isinstance(sent.value, str):
        messages = [Message("user", [Text(sent.value)])]
    else:
        items = sent.items() if stored or instructions else sent.messages()
        messages = [_item(item) for item in items]
    text_format = request["text"]["format"]
    return Conversation(
        format="openai_responses",
        model=request["model"].text(),
        messages=messages,
        system=[Text(instructions)] if instructions else [],
        tools=_tools(request["tools"]),
        tool_choice=read_tool_choice(request["tool_choice"]),
        schema=read_schema(text_format, text_format),
        thinking=_thinking(request["reasoning"]),
        max_output_tokens=request["max_output_tokens"].count(),
        provider_may_shorten=bool(request["context_management"].value),
    )


def drop(request: Json, dropped: Collection[int]) -> dict[str, Any]:
    return {**request, "input": without(request["input"], dropped)}


def _tools(sent: Node) -> list[Tool]:
    """Return the functions. The provider renders other tools in its own way."""
    functions = []
    for tool in sent.items():
        if tool["type"].required().text() == "function" and not tool["defer_loading"].value:
            tool["async"].leave_uncounted()
            functions.append(read_function(tool))
        else:
            tool.leave_uncounted()
    return functions


def _thinking(reasoning: Node) -> ThinkingSettings:
    if reasoning["mode"].text() != "standard":
        reasoning["mode"].leave_uncounted()  # "pro" has billed 1,549 tokens for a request of 18
    keeps_earlier = {"all_turns": True, "current_turn": False}.get(reasoning["context"].text())
    return replace(read_effort(reasoning["effort"]), keeps_earlier=keeps_earlier)


def _item(item: Node) -> Message:
    kind = item["type"].text() or ("item_reference" if item["id"] and not item["role"] else "")
    call_id = item["call_id"].text()
    match kind:
        case "message" | "":
            return Message(item["role"].choice(_ROLES), list(_content(item["content"].required())))
        case "function_call" | "custom_tool_call":
            arguments, name = item["input"] or item["arguments"], item["name"].required().text()
            namespace = item["namespace"].text()
            item["async"].leave_uncounted()
            call = ToolCall(arguments.pointer, call_id, name, arguments.text(), namespace)
            return Message("assistant", [call])
        case "function_call_output" | "custom_tool_call_output":
            output = item["output"].required()
            return Message("tool", [ToolResult(output.pointer, call_id, list(_content(output)))])
        case "reasoning":
            shown = item["content"].items() or item["summary"].items()
            text = "\n\n".join(part["text"].text() for part in shown)
            encrypted = item["encrypted_content"].text()
            return Message("assistant", [Thinking(item.pointer, text, len(encrypted))])
        case "additional_tools":
            return Message("developer", [AddedTools(_tools(item["tools"]))])
        case "compaction" | "configuration_update":  # kept, as system text is
            return Message("developer", [item.opaque()])
    is_output = kind.endswith(("_output", "_response"))
    return Message("tool" if is_output else "assistant", [item.opaque()])


def _content(content: Node) -> Iterator[Part]:
    if isinstance(content.value, str):
        yield Text(content.value)
        return
    if not isinstance(content.value, list):
        raise content.refusal("must be a string or a list of parts")
    for part in content.items():
        match part["type"].required().text():
            case "input_text" | "output_text" | "text":
                yield Text(part["text"].required().text())
            case "refusal":
                yield Text(part["refusal"].text())
            case "input_image" if part["image_url"]:
                yield image_from_url(part["image_url"], part.pointer, part["detail"].text())
            case "input_file":
                yield read_file(part, part)
            case "input_image":
                part["file_id"].required()
                yield Image(part.pointer, None, part["detail"].text())
            case _:
                yield part.opaque()
