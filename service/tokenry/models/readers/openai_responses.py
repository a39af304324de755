"""The body of OpenAI's Responses API. Each item of `input` is one message."""

from collections.abc import Collection, Iterator
from typing import Any

from tokenry.chat.conversation import (
    AddedTools,
    Conversation,
    Image,
    Json,
    Message,
    Opaque,
    Part,
    Role,
    Text,
    Thinking,
    Tool,
    ToolCall,
    ToolResult,
)
from tokenry.models.readers.images import image_from_url
from tokenry.models.readers.node import Node, without
from tokenry.models.readers.openai_chat import (
    read_effort,
    read_function,
    read_schema,
    read_tool_choice,
)

_STORED_STATE = ("previous_response_id", "conversation", "prompt")
_ROLES: tuple[Role, ...] = ("system", "developer", "user", "assistant")


def read(request: Node) -> Conversation:
    sent, instructions = request["input"], request["instructions"].text()
    stored = request.pointers_to(*_STORED_STATE)
    if isinstance(sent.value, str):
        messages = [Message("user", [Text(sent.value)])]
    else:
        items = sent.items() if stored or instructions else sent.messages()
        messages = [_item(item) for item in items]
    tools, hosted = _tools(request["tools"])
    text_format = request["text"]["format"]
    return Conversation(
        format="openai_responses",
        model=request["model"].text(),
        messages=messages,
        system=[Text(instructions)] if instructions else [],
        tools=tools,
        tool_choice=read_tool_choice(request["tool_choice"]),
        schema=read_schema(text_format, text_format),
        thinking=read_effort(request["reasoning"]["effort"]),
        max_output_tokens=request["max_output_tokens"].count(),
        uncounted=[*stored, *hosted],
        provider_may_shorten=bool(request["context_management"].value),
    )


def drop(request: Json, dropped: Collection[int]) -> dict[str, Any]:
    return {**request, "input": without(request["input"], dropped)}


def _tools(sent: Node) -> tuple[list[Tool], list[str]]:
    """Return the functions, and pointers to the tools that the provider renders in its own way."""
    functions, others = [], []
    for tool in sent.items():
        if tool["type"].required().text() == "function" and not tool["defer_loading"].value:
            functions.append(read_function(tool))
        else:
            others.append(tool.pointer)
    return functions, others


def _item(item: Node) -> Message:
    kind = item["type"].text() or ("item_reference" if item["id"] and not item["role"] else "")
    call_id = item["call_id"].text()
    match kind:
        case "message" | "":
            return Message(item["role"].choice(_ROLES), list(_content(item["content"].required())))
        case "function_call" | "custom_tool_call":
            arguments, name = item["input"] or item["arguments"], item["name"].required().text()
            namespace = item["namespace"].text()
            call = ToolCall(arguments.pointer, call_id, name, arguments.text(), namespace)
            return Message("assistant", [call])
        case "function_call_output" | "custom_tool_call_output":
            return Message("tool", [ToolResult(call_id, list(_content(item["output"].required())))])
        case "reasoning":
            shown = item["content"].items() or item["summary"].items()
            text = "\n\n".join(part["text"].text() for part in shown)
            return Message("assistant", [Thinking(item.pointer, text)])
        case "additional_tools":
            tools, hosted = _tools(item["tools"])
            return Message("developer", [AddedTools(tools), *map(Opaque, hosted)])
        case "compaction":  # stands for the turns before it, so it is kept as system text is
            return Message("developer", [Opaque(item.pointer)])
    is_output = kind.endswith(("_output", "_response"))
    return Message("tool" if is_output else "assistant", [Opaque(item.pointer)])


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
            case "input_image":
                yield Image(part.pointer, None, part["detail"].text())
            case _:
                yield Opaque(part.pointer)
