"""Telling a request's format from its fields, for a caller that does not name it."""

from typing import Any

from tokenry.chat.conversation import Json

_ANTHROPIC_BLOCKS = ("tool_use", "tool_result", "image", "document", "thinking")


def guess_format(request: Json, model: str | None = None) -> str | None:
    """A plain chat is valid for both OpenAI and Anthropic, so there the model's name decides."""
    if request.keys() & {"contents", "generateContentRequest", "generate_content_request"}:
        return "gemini"
    if "messages" not in request:
        return "openai_responses" if request.keys() & {"input", "instructions"} else None
    messages, tools = _objects(request["messages"]), _objects(request.get("tools"))
    kinds = [block.get("type") for each in messages for block in _objects(each.get("content"))]
    if (
        request.get("system")
        or any("input_schema" in tool for tool in tools)
        or any(kind in _ANTHROPIC_BLOCKS for kind in kinds)
    ):
        return "anthropic"
    is_openai = (
        "response_format" in request
        or "image_url" in kinds
        or any("function" in tool for tool in tools)
        or any(each.get("role") in ("developer", "tool") for each in messages)
        or any(each.get("role") == "system" for each in messages[:1])
    )
    is_for_claude = "claude" in str(model or request.get("model")).lower()
    return "anthropic" if is_for_claude and not is_openai else "openai_chat"


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
