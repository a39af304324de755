"""The body of OpenAI's Chat Completions, with the fields that vLLM adds to it."""

from collections.abc import Collection, Iterator
from typing import Any

from tokenry.chat.conversation import (
    Conversation,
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
from tokenry.models.readers.images import image_from_url
from tokenry.models.readers.node import Node, without

# `messages`, and the fields that add nothing to the prompt.
_UNDERSTOOD = {
    *("model", "stream", "stream_options", "temperature", "top_p", "top_logprobs", "store"),
    *("metadata", "user", "safety_identifier", "service_tier", "prompt_cache_key"),
    *("messages", "max_tokens", "max_completion_tokens", "n", "seed", "stop", "logprobs"),
    *("logit_bias", "frequency_penalty", "presence_penalty", "reasoning_effort"),
}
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
    tools = request["tools"].items()
    functions = [tool for tool in tools if tool["type"].text() in ("function", "")]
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
        uncounted=[
            *(tool.pointer for tool in tools if tool["type"].text() not in ("function", "")),
            # A `system` field belongs to Anthropic's format, and only some gateways read it.
            *request.pointers_to("web_search_options", "system"),
        ],
        template_options=_template_options(request),
        is_fully_understood=request.has_only(_UNDERSTOOD)
        and all(message.has_only(("role", "content", "name")) for message in messages),
    )


def drop(request: Json, dropped: Collection[int]) -> dict[str, Any]:
    return {**request, "messages": without(request["messages"], dropped)}


def read_function(function: Node, as_sent: Json | None = None) -> Tool:
    name = function["name"].required().text()
    return Tool(name, function["description"].text(), function["parameters"].object(), as_sent)


def read_tool_choice(choice: Node) -> ToolChoice:
    if isinstance(choice.value, str):
        return ToolChoice(choice.choice(("auto", "none", "required")))
    name = (choice["function"]["name"] or choice["name"]).text()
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
        return Message(role, [ToolResult(message["tool_call_id"].text(), parts, name)])
    if reasoning := message["reasoning_content"] or message["reasoning"]:
        parts.insert(0, Thinking(reasoning.pointer, reasoning.text()))
    if message["refusal"]:
        parts.append(Text(message["refusal"].text()))
    parts += map(Opaque, message.pointers_to("audio"))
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
        elif kind in _FOREIGN_PARTS:
            raise part["type"].refusal("belongs to another format than openai_chat")
        else:
            yield Opaque(part.pointer)
