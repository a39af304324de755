"""How Google counts a request to Gemini, by generation."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from tokenry.chat.conversation import (
    AddedTools,
    Conversation,
    Image,
    Opaque,
    Part,
    Pdf,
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
from tokenry.models.providers.media import add_image, add_pdf, gemini_image, gemini_page
from tokenry.models.providers.schemas import Expansion, Schema, as_json, parse_arguments
from tokenry.models.tally import Account, Estimate, Tally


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
# A thought's signature has a head of about this many characters, and then grows with its tokens.
_SIGNATURE_HEAD, _TOKENS_PER_SIGNATURE = 100, 0.208


def tally_request(conversation: Conversation, model: Identity, tally: Tally) -> None:
    _Renderer(conversation, model, tally).render()


class _Renderer:
    def __init__(self, conversation: Conversation, model: Identity, tally: Tally) -> None:
        self.conversation, self.model, self.tally = conversation, model, tally
        self.rule = next(rule for first, rule in _RULES.items() if model.version >= first)
        self.expansion = Expansion(_MAX_REPEATS)
        self.last_turn_start = conversation.last_turn_start
        self.called: dict[str, str] = {}  # each call's function, by the call's id

    def render(self) -> None:
        conversation, tally = self.conversation, self.tally
        tally.widen(below=1, above=1)
        if conversation.system:
            self._content("system", conversation.system)
        for index, message in enumerate(conversation.messages):
            self._content(index, message.parts)
        self._declare("tools", conversation.tools)
        if conversation.schema:
            self._schema(conversation.schema)
        tally.widen(above=self.expansion.unrendered_bytes / 3)

    def _schema(self, response: ResponseSchema) -> None:
        notation = self.rule.notation
        if isinstance(notation, BareStrings) and not response.is_json_schema_field:
            for text in notation.schema(Schema.of(response.schema, self.expansion)):
                self.tally.add_text("schema", text, relative_error=0.3)
        else:
            # No recording bills it, but Google's documentation says that it counts as input.
            self.tally.widen(above=len(as_json(response.schema)) / 3)

    def _content(self, account: Account, parts: Sequence[Part]) -> None:
        tally, notation = self.tally, self.rule.notation
        tally.add(account, self.rule.content)
        for part in parts:
            match part:
                case Text(text):
                    tally.add_text(account, text, relative_error=self.rule.text_error)
                case Thinking(text=summary, encrypted_length=length):
                    tally.add_text(account, summary)
                    self._signature(account, length)
                case ToolCall(id=call_id, name=name, arguments=arguments):
                    self.called[call_id] = name
                    tally.widen(below=3, above=3)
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
        self.tally.widen(below=3, above=3)
        self._add(account, self.rule.notation.result(name, value))
        for part in result.parts:
            self._media(part)

    def _signature(self, account: Account, length: int) -> None:
        """From 3 on, the thinking of the turn in progress is billed. From 3.5 on, all is."""
        version = self.model.version
        is_current = isinstance(account, int) and account > self.last_turn_start
        if length > _SIGNATURE_HEAD and (version >= (3, 5) or (version >= (3, 0) and is_current)):
            tokens = (length - _SIGNATURE_HEAD) * _TOKENS_PER_SIGNATURE
            estimate = Estimate.around(tokens, relative_error=0.15, error=15)
            # No recording has an earlier turn's, so those may be free.
            self.tally.add_estimate(account, estimate if is_current else estimate._replace(low=0))

    def _media(self, part: Part) -> None:
        match part:
            case Image():
                add_image(self.tally, part, gemini_image(part, self.model))
            case Pdf():
                add_pdf(self.tally, part, partial(gemini_page, part, self.model), bills_text=False)
            case Opaque(pointer):
                self.tally.uncounted.append(pointer)

    def _declare(self, account: Account, tools: Sequence[Tool]) -> None:
        notation = self.rule.notation
        for tool in tools:
            self.tally.widen(below=2, above=2)
            self._add(account, notation.declaration(tool, self.expansion))
            if tool.result_schema:  # taken to be written as parameters are
                result = Tool("response", description="", parameters=tool.result_schema)
                self._add(account, notation.declaration(result, self.expansion), relative_error=1)

    def _add(self, account: Account, texts: list[str], relative_error: float = _TOOL_ERROR) -> None:
        for text in texts:
            self.tally.add_text(account, text, relative_error=relative_error)
