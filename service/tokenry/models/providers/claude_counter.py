"""Counting text as Claude does, with `ctok`: an unofficial reconstruction of its tokenizer.

ctok is slow and holds the GIL, so it runs in child processes. A long text goes to them in
slices, so that other requests get turns in between.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from functools import cache, lru_cache, partial
from hashlib import blake2b
from importlib import import_module, metadata

from tokenry.blocking import may_block
from tokenry.cache import Cache
from tokenry.errors import InvalidInput
from tokenry.isolation.pool import Pool
from tokenry.settings import MIB

SLICE_CHARACTERS = 65_536
MAX_CACHED_COUNTS = 100_000
MAX_LONG_COUNTS = 4  # each holds one of the server's threads for seconds

# No token of ctok spans the end of a word, and a single space between two words is free. So the
# two sides of such a space can be counted apart.
_LETTER = "[A-Za-zà-öø-ÿА-я]"
_SPACE_BETWEEN_WORDS = re.compile(f" (?<={_LETTER} )(?={_LETTER})")
_LONGEST_CACHED_WORD = 64

_children = Pool(
    "long counts for Claude",
    size=2,
    max_idle_bytes=256 * MIB,
    max_long_jobs=MAX_LONG_COUNTS,
    niceness=10,
)
_counts = Cache(MAX_CACHED_COUNTS)  # by a hash of the text


class CounterMissing(InvalidInput):
    """ctok is not installed, as on Python 3.11."""

    def __init__(self) -> None:
        super().__init__(
            "counter_missing",
            "Claude's tokens are counted by the library ctok, which needs Python 3.12 or later. "
            "Install tokenry on such a Python, or use its Docker image. For a rough estimate, "
            "name a stored `vocabulary` as a stand-in.",
            "/model",
        )


@cache
def counter_name() -> str | None:
    """Return the library and its version, such as "ctok 1.3.0", or None if it is missing."""
    try:
        return f"ctok {metadata.version('ctok')}"
    except metadata.PackageNotFoundError:
        return None


def count_texts(
    texts: Sequence[str], version: str, check: Callable[[], None] = lambda: None
) -> list[int]:
    """Return each text's tokens, without the frame of a message.

    `version` is a version of Claude, such as "4.5". `check` is called between slices, and may
    raise to stop the work.
    """
    if counter_name() is None:
        raise CounterMissing
    keys = [blake2b(f"{version} {text}".encode(), digest_size=16).digest() for text in texts]
    counts = {key: count for key in keys if (count := _counts.peek(key)) is not None}
    unknown = {key: text for key, text in zip(keys, texts, strict=True) if key not in counts}
    if unknown:
        may_block()
    is_long = sum(map(len, unknown.values())) > SLICE_CHARACTERS
    with _children.long_job() if is_long else nullcontext():
        for batch in _batches(unknown):
            check()
            work = partial(_count_all_in_child, [text for _, text in batch], version)
            for (key, _), count in zip(batch, _children.call(work, list[int]), strict=True):
                counts[key] = counts.get(key, 0) + count
    for key in unknown:
        _counts.put(key, counts[key])
    return [counts[key] for key in keys]


def _batches(texts: dict[bytes, str]) -> Iterator[list[tuple[bytes, str]]]:
    batch: list[tuple[bytes, str]] = []
    size = 0
    for key, text in texts.items():
        for part in _slices(text):
            if batch and size + len(part) > SLICE_CHARACTERS:
                yield batch
                batch, size = [], 0
            batch.append((key, part))
            size += len(part)
    if batch:
        yield batch


def _slices(text: str) -> Iterator[str]:
    """Cut between words. Where half a slice has no such place, the cut may add a token or two."""
    start = 0
    while (end := start + SLICE_CHARACTERS) < len(text):
        space = _SPACE_BETWEEN_WORDS.search(text, end - SLICE_CHARACTERS // 2, end)
        stop, following = space.span() if space else (end, end)
        yield text[start:stop]
        start = following
    yield text[start:]


def _count_with_frame(text: str, version: str) -> int:
    return int(import_module("ctok").token_count(text, version))


_count_word_with_frame = lru_cache(maxsize=MAX_CACHED_COUNTS)(_count_with_frame)


def _count_in_child(text: str, version: str) -> int:
    """Count word by word, because most words have been counted before."""
    words = _SPACE_BETWEEN_WORDS.split(text) if text else []
    frame = _count_word_with_frame("a", version) - 1
    return sum(
        _count_word_with_frame(word, version) - frame
        if len(word) <= _LONGEST_CACHED_WORD
        else _count_with_frame(word, version) - frame
        for word in words
    )


def _count_all_in_child(texts: Sequence[str], version: str) -> list[int]:
    return [_count_in_child(text, version) for text in texts]
