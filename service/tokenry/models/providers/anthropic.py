"""How Anthropic renders a request. The texts are counted by ctok, so no count is called exact."""

from collections.abc import Sequence
from typing import NamedTuple

from tokenry.chat.conversation import (
    SYSTEM_ROLES,
    AddedTools,
    Conversation,
    Image,
    Opaque,
    Part,
    Thinking,
    Tool,
    ToolCall,
    ToolResult,
    texts_of,
)
from tokenry.models.names import Identity
from tokenry.models.providers.images import add_image, claude_image
from tokenry.models.providers.schemas import as_json, parse_arguments
from tokenry.models.tally import Account, Tally


class Rule(NamedTuple):
    """Tokens that Anthropic adds around the caller's own text."""

    exchange: int  # opens a user's turn and the answer to it
    system: int  # around the system text
    calls: int  # around a message's calls and their results
    call: int  # for each call and its result
    parallel_call: int  # more for each of several calls, whose results then repeat their names
    parameter: int  # for each argument of a call
    thinking: int  # the prompt that a thinking budget adds
    schema: int  # the prompt that introduces a response's schema
    doubt: float  # the fraction by which the last six may be off


# By the first version that each holds for, latest first.
_RULES = {
    (4, 8): Rule(5, 0, 4, 7, 6, 2, thinking=0, schema=180, doubt=0.8),
    (4, 7): Rule(10, 0, 24, 22, 24, 8, thinking=0, schema=180, doubt=0.4),
    (4, 6): Rule(6, 1, 16, 15, 18, 6, thinking=28, schema=127, doubt=0.08),
    (4, 0): Rule(6, 0, 16, 15, 18, 6, thinking=29, schema=127, doubt=0.08),
    (3, 0): Rule(6, 0, 16, 15, 18, 6, thinking=28, schema=127, doubt=0.08),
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
_TASK_BUDGET = 35
_PLACEHOLDER_TURN = 9  # what stands for the user when the assistant speaks first


def tally_request(conversation: Conversation, model: Identity, tally: Tally) -> None:
    _Renderer(conversation, model, tally).render()


class _Renderer:
    def __init__(self, conversation: Conversation, model: Identity, tally: Tally) -> None:
        self.conversation, self.model, self.tally = conversation, model, tally
        self.rule = next(rule for first, rule in _RULES.items() if model.version >= first)
        self.last_turn_start = conversation.last_turn_start

    def render(self) -> None:
        conversation, tally = self.conversation, self.tally
        tally.add("overhead", 1, error=1)
        if conversation.system and not conversation.tools:
            tally.add("system", self.rule.system, error=self.model.version >= (4, 6))
        self._parts("system", conversation.system)
        self._messages()
        if conversation.tools:
            self._tool_prompt()
            self._declare("tools", conversation.tools)
        if conversation.schema:
            self._add_framing("schema", self.rule.schema)
            schema = conversation.schema.schema
            tally.add_text("schema", as_json(schema), error=0.1)
            tally.widen(0, len(as_json(schema.get("$defs"))) // 3)  # references may be expanded
        self._thinking()

    def _messages(self) -> None:
        """Consecutive messages of one side are merged into one turn."""
        tally, exchange, side = self.tally, self.rule.exchange, ""
        for index, message in enumerate(self.conversation.messages):
            speaker = "user" if message.role == "tool" else message.role
            if speaker in SYSTEM_ROLES:
                tally.add(index, 2 if side else 0, error=1)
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
        for call in calls if len(calls) > 1 else ():
            self._add_framing(index, self.rule.parallel_call)
            self.tally.add_text(index, call.name, error=1)

    def _texts(self, account: Account, texts: list[str], is_answer: bool) -> None:
        """An answer's blocks are one text. Other blocks are taken to be a line apart."""
        joints = max(len(texts) - 1, 0)
        self.tally.add(account, 0 if is_answer else joints, error=joints)
        for text in ["".join(texts)] if is_answer else texts:
            self.tally.add_text(account, text, error=0.001)

    def _parts(self, account: Account, parts: Sequence[Part], is_answer: bool = False) -> None:
        tally = self.tally
        self._texts(account, texts_of(parts), is_answer)
        for part in parts:
            match part:
                case Image():
                    add_image(tally, part, claude_image(part, self.model), error=0.02)
                case ToolCall():
                    self._call(account, part)
                case ToolResult():
                    self._parts(account, part.parts)
                case AddedTools(tools):
                    self._declare(account, tools)
                case Thinking(pointer, text) if self._keeps_thinking(account):
                    tally.add_text(account, text, error=0.1)
                    tally.uncounted.append(pointer)
                case Opaque(pointer):
                    tally.uncounted.append(pointer)

    def _keeps_thinking(self, account: Account) -> bool:
        """Before Opus 4.5 and Sonnet 4.6, the thinking of earlier turns is discarded."""
        since = (4, 5) if "opus" in self.model.name else (4, 6)
        is_current = isinstance(account, int) and account > self.last_turn_start
        return is_current or self.model.version >= since

    def _call(self, account: Account, call: ToolCall) -> None:
        arguments = parse_arguments(call.arguments)
        parameters = "".join(
            f'<parameter name="{name}">{value if isinstance(value, str) else as_json(value)}'
            "</parameter>\n"
            for name, value in arguments.items()
        )
        self._add_framing(account, self.rule.call + self.rule.parameter * len(arguments))
        self.tally.add_text(account, f'<invoke name="{call.name}">\n{parameters}</invoke>', 0.02)

    def _add_framing(self, account: Account, tokens: int) -> None:
        self.tally.add(account, tokens, error=tokens * self.rule.doubt)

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
        self.tally.add(
            "tools", size + bool(self.conversation.system), error=3 if is_published else 70
        )
        if choice.name:
            self.tally.add("tools", 2, error=3)
            self.tally.add_text("tools", choice.name)
        if not choice.allows_parallel:
            self.tally.widen(100, 100)  # it changes the prompt, by an amount that is not published

    def _declare(self, account: Account, tools: Sequence[Tool]) -> None:
        for tool in tools:
            described = {"description": tool.description} if tool.description else {}
            function = as_json({**described, "name": tool.name, "parameters": tool.parameters})
            self.tally.add_text(account, f"<function>{function}</function>", error=0.03)
            self.tally.add(account, 1)  # the line break

    def _thinking(self) -> None:
        thinking, tally = self.conversation.thinking, self.tally
        if thinking.mode == "enabled":
            tally.add("overhead", self.rule.thinking, error=1)
        elif thinking.mode == "adaptive" and self.model.version < (4, 7):
            tally.widen(0, self.rule.thinking)
        if thinking.has_task_budget:
            tally.add("overhead", _TASK_BUDGET, error=10)
