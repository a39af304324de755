"""How OpenAI renders a request, by model generation and by API."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from tokenry.chat.conversation import (
    SYSTEM_ROLES,
    AddedTools,
    Conversation,
    Image,
    Message,
    Opaque,
    Part,
    Pdf,
    ResponseSchema,
    Text,
    Thinking,
    Tool,
    ToolCall,
    ToolChoice,
    ToolResult,
)
from tokenry.models.names import Identity
from tokenry.models.providers.media import (
    add_image,
    add_pdf,
    openai_image,
    openai_page,
    openai_patch_rate,
)
from tokenry.models.providers.openai_tools import Declarations, response_format
from tokenry.models.providers.schemas import Expansion, as_json
from tokenry.models.tally import Account, Estimate, Tally

MESSAGE = 4  # three tokens of framing, and the role
# Encrypted reasoning has a head of about this many characters, and then grows with its tokens.
_ENCRYPTED_HEAD, _TOKENS_PER_ENCRYPTED = 880, 0.17


class Rule(NamedTuple):
    """Tokens that OpenAI adds around the caller's own text."""

    reply: int  # opens the answer
    answer: int  # more for each earlier answer, which names its channel
    tools: int  # around the declarations
    call: int  # for a call and its result, beyond their two messages and the name in each
    parallel_calls: int  # once, where the assistant makes several calls together


# By generation, and by whether the API is Responses.
_RULES = {
    ("gpt-4", False): Rule(reply=3, answer=0, tools=12, call=5, parallel_calls=13),
    ("gpt-4", True): Rule(reply=3, answer=0, tools=6, call=3, parallel_calls=0),
    ("o", False): Rule(reply=2, answer=0, tools=12, call=8, parallel_calls=0),
    ("o", True): Rule(reply=2, answer=0, tools=8, call=8, parallel_calls=0),
    ("gpt-5", False): Rule(reply=2, answer=2, tools=93, call=11, parallel_calls=9),
    ("gpt-5", True): Rule(reply=2, answer=2, tools=11, call=11, parallel_calls=11),
}
_SNAPSHOT = r"(?:-\d{4}(?:-\d\d-\d\d)?)?"
# OpenAI's cookbook gives the rule for plain chats with these.
_PUBLISHED = re.compile(
    rf"(?:gpt-3\.5-turbo(?!-0301)|gpt-4(?!-0314)|gpt-4-turbo|gpt-4o(?:-mini)?){_SNAPSHOT}"
)
# These add a prompt of their own, or frame messages in a way that no recording shows.
_UNUSUAL = re.compile(r"search|research|audio|realtime|computer-use|^o1-(?:mini|preview)|-0301$")


def tally_request(conversation: Conversation, model: Identity, tally: Tally) -> None:
    _Renderer(conversation, model, tally).render()


class _Renderer:
    def __init__(self, conversation: Conversation, model: Identity, tally: Tally) -> None:
        self.conversation, self.model, self.tally = conversation, model, tally
        self.generation = _generation(model)
        self.is_responses = conversation.format == "openai_responses"
        self.rule = _RULES[self.generation, self.is_responses]
        self.expansion = Expansion(max_repeats=1)
        self.last_turn_start = conversation.last_turn_start

    def render(self) -> None:
        conversation, tally = self.conversation, self.tally
        tally.is_exact = self._is_exact()
        tally.add("overhead", self.rule.reply, error=0 if tally.is_exact else 1)
        if _UNUSUAL.search(self.model.name):
            tally.widen(below=2, above=20 + 2 * len(conversation.messages))
        if conversation.system:
            tally.add("system", MESSAGE)
            self._parts("system", conversation.system)
        for index, message in enumerate(conversation.messages):
            self._message(index, message)
        self._parallel_calls()
        if conversation.tools:
            self._tools()
        if conversation.schema:
            self._schema(conversation.schema)
        tally.widen(above=self.expansion.unrendered_bytes / 3)

    def _schema(self, schema: ResponseSchema) -> None:
        """It joins the system message. In Responses, gpt-5 has one that is not billed."""
        conversation, is_recent = self.conversation, self.generation == "gpt-5"
        has_system = conversation.tools or conversation.system or self._opens_with_system
        is_framed = has_system or (is_recent and self.is_responses)
        self.tally.add("schema", 0 if is_framed else MESSAGE, error=5)
        self.tally.add_text("schema", response_format(schema), relative_error=0.1)
        if is_recent:  # earlier answers may be marked as JSON
            answers = sum(message.role == "assistant" for message in conversation.messages)
            self.tally.widen(above=6 * answers)

    @property
    def _opens_with_system(self) -> bool:
        return any(message.role in SYSTEM_ROLES for message in self.conversation.messages[:1])

    def _is_exact(self) -> bool:
        conversation = self.conversation
        return (
            conversation.format == "openai_chat"
            and not (conversation.tools or conversation.schema or conversation.asks_for_json)
            and conversation.tool_choice == ToolChoice()
            and _PUBLISHED.fullmatch(self.model.name) is not None
            and all(map(_is_plain, conversation.messages))
        )

    def _message(self, index: int, message: Message) -> None:
        tally = self.tally
        own = [part for part in message.parts if isinstance(part, Text | Image | Pdf)]
        if own or not message.parts:
            tally.add(index, MESSAGE)
            if message.role == "assistant":
                tally.add(index, self.rule.answer, error=2 if self.generation == "o" else 0)
        if len(own) > 1:
            tally.widen(below=len(own) - 1, above=len(own) - 1)
        if message.name:
            tally.add(index, 1, error=1)
            tally.add_text(index, message.name)
        self._parts(index, message.parts)

    def _parallel_calls(self) -> None:
        """In Responses, calls that are made together are consecutive items."""
        numbered = enumerate(self.conversation.messages)
        for _, run in groupby(numbered, lambda pair: bool(pair[1].calls)):
            indexes = [index for index, message in run for _ in message.calls]
            if len(indexes) > 1:
                self.tally.add(indexes[0], self.rule.parallel_calls, error=5 * len(indexes))

    def _parts(self, account: Account, parts: Sequence[Part]) -> None:
        tally = self.tally
        for part in parts:
            match part:
                case Text(text):
                    tally.add_text(account, text)
                case Image():
                    framing = 1 if openai_patch_rate(self.model) else 0
                    add_image(tally, part, openai_image(part, self.model), framing=framing)
                case Pdf():
                    self._pdf(part)
                case ToolCall():
                    self._call(account, part)
                case ToolResult():
                    tally.add(account, MESSAGE)
                    tally.widen(above=len(part.name) / 3)  # if its call has not counted the name
                    self._parts(account, part.parts)
                case AddedTools(tools):
                    # They come with the longer introduction that Chat Completions always has.
                    self._declare(account, tools, MESSAGE + _RULES["gpt-5", False].tools)
                case Thinking():
                    self._reasoning(account, part)
                case Opaque(pointer):
                    tally.uncounted.append(pointer)

    def _pdf(self, pdf: Pdf) -> None:
        page = openai_page(pdf, self.model, is_responses=self.is_responses)
        add_pdf(self.tally, pdf, lambda *_: page, bills_text=True)

    def _call(self, account: Account, call: ToolCall) -> None:
        """The call and its result each name the tool, after `functions` or its own namespace."""
        frame = MESSAGE + self.rule.call - 2 * bool(call.namespace)
        self.tally.add(account, frame, error=4 if self.generation == "o" or call.namespace else 2)
        sent = call.arguments if isinstance(call.arguments, str) else as_json(call.arguments)
        for text in (call.namespace, call.name) * 2 + (sent,):
            self.tally.add_text(account, text)

    def _reasoning(self, account: Account, reasoning: Thinking) -> None:
        """Before gpt-5.6, the reasoning of earlier turns is discarded unless it is asked for."""
        version, asked_for = self.model.version, self.conversation.thinking.keeps_earlier
        is_current = isinstance(account, int) and account > self.last_turn_start
        is_kept = is_current or (version >= (5, 6) if asked_for is None else asked_for)
        may_be_kept = is_kept or (asked_for is None and version >= (5, 4))
        if not (self.is_responses and may_be_kept):
            return
        if not reasoning.encrypted_length:
            self.tally.uncounted.append(reasoning.pointer)
            return
        tokens = max(reasoning.encrypted_length - _ENCRYPTED_HEAD, 0) * _TOKENS_PER_ENCRYPTED
        estimate = Estimate.around(tokens, relative_error=0.35, error=40)
        self.tally.add_estimate(account, estimate if is_kept else Estimate(0, 0, estimate.high))

    def _tools(self) -> None:
        tally, choice = self.tally, self.conversation.tool_choice
        is_old_chat = self.generation == "gpt-4" and not self.is_responses
        shares_a_message = is_old_chat and self._opens_with_system
        frame = self.rule.tools + (0 if shares_a_message else MESSAGE)
        self._declare("tools", self.conversation.tools, frame)
        if self.generation == "o":
            tally.widen(below=8, above=85)  # no recording shows which introduction these models get
        if is_old_chat and choice.mode == "none":
            tally.add("tools", 1)
        elif self.generation == "gpt-4" and choice.name:
            tally.add("tools", 7, error=3 if is_old_chat else 10)
            tally.add_text("tools", choice.name)

    def _declare(self, account: Account, tools: Sequence[Tool], frame: int) -> None:
        declarations = Declarations(tools, self.expansion)
        self.tally.add(account, frame, error=1 + declarations.error)
        self.tally.add_text(account, declarations.text, relative_error=0.03)


def _is_plain(message: Message) -> bool:
    match message:
        case Message("system" | "user" | "assistant", [Text(text)], name=""):
            return bool(text)
    return False


def _generation(model: Identity) -> str:
    if model.version >= (5, 0) or model.name.startswith("gpt-chat"):
        return "gpt-5"
    return "o" if model.version == (0, 0) else "gpt-4"
