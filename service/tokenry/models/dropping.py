"""Which of a request's messages may be dropped, and in what order."""

from itertools import chain

from tokenry.chat.conversation import SYSTEM_ROLES, Conversation, Message, Thinking, texts_of

Group = list[int]  # the indexes of messages that can only be dropped together


def droppable_groups(conversation: Conversation) -> list[Group]:
    """Return the groups in the order in which they go.

    Turns go oldest first. A turn loses its oldest steps first, and its user's message last, with
    its final step. The last turn keeps those two, and a summary or system message always stays.
    """
    turns = _turns(conversation)
    groups: list[Group] = []
    for opening, *steps in turns[:-1]:
        groups += [*steps[:-1], [*opening, *chain.from_iterable(steps[-1:])]]
    for _, *steps in turns[-1:]:
        groups += steps[1:-1] if _opens_with_only_thinking(conversation, steps) else steps[:-1]
    kept = _kept_messages(conversation)
    return [group for group in groups if group and kept.isdisjoint(group)]


def _turns(conversation: Conversation) -> list[list[Group]]:
    """Return each turn as its user's message, followed by its steps.

    A step is what the assistant says at once, with the results of its calls.
    """
    answered_at = _results_of_calls(conversation)
    turns: list[list[Group]] = [[[]]]
    open_until, follows_assistant = -1, False
    for index, message in enumerate(conversation.messages):
        if message.role in SYSTEM_ROLES:
            continue
        if index > open_until:
            if message.starts_turn:
                turns.append([[]])
            elif message.role == "assistant" and not follows_assistant:
                turns[-1].append([])
        turns[-1][-1].append(index)
        open_until = max(open_until, answered_at.get(index, -1))
        follows_assistant = message.role == "assistant"
    return turns


def _results_of_calls(conversation: Conversation) -> dict[int, int]:
    """Return, for each message that makes calls, the last message that holds one's result."""
    called_at: dict[str, int] = {}
    answered_at = {}
    for index, message in enumerate(conversation.messages):
        for result in message.results:
            if result.call_id in called_at:
                answered_at[called_at[result.call_id]] = index
        called_at |= {call.id: index for call in message.calls}
    return answered_at


def _kept_messages(conversation: Conversation) -> set[int]:
    """Return the latest summary, and the user's last words, which may come with results."""
    numbered = list(enumerate(conversation.messages))
    spoken = [at for at, message in numbered if message.role == "user" and texts_of(message.parts)]
    summaries = [at for at, message in numbered if message.has_summary]
    return {*spoken[-1:], *summaries[-1:]}


def _opens_with_only_thinking(conversation: Conversation, steps: list[Group]) -> bool:
    """Anthropic needs the turn in progress to start with thinking, if thinking is on."""
    if conversation.format != "anthropic" or len(steps) < 2:
        return False
    first, *later = (_thinks(conversation.messages[step[0]]) for step in steps)
    return first and not all(later)


def _thinks(message: Message) -> bool:
    return any(isinstance(part, Thinking) for part in message.parts)
