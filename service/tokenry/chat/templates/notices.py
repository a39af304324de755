"""Warnings about what a chat template did with a chat that the caller might not expect."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from tokenry.chat.conversation import Json
from tokenry.chat.templates.traits import ROLES, Traits
from tokenry.errors import Notice
from tokenry.tokenizer.engines.interface import Tokenizer

_SHOWN = 5
_FEW_IDS = 2_000  # below this, a set is quicker than numpy


def spelled_special_tokens(tokenizer: Tokenizer, ids: memoryview, sent: Any) -> Iterator[Notice]:
    if not (specials := tokenizer.special_tokens):
        return
    used = _ids_between(ids, min(specials.values()), max(specials.values()))
    text = "\n".join(_strings(sent))
    found = (special for special, token in specials.items() if token in used and special in text)
    if spelled := list(islice(found, _SHOWN)):
        yield Notice(
            "special_token_text",
            f"A message spells {', '.join(spelled)}. The model would receive that as a special "
            "token, and it is counted as one.",
        )


def _ids_between(ids: memoryview, lowest: int, highest: int) -> set[int]:
    """Return a set that holds every id in use from `lowest` to `highest`."""
    if len(ids) < _FEW_IDS:
        return set(ids)
    import numpy

    array = numpy.asarray(ids)
    return set(numpy.unique(array[(array >= lowest) & (array <= highest)]).tolist())


def _strings(value: Any) -> Iterator[str]:
    pending = [value]
    while pending:
        if isinstance(value := pending.pop(), str):
            yield value
        elif isinstance(value, dict):
            pending += value
            pending += value.values()
        elif isinstance(value, list):
            pending += value


def ignored_arguments(traits: Traits, arguments: Json) -> Iterator[Notice]:
    if unread := sorted(arguments.keys() - traits.variables):
        yield Notice("template_argument_ignored", f"The chat template never reads {_some(unread)}.")


def ignored_calls(source: str, traits: Traits, messages: Sequence[Json]) -> Iterator[Notice]:
    calling = [message for message in messages if message.get("tool_calls")]
    counts = (len(m["tool_calls"]) for m in calling if isinstance(m["tool_calls"], list))
    if calling and "tool_calls" not in source:
        reason = "never reads a message's tool_calls, so they are"
    elif traits.prints_calls and not traits.prints_every_call and max(counts, default=0) > 1:
        reason = "prints only the first call of a message, so the others are"
    elif traits.needs_null_content and any(message["content"] for message in calling):
        reason = "leaves out the calls of a message that also has text, so those are"
    else:
        return
    yield Notice("tool_calls_ignored", f"The chat template {reason} not counted.")


def ignored_messages(prompt: str, traits: Traits, messages: Sequence[Json]) -> Iterator[Notice]:
    """Templates rewrite messages of the usual roles, so absent text proves nothing for those."""
    firsts: dict[str, Json] = {}
    for at, message in enumerate(messages):
        is_late = at > 0 and message["role"] == "system" and not traits.prints_later_system
        if (is_late or message["role"] not in ROLES) and len(firsts) < _SHOWN:
            firsts.setdefault(message["role"], message)
    if dropped := [role for role, message in firsts.items() if _first_text(message) not in prompt]:
        yield Notice(
            "message_ignored",
            f"The chat template leaves out a message of the role {_some(dropped)}, so its text is "
            f"not counted. The usual roles are {', '.join(ROLES)}, with system only first.",
        )


def _first_text(message: Json) -> str:
    content = message.get("content") or ""
    return str(content if isinstance(content, str) else content[0]["text"]).strip()


def missing_roles(traits: Traits, known: set[str]) -> Iterator[Notice]:
    if missing := sorted({"bos_token", "eos_token"}.intersection(traits.variables) - known):
        yield Notice(
            "token_role_missing",
            f"The chat template reads {' and '.join(missing)}, which the vocabulary does not name, "
            "so the count may be short. Import it with its tokenizer_config.json.",
        )


def _some(names: Sequence[str]) -> str:
    return ", ".join(f"{name!r:.40}" for name in names[:_SHOWN])
