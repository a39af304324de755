"""An inline image's size, from its header. Nothing is fetched, and no pixel is decoded."""

import base64
import io

from tokenry.chat.conversation import Image
from tokenry.errors import InvalidInput
from tokenry.models.readers.node import Node

# Most headers lie in the first of these. A JPEG's may follow megabytes of metadata.
_BASE64_LENGTHS = (2**12, 2**18, 2**23)
_SIGNATURES = (b"\x89PNG", b"\xff\xd8", b"GIF8", b"RIFF")
_HEIF_SIGNATURE = b"ftyp"  # at offset 4


def image_from_url(url: Node, pointer: str, detail: str) -> Image:
    text = url.required().text()
    if text[:5].lower() != "data:":
        return Image(pointer, None, detail)
    return Image(pointer, _size(text, text.find(",") + 1, url.pointer), detail)


def image_from_base64(data: Node, pointer: str, detail: str = "") -> Image:
    return Image(pointer, _size(data.required().text(), 0, data.pointer), detail)


def _size(text: str, start: int, pointer: str) -> tuple[int, int]:
    for length in _BASE64_LENGTHS:
        encoded = text[start : start + length].replace("\n", "").replace("\r", "").rstrip("=")
        if size := _size_in_header(encoded):
            return size
    raise InvalidInput(
        "invalid_image",
        f"{pointer[1:]} is not a PNG, JPEG, GIF, WebP or HEIF image in base64.",
        pointer,
    )


def _size_in_header(encoded: str) -> tuple[int, int] | None:
    import imagesize  # type: ignore[import-untyped]

    try:
        # Google's SDK writes the URL-safe alphabet. This reads both.
        head = base64.urlsafe_b64decode(encoded[: len(encoded) // 4 * 4])
        if not (head.startswith(_SIGNATURES) or head[4:8] == _HEIF_SIGNATURE):
            return None
        width, height = imagesize.get(io.BytesIO(head))
    except ValueError:
        return None
    return (int(width), int(height)) if width > 0 and height > 0 else None
