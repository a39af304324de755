"""Asking a child process to render a chat template.

Jinja's sandbox keeps a template away from Python's internals, but limits neither time nor memory.
A process can be limited in both, and replaced when a template has used it up.
"""

import marshal
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

from tokenry.chat.templates import rendering
from tokenry.chat.templates.traits import Traits
from tokenry.errors import InvalidInput
from tokenry.isolation.frames import Allowance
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


def render(source: str, variables: Mapping[str, Any]) -> str:
    try:
        request = marshal.dumps(dict(variables), _MARSHAL_VERSION)
    except ValueError:
        raise TemplateFailed(*rendering.template_failed("it is nested too deeply").args) from None
    work = partial(rendering.render, source, request)
    return _call(work, bytes, len(source) + len(request)).decode()


@lru_cache(maxsize=64)
def traits_of(source: str, roles: tuple[tuple[str, str], ...]) -> Traits:
    """`roles` are the vocabulary's special tokens by name, which the template may read."""
    return _call(partial(rendering.probe, source, dict(roles)), Traits, len(source))


def _call(work: Callable[[], Result], returns: type[Result], request_bytes: int) -> Result:
    seconds = BASE_SECONDS + SECONDS_PER_MIB * request_bytes / MIB
    try:
        return _children.call(work, returns, Allowance(MEMORY_BYTES, seconds))
    except ChildFailed:
        reason = "it takes too much time or memory"
        raise rendering.template_failed(reason, "chat_template_stopped") from None
    except InvalidInput as error:
        raise TemplateFailed(*error.args) from None
