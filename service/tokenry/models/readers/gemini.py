"""The body of Gemini's generateContent or countTokens, in camel case or in snake case."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from tokenry.chat.conversation import (
    Conversation,
    Image,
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
from tokenry.models.readers.images import image_from_base64
from tokenry.models.readers.node import Node, without

_ROLES: dict[str, Role] = {"user": "user", "model": "assistant", "function": "tool", "tool": "tool"}
_WRAPPERS = ("generateContentRequest", "generate_content_request")
_SCHEMA_KEYWORDS = {"any_of": "anyOf", "ref": "$ref", "defs": "$defs"}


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
        system=_system(system),
        tools=[_tool(each) for tool in tools for each in tool["functionDeclarations"].items()],
        tool_choice=_tool_choice(request["toolConfig"]["functionCallingConfig"]),
        schema=_response_schema(config),
        thinking=_thinking(config["thinkingConfig"]),
        max_output_tokens=config["maxOutputTokens"].count(),
    )


def drop(request: Json, dropped: Collection[int]) -> dict[str, Any]:
    for wrapper in _WRAPPERS:
        if request.get(wrapper) is not None:
            inner = request[wrapper]
            return {**request, wrapper: {**inner, "contents": without(inner["contents"], dropped)}}
    return {**request, "contents": without(request["contents"], dropped)}


def _tool(declaration: Node) -> Tool:
    json_schema = declaration["parametersJsonSchema"]
    result_schema = declaration["responseJsonSchema"] or declaration["response"]
    return Tool(
        declaration["name"].required().text(),
        declaration["description"].text(),
        json_schema.object() or _as_json_schema(declaration["parameters"].object()),
        is_json_schema_field=bool(json_schema),
        result_schema=_as_json_schema(result_schema.object()) or None,
    )


def _response_schema(config: Node) -> ResponseSchema | None:
    texts = [each["text"] for each in config["responseFormat"].items(or_single=True)]
    in_formats = [text[name] for text in texts for name in ("schema", "jsonSchema")]
    if schema := next(filter(None, [config["responseJsonSchema"], *in_formats]), None):
        return ResponseSchema(schema.object(), is_json_schema_field=True)
    schema = config["responseSchema"]
    return ResponseSchema(_as_json_schema(schema.object())) if schema else None


def _as_json_schema(schema: Any) -> Any:
    """Google's own kind of schema writes its types in capitals, and `ref` and `defs` with no $."""
    if not isinstance(schema, dict):
        return schema
    converted = {_SCHEMA_KEYWORDS.get(name, name): value for name, value in schema.items()}
    if isinstance(kind := converted.get("type"), str):
        converted["type"] = kind.lower()
    if isinstance(reference := converted.get("$ref"), str):
        converted["$ref"] = reference.replace("#/defs/", "#/$defs/")
    if "items" in converted:
        converted["items"] = _as_json_schema(converted["items"])
    for name in ("properties", "$defs"):
        if isinstance(named := converted.get(name), dict):
            converted[name] = {key: _as_json_schema(each) for key, each in named.items()}
    if isinstance(options := converted.get("anyOf"), list):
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


def _system(instruction: Node) -> list[Part]:
    if isinstance(instruction.value, str):
        return [Text(instruction.value)]
    instruction["role"].text()  # any is taken, and none is billed
    return _parts(instruction, resolution="")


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
        yield Thinking(signature.pointer, encrypted_length=len(signature.text()))
    is_thought = part["thought"].value
    if text := part["text"]:
        yield Thinking(part.pointer, text.text()) if is_thought else Text(text.text())
    elif call := part["functionCall"]:
        name, arguments = call["name"].required().text(), call["args"]
        yield ToolCall(arguments.pointer, call["id"].text(), name, arguments.object())
    elif result := part["functionResponse"]:
        value, name = result["response"].object(), result["name"].required().text()
        media = [_media(each, resolution) for each in result["parts"].items()]
        parts = [Text(json.dumps(value, ensure_ascii=False)), *media]
        yield ToolResult(result["response"].pointer, result["id"].text(), parts, name, value)
    elif not part.has_only(("thoughtSignature", "thought_signature", "thought")):
        yield _media(part, resolution)


def _media(part: Node, resolution: str) -> Part:
    inline = part["inlineData"]
    media_type = (inline or part["fileData"])["mimeType"].text()
    if inline and media_type == "application/pdf":
        return Pdf(part.pointer, inline["data"].required().text(), resolution)
    if not media_type.startswith("image/"):
        return part.opaque()
    if inline:
        return image_from_base64(inline["data"], part.pointer, resolution)
    return Image(part.pointer, None, resolution)
