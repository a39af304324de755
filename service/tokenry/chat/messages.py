"""What a model receives for a list of messages, by its vocabulary's own chat template."""

import secrets
from collections.abc import Sequence
from typing import NamedTuple, TypedDict, Unpack

from tokenry.chat.conversation import Json
from tokenry.chat.templates import notices
from tokenry.chat.templates.preparing import (
    check_messages,
    replace_developer_role,
    shape_content,
)
from tokenry.chat.templates.sandbox import TemplateFailed, render, traits_of
from tokenry.chat.templates.traits import Messages, Traits
from tokenry.errors import InvalidInput, Notice
from tokenry.tokenizer.engines.interface import Tokenizer


class ChatOptions(TypedDict, total=False):
    tools: Sequence[Json] | None
    chat_template_kwargs: Json | None
    add_generation_prompt: bool  # true by default
    continue_final_message: bool
    part_separator: str  # joins a message's text parts for a template that takes only a string
    developer_as_system: bool  # for a template that does not know the role


class Template(NamedTuple):
    source: str
    traits: Traits

    @property
    def reads_tools(self) -> bool:
        return "tools" in self.traits.variables


class EncodedChat(NamedTuple):
    prompt: str
    ids: memoryview
    warnings: list[Notice]


def encode_chat(
    tokenizer: Tokenizer, messages: Sequence[Json], **options: Unpack[ChatOptions]
) -> EncodedChat:
    tools, arguments = options.get("tools"), options.get("chat_template_kwargs") or {}
    source, traits = template = choose_template(tokenizer, tools)
    prepared, prompt = _render(tokenizer, template, messages, options)
    # The template writes its own start token, so none is added.
    ids = tokenizer.encode_array(prompt, parse_special=True)
    warnings = [
        *notices.spelled_special_tokens(tokenizer, ids, [prepared, tools]),
        *notices.ignored_arguments(traits, arguments),
        *notices.ignored_calls(source, traits, prepared),
        *notices.ignored_messages(prompt, traits, prepared),
        *notices.missing_roles(traits, {*tokenizer.vocabulary.roles, *arguments}),
    ]
    return EncodedChat(prompt, ids, warnings)


def count_messages(
    tokenizer: Tokenizer, messages: Sequence[Json], **options: Unpack[ChatOptions]
) -> tuple[int, list[Notice]]:
    _, ids, warnings = encode_chat(tokenizer, messages, **options)
    return len(ids), warnings


def render_chat(
    tokenizer: Tokenizer, messages: Sequence[Json], **options: Unpack[ChatOptions]
) -> str:
    """Return the prompt as text. Encode it with `parse_special` and without `add_special`."""
    template = choose_template(tokenizer, options.get("tools"))
    return _render(tokenizer, template, messages, options)[1]


def choose_template(tokenizer: Tokenizer, tools: Sequence[object] | None) -> Template:
    vocabulary = tokenizer.vocabulary
    templates = vocabulary.chat_templates
    name = "tool_use" if tools is not None and "tool_use" in templates else "default"
    if name not in templates:
        raise InvalidInput(
            "no_chat_template",
            "This vocabulary has no chat template to render messages with. For a model of OpenAI, "
            "Anthropic or Google, send the request to /requests/count. For another, import the "
            "vocabulary with its tokenizer_config.json or chat_template.jinja.",
            "/messages",
        )
    return Template(templates[name], traits_of(templates[name], tuple(vocabulary.roles.items())))


def _render(
    tokenizer: Tokenizer, template: Template, messages: Sequence[Json], options: ChatOptions
) -> tuple[Messages, str]:
    """Return the messages as the template got them, and the prompt."""
    source, traits = template
    prepared = check_messages(messages, traits)
    variables = _variables(tokenizer, template, options)
    knows_developer = "'developer'" in source or '"developer"' in source
    if options.get("developer_as_system") and not knows_developer:
        prepared = replace_developer_role(prepared)
    mark = _mark_end(prepared[-1], variables) if options.get("continue_final_message") else ""
    shape_content(prepared, traits, options.get("part_separator", ""))
    try:
        prompt = render(source, {**variables, "messages": prepared})
    except TemplateFailed:
        if all("content" in message for message in prepared):
            raise
        # A message that only calls tools has no content, and some templates insist on a string.
        filled = [{"content": "", **message} for message in prepared]
        prompt = render(source, {**variables, "messages": filled})
    return prepared, _cut_at(prompt, mark) if mark else prompt


def _variables(tokenizer: Tokenizer, template: Template, options: ChatOptions) -> Json:
    tools, arguments = options.get("tools"), options.get("chat_template_kwargs") or {}
    own = {"tools": tools, "add_generation_prompt": options.get("add_generation_prompt", True)}
    if taken := sorted(arguments.keys() & {"messages", *own}):
        raise InvalidInput(
            "reserved_template_argument",
            f"Send {taken[0]} as a field of its own, not in chat_template_kwargs.",
            f"/chat_template_kwargs/{taken[0]}",
        )
    if tools and not template.reads_tools:
        raise InvalidInput(
            "tools_not_supported",
            "This vocabulary's chat template never reads tools, so the model would not receive "
            "them. Leave tools out, or describe them in a message.",
            "/tools",
        )
    return {"documents": None, **tokenizer.vocabulary.roles, **arguments, **own}


def _mark_end(message: dict[str, object], variables: Json) -> str:
    """The mark shows where the final message ends, and its space whether the template trims."""
    if variables["add_generation_prompt"]:
        raise _cannot_continue("add_generation_prompt starts a new one. Set it to false.")
    mark, content = secrets.token_hex(16), message.get("content") or ""
    if isinstance(content, list):
        content[-1] += f"{mark} "
    else:
        message["content"] = f"{content}{mark} "
    return mark


def _cut_at(prompt: str, mark: str) -> str:
    text, found, rest = prompt.rpartition(mark)
    if not found:
        raise _cannot_continue("the chat template leaves it out.")
    return text if rest.startswith(" ") else text.rstrip()


def _cannot_continue(reason: str) -> InvalidInput:
    return InvalidInput(
        "cannot_continue_message",
        f"The final message cannot be continued: {reason}",
        "/continue_final_message",
    )
