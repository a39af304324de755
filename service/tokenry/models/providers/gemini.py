"""How Google counts a request to Gemini, by generation."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenry.chat.conversation import (
    AddedTools,
    Conversation,
    Image,
    Opaque,
    Part,
    ResponseSchema,
    Text,
    Thinking,
    Tool,
    ToolCall,
    ToolResult,
    texts_of,
)
from tokenry.models.names import Identity
from tokenry.models.providers.gemini_tools import BareStrings, Braces, Notation, PythonStubs
from tokenry.models.providers.images import add_image, gemini_image
from tokenry.models.providers.schemas import Expansion, Schema, as_json, parse_arguments
from tokenry.models.tally import Account, Tally


class Rule(NamedTuple):
    notation: Notation
    content: int  # tokens for each content, and for the system instruction
    text_error: float


# By the first version that each holds for, latest first.
_RULES = {
    (3, 0): Rule(Braces(), content=1, text_error=0),
    (2, 5): Rule(PythonStubs(), content=1, text_error=0),
    (0, 0): Rule(BareStrings(), content=0, text_error=0.02),
}
_TOOL_ERROR = 0.08
_MAX_REPEATS = 5  # of a recursive definition


def tally_request(conversation: Conversation, model: Identity, tally: Tally) -> None:
    _Renderer(conversation, model, tally).render()


class _Renderer:
    def __init__(self, conversation: Conversation, model: Identity, tally: Tally) -> None:
        self.conversation, self.model, self.tally = conversation, model, tally
        self.rule = next(rule for first, rule in _RULES.items() if model.version >= first)
        self.expansion = Expansion(_MAX_REPEATS)
        self.called: dict[str, str] = {}  # each call's function, by the call's id

    def render(self) -> None:
        conversation, tally = self.conversation, self.tally
        tally.widen(1, 1)
        if conversation.system:
            self._content("system", conversation.system)
        for index, message in enumerate(conversation.messages):
            self._content(index, message.parts)
        self._declare("tools", conversation.tools)
        if conversation.schema:
            self._schema(conversation.schema)

    def _schema(self, response: ResponseSchema) -> None:
        notation = self.rule.notation
        if isinstance(notation, BareStrings) and not response.is_json_schema_field:
            for text in notation.schema(Schema.of(response.schema, self.expansion)):
                self.tally.add_text("schema", text, error=0.3)
        else:
            # No recording bills it, but Google's documentation says that it counts as input.
            self.tally.widen(0, len(as_json(response.schema)) / 3)

    def _content(self, account: Account, parts: Sequence[Part]) -> None:
        tally, notation = self.tally, self.rule.notation
        tally.add(account, self.rule.content)
        for part in parts:
            match part:
                case Text(text):
                    tally.add_text(account, text, self.rule.text_error)
                case Thinking(text=text) if text:  # a thought's summary, and not its signature
                    tally.add_text(account, text)
                case ToolCall(id=call_id, name=name, arguments=arguments):
                    self.called[call_id] = name
                    tally.widen(3, 3)
                    self._add(account, notation.call(name, parse_arguments(arguments)))
                case ToolResult():
                    self._result(account, part)
                case AddedTools(tools):
                    self._declare(account, tools)
                case _:
                    self._media(part)

    def _result(self, account: Account, result: ToolResult) -> None:
        name = result.name or self.called.get(result.call_id, "")
        value = result.value
        if value is None:
            value = {"content": "".join(texts_of(result.parts))}
        self.tally.widen(3, 3)
        self._add(account, self.rule.notation.result(name, value))
        for part in result.parts:
            self._media(part)

    def _media(self, part: Part) -> None:
        if isinstance(part, Image):
            tokens = gemini_image(part, self.model)
            add_image(self.tally, part, tokens, error=0.06)
            if tokens and (2, 0) <= self.model.version < (3, 0):
                # These models have been seen to bill a large image as one tile, or as seven.
                self.tally.widen(max(tokens - 258, 0), max(7 * 258 - tokens, 0) * (tokens > 258))
        elif isinstance(part, Thinking | Opaque):
            self.tally.uncounted.append(part.pointer)

    def _declare(self, account: Account, tools: Sequence[Tool]) -> None:
        for tool in tools:
            self.tally.widen(2, 2)
            self._add(account, self.rule.notation.declaration(tool, self.expansion))

    def _add(self, account: Account, texts: list[str]) -> None:
        for text in texts:
            self.tally.add_text(account, text, _TOOL_ERROR)
