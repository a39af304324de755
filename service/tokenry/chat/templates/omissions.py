"""Accounting for the messages and calls of which a prompt shows nothing.

The template may have left one out, or only trimmed its text or taken it for old reasoning. To tell
which, the chat is rendered again with a mark in place of each missing text.
"""

import re
import secrets
from collections.abc import Iterator

from tokenry.chat.conversation import Json
from tokenry.chat.templates.authorship import FIRST_PART, Traced
from tokenry.chat.templates.layout import no_mask
from tokenry.chat.templates.parts import Parts, Run, named_calls, runs_of
from tokenry.chat.templates.prompts import Chat
from tokenry.chat.templates.turns import matched_length, turn_format
from tokenry.errors import InvalidInput, Notice


def account_for_unprinted(chat: Chat, prompt: str, runs: list[Run], parts: Parts) -> list[Run]:
    """Refuse what was left out. Return the runs: for a mask, with one for each blank message."""
    printed = {author for _, _, author in runs}
    unprinted = [at for at, author in enumerate(parts.content_authors) if author not in printed]
    calls = [call for at, call in enumerate(parts.calls, parts.first_call) if at not in printed]
    if not unprinted and not calls:
        return runs
    calling = {index for index, _ in parts.calls}
    with_text = [index for index in unprinted if _has_text(chat.request["messages"][index])]
    blank = [index for index in unprinted if index not in calling] if chat.wants_mask else []
    if not (with_text or blank or calls):
        return runs

    messages, nonce = chat.copy_messages(), secrets.token_hex(8)
    for index in (*with_text, *blank):
        messages[index]["content"] = f"{nonce}x{index}xx"
    functions = {index: list(named_calls(messages[index])) for index in calling}
    for index, place in calls:
        functions[index][place]["name"] = f"{nonce}x{index}x{place}x"
    marked, _ = chat.render(messages)
    shown = set(re.findall(rf"{nonce}x(\d+)x(\d*)x", marked))
    if lost_calls := [call for call in calls if tuple(map(str, call)) not in shown]:
        _report_call(chat, *lost_calls[0])
    lost = {index for index in with_text if (str(index), "") not in shown}
    if whole := lost - calling:
        _report_message(chat, min(whole), parts.roles[min(whole)])
    elif lost:
        detail = f"The chat template prints the calls of message {min(lost)}, but not its text."
        chat.warnings.append(Notice("text_beside_calls_ignored", detail))
    if not chat.wants_mask:
        return runs
    placed = list(_with_blanks(chat, prompt, runs, marked, parts))
    found = {parts.message_of(author) for _, _, author in placed}
    if untraced := {*with_text, *calling} - found - lost:
        raise no_mask(min(untraced), "the template rewrites it together with other text")
    return placed


def _with_blanks(
    chat: Chat, prompt: str, runs: list[Run], marked: Traced, parts: Parts
) -> Iterator[Run]:
    """Yield the prompt's runs, and an empty one at each place where `marked` has a mark."""
    printed = {author for _, _, author in runs}
    own = (run for run in runs if run[2] >= FIRST_PART)
    atoms_of, marked_text = turn_format(chat).atoms, str.__str__(marked)
    end = marked_end = 0
    moved = "the template places it differently once a blank message has text"
    for start, stop, author in runs_of(marked._authors):
        if author < FIRST_PART:
            continue
        if author not in printed:
            end += matched_length(atoms_of(marked_text[marked_end:start]), prompt, end)
            yield end, end, author
        elif (run := next(own, None)) and run[2] == author and run[0] >= end:
            end = run[1]
            yield run
        else:
            raise no_mask(parts.message_of(author), moved)
        marked_end = stop
    if run := next(own, None):
        raise no_mask(parts.message_of(run[2]), moved)


def _report_call(chat: Chat, index: int, place: int) -> None:
    detail = f"The chat template leaves out tool call {place} of message {index}."
    if chat.is_protected:
        raise InvalidInput(
            "tool_call_dropped",
            f"{detail} Some templates print no calls, one for each message, or none beside text. "
            "Send the call in a message of its own, or use another vocabulary.",
            f"/messages/{index}/tool_calls/{place}",
            message=index,
            call=place,
        )
    chat.warnings.append(Notice("tool_calls_ignored", f"{detail} It is not counted."))


def _report_message(chat: Chat, index: int, role: str) -> None:
    detail = f"The chat template leaves out message {index}, of the role {role!r:.40}."
    if chat.is_protected:
        raise InvalidInput(
            "message_dropped",
            f"{detail} Move its text into another message. The usual roles are system, user, "
            "assistant and tool, with system only first.",
            f"/messages/{index}",
            message=index,
            role=role[:40],
        )
    chat.warnings.append(Notice("message_ignored", f"{detail} It is not counted."))


def _has_text(message: Json) -> bool:
    content = message.get("content") or ""
    texts = [content] if isinstance(content, str) else content
    return any((text if isinstance(text, str) else text["text"]).strip() for text in texts)
