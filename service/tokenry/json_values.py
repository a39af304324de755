"""Counting a JSON text's values without parsing it, since each takes far more memory parsed."""

import numpy as np

_NOT_PUNCTUATION = bytes(set(range(256)) - set(b'"[{,:'))


def count_json_values(data: bytes, *, limit: int, key_weight: int = 1) -> int:
    """Count the values and keys. The count is exact if it is over `limit`, and else may be high."""

    def weigh(marks: bytes) -> int:
        return len(marks) - marks.count(b'"') + (key_weight - 1) * marks.count(b":")

    at_most = weigh(data.translate(None, _NOT_PUNCTUATION))
    return at_most if at_most <= limit else weigh(punctuation(data))


def punctuation(data: bytes) -> bytes:
    """Return the `[`, `{`, `,` and `:` outside strings. One comes before each value and key."""
    unescaped = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NOT_PUNCTUATION), np.uint8)
    is_quote = marks == ord('"')
    is_in_string = np.logical_xor.accumulate(is_quote) | is_quote
    return bytes(marks[~is_in_string])
