"""How a text is encoded, and what in it will not be tokenized as its writer expects."""

import unicodedata
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice, takewhile

from tokenry.analysis.describing import Describer, describe_token
from tokenry.cache import once_for_each
from tokenry.contract.common import Token
from tokenry.contract.inspection import PromptWarning, TextExplanation
from tokenry.tokenizer.engines.interface import Spans, Tokenizer, Trace

_EXAMPLES = 5
_TRIED = 100  # longer tokens to try for those examples
_CONTEXT = 256  # code points of the prompt with which each is tried
_NAMED = 5  # spellings quoted in one warning


def explain(tokenizer: Tokenizer, text: str, *, parse_special: bool = False) -> TextExplanation:
    trace = tokenizer.trace(text, parse_special=parse_special)
    spans = tokenizer.encode_spans(text, parse_special=parse_special)
    warnings = (
        _trailing_space(tokenizer, text),
        _partial_word(tokenizer, text, trace, spans),
        None if parse_special else _special_token_text(tokenizer, text),
        _unknown_tokens(tokenizer, text, spans),
    )
    describer = Describer(tokenizer)
    return TextExplanation(
        normalized=trace.normalized,
        pieces=list(describer.pieces(trace.pieces)),
        steps=list(describer.steps(piece.steps for piece in trace.pieces)),
        skipped_steps=list(describer.steps(piece.skipped_steps for piece in trace.pieces)),
        tokens=list(describer.placed_tokens(spans)),
        warnings=[warning for warning in warnings if warning],
    )


def _trailing_space(tokenizer: Tokenizer, text: str) -> PromptWarning | None:
    if not text.endswith(" "):
        return None
    words = ((token, rest) for token, rest in _extensions(tokenizer, b" ") if _is_letter(rest[0]))
    # The first merges are a space and one letter, which make poor examples.
    tried = sorted(islice(words, _TRIED), key=lambda word: len(word[1]) < 3)
    if not (examples := _reachable(tokenizer, text, tried)):
        return _trailing_spaces(tokenizer, text)
    detail = (
        "The text ends in a space, and this vocabulary joins a space to the word after it, as in "
        f"{_quoted(token.text for token in examples)}. A model has seldom seen the space alone "
        "before a word. Leave it out, or encode the text with `heal`."
    )
    return PromptWarning(
        "trailing_space", detail, start=len(text) - 1, end=len(text), examples=examples
    )


def _trailing_spaces(tokenizer: Tokenizer, text: str) -> PromptWarning | None:
    """Gemma keeps several spaces apart from the next word, but joins them to further spaces."""
    start = len(text.rstrip(" "))
    runs = ((token, rest) for token, rest in _extensions(tokenizer, b"  ") if not rest.strip(" "))
    count = len(text) - start
    longer = ((token, rest[count - 2 :]) for token, rest in runs if 2 <= count < 2 + len(rest))
    if not (examples := _reachable(tokenizer, text, islice(longer, _TRIED))):
        return None
    detail = (
        "The text ends in spaces, and this vocabulary has single tokens for longer runs of them. "
        "A model has seldom seen such a run go on from here, so it will not indent further. Leave "
        "them out, or encode the text with `heal`."
    )
    return PromptWarning("trailing_space", detail, start=start, end=len(text), examples=examples)


def _partial_word(
    tokenizer: Tokenizer, text: str, trace: Trace, spans: Spans
) -> PromptWarning | None:
    if not trace.pieces:
        return None
    # A vocabulary that does not split has one piece for the whole text.
    letters = sum(1 for _ in takewhile(_is_letter, reversed(text)))
    start = max(len(text) - letters, trace.pieces[-1].start)
    ids = [token for token, end in zip(spans.ids, spans.ends, strict=True) if end > start]
    if len(ids) < 2:
        return None
    word = b"".join(tokenizer.token_bytes(token) or b"" for token in ids)
    if not (examples := _reachable(tokenizer, text, islice(_extensions(tokenizer, word), _TRIED))):
        return None
    detail = (
        f"The text ends in {_quoted([text[start:]])}, which takes {len(ids)} tokens and is the "
        f"start of a single one: {_quoted(token.text for token in examples)}. A model has "
        "seldom seen that word cut here. End the text before the word or after all of it, or "
        "encode it with `heal`."
    )
    return PromptWarning("partial_word", detail, start=start, end=len(text), examples=examples)


def _special_token_text(tokenizer: Tokenizer, text: str) -> PromptWarning | None:
    special = tokenizer.special_tokens
    found = sorted((text.index(spelling), spelling) for spelling in special if spelling in text)
    if not found:
        return None
    (start, first), spellings = found[0], [spelling for _, spelling in found]
    detail = (
        f"The text spells a special token ({_quoted(spellings)}), and was encoded as ordinary "
        "text. Set parse_special if you mean the token, and trust the text."
    )
    examples = [describe_token(tokenizer, special[spelling]) for spelling in spellings[:_EXAMPLES]]
    return PromptWarning(
        "special_token_text", detail, start=start, end=start + len(first), examples=examples
    )


def _unknown_tokens(tokenizer: Tokenizer, text: str, spans: Spans) -> PromptWarning | None:
    unknown = [
        (start, end)
        for token, start, end in zip(*spans, strict=True)
        if token == tokenizer.unknown_id
    ]
    if not unknown:
        return None
    spellings = dict.fromkeys(text[start:end] for start, end in unknown)
    detail = (
        f"Unknown tokens, {len(unknown):,} of {len(spans.ids):,}, stand for {_quoted(spellings)}. "
        "That text is lost to the model and to decoding. A byte-level vocabulary has no unknowns."
    )
    start, end = unknown[0]
    return PromptWarning("unknown_tokens", detail, start=start, end=end, examples=[])


def _reachable(
    tokenizer: Tokenizer, text: str, extensions: Iterable[tuple[int, str]]
) -> list[Token]:
    """The first few tokens that the text would really end in, if it went on with their rest."""
    context = text[-_CONTEXT:]
    real = (token for token, rest in extensions if tokenizer.encode(context + rest)[-1:] == [token])
    return [describe_token(tokenizer, token) for token in islice(real, _EXAMPLES)]


class _Spellings:
    """Every token's bytes in one string, which `find` searches far faster than a loop could."""

    SEPARATOR = b"\xff"

    def __init__(self, tokenizer: Tokenizer) -> None:
        tokens = [self.SEPARATOR + (tokenizer.token_bytes(t) or b"") for t in range(tokenizer.size)]
        self._joined = b"".join(tokens)
        self._offsets = array("Q", accumulate(map(len, tokens), initial=0))

    def starting_with(self, prefix: bytes) -> Iterator[tuple[int, bytes]]:
        """Each token's id, and its bytes after the prefix."""
        wanted, found = self.SEPARATOR + prefix, -1
        while (found := self._joined.find(wanted, found + 1)) >= 0:
            token = bisect_left(self._offsets, found)
            if self._offsets[token] == found:  # and not a token that holds the separator
                yield token, self._joined[found + len(wanted) : self._offsets[token + 1]]


_spellings_of = once_for_each(_Spellings)


def _extensions(tokenizer: Tokenizer, prefix: bytes) -> Iterator[tuple[int, str]]:
    """The tokens that are `prefix` and further whole characters, with those characters."""
    for token, rest in _spellings_of(tokenizer).starting_with(prefix):
        characters = rest.decode(errors="replace")
        if characters and "\N{REPLACEMENT CHARACTER}" not in characters:
            yield token, characters


def _is_letter(character: str) -> bool:
    return unicodedata.category(character)[0] in "LM"


def _quoted(texts: Iterable[str]) -> str:
    quoted = [repr(text[:40]) for text in islice(texts, _NAMED + 1)]
    return ", ".join(quoted[:_NAMED]) + (" and more" if len(quoted) > _NAMED else "")
