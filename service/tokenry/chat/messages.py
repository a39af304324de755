"""What a model receives for a list of messages, by its vocabulary's own chat template."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple, TypedDict, Unpack

import orjson

from tokenry.blocking import may_block
from tokenry.cache import once_for_each
from tokenry.chat.control_tokens import ControlTokens
from tokenry.chat.conversation import Json
from tokenry.chat.templates import sandbox
from tokenry.chat.templates.layout import Turn
from tokenry.chat.templates.prompts import Spec
from tokenry.chat.templates.rendering import Rendering
from tokenry.chat.templates.traits import Traits
from tokenry.contract.tokenizing import CountRequest, MessageSpan
from tokenry.errors import InvalidInput, Notice, TokenryError
from tokenry.tokenizer.engines.interface import Spans, Tokenizer


class ChatOptions(TypedDict, total=False):
    tools: Sequence[Json] | None
    chat_template_kwargs: Json | None
    add_generation_prompt: bool  # true by default
    parse_special: bool  # give what transformers gives, where a message can forge or lose a turn
    assistant_mask: bool
    continue_final_message: bool
    part_separator: str  # joins a message's text parts for a template that takes only a string
    developer_as_system: bool  # as vLLM does, for a template that does not name the role


class Template(NamedTuple):
    spec: Spec
    traits: Traits
    control_tokens: ControlTokens

    @property
    def reads_tools(self) -> bool:
        return "tools" in self.traits.variables


class ChatEncoding(NamedTuple):
    ids: memoryview
    warnings: list[Notice]
    assistant_mask: bytearray | None = None  # a 0 or 1 for each id
    message_spans: list[MessageSpan] | None = None


def encode_chat(
    tokenizer: Tokenizer, messages: Sequence[Json], **options: Unpack[ChatOptions]
) -> ChatEncoding:
    template = choose_template(tokenizer, options.get("tools"))
    rendering = _render(tokenizer, template, {**options, "messages": messages})
    return _encode(tokenizer, template, rendering, options)


def encode_requested_chat(
    tokenizer: Tokenizer, request: CountRequest, with_mask: bool = False
) -> ChatEncoding:
    return encode_chat(
        tokenizer,
        request.messages or [],
        tools=request.tools,
        chat_template_kwargs=request.chat_template_kwargs,
        add_generation_prompt=request.add_generation_prompt is not False,
        parse_special=request.parse_special,
        assistant_mask=with_mask,
    )


def encode_chats(
    tokenizer: Tokenizer,
    chats: Sequence[bytes],
    *,
    now: datetime | None = None,
    **options: Unpack[ChatOptions],
) -> list[ChatEncoding | TokenryError]:
    """Encode many chats in one call to a child. A chat that is refused gives its error.

    Each is a JSON object with `messages`, and perhaps `tools` and `chat_template_kwargs`. `options`
    override those of every chat. `now` is the time for a template that prints the date.
    """
    results: dict[int, ChatEncoding | TokenryError] = {}
    for places, tools in _by_template(tokenizer, chats, options):
        template = choose_template(tokenizer, tools)
        renderings = sandbox.render_batch(template.spec, [chats[at] for at in places], options, now)
        for at, rendering in zip(places, renderings, strict=True):
            try:
                if isinstance(rendering, TokenryError):
                    raise rendering
                results[at] = _encode(tokenizer, template, rendering, options)
            except TokenryError as error:
                results[at] = error.with_traceback(None)
    return [results[at] for at in range(len(chats))]


def count_messages(
    tokenizer: Tokenizer, messages: Sequence[Json], **options: Unpack[ChatOptions]
) -> tuple[int, list[Notice]]:
    encoded = encode_chat(tokenizer, messages, **options)
    return len(encoded.ids), encoded.warnings


def render_chat(
    tokenizer: Tokenizer, messages: Sequence[Json], **options: Unpack[ChatOptions]
) -> str:
    """Return the prompt as transformers renders it. As text, it no longer shows who wrote what."""
    template = choose_template(tokenizer, options.get("tools"))
    chat = {**options, "messages": messages, "parse_special": True}
    return _render(tokenizer, template, chat).prompt.decode()


def choose_template(tokenizer: Tokenizer, tools: Sequence[object] | None) -> Template:
    sources = tokenizer.vocabulary.chat_templates
    name = "tool_use" if tools is not None and "tool_use" in sources else "default"
    if name not in sources:
        raise InvalidInput(
            "no_chat_template",
            "This vocabulary has no chat template to render messages with. For a model of OpenAI, "
            "Anthropic or Google, send the request to /requests/count. For another, import the "
            "vocabulary with its tokenizer_config.json or chat_template.jinja.",
            "/messages",
        )
    loaded = _loaded_templates(tokenizer)
    if name not in loaded:
        may_block()
        roles = tuple(tokenizer.vocabulary.roles.items())
        traits = sandbox.traits_of(sources[name], roles)
        tokens = ControlTokens(tokenizer, traits)
        spec = Spec(sources[name], roles, tokens.reserved, tokens.markup)
        loaded[name] = Template(spec, traits, tokens)
    return loaded[name]


def _render(tokenizer: Tokenizer, template: Template, chat: dict[str, Any]) -> Rendering:
    rendering = sandbox.render(template.spec, chat)
    if len(rendering.prompt) > tokenizer.quick_bytes:  # a template can print far more than it got
        may_block()
    return rendering


@once_for_each
def _loaded_templates(tokenizer: Tokenizer) -> dict[str, Template]:
    return {}


def _by_template(
    tokenizer: Tokenizer, chats: Sequence[bytes], options: ChatOptions
) -> list[tuple[Sequence[int], list[Json] | None]]:
    """Return the places of the chats for each template, with tools that select it."""
    if "tool_use" not in tokenizer.vocabulary.chat_templates:
        return [(range(len(chats)), None)]
    has_tools = [{**orjson.loads(chat), **options}.get("tools") is not None for chat in chats]
    return [
        ([at for at, each in enumerate(has_tools) if each == wanted], [] if wanted else None)
        for wanted in set(has_tools)
    ]


def _encode(
    tokenizer: Tokenizer, template: Template, rendering: Rendering, options: ChatOptions
) -> ChatEncoding:
    prompt, tokens = rendering.prompt.decode(), template.control_tokens
    stretches, warnings = rendering.callers_text, rendering.warnings
    # The template writes its own start token, so none is added.
    wants_mask = options.get("assistant_mask")
    spans = tokenizer.encode_spans(prompt, parse_special=True) if wants_mask else None
    ids = spans.ids if spans else tokenizer.encode_array(prompt, parse_special=True)
    if not tokens.are_all_the_templates(tokenizer, prompt, stretches, ids):
        spans = spans or tokenizer.encode_spans(prompt, parse_special=True)
        if options.get("parse_special"):
            warnings[:0] = tokens.warn_of_forgeries(tokenizer, prompt, stretches, spans)
        else:
            spans = tokens.encode_unforged(tokenizer, prompt, stretches, spans)
            ids = spans.ids
    if not (spans and wants_mask):
        return ChatEncoding(ids, warnings)
    return ChatEncoding(ids, warnings, *_mask_and_spans(spans, rendering.turns, tokens))


def _mask_and_spans(
    spans: Spans, turns: Sequence[Turn], tokens: ControlTokens
) -> tuple[bytearray, list[MessageSpan]]:
    """Turn places in the text into places in the ids.

    A token that straddles the generation prompt's end is the model's, since it holds the answer's
    start, unless it is a header that only took the white space after it.
    """
    ids, starts, ends = spans
    mask, placed = bytearray(len(ids)), list[MessageSpan]()
    first = bisect_right(ends, turns[0][1]) if turns else 0
    for message, _, end, generated_start, generated_end in turns:
        last = bisect_left(starts, end, first)
        if generated_start < generated_end:
            start = bisect_right(ends, generated_start)
            if start < len(ids) and starts[start] < generated_start and ids[start] in tokens:
                start += 1
            stop = bisect_left(starts, generated_end, start)
            mask[start:stop] = b"\1" * (stop - start)
            if start < first and placed:
                placed[-1].end = first = start
        placed.append(MessageSpan(message, first, last))
        first = last
    return mask, placed
