"""From a chat to its prompt, with who wrote what. `sandbox` runs this in a child process."""

import marshal
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import orjson

from tokenry.chat.conversation import Json
from tokenry.chat.templates.authorship import MIXED
from tokenry.chat.templates.layout import Turn, find_turns
from tokenry.chat.templates.omissions import account_for_unprinted
from tokenry.chat.templates.parts import Parts, Run, runs_of
from tokenry.chat.templates.program import Roles, compile_template, template_failed
from tokenry.chat.templates.prompts import PROSE_ROLES, Chat, Spec
from tokenry.chat.templates.traits import Traits
from tokenry.errors import InvalidInput, Notice
from tokenry.garbage import collection_paused
from tokenry.isolation.frames import dump_error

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
        return _render(Chat(spec, marshal.loads(request), len(request)))


def render_batch(
    spec: Spec, chats: Sequence[bytes], options: Json, now: datetime | None
) -> list[Rendering | bytes]:
    """Render chats that are JSON. One that is refused gives its error in place of a rendering."""
    results: list[Rendering | bytes] = []
    for chat in chats:
        try:
            results.append(_render(Chat(spec, {**orjson.loads(chat), **options}, len(chat), now)))
        except InvalidInput as error:
            results.append(dump_error(error))
    return results


def _render(chat: Chat) -> Rendering:
    try:
        prompt, parts = chat.render(chat.copy_messages())
    except RecursionError:
        raise template_failed("they are nested too deeply") from None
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
