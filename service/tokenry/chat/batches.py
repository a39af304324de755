"""Encodes many chats for training. Those that differ only in their texts share one rendering.

Such a chat's prompt is a `BlankPrompt` filled in. If it then has the control tokens of the sample,
and the same ids from each of them to the edge of an answer, its mask has the same edges. Any other
chat is rendered by itself, so the results are the same either way.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple

import orjson

from tokenry.chat.messages import ChatEncoding, ChatOptions, choose_template, encode_chats
from tokenry.chat.templates import sandbox
from tokenry.chat.templates.blanks import BlankPrompt, Place
from tokenry.chat.templates.program import any_of
from tokenry.chat.templates.traits import REASONING_FIELDS
from tokenry.errors import InvalidInput, TokenryError
from tokenry.garbage import collection_paused
from tokenry.tokenizer.engines.interface import Spans, Tokenizer

_OPTIONS = ChatOptions(add_generation_prompt=False, assistant_mask=True)
_TEXT_KEYS = ("content", *REASONING_FIELDS)
_FEWEST_ALIKE = 16  # in one batch, for their shape to be worth working out
_MAX_SHAPES = 1_000
_TRAINED = b"\1"


class _Edge(NamedTuple):
    """Where an answer starts or ends: after some ids, of which the first is a control token."""

    control: int  # which of the chat's control tokens that is
    ids: memoryview


class TrainingEncoder:
    def __init__(self, tokenizer: Tokenizer, now: datetime) -> None:
        """`now` is the time for a template that prints the date."""
        self._tokenizer, self._now = tokenizer, now
        self._shapes: dict[bytes, _Shape | None] = {}

    def encode(self, chats: Sequence[bytes]) -> list[ChatEncoding | TokenryError]:
        """Return each chat's ids and mask, or its error. A turn of `weight` 0 is not trained."""
        encoded: dict[int, ChatEncoding | TokenryError] = {}
        with collection_paused():
            for outline, members in _by_outline(chats).items():
                if shape := self._shape(outline, chats[members[0][0]], len(members)):
                    encoded |= {at: each for at, texts in members if (each := shape.encode(texts))}
            if others := [at for at in range(len(chats)) if at not in encoded]:
                alone = [chats[at] for at in others]
                results = encode_chats(self._tokenizer, alone, now=self._now, **_OPTIONS)
                encoded |= zip(others, map(_without_unweighted, alone, results), strict=True)
        return [encoded[at] for at in range(len(chats))]

    def _shape(self, outline: bytes, chat: bytes, count: int) -> "_Shape | None":
        if (
            outline not in self._shapes
            and count >= _FEWEST_ALIKE
            and len(self._shapes) < _MAX_SHAPES
        ):
            self._shapes[outline] = None
            with suppress(InvalidInput, _NoSharedEdge):
                self._shapes[outline] = _Shape(self._tokenizer, chat, self._now)
        return self._shapes.get(outline)


class _NoSharedEdge(Exception):
    pass


class _Shape:
    def __init__(self, tokenizer: Tokenizer, chat: bytes, now: datetime) -> None:
        parsed = orjson.loads(chat)
        messages, places = parsed["messages"], _places_of_texts(parsed["messages"])
        template = choose_template(tokenizer, parsed.get("tools"))
        self._tokenizer, self._tokens = tokenizer, template.control_tokens
        self._prompt = blank = sandbox.render_with_blanks(
            template.spec, chat, places, _OPTIONS, now
        )
        self._sought = _search_for(blank.sought)
        self._cue_atoms = tuple(set(blank.cue_atoms))
        is_answer = [messages[message]["role"] == "assistant" for message, _ in places]
        for stripping in blank.strippings:
            is_answer.append(is_answer[stripping.text])
        self._answers = [number for number in blank.blanks if is_answer[number]]

        sample = blank.sample.prompt.decode()
        spans = tokenizer.encode_spans(sample, parse_special=True)
        if not self._tokens.are_all_the_templates(
            tokenizer, sample, blank.sample.callers_text, spans.ids
        ):
            raise _NoSharedEdge
        positions, self._controls = self._tokens.find(spans.ids)
        self._turns = [
            (
                _edge(start, sample, blank, spans, positions),
                _edge(end, sample, blank, spans, positions),
            )
            for message, _, _, start, end in blank.sample.turns
            if start < end and messages[message].get("weight") != 0
        ]

    def encode(self, texts: list[str]) -> ChatEncoding | None:
        """Return None for a chat that must be rendered by itself."""
        if (prompt := self._filled_in(texts)) is None:
            return None
        try:
            ids = self._tokenizer.encode_array(prompt, parse_special=True)
        except InvalidInput:
            return None
        positions, controls = self._tokens.find(ids)
        if controls != self._controls:
            return None
        mask = bytearray(len(ids))
        for (opener, opening), (closer, closing) in self._turns:
            start, end = positions[opener] + len(opening), positions[closer] + len(closing)
            if ids[positions[opener] : start] != opening or ids[positions[closer] : end] != closing:
                return None
            mask[start:end] = _TRAINED * (end - start)
        return ChatEncoding(ids, self._prompt.sample.warnings, mask)

    def _filled_in(self, texts: list[str]) -> str | None:
        literals, blanks, strippings, *_ = self._prompt
        if self._sought("\0".join(texts)):
            return None
        for number, method, characters in strippings:
            if not (stripped := getattr(texts[number], method)(characters)) or stripped.isspace():
                return None
            texts.append(stripped)
        for number in self._answers:
            if texts[number].startswith(self._cue_atoms):
                return None
        parts = [""] * (len(literals) + len(blanks))
        parts[::2], parts[1::2] = literals, [texts[number] for number in blanks]
        return "".join(parts)


def _edge(place: int, sample: str, blank: BlankPrompt, spans: Spans, controls: list[int]) -> _Edge:
    """Describe a place in the sample by the template's own ids, which lead up to it."""
    ids, starts, ends = spans
    following = bisect_left(starts, place)
    control = bisect_left(controls, following) - 1
    if control < 0 or blank.mark in sample[starts[controls[control]] : place]:
        raise _NoSharedEdge
    takes_white_space = controls[control] == following - 1 and ends[following - 1] > place
    is_between_tokens = ends[following - 1] == place or takes_white_space
    if not is_between_tokens or (following < len(ids) and ends[following] == place):
        raise _NoSharedEdge
    return _Edge(control, ids[controls[control] : following])


def _search_for(words: Sequence[str]) -> Callable[[str], bool]:
    """Return a test for any of the words. Looking for their first characters is far quicker."""
    pattern, firsts = any_of(tuple(words)), {word[0] for word in words}
    return lambda text: any(map(text.__contains__, firsts)) and bool(pattern.search(text))


def _by_outline(chats: Sequence[bytes]) -> dict[bytes, list[tuple[int, list[str]]]]:
    """Group the chats by all that they hold but their texts. Give each one's index and texts."""
    groups = defaultdict(list)
    for index, chat in enumerate(chats):
        parsed, texts = orjson.loads(chat), []
        messages = parsed["messages"]
        for message, key in _places_of_texts(messages):
            texts.append(messages[message][key])
            messages[message][key] = "text"
        groups[orjson.dumps(parsed)].append((index, texts))
    return groups


def _places_of_texts(messages: Sequence[dict[str, Any]]) -> list[Place]:
    return [
        (index, key)
        for index, message in enumerate(messages)
        for key, text in message.items()
        if key in _TEXT_KEYS and type(text) is str and text and not text.isspace()
    ]


def _without_unweighted(
    chat: bytes, encoding: ChatEncoding | TokenryError
) -> ChatEncoding | TokenryError:
    if isinstance(encoding, ChatEncoding) and encoding.assistant_mask and b'"weight":' in chat:
        messages = orjson.loads(chat)["messages"]
        for span in encoding.message_spans or ():
            if messages[span.message].get("weight") == 0:
                encoding.assistant_mask[span.start : span.end] = bytes(span.end - span.start)
    return encoding
