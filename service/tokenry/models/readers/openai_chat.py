"""The body of OpenAI's Chat Completions, with the fields that vLLM adds to it."""

from collections.abc import Collection, Iterator
from typing import Any

from tokenry.chat.conversation import (
    Conversation,
    Json,
    Message,
    Part,
    Pdf,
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
from tokenry.models.readers.images import image_from_url
from tokenry.models.readers.node import Node, without

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "developer",
    "user": "user",
    "assistant": "assistant",
    "tool": "tool",
    "function": "tool",
}
# Blocks of other formats, which would otherwise pass for parts that only OpenAI can count.
_FOREIGN_PARTS = ("tool_use", "tool_result", "input_text", "output_text", "input_image")


def read(request: Node) -> Conversation:
    messages = request["messages"].messages()
    functions = []
    for tool in request["tools"].items():
        if tool["type"].text() in ("function", ""):
            functions.append(tool)
        else:
            tool.leave_uncounted()
    response_format = request["response_format"]
    return Conversation(
        format="openai_chat",
        model=request["model"].text(),
        messages=[_message(message) for message in messages],
        tools=[
            *(read_function(tool["function"].required(), tool.value) for tool in functions),
            *map(read_function, request["functions"].items()),
        ],
        tool_choice=read_tool_choice(request["tool_choice"] or request["function_call"]),
        schema=read_schema(response_format, response_format["json_schema"]),
        thinking=read_effort(request["reasoning_effort"]),
        max_output_tokens=(request["max_completion_tokens"] or request["max_tokens"]).count(),
        template_options=_template_options(request),
        asks_for_json=response_format["type"].text() == "json_object",
    )


def drop(request: Json, dropped: Collection[int]) -> dict[str, Any]:
    return {**request, "messages": without(request["messages"], dropped)}


def read_function(function: Node, as_sent: Json | None = None) -> Tool:
    name = function["name"].required().text()
    return Tool(name, function["description"].text(), function["parameters"].object(), as_sent)


def read_file(part: Node, file: Node) -> Part:
    """Return an inline PDF, or else a part that only OpenAI can count."""
    data, detail = file["file_data"].text(), file["detail"].text()
    encoded = data.partition(",")[2] if data.startswith("data:") else data
    is_pdf = data.startswith("data:application/pdf") or encoded.startswith("JVBERi0")
    return Pdf(part.pointer, encoded, detail) if is_pdf else part.opaque()


def read_tool_choice(choice: Node) -> ToolChoice:
    if isinstance(choice.value, str):
        return ToolChoice(choice.choice(("auto", "none", "required")))
    name = (choice["function"]["name"] or choice["custom"]["name"] or choice["name"]).text()
    return ToolChoice("required", name) if name else ToolChoice()


def read_schema(response_format: Node, described: Node) -> ResponseSchema | None:
    if response_format["type"].text() != "json_schema":
        return None
    schema = described.required()["schema"].object()
    return ResponseSchema(schema, described["name"].text(), described["description"].text())


def read_effort(effort: Node) -> ThinkingSettings:
    if not effort:
        return ThinkingSettings()
    return ThinkingSettings("disabled" if effort.text() == "none" else "enabled", effort.text())


def _template_options(request: Node) -> Json:
    options: dict[str, Any] = {"chat_template_kwargs": request["chat_template_kwargs"].object()}
    for name in ("add_generation_prompt", "continue_final_message"):
        if flag := request[name]:
            if not isinstance(flag.value, bool):
                raise flag.refusal("must be true or false")
            options[name] = flag.value
    return options


def _message(message: Node) -> Message:
    role, name = _ROLES[message["role"].choice(_ROLES)], message["name"].text()
    content = message["content"] if role in ("assistant", "tool") else message["content"].required()
    parts = list(_content(content))
    if role == "tool":
        return Message(
            role, [ToolResult(content.pointer, message["tool_call_id"].text(), parts, name)]
        )
    # Some servers return the same reasoning under both names.
    if reasoning := next(filter(None, [message["reasoning_content"], message["reasoning"]]), None):
        parts.insert(0, Thinking(reasoning.pointer, reasoning.text()))
    if message["refusal"]:
        parts.append(Text(message["refusal"].text()))
    for call in message["tool_calls"].items():
        parts.append(_call(call["custom"] or call["function"].required(), call["id"].text()))
    if message["function_call"]:
        parts.append(_call(message["function_call"], ""))
    return Message(role, parts, name)


def _call(function: Node, call_id: str) -> ToolCall:
    sent = function["input"] or function["arguments"]
    arguments = sent.object() if isinstance(sent.value, dict) else sent.text()
    return ToolCall(sent.pointer, call_id, function["name"].required().text(), arguments)


def _content(content: Node) -> Iterator[Part]:
    if isinstance(content.value, str):
        yield Text(content.value)
        return
    if content and not isinstance(content.value, list):
        raise content.refusal("must be a string or a list of parts")
    for part in content.items():
        kind = part["type"].required().text()
        if kind in ("text", "refusal"):
            yield Text(part[kind].required().text())
        elif kind == "image_url":
            image = part["image_url"].required()
            if isinstance(image.value, str):
                yield image_from_url(image, part.pointer, "")
            else:
                yield image_from_url(image["url"], part.pointer, image["detail"].text())
        elif kind == "file":
            yield read_file(part, part["file"])
        elif kind in _FOREIGN_PARTS:
            raise part["type"].refusal("belongs to another format than openai_chat")
        else:
            yield part.opaque()
