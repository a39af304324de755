"""The body of Anthropic's Messages API."""

from collections.abc import Collection, Iterator
from typing import Any

from tokenry.chat.conversation import (
    Conversation,
    Image,
    Json,
    Message,
    Opaque,
    Part,
    ResponseSchema,
    Role,
    Text,
    Thinking,
    ThinkingSettings,
    Tool,
    ToolCall,
    ToolChoice,
    ToolResult,
)
from tokenry.models.readers.images import image_from_base64
from tokenry.models.readers.node import Node, without

_ROLES: tuple[Role, ...] = ("user", "assistant", "system")


def read(request: Node) -> Conversation:
    tools, hosted = [], []
    for tool in request["tools"].items():
        if tool["function"]:
            raise tool["function"].refusal("belongs to the format openai_chat")
        if tool["type"].text() in ("", "custom") and not tool["defer_loading"].value:
            name, schema = tool["name"].required().text(), tool["input_schema"].required().object()
            tools.append(Tool(name, tool["description"].text(), schema))
            hosted += tool.pointers_to("input_examples")
        else:
            hosted.append(tool.pointer)
    output_format = request["output_config"]["format"] or request["output_format"]
    return Conversation(
        format="anthropic",
        model=request["model"].text(),
        messages=[_message(message) for message in request["messages"].messages()],
        system=list(_content(request["system"])),
        tools=tools,
        tool_choice=_tool_choice(request["tool_choice"]),
        schema=ResponseSchema(output_format["schema"].object()) if output_format else None,
        thinking=_thinking(request["thinking"]["type"].text(), request["output_config"]),
        max_output_tokens=request["max_tokens"].count(),
        uncounted=hosted + request.pointers_to("mcp_servers", "container", "context_management"),
        provider_may_shorten=bool(request["context_management"].value),
    )


def drop(request: Json, dropped: Collection[int]) -> dict[str, Any]:
    """A system message cannot come first, so one whose turn is dropped joins `system`."""
    messages = without(request["messages"], dropped)
    first = next((at for at, message in enumerate(messages) if message["role"] != "system"), 0)
    if first == 0:
        return {**request, "messages": messages}
    contents = [request.get("system"), *(message["content"] for message in messages[:first])]
    system = [
        block
        for content in filter(None, contents)
        for block in ([{"type": "text", "text": content}] if isinstance(content, str) else content)
    ]
    return {**request, "system": system, "messages": messages[first:]}


def _tool_choice(choice: Node) -> ToolChoice:
    if not choice:
        return ToolChoice()
    kind = choice["type"].choice(("auto", "any", "tool", "none"))
    return ToolChoice(
        "auto" if kind == "auto" else "none" if kind == "none" else "required",
        choice["name"].text(),
        allows_parallel=not choice["disable_parallel_tool_use"].value,
    )


def _thinking(kind: str, output_config: Node) -> ThinkingSettings:
    effort, has_budget = output_config["effort"].text(), bool(output_config["task_budget"])
    match kind:
        case "enabled" | "disabled" | "adaptive":
            return ThinkingSettings(kind, effort, has_budget)
    return ThinkingSettings("unset", effort, has_budget)


def _message(message: Node) -> Message:
    if message["tool_calls"]:
        raise message["tool_calls"].refusal("belongs to the format openai_chat")
    return Message(message["role"].choice(_ROLES), list(_content(message["content"].required())))


def _content(content: Node, *, is_result: bool = False) -> Iterator[Part]:
    if isinstance(content.value, str):
        yield Text(content.value)
        return
    if content and not isinstance(content.value, list):
        raise content.refusal("must be a string or a list of blocks")
    for block in content.items():
        match block["type"].required().text():
            case "text":
                yield Text(block["text"].required().text())
            case "image" if block["source"].required()["type"].text() == "base64":
                yield image_from_base64(block["source"]["data"], block.pointer)
            case "image":
                yield Image(block.pointer, None)
            case "thinking" | "redacted_thinking":
                yield Thinking(block.pointer, block["thinking"].text())
            case "tool_use" if not is_result:
                name, arguments = block["name"].required().text(), block["input"]
                yield ToolCall(arguments.pointer, block["id"].text(), name, arguments.object())
            case "tool_result" if not is_result:
                parts = list(_content(block["content"], is_result=True))
                yield ToolResult(block["tool_use_id"].text(), parts)
            case "document" if block["source"]["type"].text() == "text":
                # Its text is counted. What the provider wraps it in is not known.
                yield Text(block["source"]["data"].text())
                yield Opaque(block.pointer)
            case _:
                yield Opaque(block.pointer)
