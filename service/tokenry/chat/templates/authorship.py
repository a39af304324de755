"""Text that knows who wrote each of its characters.

Beside its text, a `Traced` holds a string of the same length with one author for each character.
Whatever a template does to the text is done to that string too. The text is the real one, so a
template behaves as it does anywhere else. Any other string counts as the caller's: an operation
that is not followed can lose the template's authorship, but never grant it.
"""

import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, SupportsIndex

from markupsafe import Markup

TEMPLATE = "\0"
CALLER = "\1"  # but no message in particular: a tool's schema, or a call's arguments
MIXED = "\2"  # the template's markup and the caller's text, which can no longer be told apart
FIRST_PART = 3  # from this code point on, each author is one part of one message

MARKUP = re.compile(r"<[^<>\s]{1,64}>|\[/?[A-Za-z_]{1,64}\]")

_FIELD = re.compile(r"\{(\w*)\}|%(?:\((\w+)\))?[sd]")
_DEPTH_OF_NAMES = 5  # from a list of messages down to the name in a call
_authors_if_traced = operator.attrgetter("_authors")


def _same_places(method: Callable[[str], str]) -> Any:
    def traced_method(self: "Traced") -> str:
        text = method(self)
        return traced(text, self._authors) if len(text) == len(self) else derived(text, self)

    return traced_method


def _one_part(method: Callable[..., str], keeps_end: bool) -> Any:
    def traced_method(self: "Traced", *arguments: Any) -> str:
        if (length := len(method(self, *arguments))) == len(self):
            return self
        return self[len(self) - length :] if keeps_end else self[:length]

    return traced_method


def _several_parts(method: Callable[..., Sequence[str]], drops_separator: bool) -> Any:
    def traced_method(self: "Traced", *arguments: Any, **options: Any) -> Sequence[str]:
        parts, located, at = method(self, *arguments, **options), [], 0
        separator = arguments[0] if arguments else options.get("sep")
        for part in parts:
            at = self.find(part, at)
            located.append(self[at : at + len(part)])
            at += len(part) + (len(separator or "") if drops_separator else 0)
        return located if isinstance(parts, list) else tuple(located)

    return traced_method


class Traced(str):
    __slots__ = ("_authors",)
    _authors: str

    def __str__(self) -> str:
        return self

    def __getitem__(self, key: SupportsIndex | slice) -> str:
        return traced(str.__getitem__(self, key), self._authors[key])

    def __mul__(self, count: SupportsIndex) -> str:
        return traced(str.__mul__(self, count), self._authors * count)

    def __mod__(self, values: Any) -> str:
        listed = values if isinstance(values, tuple) else (values,)
        return formatted(
            str.__mod__(self, values), self, listed, values if type(values) is dict else {}
        )

    def join(self, texts: Iterable[str]) -> str:
        texts = list(texts)
        return traced(str.join(self, texts), self._authors.join(map(authors_of, texts)))

    def replace(self, old: str, new: str, count: SupportsIndex = -1) -> str:
        if not old:
            return derived(str.replace(self, old, new, count), self, new)
        return concat([new]).join(self.split(old, count)) if old in self else self

    def strip(self, characters: str | None = None) -> str:
        if len(str.strip(self, characters)) == len(self):
            return self
        stripped: str = self.lstrip(characters).rstrip(characters)
        return stripped

    __rmul__ = __mul__
    lstrip = _one_part(str.lstrip, keeps_end=True)
    rstrip = _one_part(str.rstrip, keeps_end=False)
    removeprefix = _one_part(str.removeprefix, keeps_end=True)
    removesuffix = _one_part(str.removesuffix, keeps_end=False)
    split = _several_parts(str.split, drops_separator=True)
    rsplit = _several_parts(str.rsplit, drops_separator=True)
    splitlines = _several_parts(str.splitlines, drops_separator=False)
    partition = _several_parts(str.partition, drops_separator=False)
    rpartition = _several_parts(str.rpartition, drops_separator=False)
    capitalize = _same_places(str.capitalize)
    lower = _same_places(str.lower)
    title = _same_places(str.title)
    upper = _same_places(str.upper)


class _TracedMarkup(Markup):
    """What Jinja's `safe` gives. It must stay `Markup`, which escapes whatever is added to it."""

    _markup_authors: str


def traced(text: str, authors: str) -> Traced:
    result = Traced(text)
    result._authors = authors
    return result


def written_by(author: str, text: str) -> Traced:
    result = Traced(text)
    result._authors = author * len(text)
    return result


def authors_of(text: str) -> str:
    if type(text) is Traced:
        return text._authors
    return getattr(text, "_markup_authors", None) or CALLER * len(text)


def concat(parts: Iterable[Any]) -> Traced:
    """Join values as a template prints them."""
    if type(parts) is not list and type(parts) is not tuple:
        parts = list(parts)
    try:
        result = Traced("".join(parts))
        result._authors = "".join(map(_authors_if_traced, parts))
    except (TypeError, AttributeError):
        texts = [part if isinstance(part, str) else derived(str(part), part) for part in parts]
        return traced("".join(texts), "".join(map(authors_of, texts)))
    return result


def add(*operands: Any) -> Any:
    """A template's `a + b + c`."""
    try:
        total = Traced("".join(operands))
        total._authors = "".join(map(_authors_if_traced, operands))
    except (TypeError, AttributeError):
        return _add_others(operands)
    return total


def _add_others(operands: Sequence[Any]) -> Any:
    result = reduce(operator.add, operands)
    if not isinstance(result, str):
        return result
    joined = concat(operands)
    if len(joined) == len(result):
        return _like(result, joined._authors)
    return derived(result, *operands)  # `Markup` has escaped something


def formatted(text: str, pattern: str, values: Sequence[Any], named: Mapping[str, Any]) -> str:
    """Trace `text`, which is `pattern` with its fields, such as `{}` or `%s`, filled in."""
    by_key = {**{str(place): value for place, value in enumerate(values)}, **named}
    parts, at = [], 0
    for place, field in enumerate(_FIELD.finditer(pattern)):
        parts += [pattern[at : field.start()], by_key.get(field[1] or field[2] or str(place), "")]
        at = field.end()
    filled = concat([*parts, pattern[at:]])
    return filled if filled == text else derived(text, pattern, *by_key.values())


def derived(text: str, *inputs: Any) -> str:
    """Trace the result of an operation that cannot be followed character by character."""
    if isinstance(text, Markup) and inputs and text == inputs[0]:
        return _like(text, authors_of(inputs[0]))
    sources = [(source, _sole_author(source)) for source in _traced_within(inputs)]
    authors = {author for _, author in sources} - {TEMPLATE}
    if not authors and not any(type(each) in (str, list, dict, tuple) for each in inputs):
        return _like(text, TEMPLATE * len(text))
    if any(_has_template_markup(source) for source, _ in sources):
        return _like(text, MIXED * len(text))
    if len(authors) < 2:
        return _like(text, next(iter(authors), CALLER) * len(text))
    # Such as several calls in one JSON array. Each text that is printed as it is keeps its author.
    found, end = [], 0
    for source, author in sources:
        if author != TEMPLATE and (start := text.find(source, end)) >= 0:
            found += [CALLER * (start - end), author * len(source)]
            end = start + len(source)
    return _like(text, "".join(found).ljust(len(text), CALLER))


def _like(text: str, authors: str) -> str:
    if not isinstance(text, Markup):
        return traced(text, authors)
    markup = _TracedMarkup(text)
    markup._markup_authors = authors
    return markup


def _traced_within(values: Iterable[Any], depth: int = _DEPTH_OF_NAMES) -> Iterator[str]:
    for value in values:
        if (kind := type(value)) is Traced or (kind is not str and isinstance(value, Markup)):
            yield value
        elif depth and kind in (dict, list, tuple):
            yield from _traced_within(value.values() if kind is dict else value, depth - 1)


def _sole_author(text: str) -> str:
    """Return the one author besides the template, or `CALLER` if there are several."""
    others = authors_of(text).replace(TEMPLATE, "")
    if not others:
        return TEMPLATE
    return others[0] if others.count(others[0]) == len(others) else CALLER


def _has_template_markup(text: str) -> bool:
    authors = authors_of(text)
    if MIXED in authors:
        return True
    return TEMPLATE in authors and any(
        authors[match.start()] == TEMPLATE for match in MARKUP.finditer(text)
    )
