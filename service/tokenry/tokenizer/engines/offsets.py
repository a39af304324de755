"""Offsets in the unit that a caller's language indexes its strings by."""

from array import array
from collections.abc import Sequence

from tokenry import _kernel
from tokenry.contract.common import OffsetUnit, PlacedToken
from tokenry.tokenizer.engines.interface import Spans, Tokenizer


def offsets_in(unit: OffsetUnit, text: str, offsets: Sequence[int]) -> memoryview:
    """Convert offsets in code points. They should be nearly in order.

    >>> offsets_in("utf16", "é🙂!", [1, 2]).tolist(), offsets_in("bytes", "é🙂!", [1, 2]).tolist()
    ([1, 3], [2, 6])
    """
    packed = offsets if isinstance(offsets, memoryview) else memoryview(array("I", offsets))
    if unit == "code_points" or text.isascii():
        return packed
    return memoryview(_kernel.convert_offsets(text, packed, unit == "utf16")).cast("I")


def spans_in(unit: OffsetUnit, text: str, spans: Spans) -> tuple[memoryview, memoryview]:
    """Return the tokens' starts and their ends."""
    return offsets_in(unit, text, spans.starts), offsets_in(unit, text, spans.ends)


def placed_tokens(
    tokenizer: Tokenizer, text: str, spans: Spans, unit: OffsetUnit
) -> list[PlacedToken]:
    shown = {
        token: (tokenizer.token_text(token), (tokenizer.token_bytes(token) or b"").hex())
        for token in set(spans.ids)
    }
    return [
        PlacedToken(id=token, text=shown[token][0], hex=shown[token][1], start=start, end=end)
        for token, start, end in zip(spans.ids, *spans_in(unit, text, spans), strict=True)
    ]
