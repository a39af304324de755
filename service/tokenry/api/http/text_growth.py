"""Refusing a body whose text would grow too much when normalized, before any of it is encoded.

NFKC turns the 3 bytes of U+FDFA into 33, so the body's size alone does not bound the work.
"""

from collections.abc import Iterator
from typing import Any
from wsgiref.types import WSGIEnvironment

from tokenry.api.http.bodies import PARSED, UNICODE_BYTES
from tokenry.contract import limits
from tokenry.settings import Settings
from tokenry.tokenizer.engines.interface import MOST_GROWTH, Tokenizer

_PROBE = "\ufdfa\U0001d160" * 8  # every normal form lengthens one of these


def check_text_growth(tokenizer: Tokenizer, environ: WSGIEnvironment, settings: Settings) -> None:
    limit = settings.max_text_growth_bytes
    texts = _strings(environ.get(PARSED))
    if not tokenizer.has_long_replacements:
        if environ.get(UNICODE_BYTES, 0) * MOST_GROWTH <= limit:
            return
        if _growth(tokenizer, _PROBE) < len(_PROBE):
            return
        texts = (text for text in texts if not text.isascii())
    growth = 0
    for text in texts:
        growth += max(_growth(tokenizer, text), 0)
        if growth > limit:
            raise limits.TEXT_GROWTH.exceeded(limit)


def _growth(tokenizer: Tokenizer, text: str) -> int:
    return tokenizer.normalized_size(text) - len(text.encode())


def _strings(body: Any) -> Iterator[str]:
    """Yield each value in the JSON that is a string."""
    pending = [[body]]
    while pending:
        for value in pending.pop():
            if type(value) is str:
                yield value
            elif type(value) is list:
                pending.append(value)
            elif type(value) is dict:
                pending.append([*value.values()])
