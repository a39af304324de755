"""Asking a child process to render a chat template.

Jinja's sandbox keeps a template away from Python's internals, but limits neither time nor memory.
A process can be limited in both, and replaced when a template has used it up.
"""

import marshal
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache, partial
from typing import Any

from tokenry.chat.conversation import Json
from tokenry.chat.templates import blanks, rendering
from tokenry.chat.templates.blanks import BlankPrompt, Place
from tokenry.chat.templates.program import Roles, explain_failure, template_failed
from tokenry.chat.templates.prompts import Spec
from tokenry.chat.templates.rendering import Rendering
from tokenry.chat.templates.traits import Traits
from tokenry.errors import InvalidInput, TokenryError
from tokenry.isolation.frames import Allowance, load_error
from tokenry.isolation.pool import ChildFailed, Pool, Result
from tokenry.settings import GIB, MIB

MAX_CHILDREN = 4
MEMORY_BYTES = GIB
BASE_SECONDS, SECONDS_PER_MIB = 2, 2
# Later versions write a repeated value once, and a child's limits follow the request's length.
_MARSHAL_VERSION = 2

_children = Pool("chat templates", size=MAX_CHILDREN, max_idle_bytes=96 * MIB)


class TemplateFailed(InvalidInput):
    """The template raised an error."""


def render(spec: Spec, chat: dict[str, Any]) -> Rendering:
    try:
        request = marshal.dumps(chat, _MARSHAL_VERSION)
    except ValueError:
        raise template_failed("they are nested too deeply, or hold more than JSON") from None
    return _call(partial(rendering.render, spec, request), Rendering, len(request))


def render_batch(
    spec: Spec, chats: Sequence[bytes], options: Json, now: datetime | None
) -> list[Rendering | TokenryError]:
    work = partial(rendering.render_batch, spec, chats, options, now)
    try:
        results = _call(work, list[Rendering | bytes], sum(map(len, chats)))
    except InvalidInput as error:
        if len(chats) == 1:
            return [error]
        # Find the chat that stopped the child, so that the others are not refused with it.
        halves = chats[: len(chats) // 2], chats[len(chats) // 2 :]
        return [result for half in halves for result in render_batch(spec, half, options, now)]
    return [load_error(result) if isinstance(result, bytes) else result for result in results]


def render_with_blanks(
    spec: Spec, chat: bytes, places: list[Place], options: Json, now: datetime | None
) -> BlankPrompt:
    work = partial(blanks.render_with_blanks, spec, chat, places, options, now)
    return _call(work, BlankPrompt, len(chat))


@lru_cache(maxsize=64)
def traits_of(source: str, roles: Roles) -> Traits:
    return _call(partial(rendering.probe, source, roles), Traits, len(source))


def _call(work: Callable[[], Result], returns: type[Result], request_bytes: int) -> Result:
    seconds = BASE_SECONDS + SECONDS_PER_MIB * request_bytes / MIB
    try:
        return _children.call(work, returns, Allowance(MEMORY_BYTES, seconds))
    except ChildFailed:
        detail = explain_failure("it takes too much time or memory")
        raise InvalidInput("chat_template_stopped", detail, "/messages") from None
    except InvalidInput as error:
        if error.code == "chat_template_failed":
            raise TemplateFailed(*error.args) from None
        raise
