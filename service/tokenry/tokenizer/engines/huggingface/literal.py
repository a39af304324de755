"""Encoding with `tokenizers` where some ranges of the text must stay ordinary text.

The library has no such option. So a mark goes around each character of those ranges, which breaks
any match, and the first step of the normalizer takes it out again.
"""

from bisect import bisect_left, bisect_right

from tokenry.errors import InvalidInput
from tokenry.tokenizer.engines.huggingface.library import added_tokens_of, load_library
from tokenry.tokenizer.engines.huggingface.offsets import spans_of
from tokenry.tokenizer.engines.interface import Ranges, Spans
from tokenry.tokenizer.vocabulary.pipeline import Json, model_ids, steps

_MARK = "\ufdd0"  # a noncharacter, which Unicode keeps for such uses
_UNMARKING = {"type": "Replace", "pattern": {"String": _MARK}, "content": ""}


class LiteralEncoder:
    def __init__(self, file: Json, parse_special: bool) -> None:
        normalizers = [_UNMARKING, *steps(file.get("normalizer"))]
        unmarking = {**file, "normalizer": {"type": "Sequence", "normalizers": normalizers}}
        self._library = load_library(unmarking, parse_special=parse_special)
        # The model itself may rightly give its own ordinary tokens, and the unknown one.
        own, added = model_ids(file["model"]), added_tokens_of(self._library)
        unknown = file["model"].get("unk_id", own.get(file["model"].get("unk_token")))
        self._forbidden = {t.id for t in added if t.special or t.text not in own} - {unknown}

    def encode(self, text: str, literal: Ranges, add_special: bool) -> Spans | None:
        """Return None for a text that has the mark, which would be lost."""
        if _MARK in text:
            return None
        # No mark goes first, since some vocabularies add a space only at the offset 0.
        places = sorted({at for start, end in literal for at in range(start, end + 1)} - {0})
        bounds = zip([0, *places], [*places, len(text)], strict=True)
        marked = _MARK.join(text[start:end] for start, end in bounds)
        encoding = self._library.encode_batch([marked], add_special_tokens=add_special)[0]
        ids, starts, ends = spans_of(self._library, marked, encoding)
        marks = [at + earlier for earlier, at in enumerate(places)]
        return Spans(
            ids,
            [start - bisect_left(marks, start) for start in starts],
            [end - bisect_left(marks, end) for end in ends],
        )

    def checked(self, spans: Spans | None, literal: Ranges) -> Spans:
        """Marks cannot break a token of one character, or one that matches normalized text."""
        if spans is None or any(
            token in self._forbidden and _overlaps(literal, start, end)
            for token, start, end in zip(*spans, strict=True)
        ):
            raise InvalidInput(
                "added_token_in_text",
                "The text spells one of the vocabulary's added tokens, and `tokenizers` cannot "
                "encode that one as ordinary text. Remove it, or set parse_special.",
            )
        return spans


def _overlaps(ranges: Ranges, start: int, end: int) -> bool:
    following = bisect_right(ranges, start, key=lambda each: each[1])
    return following < len(ranges) and ranges[following][0] < end
