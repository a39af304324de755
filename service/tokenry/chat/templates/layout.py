"""Where each message lies in a rendered prompt, and which characters the model would generate."""

import re
from collections.abc import Sequence

from tokenry.chat.conversation import SYSTEM_ROLES
from tokenry.chat.templates.authorship import TEMPLATE
from tokenry.chat.templates.parts import Passage
from tokenry.chat.templates.prompts import Chat
from tokenry.chat.templates.turns import Cue, Ending, TurnFormat, matched_length, turn_format
from tokenry.errors import InvalidInput, Notice

# A message's index, where it starts and ends, and where the generated part of it does.
Turn = tuple[int, int, int, int, int]

_NO_END_OF_TURN = Notice(
    "no_end_of_turn",
    "The chat template writes no end-of-turn token after an answer, so the mask holds none for it.",
)
_NOTHING_BEFORE = Passage(message=-1, role="user", start=0, end=0, calls=0)


def find_turns(chat: Chat, prompt: str, authors: str, passages: Sequence[Passage]) -> list[Turn]:
    """Divide the prompt among its messages. Each has its own header and its own ending."""
    if not passages:
        raise no_mask(0, "the template prints no message as it was sent")
    layout, turns = _Layout(chat, prompt, authors), list[Turn]()
    formats = _formats(chat, passages)
    start = layout.first_start(passages[0], formats[0].ending(0))
    previous, generated_end = _NOTHING_BEFORE, 0
    for passage, following, format in zip(passages, [*passages[1:], None], formats, strict=True):
        limit = following.start if following else len(prompt)
        if passage.role != "assistant":
            end = layout.message_end(passage, limit, format)
            turns.append((passage.message, start, end, end, end))
        else:
            generated = layout.generated_start(passage, previous, format.cues(previous.role))
            generated = max(generated, generated_end)
            generated_end = layout.generated_end(passage, following, limit, format)
            end = layout.after_space(generated_end, limit)
            turns.append((passage.message, start, end, generated, generated_end))
        start, previous = end, passage
    return turns


def _formats(chat: Chat, passages: Sequence[Passage]) -> list[TurnFormat]:
    """A word such as `/no_think` in a message can change the generation prompt that follows."""
    format, switches = turn_format(chat), chat.program.switches
    if not switches:
        return [format] * len(passages)
    formats, system, user = [], "", ""
    for passage in passages:
        if passage.role == "user" or passage.role in SYSTEM_ROLES:
            text = str(chat.request["messages"][passage.message].get("content"))
            words = " ".join([word for word in switches if word in text])
            if passage.role != "user":
                system = words or system
            elif system or words != user:
                format, user = turn_format(chat, system, words), words
        formats.append(format)
    return formats


class _Layout:
    def __init__(self, chat: Chat, prompt: str, authors: str) -> None:
        self._chat = chat
        self._prompt = prompt
        self._authors = authors

    def first_start(self, passage: Passage, ending: Ending) -> int:
        """Skip the start token, and a system turn that is the template's own."""
        program = self._chat.program  # some name their header's token as the start token
        bos = program.roles.get("bos_token", "") if "bos_token" in program.traits.variables else ""
        start = len(bos) if self._prompt.startswith(bos, 0, passage.start) else 0
        while not ending.is_optional and (end := self._find(ending, start, passage.start)):
            start = self.after_space(end.end(), passage.start)
        return start

    def message_end(self, passage: Passage, limit: int, format: TurnFormat) -> int:
        ending = format.ending(0)
        if not ending.is_optional and (end := self._find(ending, passage.end, limit)):
            return self.after_space(end.end(), limit)
        closer = format.closer("tool" if passage.role == "tool" else "user")
        if (text := "".join(closer)).isspace():
            return passage.end  # a token may join it to the next header
        start = max(self._prompt.find(text, passage.end, limit), passage.end)
        return min(start + matched_length(closer, self._prompt, start), limit)

    def generated_start(self, passage: Passage, previous: Passage, cues: Sequence[Cue]) -> int:
        if previous.role == "assistant" and previous.end == passage.start:
            return passage.start  # the template makes one turn of the two
        for cue in cues:
            if (end := self._end_of_cue(cue, previous.end, passage.start)) is not None:
                return min(end, passage.end)
        raise no_mask(passage.message, "it does not follow the template's generation prompt")

    def generated_end(
        self, passage: Passage, following: Passage | None, limit: int, format: TurnFormat
    ) -> int:
        ending = format.ending(min(passage.calls, 2))
        end = self._find(ending, passage.end, limit)
        if end and end[0] in ending.generated:
            return end.end()
        if following and following.role == "assistant" and following.start == passage.end:
            return passage.end
        if not ending.is_optional or (following and not end):
            raise no_mask(passage.message, "the template does not show where it ends")
        if _NO_END_OF_TURN not in self._chat.warnings:
            self._chat.warnings.append(_NO_END_OF_TURN)
        return passage.end + len(self._prompt[passage.end : end.start() if end else limit].rstrip())

    def after_space(self, start: int, limit: int) -> int:
        while start < limit and self._prompt[start].isspace():
            start += 1
        return start

    def _end_of_cue(self, cue: Cue, after: int, before: int) -> int | None:
        """Return the end of the longest part of the cue that the template wrote in this gap."""
        if not cue.text:
            return after
        prompt, start, length = self._prompt, 0, 0
        while (at := prompt.find(cue.atoms[0], after, before)) >= 0:
            if self._authors[at] == TEMPLATE:
                if prompt.startswith(cue.text, at):
                    return at + len(cue.text)
                if (matched := matched_length(cue.atoms, prompt, at)) > length:
                    start, length = at, matched
            after = at + 1
        if length < max(cue.least, 1):
            return None
        names_another_speaker = cue.text[length].isalnum() and not cue.text[length - 1].isspace()
        return None if names_another_speaker else start + length

    def _find(self, ending: Ending, start: int, limit: int) -> re.Match[str] | None:
        """Find an ending that the template wrote."""
        while end := ending.pattern.search(self._prompt, start, limit):
            first, last = end.span()
            if self._authors.count(TEMPLATE, first, last) == last - first:
                return end
            start = first + 1
        return None


def no_mask(message: int, reason: str) -> InvalidInput:
    return InvalidInput(
        "mask_uncertain",
        f"Where message {message} lies in the prompt cannot be told: {reason}. "
        "Leave out assistant_mask, or use a vocabulary with another chat template.",
        f"/messages/{message}",
        message=message,
    )
