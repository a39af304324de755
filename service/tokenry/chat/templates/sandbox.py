"""Asking a child process to render a chat template.

Jinja's sandbox keeps a template away from Python's internals, but limits neither time nor memory.
A process can be limited in both, and replaced when a template has used it up.

A request is marshalled, which is fast and keeps every value as it is. An answer comes from
untrusted code, so it is only a byte that says whether it failed, and then UTF-8.
"""

import marshal
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import orjson

from tokenry.chat.templates.traits import Traits
from tokenry.errors import InvalidInput
from tokenry.isolation.children import ChildPool

MAX_CHILDREN = 4
SUCCEEDED, FAILED = b"+", b"-"
# Later versions write a repeated value once, and a child's limits follow the request's length.
_MARSHAL_VERSION = 2

_children = ChildPool("tokenry.chat.templates.rendering", MAX_CHILDREN)


class TemplateFailed(InvalidInput):
    """The template raised an error."""

    def __init__(self, reason: str) -> None:
        super().__init__("chat_template_failed", _explain(reason), "/messages")


def render(source: str, variables: Mapping[str, Any]) -> str:
    return _ask("render", source, variables)


@lru_cache(maxsize=64)
def traits_of(source: str, roles: tuple[tuple[str, str], ...]) -> Traits:
    """`roles` are the vocabulary's special tokens by name, which the template may read."""
    return Traits(*orjson.loads(_ask("probe", source, dict(roles))))


def _ask(task: str, source: str, variables: Mapping[str, Any]) -> str:
    try:
        request = marshal.dumps((task, source, dict(variables)), _MARSHAL_VERSION)
    except ValueError:
        raise TemplateFailed("the request is nested too deeply") from None
    if (answer := _children.ask(request)) is None:
        detail = _explain("it takes too much time or memory")
        raise InvalidInput("chat_template_stopped", detail, "/messages")
    text = str(memoryview(answer)[1:], "utf-8")
    if answer.startswith(FAILED):
        raise TemplateFailed(text)
    return text


def _explain(reason: str) -> str:
    return f"The vocabulary's chat template did not render these messages: {reason.rstrip('.')}."
