"""The pages and text of a request's inline PDFs. PDFium reads them, in a confined child."""

import base64
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from tokenry.chat.conversation import Pdf
from tokenry.errors import InvalidInput
from tokenry.isolation.frames import Allowance
from tokenry.isolation.pool import ChildFailed, Pool
from tokenry.settings import MIB

# For all the PDFs of one request. Past any of these, they are uncounted.
MAX_PAGES = 5_000  # no provider takes as many
MAX_CHARACTERS = 16 * MIB
_ALLOWANCE = Allowance(memory_bytes=1_024 * MIB, cpu_seconds=20)

_children = Pool("readings of PDFs", size=2, max_long_jobs=8, niceness=10)


class PdfContents(NamedTuple):
    page_sizes: list[tuple[float, float]]  # width and height
    text: str


def read_pdfs(pdfs: Sequence[Pdf], check: Callable[[], None]) -> list[PdfContents | None]:
    """Return what each holds, or None for each if they are too much to read."""
    try:
        with _children.long_job():
            work = partial(_read_all, pdfs)
            found = _children.call(work, list[PdfContents], _ALLOWANCE, check=check)
    except ChildFailed:
        found = []
    return [*found] if len(found) == len(pdfs) else [None] * len(pdfs)


def _read_all(pdfs: Sequence[Pdf]) -> list[PdfContents]:
    import pypdfium2  # type: ignore[import-untyped]

    found, pages, characters = [], 0, 0
    for pdf in pdfs:
        sizes, texts = [], []
        try:
            # Google's SDK writes the URL-safe alphabet. This reads both, padded or not.
            with pypdfium2.PdfDocument(base64.urlsafe_b64decode(pdf.data + "==")) as document:
                for page in document:
                    sizes.append(page.get_size())
                    texts.append(page.get_textpage().get_text_range().replace("\r\n", "\n"))
                    page.close()
                    pages, characters = pages + 1, characters + len(texts[-1])
                    if pages > MAX_PAGES or characters > MAX_CHARACTERS:
                        return []
        except (ValueError, pypdfium2.PdfiumError) as error:
            detail = (
                f"{pdf.pointer[1:]} is not a PDF in base64 that opens with no password: {error}"
            )
            raise InvalidInput("invalid_pdf", detail, pdf.pointer) from None
        found.append(PdfContents(sizes, "\n".join(texts)))
    return found
