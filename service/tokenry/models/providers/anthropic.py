"""How Anthropic renders a request. The texts are counted by ctok, so no count is called exact."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import orjson

from tokenry.chat.conversation import (
    SYSTEM_ROLES,
    AddedTools,
    Conversation,
    Document,
    Image,
    Opaque,
    Part,
    Pdf,
    Summary,
    Thinking,
    Tool,
    ToolCall,
    ToolResult,
    texts_of,
)
from tokenry.models.names import Identity
from tokenry.models.providers.media import add_image, add_pdf, claude_image, claude_page
from tokenry.models.providers.schemas import as_json, parse_arguments
from tokenry.models.tally import Account, Estimate, Tally


@dataclass(frozen=True, kw_only=True)
class Rule:
    """Tokens that Anthropic adds around the caller's own text."""

    exchange: int  # opens a user's turn and the answer to it
    system: int  # around what comes before the messages, if that has no tools
    thinking: int  # the prompt that a thinking budget adds
    adaptive_thinking: int
    calls: int  # around a message's calls and their results
    call: int  # for each call and its result
    parallel_call: int  # more for each of several calls, whose results then repeat their names
    parameter: int  # for each argument of a call
    schema: int  # the prompt that introduces a response's schema
    relative_error: float  # of the last five
    bytes_per_token: float  # of thinking


_CLAUDE_3 = Rule(
    exchange=6,
    system=0,
    thinking=28,
    adaptive_thinking=0,
    calls=16,
    call=15,
    parallel_call=18,
    parameter=6,
    schema=81,
    relative_error=0.08,
    bytes_per_token=3.6,
)
_CLAUDE_4_7 = Rule(
    exchange=10,
    system=0,
    thinking=0,
    adaptive_thinking=0,
    calls=24,
    call=22,
    parallel_call=24,
    parameter=8,
    schema=115,
    relative_error=0.4,
    bytes_per_token=2.7,
)
# By the first version that each holds for, latest first.
_RULES = {
    (4, 8): replace(
        _CLAUDE_4_7,
        exchange=5,
        system=1,
        calls=4,
        call=7,
        parallel_call=6,
        parameter=2,
        relative_error=0.8,
    ),
    (4, 7): _CLAUDE_4_7,
    (4, 6): replace(_CLAUDE_3, system=1, thinking=27, adaptive_thinking=16),
    (4, 0): replace(_CLAUDE_3, thinking=29),
    (3, 0): _CLAUDE_3,
}
# The published size of the tool-use prompt: with a free choice, and where a call is required.
_TOOL_PROMPTS = {
    ("opus", (5, 0)): (286, 406),
    ("sonnet", (5, 0)): (354, 474),
    ("", (4, 8)): (290, 410),
    ("", (4, 7)): (675, 804),
    ("", (4, 6)): (497, 589),
    ("", (4, 5)): (496, 588),
    ("", (3, 7)): (313, 315),
    ("sonnet-20240620", (3, 5)): (294, 261),
    ("sonnet", (3, 5)): (313, 315),
    ("opus", (3, 0)): (530, 281),
    ("sonnet", (3, 0)): (159, 235),
    ("", (3, 0)): (264, 340),
}
# Anthropic's own tools with their instructions, in Claude 4's tokens. `memory` is from recordings.
_CLIENT_TOOLS = {"bash": 245, "text_editor": 700, "computer": 735 + 480, "memory": 1_069}
_TASK_BUDGET = 35
_MOST_INDENTED_BYTES = 2**16
_PLACEHOLDER_TURN = 9  # what stands for the user when the assistant speaks first
_SIGNATURE_HEAD_BYTES = 230  # of a signature, which are not thinking


def tally_request(conversation: Conversation, model: Identity, tally: Tally) -> None:
    _Renderer(conversation, model, tally).render()


class _Renderer:
    def __init__(self, conversation: Conversation, model: Identity, tally: Tally) -> None:
        self.conversation, self.model, self.tally = conversation, model, tally
        self.rule = next(rule for first, rule in _RULES.items() if model.version >= first)
        self.last_turn_start = conversation.last_turn_start
        self.has_tools = bool(conversation.tools or conversation.client_tools)

    def render(self) -> None:
        conversation, tally = self.conversation, self.tally
        tally.add("overhead", 1, error=1)
        # The sections before the messages are a line apart.
        sections = [self._tools(), self._system(), self._schema(), self._thinking_prompt()]
        if any(sections):
            frame = 0 if self.has_tools else self.rule.system
            tally.add("overhead", frame + sum(sections) - 1, error=self.model.version >= (4, 6))
        if conversation.thinking.has_task_budget:
            tally.add("overhead", _TASK_BUDGET, error=10)
        self._messages()

    def _tools(self) -> bool:
        if not self.has_tools:
            return False
        self._tool_prompt()
        self._declare("tools", self.conversation.tools)
        scale = _CLAUDE_3.bytes_per_token / self.rule.bytes_per_token
        for tool in self.conversation.client_tools:
            tokens = _CLIENT_TOOLS[tool.kind] * scale
            self.tally.add_estimate("tools", Estimate.around(tokens, relative_error=0.25))
        return True

    def _system(self) -> bool:
        system = self.conversation.system
        texts = texts_of(system)
        if self.has_tools and len(texts) == len(system) == 1:
            self.tally.add_enclosed("system", texts[0], before=">\n\n", after="\n\nAnswer")
        else:
            self._parts("system", system)
        return bool(system)

    def _schema(self) -> bool:
        if not (response := self.conversation.schema):
            return False
        self._add_framing("schema", self.rule.schema)
        # Indenting can make a deep schema hundreds of times longer.
        if len(orjson.dumps(response.schema)) > _MOST_INDENTED_BYTES:
            self.tally.add_text("schema", as_json(response.schema), relative_error=1)
        else:
            text = orjson.dumps(response.schema, option=orjson.OPT_INDENT_2).decode()
            self.tally.add_text("schema", text, relative_error=0.03)
        return True

    def _thinking_prompt(self) -> bool:
        mode, rule = self.conversation.thinking.mode, self.rule
        tokens = {"enabled": rule.thinking, "adaptive": rule.adaptive_thinking}.get(mode, 0)
        if tokens and self.conversation.tool_choice.mode == "required":
            self.tally.widen(above=tokens)  # a forced call turns thinking off
            return False
        self.tally.add("overhead", tokens, error=2 if tokens else 0)
        return bool(tokens)

    def _messages(self) -> None:
        """Consecutive messages of one side are one turn. A summary replaces all before it."""
        tally, exchange, side = self.tally, self.rule.exchange, ""
        messages = self.conversation.messages
        start = max((at for at, message in enumerate(messages) if message.has_summary), default=0)
        for index, message in enumerate(messages[start:], start):
            speaker = "user" if message.role == "tool" else message.role
            if speaker in SYSTEM_ROLES:
                tally.add(index, 1 if side else 0, error=1)
                tally.widen(above=0 if message.parts else 10)  # it may state the new effort
            elif speaker == side:
                tally.add(index, 0 if message.results else 1, error=1)
            elif speaker == "user":
                tally.add(index, exchange, error=1 if side and self.model.version >= (4, 7) else 0)
            elif not side:
                tally.add(index, exchange + _PLACEHOLDER_TURN, error=_PLACEHOLDER_TURN)
            side = side if speaker in SYSTEM_ROLES else speaker
            self._calls(index, message.calls)
            self._parts(index, message.parts, is_answer=speaker == "assistant")

    def _calls(self, index: int, calls: Sequence[ToolCall]) -> None:
        if calls:
            self._add_framing(index, self.rule.calls)
        if len(calls) > 1:
            for call in calls:
                self._add_framing(index, self.rule.parallel_call)
                self.tally.add_text(index, call.name, relative_error=1)

    def _texts(self, account: Account, texts: list[str], is_answer: bool) -> None:
        """An answer's blocks are one text. Other blocks are taken to be a line apart."""
        joints = max(len(texts) - 1, 0)
        self.tally.add(account, 0 if is_answer else joints, error=joints)
        for text in ["".join(texts)] if is_answer else texts:
            self.tally.add_text(account, text, relative_error=0.003)

    def _parts(self, account: Account, parts: Sequence[Part], is_answer: bool = False) -> None:
        tally = self.tally
        self._texts(account, texts_of(parts), is_answer)
        for part in parts:
            match part:
                case Document():
                    tally.add(account, 45, error=30)  # the markup around it
                case Summary():
                    tally.add(account, 80, error=40)  # what introduces it
                case Image():
                    add_image(tally, part, claude_image(part, self.model), framing=3)
                case Pdf():
                    add_pdf(tally, part, lambda *_: claude_page(self.model), bills_text=True)
                case ToolCall():
                    self._call(account, part)
                case ToolResult():
                    self._result(account, part)
                case AddedTools(tools):
                    self._declare(account, tools)
                case Thinking() if self._keeps_thinking(account):
                    self._thinking(account, part)
                case Opaque(pointer):
                    tally.uncounted.append(pointer)

    def _keeps_thinking(self, account: Account) -> bool:
        """Before Opus 4.5 and Sonnet 4.6, the thinking of earlier turns is discarded."""
        since = (4, 5) if "opus" in self.model.name else (4, 6)
        is_current = isinstance(account, int) and account > self.last_turn_start
        is_asked_for = bool(self.conversation.thinking.keeps_earlier)
        return is_current or is_asked_for or self.model.version >= since

    def _thinking(self, account: Account, thinking: Thinking) -> None:
        """The signature holds all of it, of which the text may be only a summary."""
        encrypted_bytes = thinking.encrypted_length * 3 // 4 - _SIGNATURE_HEAD_BYTES
        hidden = max(encrypted_bytes - len(thinking.text.encode()), 0) / self.rule.bytes_per_token
        self.tally.add_text(account, thinking.text, relative_error=0.1)
        self.tally.add(account, 6, error=6)
        self.tally.add_estimate(account, Estimate.around(hidden, relative_error=0.4, error=30))

    def _call(self, account: Account, call: ToolCall) -> None:
        arguments = parse_arguments(call.arguments)
        parameters = "".join(
            f'<parameter name="{name}">{value if isinstance(value, str) else as_json(value)}'
            "</parameter>\n"
            for name, value in arguments.items()
        )
        self._add_framing(account, self.rule.call + self.rule.parameter * len(arguments))
        invocation = f'<invoke name="{call.name}">\n{parameters}</invoke>'
        self.tally.add_text(account, invocation, relative_error=0.02)

    def _result(self, account: Account, result: ToolResult) -> None:
        texts = texts_of(result.parts)
        if len(texts) == len(result.parts) == 1 and self.model.version < (4, 8):
            self.tally.add_enclosed(account, texts[0], before="<results>", after="</results>")
        else:
            self._parts(account, result.parts)
        if any(isinstance(part, Image) for part in result.parts):
            self.tally.add("media", 11, error=4)
        if result.is_error:
            self.tally.add(account, 5, error=5)

    def _add_framing(self, account: Account, tokens: int) -> None:
        self.tally.add(account, tokens, error=tokens * self.rule.relative_error)

    def _tool_prompt(self) -> None:
        choice, model = self.conversation.tool_choice, self.model
        free, required = next(
            sizes
            for (line, first), sizes in _TOOL_PROMPTS.items()
            if line in model.name and model.version >= first
        )
        is_published = model.version < (5, 0) or (
            not model.is_assumed and ("opus" in model.name or "sonnet" in model.name)
        )
        size = required if choice.mode == "required" else free
        self.tally.add("tools", size, error=3 if is_published else 70)
        if choice.name:
            self.tally.add("tools", 2, error=3)
            self.tally.add_text("tools", choice.name)
        if not choice.allows_parallel:
            self.tally.widen(below=100, above=100)  # the change to the prompt is not published

    def _declare(self, account: Account, tools: Sequence[Tool]) -> None:
        for tool in tools:
            fields = {"name": tool.name, "parameters": tool.parameters}
            if tool.description:
                fields["description"] = tool.description
            function = json.dumps(fields, ensure_ascii=False, sort_keys=True)
            self.tally.add_text(account, f"<function>{function}</function>", relative_error=0.03)
            self.tally.add(account, 1)  # the line break
