"""One typed conversation, which each request format is read into and each count is made from.

A `pointer` is a JSON Pointer to where the caller sent that part.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Json = Mapping[str, Any]
Role = Literal["system", "developer", "user", "assistant", "tool"]
SYSTEM_ROLES = ("system", "developer")


@dataclass(frozen=True, slots=True)
class Text:
    text: str


@dataclass(frozen=True, slots=True)
class Document(Text):
    """A text that is attached as a file, which the provider wraps in markup."""


@dataclass(frozen=True, slots=True)
class Summary(Text):
    """The provider's summary of all that came before it, which it reads in place of that."""


@dataclass(frozen=True, slots=True)
class Pdf:
    pointer: str
    data: str  # in base64
    detail: str = ""  # as for an image


@dataclass(frozen=True, slots=True)
class Image:
    pointer: str
    size: tuple[int, int] | None  # width and height; None for an image that is not inline
    detail: str = ""  # OpenAI's `detail` or Gemini's media resolution, such as "low"


@dataclass(frozen=True, slots=True)
class Thinking:
    """The model's earlier reasoning. Providers show a summary, and keep the whole encrypted."""

    pointer: str
    text: str = ""
    encrypted_length: int = 0  # in characters of base64


@dataclass(frozen=True, slots=True)
class Opaque:
    """What only the provider can count, such as a stored file, audio or a hosted tool's output."""

    pointer: str


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    parameters: Json  # a JSON schema
    as_sent: Json | None = None  # if it came in the shape that chat templates print
    is_json_schema_field: bool = False  # sent as Gemini's `parametersJsonSchema`
    result_schema: Json | None = None


@dataclass(frozen=True, slots=True)
class ClientTool:
    """A tool that Anthropic defines and the caller runs."""

    pointer: str
    kind: str  # such as "bash"


@dataclass(frozen=True, slots=True)
class AddedTools:
    """Tools that become available part way through a conversation."""

    tools: Sequence[Tool]


@dataclass(frozen=True, slots=True)
class ToolCall:
    pointer: str  # to the arguments
    id: str
    name: str
    arguments: str | Json  # OpenAI's formats send JSON text
    namespace: str = ""  # in Responses, for a tool that is not among the request's own functions


@dataclass(frozen=True, slots=True)
class ToolResult:
    pointer: str  # to its content
    call_id: str
    parts: Sequence["Part"]
    name: str = ""
    value: Json | None = None  # Gemini's result is an object. Its JSON is also in `parts`.
    is_error: bool = False


Part = Text | Image | Pdf | Thinking | Opaque | AddedTools | ToolCall | ToolResult


@dataclass(frozen=True, slots=True)
class Message:
    role: Role
    parts: Sequence[Part]
    name: str = ""

    @property
    def calls(self) -> list[ToolCall]:
        return [part for part in self.parts if isinstance(part, ToolCall)]

    @property
    def results(self) -> list[ToolResult]:
        return [part for part in self.parts if isinstance(part, ToolResult)]

    @property
    def has_summary(self) -> bool:
        return any(isinstance(part, Summary) for part in self.parts)

    @property
    def starts_turn(self) -> bool:
        """Anthropic and Gemini also give the role `user` to a message that returns results."""
        return self.role == "user" and not self.results


@dataclass(frozen=True)
class ToolChoice:
    mode: Literal["auto", "none", "required"] = "auto"
    name: str = ""  # of the one tool that must be called
    allows_parallel: bool = True


@dataclass(frozen=True)
class ResponseSchema:
    schema: Json
    name: str = ""
    description: str = ""
    is_json_schema_field: bool = False  # sent as Gemini's `responseJsonSchema`


@dataclass(frozen=True)
class ThinkingSettings:
    mode: Literal["unset", "disabled", "enabled", "adaptive"] = "unset"
    effort: str = ""
    has_task_budget: bool = False
    keeps_earlier: bool | None = None  # that of earlier turns; None leaves it to the model


@dataclass(frozen=True)
class Conversation:
    format: str
    model: str
    messages: Sequence[Message]  # one for each in the request, in its order
    system: Sequence[Part] = ()  # the system text that the format keeps outside its messages
    tools: Sequence[Tool] = ()
    client_tools: Sequence[ClientTool] = ()
    tool_choice: ToolChoice = ToolChoice()
    schema: ResponseSchema | None = None
    thinking: ThinkingSettings = ThinkingSettings()
    max_output_tokens: int = 0
    pointer: str = ""  # to the request, in the body that the caller sent
    uncounted: Sequence[str] = ()  # pointers to fields, beside the `Opaque` parts
    template_options: Json = field(default_factory=dict)  # as vLLM takes them
    asks_for_json: bool = False  # with no schema
    provider_may_shorten: bool = False  # by compacting or clearing the earlier messages

    @property
    def last_turn_start(self) -> int:
        starts = (i for i in reversed(range(len(self.messages))) if self.messages[i].starts_turn)
        return next(starts, 0)

    def all_parts(self) -> Iterator[Part]:
        """Yield every part, with those inside results."""
        for parts in (self.system, *(message.parts for message in self.messages)):
            for part in parts:
                yield from part.parts if isinstance(part, ToolResult) else [part]


def texts_of(parts: Sequence[Part]) -> list[str]:
    return [part.text for part in parts if isinstance(part, Text)]
