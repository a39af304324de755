"""Text from users and servers, made unable to steer a terminal or break a line of output."""

import re

# Control characters but tab and line feed, and the marks that reorder what follows them.
_STEERING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def visible(text: str) -> str:
    """Every character that has no glyph, as Python escapes it."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def one_line(message: str) -> str:
    return visible(re.sub(r"\s*\n\s*", " ", message.strip()))


def harmless(text: str) -> str:
    """For running text, which keeps its lines, tabs and joiners."""
    return _STEERING.sub(lambda found: visible(found[0]), text)


def harmless_json(document: str) -> str:
    return _STEERING.sub(lambda found: f"\\u{ord(found[0]):04x}", document)
