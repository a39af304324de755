"""Counting a conversation, from any format, through an open model's chat template."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

from tokenry.chat.conversation import (
    SYSTEM_ROLES,
    AddedTools,
    Conversation,
    Image,
    Json,
    Message,
    Opaque,
    Part,
    Pdf,
    Thinking,
    Tool,
    ToolCall,
    ToolResult,
    texts_of,
)
from tokenry.chat.messages import ChatOptions, choose_template, encode_chat, render_chat
from tokenry.chat.templates.preparing import shape_arguments
from tokenry.chat.templates.sandbox import TemplateFailed
from tokenry.chat.templates.traits import SHORT_ID_LENGTH, Messages, Traits
from tokenry.contract.requests import RequestParts
from tokenry.errors import InvalidInput, Notice
from tokenry.models.counting import error_of_stand_in, stand_in_warning, with_tokenizer
from tokenry.models.providers.schemas import as_json
from tokenry.models.readers import FORMATS
from tokenry.models.tally import Count
from tokenry.tokenizer.engines.interface import Tokenizer

# With one of these, the template has left out something that a server may well send the model.
_OMISSIONS = ("tool_calls_ignored", "message_ignored", "token_role_missing")
_FRAME = 12  # a generous number of tokens around one message
_HIDDEN_PROMPT = 200  # and for the system text that an unknown model may be given


@dataclass(frozen=True)
class TemplateCounter:
    tokenizer: Tokenizer
    warning: Notice | None = None  # why the template may not be the model's own
    is_stand_in: bool = False  # whether the vocabulary may not be either

    @classmethod
    def of_relative(cls, tokenizer: Tokenizer, reference: str) -> Self:
        detail = (
            f"{reference} has this model's ids, but models that share ids can differ in their chat "
            "template. If it is this model's own, send it as `model`, or name it in PUT /models."
        )
        return cls(tokenizer, Notice("template_unverified", detail))

    @classmethod
    def of_stand_in(cls, tokenizer: Tokenizer, reference: str, model: str) -> Self:
        return cls(tokenizer, stand_in_warning(model, reference), is_stand_in=True)

    def __call__(self, conversation: Conversation) -> Count:
        try:
            return self._count(conversation)
        except InvalidInput as error:
            # Rendering points into the messages that were written for it, not into the request.
            request = conversation.pointer
            if error.pointer == "/messages":
                error.pointer = f"{request}/{FORMATS[conversation.format].messages_field}"
            elif error.pointer and not error.pointer.startswith(f"{request}/"):
                error.pointer = request + error.pointer
            raise

    def _count(self, conversation: Conversation) -> Count:
        tools = [_tool(tool) for tool in _all_tools(conversation)] or None
        traits = choose_template(self.tokenizer, tools).traits
        messages = _Writer(traits).write(conversation)
        options = _options(conversation, traits)
        ids, warnings, *_ = encode_chat(self.tokenizer, messages, **options | {"tools": tools})
        count = low = high = len(ids)
        texts = _unframed_texts(conversation)
        own = with_tokenizer(self.tokenizer)(texts)
        for_tools = self._tokens_of_tools(count, messages, tools, options) if tools else 0
        if is_omitting := any(warning.code in _OMISSIONS for warning in warnings):
            high = max(count, sum(own) + for_tools) + _FRAME * 2 * len(own)
        if self.is_stand_in:
            fewer, more = error_of_stand_in("".join(texts), sum(own))
            low = sum(own) - math.ceil(fewer)
            high += math.ceil(more) + for_tools + _HIDDEN_PROMPT + _FRAME * len(own)
        elif self.warning:
            margin = 40 + 2 * len(own) + math.ceil(for_tools / 2)
            low, high = low - margin, high + margin
        uncounted = [*conversation.uncounted, *_unrendered(conversation)]
        return Count(
            count=count,
            low=min(max(low, 0), count),
            high=high,
            is_exact=not (is_omitting or self.warning or uncounted),
            parts=_divide(count, own, for_tools),
            uncounted=uncounted,
            warnings=[self.warning, *warnings] if self.warning else warnings,
        )

    def _tokens_of_tools(
        self, count: int, messages: Messages, tools: Sequence[Json], options: ChatOptions
    ) -> int:
        with suppress(TemplateFailed):
            if "default" in self.tokenizer.vocabulary.chat_templates:
                without = render_chat(self.tokenizer, messages, **options)
                return max(count - self.tokenizer.count(without, parse_special=True), 0)
        return min(self.tokenizer.count(as_json(tools)), count)


def _unframed_texts(conversation: Conversation) -> list[str]:
    """Return the system text and that of each message."""
    last_turn = conversation.last_turn_start
    texts = ["".join(_own_texts(conversation.system, with_thinking=False))]
    for index, message in enumerate(conversation.messages):
        texts.append("".join(_own_texts(message.parts, with_thinking=index > last_turn)))
    return texts


def _divide(count: int, own: list[int], tools: int) -> RequestParts:
    """Where the template prints less than it was given, the oldest messages give way."""
    left, shares = count - tools, []
    for tokens in (own[0], *reversed(own[1:])):
        shares.append(min(tokens, left))
        left -= shares[-1]
    return RequestParts(
        system=shares[0], messages=shares[:0:-1], tools=tools, schema=0, media=0, overhead=left
    )


def _options(conversation: Conversation, traits: Traits) -> ChatOptions:
    """Thinking settings go to the variables that vLLM and the templates use for them."""
    thinking, sent = conversation.thinking, conversation.template_options
    implied: dict[str, Any] = {}
    if thinking.mode != "unset":
        implied["enable_thinking"] = thinking.mode != "disabled"
    if thinking.effort:
        implied["reasoning_effort"] = thinking.effort
    arguments = {name: value for name, value in implied.items() if name in traits.variables}
    return {
        "chat_template_kwargs": {**arguments, **sent.get("chat_template_kwargs", {})},
        "add_generation_prompt": sent.get("add_generation_prompt", True),
        "continue_final_message": sent.get("continue_final_message", False),
        "developer_as_system": True,
        "parse_special": True,  # as the servers do
    }


class _Writer:
    """Writes a conversation as the messages of OpenAI's chat format, which templates read."""

    def __init__(self, traits: Traits) -> None:
        self._traits = traits
        self._unanswered = deque[str]()  # ids made up for calls that came without one
        self._calls = 0

    def write(self, conversation: Conversation) -> Messages:
        system = Message("system", conversation.system)
        written = [self._message(system)] if conversation.system else []
        has_items = conversation.format == "openai_responses"
        for message in conversation.messages:
            written += map(self._result, message.results)
            is_blank = not (texts_of(message.parts) or message.calls or _thinking(message))
            if is_blank and (message.results or message.role == "tool" or has_items):
                continue
            new = self._message(message)
            # In Responses, one turn's reasoning, text and calls are separate items.
            if has_items and written and written[-1]["role"] == new["role"] == "assistant":
                _extend(written[-1], new)
            else:
                written.append(new)
        return written

    def _message(self, message: Message) -> dict[str, Any]:
        role = "user" if message.role == "tool" else message.role
        written: dict[str, Any] = {"role": role, "name": message.name or None}
        if (texts := texts_of(message.parts)) or not message.calls:
            written["content"] = texts if len(texts) > 1 else "".join(texts)
        if thinking := _thinking(message):
            written["reasoning_content"] = thinking
        if message.calls:
            written["tool_calls"] = [self._call(call) for call in message.calls]
        return written

    def _call(self, call: ToolCall) -> Json:
        self._calls += 1
        if not (call_id := call.id):
            self._unanswered.append(call_id := f"call{self._calls:05}")
        arguments = shape_arguments(call.arguments, call.pointer, self._traits)
        function = {"name": call.name, "arguments": arguments}
        return {"id": self._shorten(call_id), "type": "function", "function": function}

    def _result(self, result: ToolResult) -> dict[str, Any]:
        call_id = result.call_id or (self._unanswered.popleft() if self._unanswered else "")
        return {
            "role": "tool",
            "tool_call_id": self._shorten(call_id),
            "name": result.name or None,
            "content": texts_of(result.parts),
        }

    def _shorten(self, call_id: str) -> str:
        """vLLM does the same for Mistral's models."""
        needs_short = self._traits.needs_short_ids
        return call_id[-SHORT_ID_LENGTH:].zfill(SHORT_ID_LENGTH) if needs_short else call_id


def _extend(message: dict[str, Any], following: Json) -> None:
    if content := following.get("content"):
        if not isinstance(message.get("content"), list):
            message["content"] = [message["content"]] if message.get("content") else []
        message["content"] += content if isinstance(content, list) else [content]
    if "tool_calls" in following:
        message.setdefault("tool_calls", []).extend(following["tool_calls"])
    if "reasoning_content" in following:
        message.setdefault("reasoning_content", following["reasoning_content"])


def _thinking(message: Message) -> str:
    return "".join(part.text for part in message.parts if isinstance(part, Thinking))


def _all_tools(conversation: Conversation) -> Iterator[Tool]:
    yield from conversation.tools
    for message in conversation.messages:
        if message.role in SYSTEM_ROLES:
            yield from (
                t for part in message.parts if isinstance(part, AddedTools) for t in part.tools
            )


def _tool(tool: Tool) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
    return tool.as_sent or {"type": "function", "function": function}


def _own_texts(parts: Sequence[Part], with_thinking: bool) -> Iterator[str]:
    yield from texts_of(parts)
    for part in parts:
        if isinstance(part, ToolCall):
            sent = part.arguments
            yield f"{part.name} {sent if isinstance(sent, str) else as_json(sent)}"
        elif isinstance(part, ToolResult):
            yield from texts_of(part.parts)
        elif isinstance(part, Thinking) and with_thinking:
            yield part.text


def _unrendered(conversation: Conversation) -> Iterator[str]:
    """Yield the pointers of what a template does not count."""
    yield from (tool.pointer for tool in conversation.client_tools)
    parts = conversation.all_parts()
    yield from (part.pointer for part in parts if isinstance(part, Image | Pdf | Opaque))
