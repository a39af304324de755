"""From a chat to its prompt, with who wrote what. `sandbox` runs this in a child process."""

import marshal
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import NamedTuple, TypeVar

import orjson

from tokenry.chat.conversation import Json
from tokenry.chat.templates.authorship import MIXED, Traced
from tokenry.chat.templates.layout import Turn, find_turns
from tokenry.chat.templates.omissions import account_for_unprinted
from tokenry.chat.templates.parts import Parts, Run, runs_of
from tokenry.chat.templates.program import Roles, compile_template, template_failed
from tokenry.chat.templates.prompts import PROSE_ROLES, Chat, Spec
from tokenry.chat.templates.traits import Traits
from tokenry.errors import InvalidInput, Notice
from tokenry.garbage import collection_paused
from tokenry.isolation.frames import dump_error

Given = TypeVar("Given")
Made = TypeVar("Made")

# What a stretch of the caller's text is:
PROSE = 0  # the system's or the assistant's
DATA = 1  # a user's text, a tool's result or definition, a call, or a name
UNTRACED = 2  # mixed with the template's own markup, past telling apart


class Rendering(NamedTuple):
    prompt: bytes
    callers_text: list[tuple[int, int, int]]  # each stretch's start, end and kind
    turns: list[Turn]  # with `assistant_mask`
    warnings: list[Notice]


def probe(source: str, roles: Roles) -> Traits:
    return compile_template(source, roles).traits


def render(spec: Spec, request: bytes) -> Rendering:
    """Render a marshalled chat, which holds `messages` and any `ChatOptions`."""
    with collection_paused():
        return _examine(_render(Chat(spec, marshal.loads(request), len(request))))


def render_batch(
    spec: Spec, chats: Sequence[bytes], options: Json, now: datetime | None
) -> list[Rendering | bytes]:
    """Render chats that are JSON. One that is refused gives its error in place of a rendering."""

    def read(chat: bytes) -> Chat:
        return Chat(spec, {**orjson.loads(chat), **options}, len(chat), now)

    # Taking all chats through one step at a time is a quarter faster than one chat at a time.
    with collection_paused():
        results = _each(_examine, _each(_render, _each(read, chats)))
    return [dump_error(each) if isinstance(each, InvalidInput) else each for each in results]


def _each(
    step: Callable[[Given], Made], items: Sequence[Given | InvalidInput]
) -> list[Made | InvalidInput]:
    results: list[Made | InvalidInput] = []
    for item in items:
        try:
            results.append(item if isinstance(item, InvalidInput) else step(item))
        except InvalidInput as error:
            results.append(error)
    return results


def _render(chat: Chat) -> tuple[Chat, Traced, Parts]:
    try:
        return chat, *chat.render(chat.copy_messages())
    except RecursionError:
        raise template_failed("they are nested too deeply") from None


def _examine(rendered: tuple[Chat, Traced, Parts]) -> Rendering:
    chat, prompt, parts = rendered
    text, authors = str.__str__(prompt), prompt._authors
    runs = runs_of(authors)
    placed = account_for_unprinted(chat, text, runs, parts)
    turns = find_turns(chat, text, authors, parts.passages(placed)) if chat.wants_mask else []
    try:
        return Rendering(text.encode(), _with_kinds(runs, parts), turns, chat.warnings)
    except UnicodeEncodeError:
        raise template_failed("they hold a lone surrogate, which is half a character") from None


def _with_kinds(runs: list[Run], parts: Parts) -> list[tuple[int, int, int]]:
    kinds = {ord(MIXED): UNTRACED}
    for author, role in zip(parts.content_authors, parts.roles, strict=True):
        if role in PROSE_ROLES:
            kinds[author] = kinds[author + 1] = PROSE  # its content, and its reasoning
    return [(start, end, kinds.get(author, DATA)) for start, end, author in runs]
