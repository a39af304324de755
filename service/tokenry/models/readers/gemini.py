"""The body of Gemini's generateContent or countTokens, in camel case or in snake case."""

import json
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

_ROLES: dict[str, Role] = {"user": "user", "model": "assistant", "function": "tool", "tool": "tool"}
_WRAPPERS = ("generateContentRequest", "generate_content_request")
_DECLARATIONS = ("functionDeclarations", "function_declarations")


def read(request: Node) -> Conversation:
    request = request["generateContentRequest"] or request
    config, system = request["generationConfig"], request["systemInstruction"]
    resolution = _resolution(config["mediaResolution"])
    tools = request["tools"].items(or_single=True)
    contents = request["contents"].messages(or_single=True)
    return Conversation(
        format="gemini",
        model=request["model"].text(),
        messages=[_message(content, resolution) for content in contents],
        system=[Text(system.value)] if isinstance(system.value, str) else _parts(system, ""),
        tools=[_tool(each) for tool in tools for each in tool["functionDeclarations"].items()],
        tool_choice=_tool_choice(request["toolConfig"]["functionCallingConfig"]),
        schema=_response_schema(config),
        thinking=_thinking(config["thinkingConfig"]),
        max_output_tokens=config["maxOutputTokens"].count(),
        uncounted=[
            *(tool.pointer for tool in tools if not tool.has_only(_DECLARATIONS)),
            *request.pointers_to("cachedContent"),
        ],
    )


def drop(request: Json, dropped: Collection[int]) -> dict[str, Any]:
    for wrapper in _WRAPPERS:
        if request.get(wrapper) is not None:
            inner = request[wrapper]
            return {**request, wrapper: {**inner, "contents": without(inner["contents"], dropped)}}
    return {**request, "contents": without(request["contents"], dropped)}


def _tool(declaration: Node) -> Tool:
    name, description = declaration["name"].required().text(), declaration["description"].text()
    if schema := declaration["parametersJsonSchema"]:
        return Tool(name, description, schema.object(), is_json_schema_field=True)
    return Tool(name, description, _as_json_schema(declaration["parameters"].object()))


def _response_schema(config: Node) -> ResponseSchema | None:
    if schema := config["responseJsonSchema"]:
        return ResponseSchema(schema.object(), is_json_schema_field=True)
    schema = config["responseSchema"]
    return ResponseSchema(_as_json_schema(schema.object())) if schema else None


def _as_json_schema(schema: Any) -> Any:
    """Google's own kind of schema writes its types in capitals."""
    if not isinstance(schema, dict):
        return schema
    converted = dict(schema)
    if isinstance(kind := schema.get("type"), str):
        converted["type"] = kind.lower()
    if "items" in schema:
        converted["items"] = _as_json_schema(schema["items"])
    if isinstance(properties := schema.get("properties"), dict):
        converted["properties"] = {name: _as_json_schema(each) for name, each in properties.items()}
    if isinstance(options := converted.pop("any_of", schema.get("anyOf")), list):
        converted["anyOf"] = [_as_json_schema(option) for option in options]
    return converted


def _tool_choice(config: Node) -> ToolChoice:
    mode = config["mode"].text().upper()
    return ToolChoice("required" if mode == "ANY" else "none" if mode == "NONE" else "auto")


def _thinking(config: Node) -> ThinkingSettings:
    budget, level = config["thinkingBudget"], config["thinkingLevel"].text().lower()
    if not (budget or level):
        return ThinkingSettings()
    return ThinkingSettings("disabled" if budget.value == 0 else "enabled", level)


def _resolution(level: Node) -> str:
    return level.text().lower().removeprefix("media_resolution_")


def _message(content: Node, resolution: str) -> Message:
    role = _ROLES[content["role"].choice(_ROLES)] if content["role"].text() else "user"
    content["parts"].required()
    return Message(role, _parts(content, resolution))


def _parts(content: Node, resolution: str) -> list[Part]:
    sent = content["parts"].items(or_single=True)
    return [part for each in sent for part in _read_part(each, resolution)]


def _read_part(part: Node, resolution: str) -> Iterator[Part]:
    resolution = _resolution(part["mediaResolution"]["level"]) or resolution
    if (signature := part["thoughtSignature"]).value:
        yield Thinking(signature.pointer)
    if text := part["text"]:
        yield Thinking(part.pointer, text.text()) if part["thought"].value else Text(text.text())
    elif call := part["functionCall"]:
        name, arguments = call["name"].required().text(), call["args"]
        yield ToolCall(arguments.pointer, call["id"].text(), name, arguments.object())
    elif result := part["functionResponse"]:
        value, name = result["response"].object(), result["name"].required().text()
        media = [_media(each, resolution) for each in result["parts"].items()]
        parts = [Text(json.dumps(value, ensure_ascii=False)), *media]
        yield ToolResult(result["id"].text(), parts, name, value)
    elif not part.has_only(("thoughtSignature", "thought_signature", "thought")):
        yield _media(part, resolution)


def _media(part: Node, resolution: str) -> Part:
    inline = part["inlineData"]
    if not (inline or part["fileData"])["mimeType"].text().startswith("image/"):
        return Opaque(part.pointer)
    if inline:
        return image_from_base64(inline["data"], part.pointer, resolution)
    return Image(part.pointer, None, resolution)
