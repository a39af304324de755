"""The body of Anthropic's Messages API."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from tokenry.chat.conversation import (
    ClientTool,
    Conversation,
    Document,
    Image,
    Json,
    Message,
    Part,
    Pdf,
    ResponseSchema,
    Role,
    Summary,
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
_CLIENT_TOOL = re.compile(r"(bash|computer|memory|text_editor)_\d{8}")


def read(request: Node) -> Conversation:
    tools, client_tools = _tools(request["tools"])
    messages = request["messages"].messages()
    last_user = max((at for at, m in enumerate(messages) if m["role"].value == "user"), default=0)
    output_format = request["output_config"]["format"] or request["output_format"]
    edits = [edit["type"].text() for edit in request["context_management"]["edits"].items()]
    if request["thread"]["type"].text() != "create":
        request["thread"].leave_uncounted()
    return Conversation(
        format="anthropic",
        model=request["model"].text(),
        messages=[_message(each, is_past=at < last_user) for at, each in enumerate(messages)],
        system=list(_content(request["system"])),
        tools=tools,
        client_tools=client_tools,
        tool_choice=_tool_choice(request["tool_choice"]),
        schema=ResponseSchema(output_format["schema"].object()) if output_format else None,
        thinking=_thinking(request, edits),
        max_output_tokens=request["max_tokens"].count(),
        provider_may_shorten=bool(edits),
    )


def drop(request: Json, dropped: Collection[int]) -> dict[str, Any]:
    """A system message cannot come first. Its text joins `system`, and the rest of it moves on."""
    messages = without(request["messages"], dropped)
    first = next((at for at, message in enumerate(messages) if message["role"] != "system"), 0)
    if first == 0:
        return {**request, "messages": messages}
    system, moved = _blocks(request.get("system")), []
    for message in messages[:first]:
        is_cleared = message.get("clear_at") == "next_user_message"
        blocks = _blocks(message.get("content"))
        system += [block for block in blocks if block["type"] == "text" and not is_cleared]
        others = [block for block in blocks if block["type"] != "text"]
        rest = {"content": others, "output_config": message.get("output_config")}
        if kept := {name: value for name, value in rest.items() if value}:
            moved.append({"role": "system", **kept})
    shortened = {**request, "messages": [messages[first], *moved, *messages[first + 1 :]]}
    return shortened | {"system": system} if system else shortened


def _blocks(content: str | list[Json] | None) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}] if content else []
    return list(content or ())


def _tools(sent: Node) -> tuple[list[Tool], list[ClientTool]]:
    tools, client_tools = [], []
    for tool in sent.items():
        if tool["function"]:
            raise tool["function"].refusal("belongs to the format openai_chat")
        kind, name = tool["type"].text(), tool["name"]
        if tool["defer_loading"].value:
            tool.leave_uncounted()
        elif kind in ("", "custom"):
            schema = tool["input_schema"].required().object()
            tools.append(Tool(name.required().text(), tool["description"].text(), schema))
        elif known := _CLIENT_TOOL.fullmatch(kind):
            client_tools.append(ClientTool(tool.pointer, known[1]))
        else:
            tool.leave_uncounted()
    return tools, client_tools


def _tool_choice(choice: Node) -> ToolChoice:
    if not choice:
        return ToolChoice()
    kind = choice["type"].choice(("auto", "any", "tool", "none"))
    return ToolChoice(
        "auto" if kind == "auto" else "none" if kind == "none" else "required",
        choice["name"].text(),
        allows_parallel=not choice["disable_parallel_tool_use"].value,
    )


def _thinking(request: Node, edits: list[str]) -> ThinkingSettings:
    config, kind = request["output_config"], request["thinking"]["type"].text()
    mode: Any = kind if kind in ("enabled", "disabled") else "adaptive" if kind else "unset"
    return ThinkingSettings(
        mode,
        effort=config["effort"].text(),
        has_task_budget=bool(config["task_budget"]),
        keeps_earlier=any(edit.startswith("clear_thinking") for edit in edits) or None,
    )


def _message(message: Node, *, is_past: bool) -> Message:
    """`is_past` says that a user's message comes later."""
    if message["tool_calls"]:
        raise message["tool_calls"].refusal("belongs to the format openai_chat")
    role, content = message["role"].choice(_ROLES), message["content"]
    if role != "system":
        return Message(role, list(_content(content.required())))
    has_effort = message["output_config"]["effort"].text()
    parts = list(_content(content if has_effort else content.required()))
    is_cleared = message["clear_at"].text() == "next_user_message" and is_past
    return Message(role, [part for part in parts if not (is_cleared and isinstance(part, Text))])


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
            case "image":
                yield _image(block)
            case "document" if not block["citations"]["enabled"].value:
                yield from _document(block)
            case "thinking" | "redacted_thinking":
                encrypted = (block["signature"] or block["data"]).text()
                yield Thinking(block.pointer, block["thinking"].text(), len(encrypted))
            case "compaction":
                if summary := block["content"].text():  # with none, the compaction failed
                    yield Summary(summary)
            case "tool_use" if not is_result:
                name, arguments = block["name"].required().text(), block["input"]
                yield ToolCall(arguments.pointer, block["id"].text(), name, arguments.object())
            case "tool_result" if not is_result:
                yield ToolResult(
                    block["content"].pointer,
                    block["tool_use_id"].text(),
                    list(_content(block["content"], is_result=True)),
                    is_error=bool(block["is_error"].value),
                )
            case _:
                yield block.opaque()


def _image(block: Node) -> Image:
    source = block["source"].required()
    if source["type"].text() == "base64":
        return image_from_base64(source["data"], block.pointer)
    (source["url"] or source["file_id"]).required()
    return Image(block.pointer, size=None)


def _document(block: Node) -> Iterator[Part]:
    source = block["source"].required()
    headings = [text for name in ("title", "context") if (text := block[name].text())]
    match source["type"].text():
        case "base64":
            yield from map(Text, headings)
            yield Pdf(block.pointer, source["data"].required().text())
        case "text":
            yield Document("\n".join([*headings, source["data"].required().text()]))
        case "content":
            yield Document("\n".join(headings))
            yield from _content(source["content"].required(), is_result=True)
        case _:
            yield block.opaque()
