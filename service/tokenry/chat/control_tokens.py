"""Encoding a rendered prompt so that only the template writes its control tokens."""

from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from tokenry.chat.templates.rendering import DATA, UNTRACED
from tokenry.chat.templates.traits import Traits
from tokenry.errors import InvalidInput, Notice
from tokenry.tokenizer.engines.interface import NoToken, Spans, Tokenizer

Stretches = Sequence[tuple[int, int, int]]  # of the caller's text: start, end and kind

_SHOWN = 5
_MOST_PASSES = 4  # keeping one token as text can uncover another that overlapped it


class _Kind(IntEnum):
    ORDINARY = 0
    ADDED = 1  # anyone may write it, as with Gemma's runs of line ends
    MARKUP = 2  # the template writes it, and so may the system and the assistant
    RESERVED = 3  # a special token or a turn's header, which only the template writes


class _Forgery(NamedTuple):
    """Characters of the caller's that would be part of a control token."""

    start: int
    end: int
    token: int


class ControlTokens:
    """A vocabulary's special tokens, and the added ones that its template writes."""

    def __init__(self, tokenizer: Tokenizer, traits: Traits) -> None:
        import numpy  # a server that renders no chat need not load it

        self._numpy = numpy
        self._texts = {token.id: token.text for token in tokenizer.added_tokens}
        self._kinds = numpy.zeros(tokenizer.size, numpy.uint8)
        written = "\0".join([traits.written_text, *tokenizer.vocabulary.roles.values()])
        in_template = [token for token in tokenizer.added_tokens if token.text in written]
        # A word or white space is text, even where the vocabulary has an added token for it.
        markup = [
            token
            for token in in_template
            if any(not (each.isalnum() or each.isspace() or each == "▁") for each in token.text)
        ]
        headers = [token for token in markup if token.text in traits.before_question]
        headers += [token for token in markup if traits.before_answer.startswith(token.text)]
        self._kinds[list(self._texts)] = _Kind.ADDED
        self._kinds[[token.id for token in markup]] = _Kind.MARKUP
        self._kinds[[token.id for token in headers]] = _Kind.RESERVED
        self._kinds[list(tokenizer.special_tokens.values())] = _Kind.RESERVED
        self._is_control = self._kinds >= _Kind.MARKUP
        self.reserved, self.markup = (
            tuple(token.text for token in in_template if self._kinds[token.id] == kind)
            for kind in (_Kind.RESERVED, _Kind.MARKUP)
        )

    def __contains__(self, token: int) -> bool:
        return bool(self._is_control[token])

    def find(self, ids: memoryview) -> tuple[list[int], bytes]:
        """Return the positions of the control tokens among the ids, and those tokens."""
        array = self._numpy.frombuffer(ids, self._numpy.uint32)
        [positions] = self._is_control.take(array).nonzero()
        return positions.tolist(), array.take(positions).tobytes()

    def are_all_the_templates(
        self, tokenizer: Tokenizer, prompt: str, stretches: Stretches, ids: memoryview
    ) -> bool:
        """The quick check: whether the control tokens are the same without the caller's text."""
        pieces, at = [], 0
        for start, end, _ in stretches:
            pieces.append(prompt[at:start])
            at = end
        try:
            own = tokenizer.encode_array(" ".join([*pieces, prompt[at:]]), parse_special=True)
        except NoToken:
            return False
        return self._controls(ids) == self._controls(own)

    def encode_unforged(
        self, tokenizer: Tokenizer, prompt: str, stretches: Stretches, spans: Spans
    ) -> Spans:
        """Return the prompt's `spans`, but with the tokens that the caller spelled as text."""
        literal: list[tuple[int, int]] = []
        for _ in range(_MOST_PASSES):
            forgeries = self._forgeries(tokenizer, prompt, stretches, spans)
            if literal:  # text that the vocabulary lacks is rightly the unknown token
                forgeries = (each for each in forgeries if each.token != tokenizer.unknown_id)
            if not (found := _merged((start, end) for start, end, _ in forgeries)):
                return spans
            literal = _merged(sorted(literal + found))
            spans = tokenizer.encode_spans(prompt, parse_special=True, literal=literal)
        raise _cannot_keep("this vocabulary has no other way to write it")

    def warn_of_forgeries(
        self, tokenizer: Tokenizer, prompt: str, stretches: Stretches, spans: Spans
    ) -> Iterator[Notice]:
        known = [stretch for stretch in stretches if stretch[2] != UNTRACED]
        forged = dict.fromkeys(
            each.token for each in self._forgeries(tokenizer, prompt, known, spans)
        )
        if spelled := [self._texts[token] for token in forged][:_SHOWN]:
            yield Notice(
                "special_token_text",
                f"A message spells {', '.join(spelled)}. The model would receive that as a special "
                "token, and it is counted as one.",
            )

    def _controls(self, ids: memoryview) -> bytes:
        array = self._numpy.frombuffer(ids, self._numpy.uint32)
        return array[self._is_control.take(array)].tobytes()

    def _forgeries(
        self, tokenizer: Tokenizer, prompt: str, stretches: Stretches, spans: Spans
    ) -> Iterator[_Forgery]:
        kinds = self._kinds.take(self._numpy.frombuffer(spans.ids, self._numpy.uint32))
        at = 0
        for position in (kinds >= _Kind.MARKUP).nonzero()[0].data:
            token, start = spans.ids[position], spans.starts[position]
            text = prompt[start : spans.ends[position]]
            if token == tokenizer.unknown_id and text.strip() != self._texts[token]:
                continue
            # A token may also span the white space beside it.
            start, end = start + len(text) - len(text.lstrip()), start + len(text.rstrip())
            while at < len(stretches) and stretches[at][1] <= start:
                at += 1
            overlapping = at
            while overlapping < len(stretches) and stretches[overlapping][0] < end:
                first, last, source = stretches[overlapping]
                overlapping += 1
                if source == UNTRACED:
                    raise _cannot_keep("the chat template mixes it with its own tokens")
                if start < end and (source == DATA or kinds[position] == _Kind.RESERVED):
                    yield _Forgery(max(start, first), min(end, last), token)


def _merged(ranges: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    merged: list[tuple[int, int]] = []
    for start, end in ranges:
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _cannot_keep(reason: str) -> InvalidInput:
    return InvalidInput(
        "added_token_in_text",
        f"A message's text cannot be kept from becoming a control token: {reason}. "
        "If every message is trusted, set parse_special.",
        "/messages",
    )
